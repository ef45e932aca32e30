import numpy as np
import pytest

from helpers import write_jsonl
from medsyn.data.datamodule import NotesDataModule
from medsyn.data.files import DataFiles, PartFiles
from medsyn.data.gold import read_part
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
    files = DataFiles(notes=write_jsonl(folder / name, notes))
    return NotesDataModule(files, tune, TEST, folder / "cache")


def test_evaluation_notes_and_patients_are_left_out_and_counted(tmp_path, caplog):
    caplog.set_level("INFO", "medsyn")
    data = datamodule(tmp_path)
    assert list(data.corpus) == [["No", "pain", "."], ["No", "fever", "."], ["Feels", "well"]]
    assert caplog.messages[-1] == (
        "Training text: 2 notes (0 with codes), 3 sentences, 8 tokens. Notes left out: "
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
            len(datamodule(tmp_path, [*NOTES, {"id": "no text"}]).corpus)
    assert not list((tmp_path / "cache").rglob("tokens.bin"))


def test_admissions_come_from_notes_codes_in_order_of_time_less_evaluation_patients(tmp_path):
    rows = [
        ("p1", "late", "3 March 2101", ["C"]),
        ("p1", "early", "2100-12-01", ["B"]),
        ("p1", "early", "2100/12/2", ["A", "B"]),
        ("p1", "uncoded", "2100-01-01", []),
        ("p2", "tested", "2100-01-01", ["X"]),
        (None, None, None, ["D"]),
        (None, None, None, ["E"]),
    ]
    keys = ("patient", "admission", "date", "codes")
    notes = [
        {"id": n, "text": "", **dict(zip(keys, row, strict=True))} for n, row in enumerate(rows)
    ]
    codes = [[item.codes for item in history] for history in datamodule(tmp_path, notes).histories]
    assert codes == [[("D",)], [("E",)], [("A", "B"), ("C",)]]


def test_a_gold_note_without_a_patient_has_the_patient_of_its_training_copy(tmp_path):
    notes = [
        {"id": "earlier", "text": "Same patient", "patient": "p9", "codes": ["A"]},
        {"id": "copy", "text": "A copy", "patient": "p9"},
        {"id": "other", "text": "Kept", "patient": "p1", "codes": ["B"]},
    ]
    data = datamodule(tmp_path, notes)
    assert list(data.corpus) == [["Kept"]]
    assert [admission.codes for [admission] in data.histories] == [("B",)]


def test_a_note_without_codes_gets_those_of_its_admission(tmp_path):
    notes = [
        {"id": "1", "text": "First", "admission": "a"},
        {"id": "2", "text": "Second", "admission": "a", "codes": ["4280"]},
    ]
    assert datamodule(tmp_path, notes).corpus.codes_of(np.arange(2)) == [("4280",)] * 2
    gold = read_part("tune", PartFiles(paths=tmp_path / "notes.jsonl"))
    assert [note.codes for note in gold.notes] == [("4280",)] * 2
