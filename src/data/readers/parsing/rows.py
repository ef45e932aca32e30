"""The type that holds a table of any format: CSV, Excel, Parquet, JSON or a DataFrame."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from medsyn.data.patients import patient_id
from medsyn.data.readers.parsing.cells import require_unrounded_ids, tidy_identifier

LINES_ABOVE_HEADER = 20

Row = tuple[str, dict[str, Any]]
"""A row's location, for messages, and its cells."""


@dataclass(frozen=True)
class Table:
    """A table whose header has been read. `rows()` streams the rest."""

    container: str
    names: list[str]
    """All column names; for JSON, the keys of the first rows."""
    columns: dict[str, str]
    """The name of each role's column."""
    rows: Callable[[], Iterator[Row]]

    def tidy_rows(self, as_written: str = "") -> Iterator[Row]:
        """Yield the rows with each cell normalised as an id, or None, and refuse rounded ids.

        Each row has a `patient`. The cell of the role `as_written` is left as it is.
        """
        for location, row in self.rows():
            require_unrounded_ids(location, row)
            cells = {role: tidy_identifier(row.get(role)) for role in self.columns | row}
            cells["patient"] = patient_id(cells.get("patient"))
            if cells.get(as_written):
                cells[as_written] = row[as_written]
            yield location, cells
