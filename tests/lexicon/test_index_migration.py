"""An index of format 1 is migrated when it is opened, whole, and at no risk."""

import json
import shutil
import sqlite3

import pandas as pd
import pytest

import medsyn as api
from helpers import STORED, refusal
from medsyn.lexicon.storage import folder, migration


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(STORED / "index-1", tmp_path / "index")


def files(index):
    return {path: path.read_bytes() for path in index.glob("[ib]*/**/*") if path.is_file()}


def rows(build, query):
    with sqlite3.connect(f"file:{build / 'terms.sqlite'}?immutable=1", uri=True) as database:
        return database.execute(query).fetchall()


def test_it_is_migrated_once_and_keeps_every_row(old):
    [stored] = (STORED / "index-1/builds").iterdir()
    build = api.open_index(old).build
    assert json.loads((old / "index.json").read_bytes())["format"] == folder.INDEX_FORMAT
    assert [*(old / "builds").iterdir()] == [build] == [api.open_index(old).build]
    for query in (
        "SELECT * FROM terms",
        "SELECT id, key, long_form, examples FROM senses",
        "SELECT source, rank, target, score, why FROM links",
    ):
        assert sorted(rows(build, query)) == sorted(rows(stored, query)) != []
    for name in ("vectors.npy", "model/weights.safetensors"):
        assert (build / name).read_bytes() == (stored / name).read_bytes()


def test_it_says_what_a_rebuild_would_add(old):
    assert "medsyn build" in api.open_index(old).store.caveat
    assert "Build it again" in refusal("synonyms", old, "heart failure", "--explain", "HF")


def test_a_migration_that_fails_leaves_the_old_index(old, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = files(old)
    with monkeypatch.context() as patch:
        patch.setattr(migration, "term_types", interrupt)  # which comes after the table is saved
        with pytest.raises(KeyboardInterrupt):
            api.open_index(old)
    assert (files(old), folder.format_of(old)) == (before, 1)
    assert api.open_index(old).synonyms("heart failure")[0].term == "HF"


def test_an_index_that_cannot_be_written_opens_from_one_private_copy(old):
    (old / ".build.lock").mkdir()  # so that even root cannot take the lock
    before, index = files(old), api.open_index(old)
    assert index.synonyms("heart failure")[0].term == "HF"
    assert index.synonyms("AHF")[0].term == "acute heart failure"
    assert (files(old), folder.format_of(old)) == (before, 1)
    assert api.open_index(old).build == index.build
    assert index.build.parents[1].stat().st_mode & 0o077 == 0


def test_an_index_that_is_being_built_opens_too(old):
    with folder.locked(old):
        assert api.open_index(old).synonyms("HF")[0].term == "heart failure"
    assert folder.format_of(old) == 1


@pytest.mark.parametrize("name", ["terms.sqlite", "model/weights.safetensors"])
def test_a_damaged_index_is_named_and_left_as_it_is(old, name):
    next(old.glob(f"builds/*/{name}")).write_text("cut short " * 99)
    before = files(old)
    assert name.split("/")[0] in refusal("synonyms", old, "HF")
    assert files(old) == before


def test_a_cohort_counts_an_abbreviation_in_all_its_senses_as_before(old):
    with sqlite3.connect(next(old.glob("builds/*/terms.sqlite"))) as database:
        database.execute("INSERT INTO senses VALUES (7, 'hf', 'hay fever', 0.15, '[]')")
    notes = pd.DataFrame({"text": ["Has HF.", "Has hay fever (HF)."]})
    found = api.find_mentions(notes, index=old)
    assert found.to_frame()["term"].tolist() == ["HF", "HF"]
    assert "tells no senses apart" in repr(found)


def test_a_migration_that_another_process_finishes_meanwhile_is_used(old, monkeypatch):
    copy = migration._migrated_copy

    def overtaken(index, build):
        (old / ".build.lock").rmdir()
        migration._migrate(index)
        return copy(index, build)

    (old / ".build.lock").mkdir()
    monkeypatch.setattr(migration, "_migrated_copy", overtaken)
    assert api.open_index(old).build == folder.current_build(old)
