"""A record of a note as the ledger keeps it: hashes and numbers, and no text or id."""

from datetime import date
from enum import IntEnum
from typing import NamedTuple

from medsyn.data.dates import first_day
from medsyn.data.patients import authority_of, number_of, written_number
from medsyn.data.records import Note
from medsyn.data.versions.stated import IdKind, Status, Version
from medsyn.support.hashing import stable_hash


class Fate(IntEnum):
    """What became of a record. Ledgers store these values."""

    CURRENT = 0
    UNDECIDED = 1
    """Kept beside another of its id, since nothing shows that one replaces the other."""
    REPEATED = 2
    TWIN = 3
    REPLACED = 4
    WITHDRAWN = 5
    NOTICE = 6
    """It holds no text, and only says what became of other records."""

    @property
    def is_kept(self) -> bool:
        """Return whether a record with this fate counts as a note: it is current, or undecided
        between versions.
        """
        return self <= Fate.UNDECIDED


class Reuse(IntEnum):
    """How sure it is that a file gives its notes the ids of other, earlier notes."""

    NONE = 0
    LIKELY = 1
    SURE = 2


class Record(NamedTuple):
    """One version of a note, as the ledger stores it.

    Only the fields that `Version` lacks are described here. Those from `row` on are the ledger's
    own.
    """

    key: int
    kind: int
    text: int
    """A hash of the text and the id."""
    whole: int
    """A hash of those, the patient and the date: the note's `record_hash`."""
    patient: int | None = None
    """A hash of the patient's number."""
    authority: str | None = None
    width: int | None = None
    """How many characters that number was written with, to tell 007 from 7."""
    day: int | None = None
    """Its date as an ordinal, if that could be read."""
    date: int | None = None
    """A hash of its date as it was written."""
    has_service_date: bool = True
    number: float | None = None
    scale: int | None = None
    time: float | None = None
    status: int | None = None
    ordered_by: int = 1
    has_text: bool = True
    parts: str = ""
    """Hashes, with spaces between them."""
    piece: int | None = None
    twin: int | None = None
    content: int | None = None
    """For a twin, a hash of the text alone."""

    row: int = 0
    fate: int = Fate.CURRENT
    is_settled: bool = False
    """Whether an earlier run read it, and gave it that fate."""
    file: int = 0
    run: int = 0
    path: int = 0
    """Which of its run's paths the file is under."""
    series: int = 0
    """Files whose names differ only in their numbers share this."""
    reuse: int = Reuse.NONE
    is_read_again: bool = False
    """Whether a file with just the same records was read before."""

    @property
    def is_migrated(self) -> bool:
        """Return whether the record was made from an old index's shards, and so lacks its version
        and its file.
        """
        return self.run == 0

    @property
    def is_withdrawal(self) -> bool:
        """Return whether the record's status says that its note is withdrawn."""
        return self.status == Status.WITHDRAWN


STATED_FIELDS = Record._fields[: Record._fields.index("row")]


def record_of(note: Note, version: Version) -> Record:
    """Convert a note and its version to a ledger record, which holds hashes and numbers in place of
    text and ids.

    Indexes store these hashes: do not change how they are made.
    """
    patient, content = note.patient, stable_hash(note.text)
    key, text, whole = _hashes(note, version, str(content))
    return Record(
        key,
        version.kind,
        text,
        whole,
        patient=stable_hash(number_of(patient)) if patient else None,
        authority=authority_of(patient) if patient else None,
        width=len(written_number(patient)) if patient else None,
        day=day_number(note.iso_date),
        date=_hash_of(note.date),
        has_service_date=version.has_service_date,
        number=version.number,
        scale=_hash_of(version.scale),
        time=version.time,
        status=version.status,
        ordered_by=version.order,
        has_text=version.has_text and not (version.status == Status.WITHDRAWN and not note.text),
        parts=" ".join(sorted(str(stable_hash(part)) for part in version.parts)),
        piece=_hash_of(version.piece),
        twin=version.twin,
        content=content if version.twin else None,
    )


def whole_hash(note: Note, version: Version) -> int:
    """Hash a note's id, text, patient and date together, which gives its `record_hash`.

    A note without an id, or that is a whole file, is hashed without its date.
    """
    _, _, whole = _hashes(note, version, str(stable_hash(note.text)))
    return whole


def record_hash(note: Note) -> int:
    """Return the hash by which an index knows a note, computing it if the note was not read from a
    file.
    """
    return note.record_hash or whole_hash(note, Version())


def day_number(iso_date: str | None) -> int | None:
    """Convert an ISO date to the ordinal number of its day, or return None for no date."""
    return date.fromisoformat(first_day(iso_date)).toordinal() if iso_date else None


def _hash_of(text: str | None) -> int | None:
    """Hash a text, or return None if it is empty or missing."""
    return stable_hash(text) if text else None


def _hashes(note: Note, version: Version, content: str) -> tuple[int, int, int]:
    """Return a record's three hashes: of its id (`key`), of its id and text (`text`), and of those
    with its patient and date (`whole`).

    A note without an id goes by its text and patient, and a text file by its name.
    """
    if version.kind == IdKind.NONE:  # tomorrow's file has the same row numbers
        whole = stable_hash(content, note.patient)
        return whole, whole, whole
    key = stable_hash(version.key or note.id)
    if version.kind == IdKind.FILE:  # by its name, so that a folder may move
        whole = stable_hash(version.aliases[0], content, note.patient)
        return key, whole, whole
    whole = stable_hash(note.id, content, note.patient, note.date)
    return key, stable_hash(note.id, content), whole
