"""A real PostgreSQL and a real OpenSearch on loopback, for as long as a block lasts."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from helpers import require

OPENSEARCH = Path(os.environ.get("MEDSYN_OPENSEARCH", "/opt/medsyn-opensearch"))
"""A conda environment with it, which any account can read."""
AS_NOBODY = {"user": "nobody", "group": "nogroup", "extra_groups": []} if not os.geteuid() else {}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def scratch():
    """Outside pytest's folder, which only its owner can enter."""
    with tempfile.TemporaryDirectory() as folder:
        if AS_NOBODY:
            shutil.chown(folder, "nobody")
        yield Path(folder)


@contextmanager
def running(command, folder, is_ready, **options):
    with (folder / "server.log").open("w") as log:
        process = subprocess.Popen(
            command, stdout=log, stderr=log, cwd=folder, **AS_NOBODY, **options
        )
    try:
        for _ in range(1200):
            assert process.poll() is None, (folder / "server.log").read_text()[-3000:]
            with suppress(OSError, subprocess.CalledProcessError):
                is_ready()
                break
            time.sleep(0.25)
        yield
    finally:
        process.terminate()
        process.wait()


@contextmanager
def postgresql():
    """Yields a function from SQL to rows of text."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/postgres"), default=None)
    require(programs, "Debian's postgresql")
    client = [programs.with_name("psql"), "-h127.0.0.1", f"-p{(port := free_port())}", "-Upostgres"]

    def ask(sql):
        command = [*client, "-XAtq", "-F\t", "-vON_ERROR_STOP=1"]
        done = subprocess.run(command, input=sql, capture_output=True, text=True, check=True)
        return [tuple(line.split("\t")) for line in done.stdout.splitlines()]

    with scratch() as folder:
        create = [programs.with_name("initdb"), "-Ddata", "-Upostgres", "--locale=C.UTF-8", "-N"]
        subprocess.run(create, cwd=folder, check=True, capture_output=True, **AS_NOBODY)
        server = [programs, "-Ddata", "-h127.0.0.1", f"-p{port}", "-k", folder, "-F"]
        with running(server, folder, lambda: ask("SELECT 1")):
            yield ask


@contextmanager
def opensearch():
    """Yields a function that sends a request, and the folder where synonym files go."""
    require((home := OPENSEARCH / "libexec/opensearch").is_dir(), "conda-forge's opensearch")
    port = free_port()

    def ask(method, path, *bodies):
        data = "".join(f"{json.dumps(body)}\n" for body in bodies).encode() or None
        headers = {"Content-Type": "application/json"}
        request = Request(f"http://127.0.0.1:{port}/{path}", data, headers, method=method)
        try:
            with build_opener(ProxyHandler({})).open(request) as response:
                return json.load(response)
        except HTTPError as error:
            error.add_note(error.read().decode())
            raise

    with scratch() as folder:
        config = shutil.copytree(home / "config", folder / "config")
        options = (config / "jvm.options").read_text()
        (config / "jvm.options").write_text(options.replace("logs/", f"{folder}/"))
        for path in [config, *config.rglob("*")] if AS_NOBODY else []:
            shutil.chown(path, "nobody")
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "path.data": folder / "data",
            "path.logs": folder,
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        environment = {
            "PATH": "/usr/bin:/bin",
            "OPENSEARCH_JAVA_HOME": OPENSEARCH / "lib/jvm",
            "OPENSEARCH_PATH_CONF": config,
            "OPENSEARCH_TMPDIR": folder,
            "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
        }
        command = [home / "bin/opensearch", *(f"-E{key}={each}" for key, each in settings.items())]
        is_ready = lambda: ask("GET", "_cluster/health?wait_for_status=green")  # noqa: E731
        with running(command, folder, is_ready, env=environment):
            yield ask, config


@contextmanager
def ray_cluster():
    """Yields the process of ray_nodes.py, the address, and the environment for a driver."""
    on_loopback = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    command, pipe = [sys.executable, Path(__file__).with_name("ray_nodes.py")], subprocess.PIPE
    with tempfile.TemporaryDirectory() as folder:  # short enough for the path of a socket
        environment = os.environ | on_loopback | {"RAY_TMPDIR": folder}
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, text=True, env=environment
        ) as nodes:
            yield nodes, nodes.stdout.readline().strip(), environment
