import sqlite3
import subprocess
import sys
from contextlib import closing

from helpers import write_files
from medsyn.lexicon.storage.folder import current_build
from servers import ray_cluster

IN_SMALL_SHARDS = """
from medsyn.cli import main
from medsyn.lexicon.shards import cleaned
from medsyn.lexicon.cohort import search
cleaned.SHARD_CHARACTERS = search.SHARD_CHARACTERS = 15_000
main()
"""


def contents(index):
    """All but the dates on which terms were added."""
    build = current_build(index)
    with closing(sqlite3.connect(build / "terms.sqlite")) as database:
        queries = [
            "key, text, notes, patients, note_ids FROM terms",
            "* FROM senses",
            "* FROM links",
        ]
        rows = [database.execute(f"SELECT {each}").fetchall() for each in queries]
    return rows, [path.read_bytes() for path in sorted(build.rglob("*.npy"))]


def test_two_nodes_give_the_local_index_though_one_is_killed(built, lexicon_notes, tmp_path):
    def build(out, *flags, **options):
        arguments = [lexicon_notes, "--out", out, "--model", current_build(built) / "model", *flags]
        command = [sys.executable, "-P", "-c", IN_SMALL_SHARDS, "build", *arguments]
        subprocess.run([*command, "--vocabulary", "none"], check=True, **options)
        return contents(out)

    def cohort(name, *flags, **options):
        terms = write_files(tmp_path, {"terms.txt": "dyspnea\nSOB\nMS\n"}) / "terms.txt"
        arguments = [lexicon_notes, "--terms", terms, "--out", tmp_path / name, *flags]
        command = [sys.executable, "-P", "-c", IN_SMALL_SHARDS, "cohort", *arguments]
        subprocess.run(command, check=True, **options)
        return (tmp_path / name).read_text(encoding="utf-8")

    with ray_cluster() as (nodes, address, environment):
        print("kill", file=nodes.stdin, flush=True)
        on_ray = build(tmp_path / "ray", "--ray", address, env=environment)
        assert nodes.stdout.readline() == "killed at work\n"
        hits = cohort("ray.csv", "--ray", address, env=environment)
    assert hits == cohort("local.csv", "--workers", "1")
    assert hits.count("\n") > 50
    assert on_ray == build(tmp_path / "local", "--workers", "1")
