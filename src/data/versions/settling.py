"""The steps that give each record of a ledger its fate, once a run's files have been added."""

import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from medsyn.data.patients import may_be_one_authority
from medsyn.data.versions import history
from medsyn.data.versions.records import Fate, Record, Reuse
from medsyn.data.versions.stated import IdKind, Order, Twin

KEPT = f"fate <= {Fate.UNDECIDED}"
_INDEXES = """
    CREATE INDEX IF NOT EXISTS by_key_and_file ON records (key, file);
    CREATE INDEX IF NOT EXISTS by_text ON records (key, text, file);
    CREATE INDEX IF NOT EXISTS by_content ON records (content) WHERE content IS NOT NULL;
"""
_ROWS_THAT_SUGGEST, _ROWS_THAT_SHOW = 2, 10
"""How many ids it takes to suggest, or to show, that a file has used them again."""


@dataclass
class Settling:
    """Gives the records in a ledger's tables their fates. The rows of the present run start at
    `first`.
    """

    database: sqlite3.Connection
    first: int

    def run(self) -> None:
        """Decide in one transaction which records of the ledger are current, repeated, replaced or
        withdrawn.
        """
        self.database.executescript(_INDEXES)
        self.database.execute("BEGIN")
        self._find_padded_patients()
        self._find_reused_ids()
        self._apply_replacements()
        self._settle_shared_ids()
        self._drop_twins()
        self._drop_moved_files()
        self._settle_files_read_again()
        self.database.execute("COMMIT")

    def _find_padded_patients(self) -> None:
        """Store the patient numbers that one new file writes with different leading zeros, as 007
        and 7.
        """
        self._execute("""
            INSERT OR IGNORE INTO padded SELECT patient FROM records
            WHERE row >= :first AND patient IS NOT NULL
            GROUP BY file, patient, authority HAVING min(width) < max(width)
        """)

    def _find_reused_ids(self) -> None:
        """Mark the new files that seem to give other notes the ids that earlier files used."""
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
                WHERE row >= :first AND kind != {IdKind.NONE} AND ordered_by = {Order.FILES}
                    AND fate = {Fate.CURRENT} AND EXISTS ({earlier})
            ) JOIN files USING (file) GROUP BY file
        """
        for file, *counts in list(self._execute(shared)):
            reuse = _reuse(*counts)
            self.database.execute("UPDATE files SET reuse = ? WHERE file = ?", (reuse, file))

    def _apply_replacements(self) -> None:
        """Drop the records that another names as replaced or withdrawn.

        A replacement may move a note to another patient, unless the name fits one of its own.
        """
        columns = """
            replacements.rowid, is_withdrawal, replacements.patient, replacements.authority,
            row, records.patient, records.authority
        """
        named = self._execute(f"""
            SELECT {columns} FROM replacements JOIN records ON records.key = target
            UNION ALL
            SELECT {columns}
            FROM replacements JOIN aliases ON name = target JOIN records USING (row)
            ORDER BY 1
        """)
        for (_, is_withdrawal, patient, authority), targets in groupby(named, lambda row: row[:4]):
            patients = {
                row: its_patient
                for *_, row, its_patient, its_authority in targets
                if may_be_one_authority(its_authority, authority)
            }
            rows = [row for row in patients if patients[row] == patient]
            if not (rows or (is_withdrawal and patient is not None)):
                rows = list(patients)
            self._set_fates(dict.fromkeys(rows, Fate.WITHDRAWN if is_withdrawal else Fate.REPLACED))

    def _settle_shared_ids(self) -> None:
        """For each id that several records share, one of them new, decide which are current and
        store their fates.
        """
        records = self._execute(f"""
            SELECT {", ".join(Record._fields)}
            FROM (SELECT *, row < :first AS is_settled FROM records) JOIN files USING (file)
            WHERE key IN (
                SELECT key FROM records GROUP BY key HAVING count(*) > 1 AND max(row) >= :first
            ) ORDER BY key, row
        """)
        for _, group in groupby(map(Record._make, records), attrgetter("key")):
            self._set_fates(history.settle(list(group)))

    def _set_fates(self, fates: Mapping[int, Fate]) -> None:
        """Store the given fates of rows in the ledger. A record that was dropped never becomes
        current again.
        """
        self.database.executemany(
            f"UPDATE records SET fate = ?2 WHERE row = ?1 AND ({KEPT} OR ?2 = {Fate.NOTICE})",
            fates.items(),
        )

    def _drop_twins(self) -> None:
        """Drop each FHIR DocumentReference that has the same text, patient and day as a
        DiagnosticReport.
        """
        self._execute(f"""
            UPDATE records SET fate = {Fate.TWIN}
            WHERE content IS NOT NULL AND twin = {Twin.REFERENCE} AND {KEPT} AND EXISTS (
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
        """Mark a text file of an earlier run as repeated if this run has one of the same name and
        text at a new path.
        """
        files = f"kind = {IdKind.FILE} AND {KEPT}"
        self._execute(f"""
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
        """Drop the records of a file that was read before, as repeated or for the reason that they
        were dropped then.
        """
        again = "file IN (SELECT file FROM files WHERE is_read_again)"
        first_read = f"SELECT whole FROM records WHERE NOT {again}"
        self._execute(f"""
            UPDATE records SET fate = CASE
                WHEN whole IN ({first_read} AND {KEPT}) THEN {Fate.REPEATED}
                WHEN whole IN ({first_read} AND fate = {Fate.WITHDRAWN}) THEN {Fate.WITHDRAWN}
                WHEN whole IN ({first_read} AND fate = {Fate.TWIN}) THEN {Fate.TWIN}
                ELSE {Fate.REPLACED}
            END WHERE row >= :first AND {KEPT} AND {again}
        """)

    def _execute(self, statement: str) -> sqlite3.Cursor:
        """Run an SQL statement on the ledger, with `:first` bound to the first row of the present
        run.
        """
        return self.database.execute(statement, {"first": self.first})


def _reuse(is_numbered: bool, shared: int, same_text: int, unrelated: int) -> Reuse:
    """Judge how sure it is that a file gives other notes the ids of earlier files, from how many
    ids it shares with them.

    `same_text` of those have the same text, and the `unrelated` ones have another text and another
    patient.
    """
    is_renumbered = is_numbered and 2 * same_text < shared
    if is_renumbered and shared >= _ROWS_THAT_SHOW:
        return Reuse.SURE
    is_suggested = is_renumbered or 2 * unrelated > shared
    return Reuse.LIKELY if is_suggested and shared >= _ROWS_THAT_SUGGEST else Reuse.NONE
