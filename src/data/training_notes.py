"""Streams the notes that a model may train on, and counts those that it may not."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from medsyn.data.files import require_files
from medsyn.data.readers import read_notes
from medsyn.data.records import Note
from medsyn.support.errors import UserError
from medsyn.support.storage import file_sha256, fingerprint


class TrainingNotes:
    """The notes in `paths`, less the notes and patients of the evaluation splits."""

    def __init__(self, paths: tuple[Path, ...], evaluation_notes: Iterable[Note]) -> None:
        if not paths:
            raise UserError("This model trains on notes. Set data.notes to a file or a list.")
        require_files(paths, "data.notes")
        self.paths = paths
        self.left_out: Counter[str] = Counter()
        """How many notes the latest pass left out, by reason."""
        held_out = list(evaluation_notes)
        self._ids = {note.id for note in held_out}
        self._texts = {_text_digest(note) for note in held_out}
        self._patients = {note.patient for note in held_out if note.patient is not None}

    def fingerprint(self) -> str:
        """Depends on what the files hold, not on their names or dates."""
        held_out = [sorted(values) for values in (self._ids, self._texts, self._patients)]
        return fingerprint([[file_sha256(path) for path in self.paths], held_out])

    def __iter__(self) -> Iterator[Note]:
        self.left_out = Counter()
        kept = 0
        for path in self.paths:
            for annotated in read_notes(path):
                if reason := self._reason_to_leave_out(annotated.note):
                    self.left_out[reason] += 1
                else:
                    kept += 1
                    yield annotated.note
        if not kept:
            raise UserError(
                f"{', '.join(map(str, self.paths))}: no text to train on "
                f"(notes left out: {describe_left_out(self.left_out)}). "
                "Set data.notes to notes with text, of patients outside data.tune and data.test."
            )

    def _reason_to_leave_out(self, note: Note) -> str | None:
        if not note.text.strip():
            return "empty"
        # The text as well as the id, since an annotated copy of a note is often renamed.
        if note.id in self._ids or _text_digest(note) in self._texts:
            return "in an evaluation split"
        if note.patient in self._patients:
            return "of an evaluation patient"
        return None


def describe_left_out(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in sorted(counts.items())) or "none"


def _text_digest(note: Note) -> str:
    return hashlib.sha256("".join(note.text.split()).encode()).hexdigest()
