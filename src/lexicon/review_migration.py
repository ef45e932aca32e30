"""Brings an old review.sqlite to the present format, so that no other module knows the old one.

Format 1 knew a concept by its name alone. It gave a concept's codes in one `code` decision, which
replaced the earlier ones and could hold several. The first release with format 2 copied those
decisions as they were, so a file of format 2 may have them too.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from medsyn.lexicon.codes import valid_codes
from medsyn.lexicon.concepts import Decision, id_from_name
from medsyn.support.storage import require_format

REVIEW_FORMAT = 2

_Row = dict[str, Any]
_TABLE = """
    CREATE TABLE decisions (
        id INTEGER PRIMARY KEY, head TEXT NOT NULL, kind TEXT NOT NULL, value TEXT NOT NULL,
        reviewer TEXT NOT NULL, time TEXT NOT NULL, concept TEXT NOT NULL, sense TEXT,
        action TEXT NOT NULL, settles INTEGER NOT NULL,
        undone TEXT  -- when
    )
"""
_INSERT = f"INSERT INTO decisions VALUES (NULL, :{', :'.join(Decision._fields[1:])}, :undone)"


def migrate(database: sqlite3.Connection, path: Path) -> None:
    """Convert an old review database to the present format, or give an empty one its table.

    It is one transaction, so a failure or a kill leaves the old file as it was. Of two processes,
    the second waits and then finds nothing to do. A file from a newer release is refused.
    """
    if _is_current(database, path):
        return
    with database:
        database.execute("BEGIN IMMEDIATE")
        if _is_current(database, path):
            return
        rows = _old_rows(database)
        database.execute("DROP TABLE IF EXISTS decisions")
        database.execute(_TABLE)
        database.executemany(_INSERT, _with_a_row_for_each_code(rows))
        database.execute(f"PRAGMA user_version = {REVIEW_FORMAT}")


def _is_current(database: sqlite3.Connection, path: Path) -> bool:
    """Return whether a review needs no migration. Raise a UserError if it has a newer format."""
    [version] = database.execute("PRAGMA user_version").fetchone()
    require_format(version, REVIEW_FORMAT, path)
    old_codes = "SELECT 1 FROM decisions WHERE kind = 'code'"
    return version == REVIEW_FORMAT and not database.execute(old_codes).fetchall()


def _old_rows(database: sqlite3.Connection) -> list[_Row]:
    """Read all decisions of an old review in order, and fill in the columns that format 1 lacks."""
    if not database.execute("PRAGMA table_info(decisions)").fetchall():
        return []
    cursor = database.execute("SELECT * FROM decisions ORDER BY id")
    names = [column[0] for column in cursor.description]
    rows = [dict(zip(names, values, strict=True)) for values in cursor]
    return [
        {"concept": id_from_name(row["head"]), "sense": None, "action": row["id"], "settles": 0}
        | row
        for row in rows
    ]


def _with_a_row_for_each_code(rows: Iterable[_Row]) -> Iterator[_Row]:
    """Yield the decisions, with each old `code` one rewritten as `coded` and `uncoded` ones.

    It removes all earlier codes of its concept, and not only the last, so that they stay replaced
    if a decision in between is undone. The new rows share its action, and are undone together.
    """
    earlier = defaultdict[str, list[str]](list)
    for row in rows:
        if row["kind"] == "code":
            codes, known = _split_codes(row["value"]), earlier[row["concept"]]
            replaced = [code for code in dict.fromkeys(known) if code not in codes]
            yield from (row | {"kind": "coded", "value": code} for code in codes)
            # A decision that changed nothing stays in the log too.
            for code in replaced if codes or replaced else [""]:
                yield row | {"kind": "uncoded", "value": code}
            if not row["undone"]:
                known += codes
        elif row["kind"] in ("coded", "uncoded"):  # which may name an old field of several codes
            yield from (row | {"value": code} for code in _split_codes(row["value"]) or [""])
        else:
            yield row


def _split_codes(text: str) -> list[str]:
    """Split a field that holds several valid codes. Keep any other text whole, unless empty."""
    codes = valid_codes(text)
    return codes if len(codes) > 1 else [text] if text else []
