"""Readers for each file format. The format is recognised from the file's first line."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from medsyn.data.admissions import complete_note
from medsyn.data.annotations import AnnotatedNote
from medsyn.data.readers import jsonl, pubtator
from medsyn.data.readers.lines import read_lines
from medsyn.data.records import Admission
from medsyn.support.errors import UserError

MAX_NOTE_CHARACTERS = 5_000_000


def read_notes(
    path: Path, admissions: Mapping[str, Admission] | None = None
) -> Iterator[AnnotatedNote]:
    """Stream the notes of a file in any supported format, joined with their `admissions`."""
    for annotated in _read_any_format(path):
        if len(annotated.note.text) > MAX_NOTE_CHARACTERS:
            raise UserError(
                f"{annotated.place}: note {annotated.note.id!r} is longer than the limit of "
                f"{MAX_NOTE_CHARACTERS:,} characters. Split it into several notes."
            )
        yield annotated.with_note(complete_note(annotated.note, admissions or {}))


def _read_any_format(path: Path) -> Iterator[AnnotatedNote]:
    first = next(read_lines(path), None)
    if first is None:
        return iter(())
    place, line = first
    if jsonl.recognises(line):
        return jsonl.read(path)
    if pubtator.recognises(line):
        return pubtator.read(path)
    raise UserError(
        f'{place}: the format is not recognised. Give JSONL, with one {{"id": ..., "text": ...}} '
        "a line, or PubTator, which starts with ID|t|Title."
    )
