"""Notes, admissions and mentions: all that a model ever sees. None carries a gold concept."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime

from medsyn.support.errors import UserError
from medsyn.text.sentences import Span

MAX_MENTION_CHARACTERS = 2_000


@dataclass(frozen=True, slots=True)
class Note:
    """A clinical note, with whatever is known about its patient and admission.

    Only `id` and `text` are required. A note cannot be changed, and its `repr` leaves the text out.

    Attributes:
        id: The note's id.
        text: The note's text. The offsets of mentions count its characters.
        patient: The patient's id.
        admission: The id of the hospital stay or the encounter.
        codes: The diagnosis codes of the admission, as text.
        date: The note's date, as its source wrote it.
        category: The kind of note, such as "Discharge summary".
        age: The patient's age in years.
        sex: The patient's sex, such as "F" or "M".

    Examples:
        >>> from medsyn import Note
        >>> note = Note("n1", "No SOB at rest.", patient="p7", codes=("4280",))
        >>> note.text
        'No SOB at rest.'
        >>> note.patient, note.admission
        ('p7', None)
    """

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
    """Whether the text has been cleaned, which must not happen twice."""
    iso_date: str | None = field(default=None, kw_only=True, repr=False, compare=False)
    """`date` as ISO text, if it was read from a file that shows what it means."""
    record_hash: int | None = field(default=None, kw_only=True, repr=False, compare=False)
    """A hash of the note as it was read from its file. An index knows its notes by this."""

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
    """A phrase at a place in a note.

    Attributes:
        note: The note that holds the phrase.
        spans: The (start, end) offsets of the phrase in `note.text`, in characters from 0, with
            the end exclusive. A discontiguous mention has several, which are kept sorted.

    Raises:
        UserError: If a span is reversed or lies outside the note, or if the phrase is blank or
            longer than 2,000 characters.

    Examples:
        >>> from medsyn import Mention, Note
        >>> note = Note("n1", "Left atrium is dilated.")
        >>> Mention(note, ((0, 11),)).text
        'Left atrium'
        >>> Mention(note, ((15, 22), (0, 11))).folded_text
        'left atrium dilated'
    """

    note: Note
    spans: tuple[Span, ...]

    def __post_init__(self) -> None:
        """Sort the spans, drop repeated ones, and raise a `UserError` if they are not valid for the
        note.
        """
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
        """Return the mention's text, with a space between its spans."""
        return " ".join(self.note.text[start:end] for start, end in self.spans)

    @property
    def folded_text(self) -> str:
        """Return the text in lower case and with single spaces, for comparing mentions as
        strings.
        """
        return " ".join(self.text.casefold().split())

    def _problem(self) -> str | None:
        """Describe what is wrong with the spans (reversed, outside the note, too long or blank), or
        return None.
        """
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
