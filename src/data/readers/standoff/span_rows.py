"""Mentions from a table, one a row, as in the SNOMED CT entity linking challenge."""

from collections.abc import Iterator

from medsyn.data.readers.documents import Label, ReadStats, StandoffLabel, parse_offset
from medsyn.data.readers.parsing.cells import is_missing, require_unrounded_ids, tidy_identifier
from medsyn.data.readers.parsing.rows import Table
from medsyn.support.errors import UserError


def read(table: Table, stats: ReadStats) -> Iterator[StandoffLabel]:
    for location, row in table.rows():
        note, concept, kind = (tidy_identifier(row.get(key)) for key in ("note", "concept", "type"))
        if note is None:
            raise UserError(f"{location}: the row names no note. Fill {table.columns['note']} in.")
        require_unrounded_ids(location, row)
        span = (parse_offset(row.get("start"), location), parse_offset(row.get("end"), location))
        quote = None if is_missing(row.get("quote")) else str(row["quote"])
        yield note, Label(location, [span], concept, kind, quote)
