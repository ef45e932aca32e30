"""Notes, admissions and mentions: all that a model ever sees. None carries a gold concept."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime

from medsyn.support.errors import UserError
from medsyn.text.sentences import Span

MAX_MENTION_CHARACTERS = 2_000


@dataclass(frozen=True, slots=True)
class Note:
    """A clinical note, with whatever is known about its patient and admission."""

    id: str
    text: str = field(repr=False)
    patient: str | None = None
    admission: str | None = None
    codes: tuple[str, ...] = ()
    date: str | None = None
    category: str | None = None
    age: float | None = None
    sex: str | None = None
    is_clean: bool = field(default=False, kw_only=True, repr=False, compare=False)
    """Whether it has been cleaned, which must not happen twice."""
    iso_date: str | None = field(default=None, kw_only=True, repr=False, compare=False)
    """`date` as ISO text, if it was read from a file that shows what it means."""
    record_hash: int | None = field(default=None, kw_only=True, repr=False, compare=False)
    """Of the note as it was read from its file. An index knows its notes by this."""

    def digest(self) -> str:
        """Hash the text without its white space, to detect copies of a note."""
        return hashlib.sha256("".join(self.text.split()).encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Admission:
    """A hospital stay, with its diagnosis codes."""

    id: str
    patient: str | None
    codes: tuple[str, ...]
    date: datetime | None = None
    age: float | None = None
    sex: str | None = None


@dataclass(frozen=True, slots=True)
class Mention:
    """A phrase in its note. A discontiguous mention has several spans, which are kept sorted."""

    note: Note
    spans: tuple[Span, ...]

    def __post_init__(self) -> None:
        spans = tuple(sorted({(start, end) for start, end in self.spans}))
        object.__setattr__(self, "spans", spans)
        if problem := self._problem():
            offsets = [list(span) for span in spans]
            raise UserError(
                f"The mention at {offsets} in note {self.note.id!r} {problem}. "
                "Correct its offsets (characters from 0, end exclusive) or remove it."
            )

    @property
    def text(self) -> str:
        return " ".join(self.note.text[start:end] for start, end in self.spans)

    @property
    def folded_text(self) -> str:
        """The text with case and white space normalised, for comparing mentions as strings."""
        return " ".join(self.text.casefold().split())

    def _problem(self) -> str | None:
        length = len(self.note.text)
        if any(start > end for start, end in self.spans):
            return "ends before it starts"
        if any(start < 0 or end > length for start, end in self.spans):
            return f"lies outside the note's {length} characters"
        if sum(end - start for start, end in self.spans) > MAX_MENTION_CHARACTERS:
            return f"is longer than the limit of {MAX_MENTION_CHARACTERS:,} characters"
        if not self.text.strip():
            return "is empty"
        return None
