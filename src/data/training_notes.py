"""Streams the notes and admissions that a model may train on, and counts those that it may not."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from medsyn.data.admissions import admission_of, collect_codes, complete_note
from medsyn.data.files import DataFiles, require_files
from medsyn.data.readers import read_notes
from medsyn.data.readers.mimic import table_files
from medsyn.data.records import Admission, Note
from medsyn.support.errors import UserError
from medsyn.support.storage import file_sha256, fingerprint


class _Survey(NamedTuple):
    patients: set[str]
    admissions: set[str]
    """These two belong to the evaluation splits."""
    coded: dict[str, Admission]


class TrainingNotes:
    """What `files` offers for training, less all that belongs to the evaluation splits."""

    def __init__(self, files: DataFiles, evaluation_notes: Iterable[Note]) -> None:
        require_files(files.notes, "data.notes")
        self._files = files
        held_out = list(evaluation_notes)
        self._ids = {note.id for note in held_out}
        self._texts = {note.digest() for note in held_out if note.text.strip()}
        self._patients = {note.patient for note in held_out if note.patient is not None}
        self._admissions = {note.admission for note in held_out if note.admission is not None}

    def fingerprint(self) -> str:
        """Depends on what the files hold, not on their names or dates."""
        paths = [*self._files.notes, *table_files(self._files.admissions)]
        held_out = map(sorted, (self._ids, self._texts, self._patients, self._admissions))
        return fingerprint([[file_sha256(path) for path in paths], *held_out])

    def notes(self, left_out: Counter[str]) -> Iterator[Note]:
        """The notes with text. The others are counted in `left_out`, by reason."""
        if not self._files.notes:
            raise UserError("This model trains on notes. Set data.notes to a file or a list.")
        kept = 0
        for note in self._all_notes():
            if reason := self._reason_against(note) if note.text.strip() else "empty":
                left_out[reason] += 1
            else:
                kept += 1
                yield complete_note(note, self._survey.coded)
        if not kept:
            raise UserError(
                f"{', '.join(map(str, self._files.notes))}: no text to train on "
                f"(notes left out: {describe_left_out(left_out)}). "
                "Set data.notes to notes with text, of patients outside data.tune and data.test."
            )

    def admissions(self, left_out: set[str]) -> Iterator[Admission]:
        """From the tables and the notes, with repeats. The others' ids go into `left_out`."""
        tables = self._files.admissions_by_id
        candidates = [
            (item, self._is_of_evaluation(item.patient, item.id)) for item in tables.values()
        ]
        candidates += [
            (admission_of(note), self._reason_against(note) is not None)
            for note in self._all_notes()
            if note.codes and note.admission not in tables
        ]
        left_out.update(admission.id for admission, is_held_out in candidates if is_held_out)
        return (admission for admission, _ in candidates if admission.id not in left_out)

    def _all_notes(self) -> Iterator[Note]:
        for path in self._files.notes:
            for annotated in read_notes(path, self._files.admissions_by_id):
                yield annotated.note

    @cached_property
    def _survey(self) -> _Survey:
        """What one note tells about others, from a pass before any of them is used."""
        survey = _Survey(set(self._patients), set(self._admissions), {})
        for note in self._all_notes():
            # Gold files often name no patient, but the training copy of a gold note does.
            if self._is_evaluation_note(note) or note.admission in self._admissions:
                survey.patients.update(filter(None, [note.patient]))
                survey.admissions.update(filter(None, [note.admission]))
            collect_codes(note, survey.coded)
        return survey

    def _reason_against(self, note: Note) -> str | None:
        if self._is_evaluation_note(note):
            return "in an evaluation split"
        if self._is_of_evaluation(note.patient, note.admission):
            return "of an evaluation patient"
        return None

    def _is_evaluation_note(self, note: Note) -> bool:
        # The text as well as the id, since an annotated copy of a note is often renamed.
        return note.id in self._ids or note.digest() in self._texts

    def _is_of_evaluation(self, patient: str | None, admission: str | None) -> bool:
        return patient in self._survey.patients or admission in self._survey.admissions


def describe_left_out(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in sorted(counts.items())) or "none"
