import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from helpers import STORED
from medsyn import UserError
from medsyn.lexicon import review_migration
from medsyn.lexicon.decisions import Decisions

NOBODY = 65534


def sql(folder, query, *values):
    with closing(sqlite3.connect(folder / "review.sqlite")) as database, database:
        return database.execute(query, values).fetchall()


def add_code(folder, value, undone=None):
    query = "INSERT INTO decisions VALUES (NULL, 'gout', 'code', ?, 'me', 'now', ?)"
    sql(folder, query, value, undone)


def codes(folder, name="gout"):
    return Decisions(folder).groups()[name].codes


@pytest.fixture
def old(tmp_path):
    shutil.copy(STORED / "index-1/review.sqlite", tmp_path)
    return tmp_path


def test_format_1_is_migrated_whole_and_once_on_opening(old):
    query = "SELECT head, value, reviewer, time, undone FROM decisions ORDER BY id"
    before = sql(old, query)
    (old / "review.sqlite").chmod(0o640)
    assert codes(old, "heart failure") == ["SCTID:84114007"]
    assert (sql(old, query), sql(old, "PRAGMA user_version")) == (before, [(2,)])
    migrated = (old / "review.sqlite").read_bytes()
    Decisions(old).review()
    assert (old / "review.sqlite").read_bytes() == migrated
    assert (old / "review.sqlite").stat().st_mode & 0o777 == 0o640


def test_an_old_code_replaces_the_earlier_ones_until_it_is_undone(old):
    add_code(old, "OMOP:1; OMOP:2")
    add_code(old, "free text")
    add_code(old, "OMOP:4", undone="then")
    add_code(old, "OMOP:3")
    add_code(old, "")
    assert codes(old) == []
    for action, left in (("10", ["OMOP:3"]), ("7", ["OMOP:3"]), ("9", ["OMOP:1", "OMOP:2"])):
        Decisions(old).undo(action)
        assert codes(old) == left


def test_old_codes_in_a_file_of_format_2_are_migrated(tmp_path):
    shutil.copy(STORED / "review-2/review.sqlite", tmp_path)
    before = Decisions(tmp_path).groups()
    query = "INSERT INTO decisions VALUES (NULL, 'gout', ?, ?, 'me', 'now', ?, NULL, ?, 0, NULL)"
    sql(tmp_path, query, "code", "OMOP:1; OMOP:2", before["gout"].id, "a")
    sql(tmp_path, query, "uncoded", "OMOP:1; OMOP:2", before["gout"].id, "b")
    sql(tmp_path, query, "coded", "OMOP:3", before["gout"].id, "c")
    assert codes(tmp_path) == ["OMOP:3"]
    assert Decisions(tmp_path).groups()["cardiac failure"] == before["cardiac failure"]
    Decisions(tmp_path).undo("b")
    assert codes(tmp_path) == ["OMOP:1", "OMOP:2", "OMOP:3"]


def test_a_kill_during_the_migration_leaves_the_old_file(old):
    before = (old / "review.sqlite").read_bytes()
    code = """
import os, pathlib
from medsyn.lexicon import decisions, review_migration
review_migration._with_a_row_for_each_code = lambda rows: os._exit(9)
decisions.Decisions(pathlib.Path()).review()
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=old, check=False).returncode == 9
    assert (old / "review.sqlite").read_bytes() == before
    assert codes(old, "heart failure") == ["SCTID:84114007"]


def test_a_process_that_comes_second_keeps_what_the_first_wrote(old, monkeypatch):
    def overtaken(database, path):
        is_current = check(database, path)
        monkeypatch.undo()
        Decisions(old).record("gout", "coded", "OMOP:1", "first")
        return is_current

    check = review_migration._is_current
    monkeypatch.setattr(review_migration, "_is_current", overtaken)
    assert (codes(old), codes(old, "heart failure")) == (["OMOP:1"], ["SCTID:84114007"])
    assert sql(old, "SELECT count(*) FROM decisions") == [(6,)]


@contextmanager
def without_roots_rights():
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)


@pytest.mark.parametrize("mode", [0o444, 0o666])
def test_a_folder_that_cannot_be_written_opens_for_reading(mode):
    with TemporaryDirectory() as name:  # since only its owner can reach `tmp_path`
        file = Path(shutil.copy(STORED / "index-1/review.sqlite", name))
        file.chmod(mode)
        file.parent.chmod(0o555)
        with without_roots_rights():
            assert codes(file.parent, "heart failure") == ["SCTID:84114007"]
            with pytest.raises(UserError, match=r"review\.sqlite"):
                Decisions(file.parent).record("gout", "accepted", "podagra", "me")
        assert file.read_bytes() == (STORED / "index-1/review.sqlite").read_bytes()


def test_the_wordings_of_a_review_with_joined_and_deleted_concepts_are_listed(tmp_path):
    shutil.copy(STORED / "review-2/review.sqlite", tmp_path)
    assert {"hart failure", "podagra", "fever", "weak heart"} <= Decisions(tmp_path).wordings()
