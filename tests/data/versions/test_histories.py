"""However a history of notes is written and cut, only its final notes count."""

import csv

import pytest

from helpers import STORED, medsyn, training_notes, write_files, write_jsonl
from histories import FINDINGS, FORMATS, nights_of
from medsyn.data.corpus.training_notes import TrainingNotes
from medsyn.data.files import DataFiles
from medsyn.data.patients import number_of
from medsyn.data.readers.documents import ReadStats
from medsyn.data.versions.ledger import Ledger
from medsyn.lexicon.index import open_index
from medsyn.lexicon.shards.intake import take_in
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.shards.shard_store import ShardStore
from medsyn.support.workers import Workers

SEEDS = range(12)


def held(notes):
    return sorted((number_of(note.patient), note.text) for note in notes)


def after_updates(nights, folder):
    """The notes in the shards. The ledger goes through its file each night."""
    shards, stored = Shards(ShardStore(folder, Workers(1)), []), None
    for number, paths in enumerate(nights):
        source = TrainingNotes(DataFiles(notes=paths), [], ledger=stored and Ledger(stored))
        notes, ledger = source.notes(ReadStats(), False, may_be_none=True), source.current.ledger
        shards = Shards(shards.store, take_in(shards, notes, ledger, lambda *_: False).names)
        ledger.save(stored := folder.with_name(f"{number}.sqlite"))
    return shards.notes(shards.lengths >= 0)


@pytest.mark.parametrize("name", FORMATS)
def test_one_run_and_nightly_updates_hold_the_final_notes(name, tmp_path):
    for seed in SEEDS:
        nights, final = nights_of(name, seed, folder := tmp_path / str(seed) / "notes")
        assert len(nights) > 1
        assert held(training_notes(folder)) == held(final), seed
        assert held(after_updates(nights, folder.with_name("shards"))) == held(final), seed


@pytest.mark.parametrize("name", FORMATS)
def test_the_index_and_the_cohort_are_those_of_the_final_notes(name, tmp_path):
    def counts(index):
        return {term.key: (term.notes, term.patients) for term in open_index(index).store.terms()}

    def cohort(notes):
        out = ["--out", tmp_path / "hits.csv", "--patients", tmp_path / "patients.csv"]
        medsyn("cohort", notes, "--terms", terms, *out)
        rows = csv.DictReader((tmp_path / "patients.csv").read_text().splitlines())
        return [[row[key] for key in ("patient", "concept", "mentions", "notes")] for row in rows]

    nights, final = nights_of(name, 100, tmp_path / "notes")
    terms = write_files(tmp_path, {"terms.txt": "\n".join(FINDINGS)}) / "terms.txt"
    flags = ["--vocabulary", "none", "--model", STORED / "folder-1/ngram", "--min-notes", 1]
    for paths in nights:
        medsyn("build", *paths, "--out", tmp_path / "nightly", "--update", *flags)
    rows = [{"id": each.note, "patient": each.patient, "text": each.text} for each in final]
    medsyn(
        "build",
        alone := write_jsonl(tmp_path / "final.jsonl", rows),
        "--out",
        tmp_path / "once",
        *flags,
    )
    assert counts(tmp_path / "nightly") == counts(tmp_path / "once") != {}
    assert cohort(tmp_path / "notes") == cohort(alone) != []
