import os
import sqlite3
import subprocess
import time
from contextlib import closing
from dataclasses import replace

from helpers import COMMAND, medsyn
from medsyn.lexicon.building.resuming import judging_checkpoints
from medsyn.lexicon.knowledge.records import Knowledge, Listing
from medsyn.lexicon.storage.folder import JUDGE, TERMS, current_build
from medsyn.lexicon.storage.table_file import load_table


def links(index):
    with closing(sqlite3.connect(current_build(index) / TERMS)) as store:
        return store.execute("SELECT * FROM links").fetchall()


def test_a_killed_build_judges_only_the_pairs_that_it_lacks(built, lexicon_notes, tmp_path):
    index, model = tmp_path / "index", current_build(built) / "model"
    terms = lexicon_notes.with_name("terms.txt")
    arguments = ["build", lexicon_notes, "--out", index, "--model", model, "--terms", terms]
    with subprocess.Popen([COMMAND, *arguments]) as process:
        while not list(index.glob("builds/*.partial")):
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    kept = sorted(index.glob("unfinished/pairs-*/*.npz"))
    assert kept[0].name.startswith("candidates")
    assert len(kept) > 2
    os.truncate(kept[-1], 100)  # as if the kill had come while it was written
    for path in kept:
        os.utime(path, (0, 0))
        os.link(path, tmp_path / path.name)
    medsyn(*arguments)
    assert [path for path in kept if (tmp_path / path.name).stat().st_mtime] == [kept[-1]]
    assert links(index) == links(built)
    assert not (index / "unfinished").exists()


def test_pairs_are_kept_apart_for_another_table_or_judge(built, tmp_path):
    judge, table, _, _ = load_table(current_build(built) / JUDGE)
    spaces, counts = table.spaces, table.counts
    cases = [
        (table, judge, {}),
        (replace(table), judge, {}),
        (replace(table, spaces=spaces._replace(topics=spaces.sentences)), judge, {}),
        (replace(table, counts=counts._replace(listed=counts.adjacent)), judge, {}),
        (replace(table, knowledge=Knowledge([], [Listing("MS", "mine", 1, "v")], {})), judge, {}),
        (table, judge._replace(first=judge.first._replace(output=-judge.first.output)), {}),
        (table, judge, {"renal": {("kidney",)}}),
    ]
    found = [
        int(judging_checkpoints(tmp_path, *case).once("step", lambda at=at: [at])[0])
        for at, case in enumerate(cases)
    ]
    assert found == [0, 0, 2, 3, 4, 5, 6]
