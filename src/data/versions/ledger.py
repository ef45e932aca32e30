"""The ledger: every record of a note that the files hold, and what became of it.

It is a temporary SQLite database, so that settling needs one byte of memory for each record. An
index keeps its ledger, and an update goes on from that.
"""

import hashlib
import re
import sqlite3
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple, Self

from medsyn.data.patients import may_be_one_authority
from medsyn.data.records import Note
from medsyn.data.versions import history
from medsyn.data.versions.records import STATED_FIELDS, Fate, Record, Reuse, record_of
from medsyn.data.versions.stated import IdKind, Order, Status, Twin, Version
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
_INDEXES = """
    CREATE INDEX IF NOT EXISTS by_key ON records (key, text);
    CREATE INDEX IF NOT EXISTS by_content ON records (content) WHERE content IS NOT NULL;
"""
_KEPT = f"fate <= {Fate.UNDECIDED}"
_LAST_NUMBER = re.compile(r"(?<!\d)\d{1,9}$")
_ROWS_THAT_SUGGEST, _ROWS_THAT_SHOW = 2, 10
"""How many ids it takes to suggest, or to show, that a file has used them again."""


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
        self._run = self._value("SELECT ifnull(max(run), 0) + 1 FROM files")
        self._first = self._next = self._value("SELECT ifnull(max(row), 0) + 1 FROM records")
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
        file = self._value("SELECT ifnull(max(file), 0) + 1 FROM files")
        digest, numbering = hashlib.sha256(), _Numbering()

        def records() -> Iterator[Record]:
            for note, version in notes:
                record = record_of(note, version)
                digest.update(repr((record, version.replaces)).encode())
                numbering.add(note.id)
                self._add_names(record, version)
                yield record

        self._insert(file, records())
        same = self._value("SELECT count(*) FROM files WHERE digest = ?", digest.digest())
        is_read_again = same > 0 and not origin.is_latest
        self._database.execute(
            "INSERT INTO files VALUES (?, ?, ?, ?, 0, ?, ?, ?)",
            (file, self._run, *origin[:2], is_read_again, digest.digest(), numbering.counts_rows),
        )

    def settle(self) -> None:
        """Give each record its fate. One that is dropped stays so, whatever comes later."""
        self._database.executescript(_INDEXES)
        self._database.execute("BEGIN")
        self._find_padded_patients()
        self._find_reused_ids()
        self._apply_replacements()
        self._settle_shared_ids()
        self._drop_twins()
        self._drop_moved_files()
        self._settle_files_read_again()
        self._database.execute("COMMIT")
        fates = self._rows("SELECT fate FROM records WHERE row >= ? ORDER BY row", self._first)
        self._fates = bytes(fate for (fate,) in fates)

    def fate(self, position: int) -> Fate:
        """Of a record of this run, by the number of those that were added before it."""
        return Fate(self._fates[position])

    def __len__(self) -> int:
        """How many records this run has added."""
        return self._next - self._first

    def padded_patients(self) -> set[int]:
        """The numbers that one file writes in two ways, as 007 and 7. They are of two people."""
        return {patient for (patient,) in self._rows("SELECT patient FROM padded")}

    def current(self) -> Counter[int]:
        """The `record_hash` of each note that counts."""
        return Counter(whole for (whole,) in self._rows(f"SELECT whole FROM records WHERE {_KEPT}"))

    def withdrawn(self) -> set[int]:
        query = f"SELECT whole FROM records WHERE fate = {Fate.WITHDRAWN}"
        return {whole for (whole,) in self._rows(query)}

    def filed(self) -> Iterator[Filed]:
        """Every record that has a text, whatever became of it."""
        query = f"SELECT {', '.join(Filed._fields)} FROM records WHERE has_text"
        return map(Filed._make, self._rows(query))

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

    def _find_padded_patients(self) -> None:
        self._change("""
            INSERT OR IGNORE INTO padded SELECT patient FROM records
            WHERE row >= :first AND patient IS NOT NULL
            GROUP BY file, patient, authority HAVING min(width) < max(width)
        """)

    def _find_reused_ids(self) -> None:
        """Mark the files whose ids are mostly not those of the same notes in earlier files."""
        earlier = "SELECT 1 FROM records old WHERE old.key = new.key AND old.file < new.file"
        shared = f"""
            SELECT file, is_numbered, count(*), sum(has_same_text),
                sum(NOT has_same_text AND NOT may_have_same_patient)
            FROM (
                SELECT file,
                    EXISTS ({earlier} AND old.text = new.text) AS has_same_text,
                    EXISTS ({earlier} AND ifnull(old.patient = new.patient, 1))
                        AS may_have_same_patient
                FROM records new
                WHERE row >= ? AND kind != {IdKind.NONE} AND ordered_by = {Order.FILES}
                    AND fate = {Fate.CURRENT} AND EXISTS ({earlier})
            ) JOIN files USING (file) GROUP BY file
        """
        for file, *counts in list(self._rows(shared, self._first)):
            self._rows("UPDATE files SET reuse = ? WHERE file = ?", _reuse(*counts), file)

    def _apply_replacements(self) -> None:
        """Drop the records that another names as replaced or withdrawn.

        A replacement may move a note to another patient, unless the name fits one of its own.
        """
        named = self._rows("""
            SELECT replacements.rowid, is_withdrawal, replacements.patient, replacements.authority,
                row, records.patient, records.authority
            FROM replacements JOIN records ON records.key = target
            UNION ALL
            SELECT replacements.rowid, is_withdrawal, replacements.patient, replacements.authority,
                row, records.patient, records.authority
            FROM replacements JOIN aliases ON name = target JOIN records USING (row)
            ORDER BY 1
        """)
        for (_, is_withdrawal, patient, authority), some in groupby(named, lambda row: row[:4]):
            near = [each[4:6] for each in some if may_be_one_authority(each[6], authority)]
            own = [row for row, its_patient in near if its_patient == patient]
            if not (own or (is_withdrawal and patient is not None)):
                own = [row for row, _ in near]
            self._give(dict.fromkeys(own, Fate.WITHDRAWN if is_withdrawal else Fate.REPLACED))

    def _settle_shared_ids(self) -> None:
        records = self._rows(
            f"""
            SELECT {", ".join(Record._fields)}
            FROM (SELECT *, row < ?1 AS is_settled FROM records) JOIN files USING (file)
            WHERE key IN (
                SELECT key FROM records GROUP BY key HAVING count(*) > 1 AND max(row) >= ?1
            ) ORDER BY key, row
            """,
            self._first,
        )
        for _, group in groupby(map(Record._make, records), attrgetter("key")):
            self._give(history.settle(list(group)))

    def _give(self, fates: Mapping[int, Fate]) -> None:
        """Give rows their fates. None that was dropped comes back."""
        self._database.executemany(
            f"UPDATE records SET fate = ?2 WHERE row = ?1 AND ({_KEPT} OR ?2 = {Fate.NOTICE})",
            fates.items(),
        )

    def _drop_twins(self) -> None:
        """A reference to a report's text is that report, and goes where it goes."""
        self._change(f"""
            UPDATE records SET fate = {Fate.TWIN}
            WHERE content IS NOT NULL AND twin = {Twin.REFERENCE} AND {_KEPT} AND EXISTS (
                SELECT 1 FROM records report
                WHERE report.content = records.content AND report.twin = {Twin.REPORT}
                    AND report.patient = records.patient
                    AND ifnull(report.authority = records.authority, 1)
                    AND ifnull(report.day = records.day OR NOT (
                        report.has_service_date AND records.has_service_date
                    ), 1)
            )
        """)

    def _drop_moved_files(self) -> None:
        """A text file of an earlier run is the same as one of its name and text in this one."""
        files = f"kind = {IdKind.FILE} AND {_KEPT}"
        self._change(f"""
            UPDATE records SET fate = {Fate.REPEATED} WHERE row IN (
                SELECT row FROM (
                    SELECT row, whole, row_number() OVER (PARTITION BY whole ORDER BY row) AS nth
                    FROM records WHERE row < :first AND {files}
                ) JOIN (
                    SELECT whole, count(*) AS given FROM records
                    WHERE row >= :first AND {files}
                        AND key NOT IN (SELECT key FROM records WHERE row < :first)
                    GROUP BY whole
                ) USING (whole) WHERE nth <= given
            )
        """)

    def _settle_files_read_again(self) -> None:
        """Such a file changes nothing. Each of its notes shares the fate that it had before."""
        again = "file IN (SELECT file FROM files WHERE is_read_again)"
        first_read = f"SELECT whole FROM records WHERE NOT {again}"
        self._change(f"""
            UPDATE records SET fate = CASE
                WHEN whole IN ({first_read} AND {_KEPT}) THEN {Fate.REPEATED}
                WHEN whole IN ({first_read} AND fate = {Fate.WITHDRAWN}) THEN {Fate.WITHDRAWN}
                WHEN whole IN ({first_read} AND fate = {Fate.TWIN}) THEN {Fate.TWIN}
                ELSE {Fate.REPLACED}
            END WHERE row >= :first AND {_KEPT} AND {again}
        """)

    def _change(self, statement: str) -> None:
        self._database.execute(statement, {"first": self._first})

    def _rows(self, query: str, *values: object) -> sqlite3.Cursor:
        return self._database.execute(query, values)

    def _value(self, query: str, *values: object) -> int:
        return int(self._rows(query, *values).fetchone()[0])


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
    return Fate.WITHDRAWN if record.status == Status.WITHDRAWN else Fate.CURRENT


def _reuse(is_numbered: bool, shared: int, same_text: int, unrelated: int) -> Reuse:
    """From how many ids a file shares with earlier ones, and how many of those have the same text.

    The `unrelated` ones have another text and another patient.
    """
    is_renumbered = is_numbered and 2 * same_text < shared
    if is_renumbered and shared >= _ROWS_THAT_SHOW:
        return Reuse.SURE
    is_suggested = is_renumbered or 2 * unrelated > shared
    return Reuse.LIKELY if is_suggested and shared >= _ROWS_THAT_SUGGEST else Reuse.NONE
