"""A table, whatever holds it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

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
