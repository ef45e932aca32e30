"""review.sqlite: a log of every review decision, with its reviewer and time.

An undone decision is marked, not deleted. Terms are stored as text, so decisions outlive the build
that they were made on. A file of format 1 is read as it is, and migrated by the first write.
"""

import sqlite3
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from medsyn.lexicon.concepts import Decision, Group, Kind, Review, first_id, replay
from medsyn.lexicon.storage.folder import REVIEW, share
from medsyn.support.errors import UserError
from medsyn.support.storage import require_format

REVIEW_FORMAT = 2

_TABLE = """
    CREATE TABLE new (
        id INTEGER PRIMARY KEY, head TEXT NOT NULL, kind TEXT NOT NULL, value TEXT NOT NULL,
        reviewer TEXT NOT NULL, time TEXT NOT NULL, concept TEXT NOT NULL, sense TEXT,
        action TEXT NOT NULL, settles INTEGER NOT NULL,
        undone TEXT  -- when
    )
"""
_COLUMNS = {
    1: "id, head, kind, value, reviewer, time, first_id(head), NULL, CAST(id AS TEXT), 0",
    2: ", ".join(Decision._fields),
}


class Change(NamedTuple):
    """A decision that is yet to be written."""

    group: Group
    kind: Kind
    value: str = ""
    sense: str | None = None
    settles: bool = False


class Decisions:
    """Reads and writes the review log of an index."""

    def __init__(self, index: Path) -> None:
        self._path = index / REVIEW

    def review(self, without: str | None = None) -> Review:
        """`without` is an action, to see what undoing it would leave."""
        log = self._log()
        standing = (each for each, is_undone in log if not is_undone and each.action != without)
        return replay(standing, {each.concept: each.head for each, _ in reversed(log)})

    def groups(self) -> dict[str, Group]:
        return self.review().groups

    def record(self, head: str, kind: Kind, value: str, reviewer: str) -> None:
        """Write one decision on the concept named `head`."""
        self.write([Change(self.review().named(head), kind, value)], reviewer)

    def write(self, changes: Iterable[Change], reviewer: str) -> str:
        """Append all of them or none, and return their action. They are then synced to disk."""
        action, now = uuid.uuid4().hex, _now()
        rows = (
            (group.head, kind, value, reviewer, now, group.id, sense, action, settles)
            for group, kind, value, sense, settles in changes
        )
        with self._writing() as database:
            database.executemany(f"INSERT INTO decisions VALUES (NULL{', ?' * 9}, NULL)", rows)
        return action

    def version(self) -> str:
        if not self._path.exists():
            return ""
        with self._open("BEGIN") as (database, version):
            query = "SELECT count(*) || ' ' || count(undone) FROM decisions"
            return str(database.execute(query).fetchone()[0]) if version else ""

    def standing(self, action: str) -> list[Decision]:
        return [each for each, is_undone in self._log() if each.action == action and not is_undone]

    def wordings(self) -> set[str]:
        """Each name, term and long form in the log, also of the decisions that were undone."""
        log = [each for each, _ in self._log()]
        terms = (each.value for each in log if each.subject[0] in ("term", "name"))
        return {*terms, *(each.head for each in log), *(each.sense for each in log if each.sense)}

    def undo(self, action: str) -> None:
        with self._writing() as database:
            query = "UPDATE decisions SET undone = ? WHERE action = ? AND undone IS NULL"
            database.execute(query, (_now(), action))

    def _log(self) -> list[tuple[Decision, bool]]:
        """Each decision, oldest first, and whether it is undone."""
        if not self._path.exists():
            return []
        with self._open("BEGIN") as (database, version):
            query = "SELECT {}, undone IS NOT NULL FROM decisions ORDER BY id"
            rows = database.execute(query.format(_COLUMNS[version])) if version else ()
            return [(Decision(*row), bool(is_undone)) for *row, is_undone in rows]

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._open("BEGIN IMMEDIATE") as (database, version):
            if version < REVIEW_FORMAT:
                database.execute(_TABLE)
                if version:
                    columns = _COLUMNS[version]
                    database.execute(f"INSERT INTO new SELECT {columns}, undone FROM decisions")
                    database.execute("DROP TABLE decisions")
                else:
                    share(self._path.parent, self._path)
                database.execute("ALTER TABLE new RENAME TO decisions")
                database.execute(f"PRAGMA user_version = {REVIEW_FORMAT}")
            yield database

    @contextmanager
    def _open(self, begin: str) -> Iterator[tuple[sqlite3.Connection, int]]:
        """One transaction, and the file's format, which is 0 for a new file."""
        try:
            with closing(sqlite3.connect(self._path)) as database, database:
                database.create_function("first_id", 1, first_id, deterministic=True)
                database.execute("PRAGMA synchronous = EXTRA")
                database.execute(begin)
                [version] = database.execute("PRAGMA user_version").fetchone()
                require_format(version, REVIEW_FORMAT, self._path)
                yield database, version
        except sqlite3.DatabaseError as error:
            raise UserError(
                f"{self._path}: {error}. Check the disk, or restore the file from a backup."
            ) from None


def _now() -> str:
    return datetime.now(UTC).isoformat()
