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
    """Under whom a note was filed, with its `Record.text` and `Record.whole`."""

    patient: int | None
    authority: str | None
    width: int | None
    text: int
    whole: int

    @property
    def patient_id(self) -> tuple[int | None, str | None, int | None]:
        return self.patient, self.authority, self.width


class Ledger:
    """Add the files of a run, `settle`, and then ask for each record's `fate`."""

    def __init__(self, earlier: Path | None = None) -> None:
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
        """A ledger in which just these are current."""
        ledger = cls()
        ledger._database.execute("INSERT INTO files VALUES (0, 0, 0, 0, 0, 0, '', 0)")
        ledger._insert(0, records)
        ledger._first = ledger._next
        return ledger

    def add_file(self, origin: Origin, notes: Iterable[tuple[Note, Version]]) -> None:
        file = self._next_number("file", "files")
        digest, numbering = hashlib.sha256(), _Numbering()

        def records() -> Iterator[Record]:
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
        """Give each record its fate. One that is dropped stays so, whatever comes later."""
        Settling(self._database, self._first).run()
        query = "SELECT fate FROM records WHERE row >= ? ORDER BY row"
        self._fates = bytes(self._column(query, self._first))

    def fate(self, position: int) -> Fate:
        """Of a record of this run, by the number of those that were added before it."""
        return Fate(self._fates[position])

    def __len__(self) -> int:
        """How many records this run has added."""
        return self._next - self._first

    def padded_patients(self) -> set[int]:
        """The numbers that one file writes in two ways, as 007 and 7. They are of two people."""
        return set(self._column("SELECT patient FROM padded"))

    def current(self) -> Counter[int]:
        """The `record_hash` of each note that counts."""
        return Counter(self._column(f"SELECT whole FROM records WHERE {KEPT}"))

    def withdrawn(self) -> set[int]:
        return set(self._column(f"SELECT whole FROM records WHERE fate = {Fate.WITHDRAWN}"))

    def filed(self) -> Iterator[Filed]:
        """Every record that has a text, whatever became of it."""
        query = f"SELECT {', '.join(Filed._fields)} FROM records WHERE has_text"
        return map(Filed._make, self._database.execute(query))

    def save(self, path: Path) -> None:
        """Write it without what was only repeated, so that it does not grow with each rereading."""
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
        def rows() -> Iterator[Sequence[object]]:
            for record in records:
                yield self._next, file, _fate_alone(record), *record[: len(STATED_FIELDS)]
                self._next += 1

        places = ", ".join("?" * (3 + len(STATED_FIELDS)))
        self._database.execute("BEGIN")
        self._database.executemany(f"INSERT INTO records VALUES ({places})", rows())
        self._database.execute("COMMIT")

    def _add_names(self, record: Record, version: Version) -> None:
        """Note the other names of the record that is about to be added, and what it replaces."""
        for alias in version.aliases:
            row = stable_hash(alias), self._next
            self._database.execute("INSERT OR IGNORE INTO aliases VALUES (?, ?)", row)
        for target in version.replaces:
            by = record.key, record.patient, record.authority, record.is_withdrawal
            self._database.execute(
                "INSERT INTO replacements VALUES (?, ?, ?, ?, ?)", (stable_hash(target), *by)
            )

    def _column(self, query: str, *values: object) -> Iterator[int]:
        return (value for (value,) in self._database.execute(query, values))

    def _next_number(self, column: str, table: str) -> int:
        return next(self._column(f"SELECT ifnull(max({column}), 0) + 1 FROM {table}"))


class _Numbering:
    """Sees whether a file's ids only count its rows, from 0 or 1."""

    def __init__(self) -> None:
        self.counts_rows, self._expected = True, {0, 1}

    def add(self, note_id: str) -> None:
        if self.counts_rows:
            number = _LAST_NUMBER.search(note_id)
            self.counts_rows = number is not None and int(number[0]) in self._expected
            self._expected = {int(number[0]) + 1} if number else set()


def _fate_alone(record: Record) -> Fate:
    if not record.has_text:
        return Fate.NOTICE
    return Fate.WITHDRAWN if record.is_withdrawal else Fate.CURRENT
