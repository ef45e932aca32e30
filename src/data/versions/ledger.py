"""The ledger: every record of a note that the files hold, and what became of it.

It is a temporary SQLite database, so that settling needs one byte of memory for each record. An
index keeps its ledger, and an update goes on from that.
"""

import hashlib
import re
import sqlite3
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, Self

from medsyn.data.records import Note
from medsyn.data.versions.records import STATED_FIELDS, Fate, Record, record_of
from medsyn.data.versions.settling import KEPT, Settling
from medsyn.data.versions.stated import Version
from medsyn.support.hashing import stable_hash

_TABLES = f"""
    PRAGMA journal_mode = OFF;
    CREATE TABLE records (row INTEGER PRIMARY KEY, file, fate, {", ".join(STATED_FIELDS)});
    CREATE TABLE files (
        file INTEGER PRIMARY KEY, run, path, series, reuse, is_read_again, digest, is_numbered
    );
    CREATE TABLE aliases (name, row, PRIMARY KEY (name, row)) WITHOUT ROWID;
    CREATE TABLE replacements (target, key, patient, authority, is_withdrawal);
    CREATE TABLE padded (patient INTEGER PRIMARY KEY);
    CREATE INDEX files_by_digest ON files (digest);
"""
_LAST_NUMBER = re.compile(r"(?<!\d)\d{1,9}$")


class Origin(NamedTuple):
    """Where a file stands among those of its run."""

    path: int
    series: int
    is_latest: bool = False
    """Whether what it holds is the present state, even if it was read before and then replaced."""


class Filed(NamedTuple):
    """The patient under whom a note was filed, with the hashes `Record.text` and `Record.whole`."""

    patient: int | None
    authority: str | None
    width: int | None
    text: int
    whole: int

    @property
    def patient_id(self) -> tuple[int | None, str | None, int | None]:
        """Return what identifies the note's patient: the hash of the number, its authority, and how
        many characters it had.
        """
        return self.patient, self.authority, self.width


class Ledger:
    """Records every version of every note, and whether it is current.

    Add the files of a run, `settle`, and then ask for each record's `fate`.
    """

    def __init__(self, earlier: Path | None = None) -> None:
        """Start a new run in a temporary database, which is empty or a copy of an earlier saved
        ledger.
        """
        self._database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        weakref.finalize(self, self._database.close)
        if earlier:
            address = f"{earlier.resolve().as_uri()}?mode=ro"
            with closing(sqlite3.connect(address, uri=True)) as stored:
                stored.backup(self._database)
        else:
            self._database.executescript(_TABLES)
        self._run = self._next_number("run", "files")
        self._first = self._next = self._next_number("row", "records")
        self._fates = b""

    @classmethod
    def of(cls, records: Iterable[Record]) -> Self:
        """Build a ledger that holds just the given records, as the current notes of an index that
        had no ledger.
        """
        ledger = cls()
        ledger._database.execute("INSERT INTO files VALUES (0, 0, 0, 0, 0, 0, '', 0)")
        ledger._insert(0, records)
        ledger._first = ledger._next
        return ledger

    def add_file(self, origin: Origin, notes: Iterable[tuple[Note, Version]]) -> None:
        """Add a record for each note of one file, and note whether an identical file was read
        before and whether its ids only count its rows.
        """
        file = self._next_number("file", "files")
        digest, numbering = hashlib.sha256(), _Numbering()

        def records() -> Iterator[Record]:
            """Yield a record for each of the file's notes, while hashing the file, watching its ids
            and storing aliases and replacements.
            """
            for note, version in notes:
                record = record_of(note, version)
                digest.update(repr((record, version.replaces)).encode())
                numbering.add(note.id)
                self._add_names(record, version)
                yield record

        self._insert(file, records())
        copies = next(self._column("SELECT count(*) FROM files WHERE digest = ?", digest.digest()))
        is_read_again = copies > 0 and not origin.is_latest
        self._database.execute(
            "INSERT INTO files VALUES (?, ?, ?, ?, 0, ?, ?, ?)",
            (file, self._run, *origin[:2], is_read_again, digest.digest(), numbering.counts_rows),
        )

    def settle(self) -> None:
        """Decide for each record whether it is current, repeated, replaced or withdrawn.

        One that is dropped stays so, whatever comes later.
        """
        Settling(self._database, self._first).run()
        query = "SELECT fate FROM records WHERE row >= ? ORDER BY row"
        self._fates = bytes(self._column(query, self._first))

    def fate(self, position: int) -> Fate:
        """Return whether the record at this position in the present run is current, repeated,
        replaced or withdrawn.
        """
        return Fate(self._fates[position])

    def __len__(self) -> int:
        """Return how many records the present run has added."""
        return self._next - self._first

    def padded_patients(self) -> set[int]:
        """Return the hashes of the patient numbers that one file writes both with and without
        leading zeros, as 007 and 7.

        Those are two people.
        """
        return set(self._column("SELECT patient FROM padded"))

    def current(self) -> Counter[int]:
        """Count the current notes by their `record_hash`."""
        return Counter(self._column(f"SELECT whole FROM records WHERE {KEPT}"))

    def withdrawn(self) -> set[int]:
        """Return the `record_hash` of each note that was withdrawn."""
        return set(self._column(f"SELECT whole FROM records WHERE fate = {Fate.WITHDRAWN}"))

    def filed(self) -> Iterator[Filed]:
        """Yield the patient and the hashes of every record that has a text, whether or not it is
        current.
        """
        query = f"SELECT {', '.join(Filed._fields)} FROM records WHERE has_text"
        return map(Filed._make, self._database.execute(query))

    def save(self, path: Path) -> None:
        """Write the ledger to an SQLite file, after deleting what was only repeated, so that it
        does not grow with each rereading.
        """
        self._database.executescript(f"""
            DELETE FROM records WHERE fate = {Fate.REPEATED}
                OR file IN (SELECT file FROM files WHERE is_read_again);
            DELETE FROM files WHERE is_read_again;
            DELETE FROM aliases WHERE row NOT IN (SELECT row FROM records);
            DELETE FROM replacements WHERE rowid NOT IN (
                SELECT min(rowid) FROM replacements
                GROUP BY target, key, patient, authority, is_withdrawal
            );
            VACUUM;
        """)
        with closing(sqlite3.connect(path)) as stored:
            self._database.backup(stored)

    def _insert(self, file: int, records: Iterable[Record]) -> None:
        """Insert one file's records into the database, in one transaction."""

        def rows() -> Iterator[Sequence[object]]:
            """Yield each record as a database row, with the next row number, its file and its
            initial fate.
            """
            for record in records:
                yield self._next, file, _initial_fate(record), *record[: len(STATED_FIELDS)]
                self._next += 1

        places = ", ".join("?" * (3 + len(STATED_FIELDS)))
        self._database.execute("BEGIN")
        self._database.executemany(f"INSERT INTO records VALUES ({places})", rows())
        self._database.execute("COMMIT")

    def _add_names(self, record: Record, version: Version) -> None:
        """Store the aliases of the record that is about to be added, and the names of the records
        that it replaces.
        """
        for alias in version.aliases:
            row = stable_hash(alias), self._next
            self._database.execute("INSERT OR IGNORE INTO aliases VALUES (?, ?)", row)
        for target in version.replaces:
            by = record.key, record.patient, record.authority, record.is_withdrawal
            self._database.execute(
                "INSERT INTO replacements VALUES (?, ?, ?, ?, ?)", (stable_hash(target), *by)
            )

    def _column(self, query: str, *values: object) -> Iterator[int]:
        """Run an SQL query that selects one column, and yield its values."""
        return (value for (value,) in self._database.execute(query, values))

    def _next_number(self, column: str, table: str) -> int:
        """Return one more than the highest value in a column of the database, or 1 if its table is
        empty.
        """
        return next(self._column(f"SELECT ifnull(max({column}), 0) + 1 FROM {table}"))


class _Numbering:
    """Sees whether a file's ids only count its rows, from 0 or 1."""

    def __init__(self) -> None:
        self.counts_rows, self._expected = True, {0, 1}

    def add(self, note_id: str) -> None:
        """Check whether the next note id ends in the next row number, and clear `counts_rows` if it
        does not.
        """
        if self.counts_rows:
            number = _LAST_NUMBER.search(note_id)
            self.counts_rows = number is not None and int(number[0]) in self._expected
            self._expected = {int(number[0]) + 1} if number else set()


def _initial_fate(record: Record) -> Fate:
    """Return a record's fate before it is compared with others: a notice if it has no text, else
    withdrawn or current by its status.
    """
    if not record.has_text:
        return Fate.NOTICE
    return Fate.WITHDRAWN if record.is_withdrawal else Fate.CURRENT
