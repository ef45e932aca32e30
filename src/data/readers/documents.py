"""What the format readers return, before offsets are checked, and statistics on what they read."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from medsyn.data.records import Note
from medsyn.data.versions.stated import Version
from medsyn.support.errors import UserError
from medsyn.text.sentences import Span


class Label(NamedTuple):
    """An annotation as a file gives it. `quote` is the mention's text according to that file."""

    location: str
    spans: Sequence[Span]
    concept: str | None
    type: str | None = None
    quote: str | None = None


class Document(NamedTuple):
    """A note as a file gives it, with any inline labels."""

    location: str
    note: Note
    labels: Sequence[Label] = ()
    exact: bool = False
    """Whether the offsets are known to index `note.text` as it is, so they need no alignment."""
    version: Version = Version()


StandoffLabel = tuple[str, Label]
"""A label that is stored apart from its note, after the note's id or suffixless file name."""


@dataclass
class ReadStats:
    """Counts of what the readers read and skipped, for the summary that the user sees."""

    formats: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    """Each key is printed after its count, as in "3 note(s) flagged as errors"."""
    remarks: Counter[str] = field(default_factory=Counter)
    cleaned: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    """For each layout of table, the columns that were used."""
    notes: int = 0
    without_patient: int = 0
    patients: set[str] = field(default_factory=set)
    codes: set[str] = field(default_factory=set)

    def count(self, note: Note) -> None:
        """Count a note that is kept, with its patient and codes."""
        self.notes += 1
        self.codes.update(note.codes)
        if note.patient is not None:
            self.patients.add(note.patient)
        self.without_patient += note.patient is None
        if not note.codes:
            self.remarks["note(s) without codes"] += 1

    def describe(self, *counts: str) -> str:
        """Return the summary that commands print, with `counts` added to its first line."""
        sizes = {"notes": self.notes, "patients": len(self.patients), "codes": len(self.codes)}
        lines = [", ".join([*(f"{size:,} {noun}" for noun, size in sizes.items()), *counts])]
        files = Counter({f"file(s) of {name}": count for name, count in self.formats.items()})
        kinds = {"read": files, "skipped": self.skipped, "kept": self.remarks}
        for heading, items in (kinds | {"cleaned": self.cleaned}).items():
            lines += [f"  {heading} {count:,} {what}" for what, count in sorted((+items).items())]
        lines += [f"  columns: {layout}" for layout in self.columns]
        return "\n".join(lines + [f"Warning: {warning}" for warning in self.warnings])


def parse_spans(offsets: str) -> list[Span]:
    """Pair up the numbers in a text such as "9 14;25 30" as starts and ends."""
    numbers = [int(number) for number in re.findall(r"\d+", offsets)]
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def parse_offset(text: object, location: str) -> int:
    """Parse a character offset as a whole number, or raise a `UserError` that names its
    location.
    """
    digits = str(text).strip().removesuffix(".0")
    if not digits.isdecimal():
        raise UserError(f"{location}: an offset is missing or is not a whole number. Correct it.")
    return int(digits)
