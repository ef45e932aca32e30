"""Models by name, against a hub on loopback that is also the proxy for every other address.

Each case is a process of its own, since the hub's client reads its variables on import.
"""

import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread
from urllib.parse import unquote, urlsplit

import pytest
import torch
from safetensors.torch import load_file

from helpers import COMMAND, TINY_BERT, write_files

NAME, COMMIT = "clinic/tiny", "c0ffee00" * 5
ENCODER = {file.name: file.read_bytes() for file in TINY_BERT.iterdir()}
MODULES = {"modules.json": b"[]", "1_Pooling/config.json": b'{"pooling_mode": "cls"}'}

FIND = """
import sys
from medsyn.models import hub
from medsyn.support.errors import exit_on_user_error
with exit_on_user_error():
    print(hub.folder_of(sys.argv[1], "model.pretrained", with_modules="modules" in sys.argv))
"""

USE_EVERY_MODEL = """
import sys
from pathlib import Path
from helpers import marked, tiny_model, with_words
from medsyn import load_model
from medsyn.models.store import save_model
from medsyn.models.hybrid.backbone import Backbone
for source in sys.argv[1:]:
    for name in ("bert", "sentence_transformer", "contrastive"):
        model = tiny_model(name, f"model.pretrained={source}")
        model = with_words(model, "a") if name == "contrastive" else model
        print(model.origin().split()[0])
        save_model(model, folder := Path(f"saved-{name}"))
        load_model(folder).embed([marked("«a»")], model.view())
    Backbone(source).vectors([("a",)])
"""


class Hub(BaseHTTPRequestHandler):
    """Serves `server.files` as the model NAME, or else does as `server.fault` says."""

    def answer(self):
        server, path = self.server, unquote(urlsplit(self.path).path)
        server.requests.append(f"{self.path} {self.headers['User-Agent']}")
        file = path.partition(f"/{NAME}/resolve/{COMMIT}/")[2]
        if server.fault == "silence":
            server.is_closing.wait()
        elif self.command == "CONNECT" or server.fault in ("refusal", file):
            self.send(b"", 403)
        elif server.fault == "a page":
            self.send(b"<html>Blocked by policy</html>")
        elif file in server.files:
            self.send(server.files[file])
        elif path.startswith(f"/api/models/{NAME}/tree/"):
            tree = [{"type": "file", "path": each, "size": 1, "oid": "0"} for each in server.files]
            self.send(json.dumps(tree).encode())
        elif path.startswith(f"/api/models/{NAME}"):
            siblings = [{"rfilename": each} for each in server.files]
            self.send(json.dumps({"id": NAME, "sha": COMMIT, "siblings": siblings}).encode())
        else:
            self.send(b"", 404)

    do_GET = do_HEAD = do_POST = do_CONNECT = answer  # noqa: N815

    def send(self, body, status=200):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        if status == 404:
            self.send_header("X-Error-Code", "RepoNotFound")
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.fault, server.requests = ENCODER | MODULES, None, []
        server.is_closing = Event()
        for name in list(os.environ):
            if name.startswith("HF_") or name.lower().endswith("_proxy"):
                monkeypatch.delenv(name)
        for name in ("HF_ENDPOINT", "HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
        monkeypatch.chdir(tmp_path)
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.is_closing.set()
        server.shutdown()


def cache(files, name=NAME):
    """Place a model as transformers leaves it, with a mark for each optional file that it lacks."""
    model = Path("home/hub", f"models--{name.replace('/', '--')}")
    marks = {f".no_exist/{COMMIT}/{file}": "" for file in MODULES if file not in files}
    write_files(model, marks | {"refs/main": COMMIT})
    return write_files(model / "snapshots" / COMMIT, files)


def without(files, name):
    return {file: content for file, content in files.items() if file != name}


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


def python(code, *arguments):
    return run(sys.executable, "-c", code, *arguments)


def found(*options):
    done = python(FIND, NAME, *options)
    assert done.returncode == 0, done.stderr
    folder = Path(done.stdout.strip())
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}


def message(done):
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert line.startswith("error: ")
    return line


@pytest.mark.slow
def test_every_model_opens_a_cached_encoder_or_a_folder_with_no_request(hub):
    """For pickled weights, transformers would ask the hub to convert them."""
    torch.save(load_file(TINY_BERT / "model.safetensors"), pickled := io.BytesIO())
    cache(ENCODER)
    cache(without(ENCODER, "model.safetensors") | {"pytorch_model.bin": pickled.getvalue()}, "a/b")
    done = python(USE_EVERY_MODEL, NAME, "a/b", shutil.copytree(TINY_BERT, "folder"))
    assert (done.stderr, hub.requests) == ("", [])
    assert done.stdout.count(COMMIT) == 6


def test_a_download_takes_only_what_is_read_sends_no_telemetry_and_happens_once(hub):
    needed = hub.files | {"2_Dense/pytorch_model.bin": b"dense"}
    others = ["pytorch_model.bin", "tf_model.h5", "onnx/config.json", "step-9/model.safetensors"]
    hub.files = needed | dict.fromkeys(others, b"other")
    assert found() == set(needed)
    assert all(NAME in each and "torch/" not in each for each in hub.requests)
    hub.requests.clear()
    assert (found("modules"), hub.requests) == (set(needed), [])


def test_a_model_without_modules_is_not_asked_for_them_again(hub):
    hub.files = ENCODER
    found()
    hub.requests.clear()
    assert (found("modules"), hub.requests) == (set(ENCODER), [])


def test_a_sentence_encoder_is_not_made_from_the_bare_encoder_that_another_program_cached(hub):
    shutil.rmtree(cache(ENCODER).parents[1] / ".no_exist")
    assert (found(), hub.requests) == (set(ENCODER), [])
    assert found("modules") == set(hub.files)


@pytest.mark.parametrize(
    "file", ["tokenizer_config.json", "1_Pooling/config.json", "model-2-of-2.safetensors"]
)
def test_a_download_that_broke_off_is_finished_and_not_used_as_it_is(hub, file):
    shards = {"model-1-of-2.safetensors": b"1", "model-2-of-2.safetensors": b"2"}
    index = json.dumps({"weight_map": dict(zip("ab", shards, strict=True))}).encode()
    hub.files = without(hub.files, "model.safetensors") | shards
    hub.files["model.safetensors.index.json"] = index
    hub.fault = file
    assert "could not be downloaded" in message(python(FIND, NAME))
    hub.fault = None
    assert found() == set(hub.files)


@pytest.mark.parametrize(
    ("fault", "variables", "reason"),
    [
        ("refusal", {}, "403"),
        ("refusal", {"HF_ENDPOINT": "https://127.0.0.1:1"}, "ProxyError: 403"),
        ("a page", {}, "could not be downloaded"),
        ("silence", {}, "no answer in 1 seconds"),
        (None, {"HF_HUB_OFFLINE": "1"}, "HF_HUB_OFFLINE is set"),
    ],
)
def test_without_the_hub_one_message_names_the_remedy(hub, monkeypatch, fault, variables, reason):
    hub.fault = fault
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    impatient = FIND.replace("with exit", "hub.SECONDS_TO_ANSWER = 1\nwith exit")
    said = message(python(impatient if fault == "silence" else FIND, NAME))
    assert reason in said
    assert "docs/offline.md" in said
    assert "set model.pretrained to a folder" in said
    assert len(hub.requests) == bool(fault)


def test_a_wrong_name_is_told_from_a_firewall_and_a_wrong_path_is_not_sent(hub, tmp_path):
    assert "neither a folder nor" in message(python(FIND, tmp_path / "absent"))
    assert not hub.requests
    assert "no public model of that name" in message(python(FIND, "clinic/absent"))


def test_the_default_backbone_is_looked_for_without_torch(hub):
    cache(ENCODER, "sentence-transformers/all-MiniLM-L6-v2")
    code = "from medsyn.api.hybrid import require_backbone as r; r(None); r('None'); import sys"
    done = python(f"{code}; print('torch' in sys.modules)")
    assert (done.stdout, hub.requests) == ("False\n", [])


@pytest.mark.slow
def test_a_job_that_logs_to_wandb_offline_makes_no_request(hub):
    cache(ENCODER)
    model = ["model=sentence_transformer", f"model.pretrained={NAME}", "data.source.patients=30"]
    done = run(COMMAND, "evaluate", *model, "logger=wandb", "logger.offline=true", "out=out")
    assert done.returncode == 0, done.stderr
    assert not hub.requests
