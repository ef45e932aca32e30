"""Delimited tables, found by the names of their columns."""

import csv
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from medsyn.data.readers.lines import open_text
from medsyn.support.errors import UserError

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 20


class Header(NamedTuple):
    line: int
    delimiter: str
    columns: list[str]


def find_header(path: Path, required: Collection[str]) -> Header | None:
    """The first line that names the `required` columns, in any letter case."""
    with open_text(path) as file:
        for number, line in enumerate(islice(file, _LINES_ABOVE_HEADER + 1), start=1):
            for delimiter in _DELIMITERS:
                columns = [cell.strip().strip('"').lower() for cell in line.split(delimiter)]
                if set(required) <= set(columns):
                    return Header(number, delimiter, columns)
    return None


def read_rows(path: Path, header: Header) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the place and the trimmed cells of each row that is not empty."""
    with open_text(path) as file:
        below_header = islice(file, header.line, None)
        rows = csv.reader(below_header, delimiter=header.delimiter, skipinitialspace=True)
        try:
            for row in rows:
                place = f"{path}, line {header.line + rows.line_num}"
                cells = [cell.strip() for cell in row]
                if not any(cells):
                    continue
                if len(cells) != len(header.columns):
                    raise UserError(
                        f"{place}: the row has {len(cells)} cells and the header "
                        f"{len(header.columns)}. Quote cells that hold {header.delimiter!r}."
                    )
                yield place, dict(zip(header.columns, cells, strict=True))
        except csv.Error as error:
            raise UserError(
                f"{path}, line {header.line + rows.line_num}: {error}. Close the quote above it."
            ) from None
