"""review.sqlite: a log of every review decision, with its reviewer and time.

An undone decision is marked, not deleted. Terms are stored as text, so decisions outlive the build
that they were made on.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from medsyn.lexicon.folder import REVIEW, share
from medsyn.support.errors import UserError
from medsyn.support.storage import require_format
from medsyn.text.term_keys import term_key

REVIEW_FORMAT = 1

Verdict = Literal["accepted", "rejected", "narrower"]

_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS decisions (
        id INTEGER PRIMARY KEY,
        head TEXT NOT NULL,   -- the term that names the group
        kind TEXT NOT NULL CHECK (kind IN ('accepted', 'rejected', 'narrower', 'code')),
        value TEXT NOT NULL,  -- the term that was judged, or the group's code
        reviewer TEXT NOT NULL,
        time TEXT NOT NULL,
        undone TEXT           -- when
    );
    PRAGMA user_version = {REVIEW_FORMAT};
    COMMIT;
"""


class Decision(NamedTuple):
    """One logged decision: a verdict on a term, or a code, for the group named `head`."""

    id: int
    head: str
    kind: str
    value: str
    reviewer: str
    time: str


@dataclass
class Group:
    """The current state of a synonym group: its head term, its code and its terms' verdicts."""

    head: str
    started: str | None = None
    code: str = ""
    verdicts: dict[str, Decision] = field(default_factory=dict)
    """The latest decision on each term, by the term's key."""

    def terms(self, verdict: Verdict) -> list[str]:
        """Return the terms whose latest verdict is `verdict`."""
        return [each.value for each in self.verdicts.values() if each.kind == verdict]

    @property
    def synonyms(self) -> list[str]:
        return [self.head, *self.terms("accepted")]


class Decisions:
    """Reads and writes the review log of an index."""

    def __init__(self, index: Path) -> None:
        self._path = index / REVIEW

    def record(self, head: str, kind: Verdict | Literal["code"], value: str, reviewer: str) -> None:
        """Append a decision. It is synced to disk before this returns."""
        with self._open() as database:
            database.execute(
                "INSERT INTO decisions (head, kind, value, reviewer, time) VALUES (?, ?, ?, ?, ?)",
                (head, kind, value, reviewer, _now()),
            )

    def undo(self, head: str, reviewer: str) -> Decision | None:
        """Undo and return the reviewer's latest decision in the group, if there is one."""
        own = (d for d in reversed(self._standing()) if d.reviewer == reviewer)
        latest = next((each for each in own if term_key(each.head) == term_key(head)), None)
        if latest:
            with self._open() as database:
                database.execute(
                    "UPDATE decisions SET undone = ? WHERE id = ?", (_now(), latest.id)
                )
        return latest

    def groups(self) -> dict[str, Group]:
        """Replay the log into groups, keyed by their heads' term keys, oldest first."""
        groups: dict[str, Group] = {}
        for each in self._standing():
            group = groups.setdefault(term_key(each.head), Group(each.head, each.time))
            if each.kind == "code":
                group.code = each.value
            else:
                group.verdicts[term_key(each.value)] = each
        return groups

    def _standing(self) -> list[Decision]:
        """Return the decisions that are not undone, oldest first."""
        if not self._path.exists():
            return []
        with self._open() as database:
            query = f"SELECT {', '.join(Decision._fields)} FROM decisions WHERE undone IS NULL"
            return [Decision(*row) for row in database.execute(f"{query} ORDER BY id")]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path)) as database, database:
                database.execute("PRAGMA synchronous = EXTRA")
                [version] = database.execute("PRAGMA user_version").fetchone()
                require_format(version, REVIEW_FORMAT, self._path)
                if not version:
                    database.executescript(_SCHEMA)
                    share(self._path.parent, self._path)
                yield database
        except sqlite3.DatabaseError as error:
            raise UserError(
                f"{self._path}: {error}. Check the disk, or restore the file from a backup."
            ) from None


def _now() -> str:
    return datetime.now(UTC).isoformat()
