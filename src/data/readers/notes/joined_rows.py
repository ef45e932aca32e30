"""Joins the rows of a note that a database has cut into lines, as Epic's tables do."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby, pairwise

from medsyn.data.readers.parsing.cells import is_missing, require_unrounded_ids, tidy_identifier
from medsyn.data.readers.parsing.rows import Row
from medsyn.data.readers.parsing.text_file import MAX_NOTE_CHARACTERS, too_long
from medsyn.support.errors import UserError
from medsyn.text.cleaning.wraps import first_word, is_one_word, last_word

_NARROWEST_COLUMN, _ROUND = 250, 50
_RARER_BY = 0.5  # on the Zipf scale: a row that is not full mostly ends with a word, as "not|able"
_IN_MARKUP = re.compile(r"(\\[a-z'\d-]*|<[A-Za-z/][^<>]*|<|&#?\w*)$")


def join_rows(rows: Iterator[Row]) -> Iterator[Row]:
    """Join the table rows that are numbered lines of one note, and yield one row for each version
    of each note.

    The lines may come in any order, so they are sorted on disk.
    """
    with closing(sqlite3.connect("")) as database:  # a private file, which SQLite removes
        database.execute("CREATE TABLE rows (version, line, location, cells)")
        database.executemany("INSERT INTO rows VALUES (?, ?, ?, ?)", map(_sortable, rows))
        found = database.execute("SELECT * FROM rows ORDER BY version, line, rowid")
        for _, version in groupby(found, key=lambda row: row[0]):
            lines = groupby(version, key=lambda row: row[1])
            yield _merge_rows(
                _only_row([(location, json.loads(cells)) for *_, location, cells in same])
                for _, same in lines
            )


def as_number(cell: object) -> float | None:
    """Parse a cell as a number, giving 0 for an empty cell and None for one that is no number."""
    try:
        return 0 if is_missing(cell) else float(str(cell).replace(",", "."))
    except ValueError:
        return None


def _sortable(row: Row) -> tuple[str, float, str, str]:
    """Convert a row to what is sorted in SQLite: a key for its note and version, its line number,
    its location and its cells as JSON.
    """
    location, cells = row
    require_unrounded_ids(location, cells)
    if (line := as_number(cells.get("line"))) is None:
        raise UserError(f"{location}: the line is no number. Correct it.")
    note = tidy_identifier(cells.get("id")) or location
    version = note, cells.get("part"), tidy_identifier(cells.get("version"))
    return ascii(version), line, location, json.dumps(cells, default=str)


def _only_row(rows: list[Row]) -> Row:
    """Return the first of the rows that give the same line of a note, and raise a `UserError` if
    their contents differ.

    A join with another table repeats rows.
    """
    first = rows[0][1]
    for location, cells in rows:
        if any(
            cells.get(role) != first.get(role) for role in ("text", "patient", "error", "status")
        ):
            raise UserError(
                f"{location}: this line of its note is also in {rows[0][0]}, with other content. "
                "Export one version of each note, or add the column NOTE_CSN_ID."
            )
    return rows[0]


def _merge_rows(rows: Iterator[Row]) -> Row:
    """Merge the rows of one note into one row, joining their texts and filling missing cells from
    later rows.
    """
    location, cells = next(rows)
    texts, length = [cells.get("text")], 0
    for _, row in rows:
        texts.append(row.get("text"))
        cells = cells | {role: row[role] for role in row if is_missing(cells.get(role))}
        if (length := length + len(str(texts[-1]))) > MAX_NOTE_CHARACTERS:
            raise too_long(location)
    if len(texts) == 1:
        return location, cells
    parts = ["" if text is None or text == "NULL" else str(text) for text in texts]
    return location, cells | {"text": join_lines(parts)}


def join_lines(parts: Sequence[str]) -> str:
    """Join the pieces of a note's text, guessing at each cut whether a space, a line break or
    nothing belongs there.

    A cut may fall inside a word, or at a space that the export then trimmed.
    """
    return parts[0] + "".join(_gap(left, right) + right for left, right in pairwise(parts))


def _gap(left: str, right: str) -> str:
    """Guess what belongs between two consecutive pieces of a note's text: nothing, a space or a
    line break.
    """
    if not (left and right):
        return "\n"
    is_full = len(left) >= _NARROWEST_COLUMN and len(left) % _ROUND == 0
    if is_full or left[-1].isspace() or right[0].isspace() or _IN_MARKUP.search(left[-200:]):
        return ""
    first, second = last_word(left), first_word(right)
    if first and second:
        is_continued = second.islower() or (first + second).isupper()
        if is_continued and is_one_word(first, second, _RARER_BY):
            return ""
        return " " if is_continued else "\n"
    if left[-1] in "-/(" or right[0] in ".,;:)-/" or (left[-1] + right[0]).isdigit():
        return ""
    return "\n" if right[0].isupper() else " "
