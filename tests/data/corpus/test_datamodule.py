import multiprocessing
import os
import signal
from itertools import islice

import numpy as np
import pytest

from helpers import read_gold, write_jsonl
from medsyn.data.corpus.datamodule import NotesDataModule
from medsyn.data.corpus.training_notes import TrainingNotes
from medsyn.data.files import DataFiles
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


def num_notes(corpus):
    return (corpus.folder / "note_ends.bin").stat().st_size // 8


def test_evaluation_notes_and_patients_are_left_out_and_counted(tmp_path, caplog):
    caplog.set_level("INFO", "medsyn")
    data = datamodule(tmp_path)
    assert list(data.corpus) == [["No", "pain", "."], ["No", "fever", "."], ["Feels", "well"]]
    assert caplog.messages[-1] == (
        "Training notes: 2 notes, 1 patients, 0 codes, 3 sentences, 8 tokens\n"
        "  read 1 file(s) of JSONL notes\n"
        "  skipped 2 note(s) in an evaluation split\n"
        "  skipped 1 note(s) of an evaluation patient\n"
        "  skipped 1 note(s) without text\n"
        "  kept 2 note(s) without codes\n"
        "  columns: id=id, text=text, patient=patient\n"
        "Warning: 1 evaluation note(s) have no known patient, so their patients' other notes may "
        "be among these. Give them a `patient`."
    )


def test_the_corpus_is_cached_by_content(tmp_path):
    corpus = datamodule(tmp_path).corpus
    written = (corpus.folder / "tokens.bin").stat().st_mtime_ns
    assert datamodule(tmp_path, name="copy.jsonl").corpus.folder == corpus.folder
    assert (corpus.folder / "tokens.bin").stat().st_mtime_ns == written
    assert num_notes(datamodule(tmp_path, NOTES[:1]).corpus) == 1
    assert num_notes(datamodule(tmp_path, tune=[]).corpus) == 3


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
    gold = read_gold(tmp_path / "notes.jsonl")
    assert [note.codes for note in gold.notes] == [("4280",)] * 2


def test_a_sentence_that_its_patient_already_has_can_be_dropped(tmp_path):
    rows = [("p1", "No pain. Eats."), ("p1", "No\npain. Walks."), ("p3", "No pain.")]
    notes = [{"id": n, "patient": patient, "text": text} for n, (patient, text) in enumerate(rows)]
    path = write_jsonl(tmp_path / "notes.jsonl", notes)
    for drop, firsts in ((False, "No Eats No Walks No"), (True, "No Eats Walks No")):
        corpus = NotesDataModule(DataFiles(notes=path, drop_repeats=drop), [], [], tmp_path).corpus
        assert [words[0] for words in corpus] == firsts.split()


def test_a_killed_preparation_leaves_nothing_that_a_later_run_trusts(tmp_path):
    notes = [{"id": n, "text": f"Note {n} is here. " * 50} for n in range(200)]
    files = DataFiles(notes=write_jsonl(tmp_path / "notes.jsonl", notes))

    def prepare_and_die_halfway():
        def notes_until_killed(self, *arguments):
            yield from islice(whole(self, *arguments), 100)
            os.kill(os.getpid(), signal.SIGKILL)

        whole, TrainingNotes.notes = TrainingNotes.notes, notes_until_killed
        len(NotesDataModule(files, [], [], tmp_path).corpus)

    process = multiprocessing.get_context("fork").Process(target=prepare_and_die_halfway)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert [file.stat().st_size > 0 for file in tmp_path.rglob("tokens.bin")] == [True]
    assert NotesDataModule(files, [], [], tmp_path).corpus.num_tokens == 200 * 50 * 5


def test_training_notes_without_patients_get_a_warning_if_the_gold_has_them(tmp_path, caplog):
    caplog.set_level("INFO", "medsyn")
    assert num_notes(datamodule(tmp_path, [{"id": "1", "text": "Whose?"}]).corpus) == 1
    assert "Set data.columns.patient" in caplog.text
