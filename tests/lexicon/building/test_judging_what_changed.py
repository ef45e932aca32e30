import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import medsyn as api
from helpers import medsyn, read_jsonl, write_jsonl
from medsyn.lexicon.building import store_writer
from medsyn.lexicon.decisions import Decisions
from medsyn.lexicon.index import open_index
from medsyn.support.pages import Pages

RARE = {"id": "rare", "patient": "q", "text": "Orchitis after zzyzx exposure."}
NEW = [
    {
        "id": f"m{n}",
        "patient": f"m{n}",
        "text": f"Day {n}. Has dyspnoea and painful gouty toe (PGT).",
    }
    for n in range(3)
]


@pytest.fixture(scope="module")
def first(built, lexicon_notes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    notes = write_jsonl(folder / "notes.jsonl", [RARE, *read_jsonl(lexicon_notes)])
    model = open_index(built).build / "model"
    (folder / "terms.txt").write_text("orchitis")  # so that the rare note is an example
    flags = ["--model", model, "--vocabulary", "none", "--terms", folder / "terms.txt"]
    medsyn("build", notes, "--out", folder / "index", *flags)
    return folder / "index"


@pytest.fixture
def index(first, tmp_path):
    return shutil.copytree(first, tmp_path / "index")


@pytest.fixture
def update(tmp_path, capsys):
    def run(index, notes, *flags):
        """Whether it judged only what had changed."""
        paths = [write_jsonl(tmp_path / "new.jsonl", notes)] if notes else []
        medsyn("build", *paths, "--out", index, "--update", *flags)
        return "The rest keep their scores" in capsys.readouterr().out

    return run


def counted(index):
    store = open_index(index).store
    return {
        term.key: (
            *(term.text, term.notes, term.patients, term.unithood),
            sorted({note for sense in store.senses_of(term) for note in store.note_ids(sense)}),
        )
        for term in store.terms()
        if term.notes >= 3
    }


def scores(index, term):
    found = open_index(index).synonyms(term, 30)
    return {each.term.lower(): each.score for each in found if each.relation == "synonym"}


def test_two_nights_give_the_counts_and_synonyms_of_judging_everything(index, update, tmp_path):
    whole, corrected = shutil.copytree(index, tmp_path / "whole"), RARE | {"text": "Orchitis."}
    shutil.rmtree(open_index(whole).build / "basis")
    before = scores(index, "heart failure")
    assert any(b"zzyzx" in f.read_bytes() for f in index.rglob("terms.sqlite"))
    assert update(index, NEW[:2])
    assert update(index, [NEW[2], corrected])
    assert not update(whole, [*NEW, corrected])

    assert counted(index) == counted(whole)
    assert scores(index, "heart failure") == before != {}
    assert scores(index, "dyspnea")["dyspnoea"] > 0.5
    assert scores(index, "painful gouty toe")["pgt"] > 0.5
    found, expected = (scores(each, "PGT")["painful gouty toe"] for each in (index, whole))
    assert found == pytest.approx(expected, abs=0.1)
    assert not any(b"zzyzx" in f.read_bytes() for f in index.rglob("terms.sqlite"))
    opened = open_index(index)
    senses = [sense for term in opened.store.terms() for sense in opened.store.senses_of(term)]
    assert {link.target for each in senses for link in opened.store.links(each)} <= {
        each.id for each in senses if opened.store.vectors[each.id].any()
    }
    assert scores(index, "painful gowty toe")["painful gouty toe"] > 0.3


def test_a_correction_takes_a_long_form_and_its_evidence_away(index, update):
    others = [each | {"text": f"{each['id']} has PGT."} for each in NEW[1:]]
    assert update(index, [*NEW[:2], *others[1:]])
    assert "note m0 defines" in open_index(index).synonyms("PGT")[0].evidence[0]
    assert update(index, [NEW[0] | {"text": "Has PGT."}])
    assert "note m1 defines" in open_index(index).synonyms("PGT")[0].evidence[0]
    assert update(index, others[:1])
    found = open_index(index).synonyms("PGT", 30)
    assert not any(each.evidence or "gouty" in f"{each.sense} {each.term}" for each in found)


def table(index, name, columns="*"):
    with closing(sqlite3.connect(open_index(index).build / "terms.sqlite")) as file:
        return file.execute(f"SELECT {columns} FROM {name} ORDER BY 1, 2").fetchall()


def test_the_links_that_differ_are_all_that_need_be_written(index, update, tmp_path):
    without = shutil.copytree(index, tmp_path / "without")
    before = table(index, "links")
    for night in (NEW[:2], [NEW[2], NEW[0] | {"text": "Has PGT."}]):
        (open_index(without).build / "basis/links.npy").write_bytes(b"damaged")
        assert update(index, night)
        assert update(without, night)
        assert table(index, "links") == table(without, "links") != before


def test_kept_senses_add_up_to_those_that_are_counted_anew(index, update, lexicon_notes, tmp_path):
    anew = shutil.copytree(index, tmp_path / "anew")
    known = next(each for each in read_jsonl(lexicon_notes) if "SOB" in each["text"])
    for night in ([{"id": "a", "patient": "a", "text": known["text"]}], NEW):
        (open_index(anew).build / "basis/senses.txt").write_text("damaged")
        assert update(index, night)
        assert update(anew, night)
        assert table(index, "senses") == table(anew, "senses")
    assert ("sob", "shortness of breath") in table(index, "senses", "key, long_form")


def test_a_night_with_only_the_plain_word_does_not_take_it_for_the_acronym(tmp_path):
    def notes(name, texts):
        rows = ({"id": f"{name}{n}", "text": f"Day {n}. {text}"} for n, text in enumerate(texts))
        return write_jsonl(tmp_path / f"{name}.jsonl", list(rows))

    ill = [f"HIV with {name}, low CD4." for name in ("AIDS", "acquired immunodeficiency syndrome")]
    others = ["She wears glasses and has poor hearing in both ears.", "Knee pain on the stairs."]
    first = notes("first", [*ill, *others] * 40)
    night = notes("night", ["She wears hearing aids in both ears."] * 6)
    api.build_index(first, tmp_path / "index", backbone="none")
    index = api.build_index(night, tmp_path / "index", update=True)
    assert "The rest keep their scores" in index.summary
    senses = index.store.senses_of(index.store.find("AIDS"))
    assert [(bool(each.long_form), each.notes) for each in senses] == [(True, 40), (False, 6)]


def test_the_links_are_those_that_relinking_every_lemma_gives(
    index, update, lexicon_notes, tmp_path, monkeypatch
):
    """A sense's score is in its links, and for a defined one rests on its occurrences."""

    def all_rows(entries, _):
        return np.arange(len(entries.judged.table.lemmas))

    monkeypatch.setattr("medsyn.lexicon.scoring.rules._TRUST_IN_CONTEXTS", 1)  # to outdo the judge
    assert update(index, [{"id": "d", "patient": "d", "text": "Has mitral stenosis (MS)."}])
    whole = shutil.copytree(index, tmp_path / "whole")
    known = next(
        each
        for each in read_jsonl(lexicon_notes)
        if "MS" in each["text"] and "valve" in each["text"]
    )
    added = {"id": "a", "patient": "a", "text": "MS with a diastolic rumble."}
    for night in ([added], [known | {"text": "Seen today."}]):
        assert update(index, night)
        with monkeypatch.context() as patch:
            patch.setattr(store_writer, "_rows_to_relink", all_rows)
            assert update(whole, night)
        assert table(index, "links") == table(whole, "links")


def test_a_removal_leaves_no_word_of_the_patients(index, update):
    assert any(b"zzyzx" in file.read_bytes() for file in index.rglob("terms.sqlite"))
    assert not update(index, [], "--remove-patient", "q")
    assert not any(b"zzyzx" in file.read_bytes() for file in index.rglob("*") if file.is_file())


def test_a_decision_holds_from_the_next_update_and_ends_when_it_is_undone(index, update):
    before = scores(index, "dyspnea")["sob"]
    Decisions(index).record("dyspnea", "rejected", "SOB", "tester")
    assert update(index, [])
    assert "sob" not in scores(index, "dyspnea")
    (index / "review.sqlite").unlink()
    assert update(index, [])
    assert scores(index, "dyspnea")["sob"] == pytest.approx(before, abs=0.1)


def test_everything_is_judged_once_a_tenth_of_the_text_is_new(index, update, lexicon_notes):
    notes = read_jsonl(lexicon_notes)
    some = notes[: len(notes) // 14]
    nights = ([each | {"id": f"{night}{each['id']}"} for each in some] for night in "abc")
    assert [update(index, each) for each in nights] == [True, False, True]
    assert not update(index, [], "--min-notes", 4)


def test_a_small_update_needs_no_torch(index, tmp_path):
    code = "import sys; from medsyn.cli import main; main(); assert 'torch' not in sys.modules"
    flags = ["build", write_jsonl(tmp_path / "new.jsonl", NEW), "--out", index, "--update"]
    subprocess.run([sys.executable, "-c", code, *flags], check=True)
    assert open_index(index).store.find("PGT").notes == 3


def test_random_nights_leave_the_terms_and_counts_of_a_fresh_build(tmp_path, monkeypatch):
    monkeypatch.setattr("medsyn.lexicon.building.earlier.MOST_NEW_TEXT", 1)
    monkeypatch.setattr("medsyn.lexicon.shards.cleaned.SHARD_CHARACTERS", 200)
    chance, rows, current = random.Random(0), [], {}
    words = ["sore", "toe", "gout", "rib", "pain", "of", "the", "with", "acute", "showed"]

    def note(number, night, status):
        """A version of a note. Its last sentence is in no other."""
        some = (" ".join(chance.choices(words, k=4)) for _ in range(3))
        text = f"{'. '.join(some)}. Gout qx{night}x{number}x."
        ids = {"id": f"n{number}", "patient": f"p{number % 7}"}
        return ids | {"version": str(night + 1), "status": status, "text": text}

    def build(name, some, **settings):
        return api.build_index(pd.DataFrame(some), tmp_path / name, **settings)

    small = {"backbone": "none", "vocabularies": "none"}
    for night in range(4):
        changed = zip(
            chance.sample(sorted(current), night), ["final", "deleted", "final"], strict=False
        )
        statuses = dict.fromkeys(range(12 * night, 12 * night + 12), "final") | dict(changed)
        rows += (some := [note(number, night, status) for number, status in statuses.items()])
        current |= dict(zip(statuses, some, strict=True))
        current = {number: row for number, row in current.items() if row["status"] == "final"}
        index = build("updated", some, update=True, **({} if night else small))
        assert not night or "The rest keep their scores" in index.summary
    marks = {row["text"].split()[-1][:-1] for row in rows if row not in current.values()}
    counts = [index.build / "basis" / name for name in ("passages.txt", "senses.txt", "totals.npz")]
    assert not any(mark.encode() in file.read_bytes() for mark in marks for file in counts)
    fresh = build("fresh", rows, model=index.build / "model", vocabularies="none")
    assert sum(each.notes for each in fresh.store.terms() if each.key == "gout") == len(current)
    columns = ["term", "notes", "patients"]
    found, expected = (each.to_frame()[columns].query("notes >= 3") for each in (index, fresh))
    assert sorted(found.values.tolist()) == sorted(expected.values.tolist())


@pytest.mark.parametrize("is_damaged", [False, True])
def test_the_reused_lookups_are_those_that_would_be_made_anew(index, update, is_damaged):
    def path():
        return open_index(index).build / "judge/lookups.sqlite"

    def reused():
        pages = Pages(path(), AssertionError())
        return [dict(pages.mapping(name)) for name in ("by wording", "by stems", "frequencies")]

    if is_damaged:
        with closing(sqlite3.connect(path())) as file:
            file.executescript("DELETE FROM pages WHERE number = (SELECT max(number) FROM pages)")
    assert update(index, NEW)
    updated = reused()
    path().unlink()
    open_index(index).synonyms("dyspnea")
    assert reused() == updated
