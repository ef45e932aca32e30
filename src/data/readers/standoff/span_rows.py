"""Mentions from a table, one a row, as in the SNOMED CT entity linking challenge."""

from collections.abc import Iterator

from medsyn.data.readers.documents import Label, ReadStats, StandoffLabel, parse_offset
from medsyn.data.readers.parsing.rows import Table
from medsyn.support.errors import UserError


def read(table: Table, stats: ReadStats) -> Iterator[StandoffLabel]:
    """Yield each row of a table of mentions as a label, after the id of its note."""
    for location, row in table.tidy_rows(as_written="quote"):
        if row["note"] is None:
            raise UserError(f"{location}: the row names no note. Fill {table.columns['note']} in.")
        span = (parse_offset(row["start"], location), parse_offset(row["end"], location))
        quote = None if row.get("quote") is None else str(row["quote"])
        yield row["note"], Label(location, [span], row["concept"], row.get("type"), quote)
