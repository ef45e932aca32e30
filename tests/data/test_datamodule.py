import numpy as np
import pytest

from helpers import write_jsonl
from medsyn.data.datamodule import NotesDataModule
from medsyn.data.records import Note
from medsyn.support.errors import UserError

NOTES = [
    {"id": "kept", "text": "No pain. No fever.", "patient": "p1"},
    {"id": "blank", "text": " \n"},
    {"id": "no-patient", "text": "Feels well"},
    {"id": "tuned", "text": "An edited copy"},
    {"id": "renamed", "text": "Has\ngout"},
    {"id": "sibling", "text": "Another visit", "patient": "p2"},
]
TUNE, TEST = [Note("tuned", "A copy")], [Note("tested", "Has gout", patient="p2")]


def datamodule(folder, notes=NOTES, name="notes.jsonl", tune=TUNE):
    return NotesDataModule((write_jsonl(folder / name, notes),), tune, TEST, folder / "cache")


def test_evaluation_notes_and_patients_are_left_out_and_counted(tmp_path):
    data = datamodule(tmp_path)
    assert list(data.corpus) == [["No", "pain", "."], ["No", "fever", "."], ["Feels", "well"]]
    assert data.describe() == (
        "2 notes, 3 sentences, 8 tokens. Notes left out: "
        "1 empty, 2 in an evaluation split, 1 of an evaluation patient."
    )


def test_the_corpus_is_memory_mapped_and_cached_by_content(tmp_path):
    corpus = datamodule(tmp_path).corpus
    written = (corpus.folder / "tokens.bin").stat().st_mtime_ns
    assert isinstance(corpus._tokens, np.memmap)
    assert datamodule(tmp_path, name="copy.jsonl").corpus.folder == corpus.folder
    assert (corpus.folder / "tokens.bin").stat().st_mtime_ns == written
    assert datamodule(tmp_path, NOTES[:1]).corpus.num_notes == 1
    assert datamodule(tmp_path, tune=[]).corpus.num_notes == 3


def test_a_failed_preparation_leaves_nothing_to_trust(tmp_path):
    for _ in range(2):
        with pytest.raises(UserError, match="line 7"):
            datamodule(tmp_path, [*NOTES, {"id": "no text"}]).describe()
    assert not list((tmp_path / "cache").rglob("tokens.bin"))
