"""What a file states about which note a record is, and which version of it."""

from enum import IntEnum
from typing import NamedTuple


class IdKind(IntEnum):
    """What a record's id is known to name. Ledgers store the values of these enums."""

    NONE = 0
    """It has no id, or only its row's number."""
    UNSURE = 1
    """It may be something else's, as in a column called `id`, or be used again."""
    NOTE = 2
    """A note of the system that wrote the file. Another system's may have the same."""
    UNIQUE = 3
    """One note in the world."""
    FILE = 4
    """The note is a whole file, known by its path."""


class Status(IntEnum):
    """A note's stage. It passes through the first three in this order."""

    PRELIMINARY = 1
    FINAL = 2
    CORRECTED = 3
    WITHDRAWN = 4


class Order(IntEnum):
    """What tells the later of two versions where they have no numbers or times that do."""

    NOTHING = 0
    FILES = 1
    """A later file. The rows of one file are in no order."""
    STREAM = 2
    """A later file, or a later place in the same one."""


class Twin(IntEnum):
    """Which of two FHIR resources a record is. Servers offer a report both as itself and as a
    DocumentReference.
    """

    REPORT = 1
    REFERENCE = 2


class Version(NamedTuple):
    """What a file states about a note's identity, version and status.

    A reader fills in what its format says, and decides nothing.
    """

    kind: IdKind = IdKind.UNSURE
    key: str | None = None
    """What all versions of the note share, with its authority, if that is not the note's id."""
    aliases: tuple[str, ...] = ()
    """Other names by which a later record may say that it replaces this one."""
    replaces: tuple[str, ...] = ()
    """The keys or aliases of other records."""
    number: float | None = None
    scale: str = ""
    """What `number` counts. Numbers from two columns do not compare."""
    time: float | None = None
    """When this version was made, in seconds."""
    status: Status | None = None
    order: Order = Order.FILES
    has_text: bool = True
    """False if the text is elsewhere, as in a PDF. An empty text is a version like any other."""
    has_service_date: bool = True
    """False if the note's date is only that of the record, and so may differ between versions."""
    parts: frozenset[str] = frozenset()
    """The codes of the parts that it holds, where a note may be sent a part at a time."""
    piece: str = ""
    """Empty for a note's beginning. Otherwise which later lines, or which addendum, it holds."""
    twin: Twin | None = None
