"""Notes given as a pandas DataFrame, which are read as if the table had been saved as CSV.

A frame is read where it is, in memory. Only a job whose config must hold a path needs
`save_frame`. Nothing here imports pandas.
"""

import hashlib
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from medsyn.support.errors import UserError
from medsyn.support.storage import atomic_file

if TYPE_CHECKING:
    from pandas import DataFrame, Series

SUFFIX = ".dataframe"


@dataclass(frozen=True, eq=False)
class Frame:
    """A DataFrame as the readers take it, whether it is in memory or was saved."""

    rows: Callable[[], Iterator[list[Any]]]
    """Yields the column names and then each row. A cell is text, or lists and dicts of text."""
    name: str = "DataFrame"
    """Starts the id of a row that has none, as a file's name does."""

    def __str__(self) -> str:
        """Return "DataFrame", which stands in messages where a file's path would."""
        return "DataFrame"

    def lines(self) -> Iterator[bytes]:
        """Yield the lines of the saved form, which has one JSON array for each row."""
        return (f"{json.dumps(row)}\n".encode() for row in self.rows())

    def sha256(self) -> str:
        """Return the checksum of the frame's saved form, without saving it."""
        digest = hashlib.sha256()
        for line in self.lines():
            digest.update(line)
        return digest.hexdigest()


def is_frame(value: object) -> bool:
    """Return whether a value is a pandas DataFrame, without importing pandas."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def wrap_frame(table: "DataFrame") -> Frame:
    """Wrap a pandas DataFrame for the readers, without copying it."""
    return Frame(partial(_rows_in_memory, table))


def save_frame(table: "DataFrame", folder: Path) -> Path:
    """Save a DataFrame in `folder`, in a file that is named by its content, and return the path.

    Only its owner can read the file. It can be given wherever a path of notes can.
    """
    frame = wrap_frame(table)
    path = folder.absolute() / f"{frame.sha256()[:16]}{SUFFIX}"
    if not path.exists():
        with atomic_file(path) as unfinished:
            unfinished.touch(mode=0o600)
            with unfinished.open("wb") as file:
                file.writelines(frame.lines())
    return path


def load_frame(path: Path) -> Frame:
    """Open a file that `save_frame` wrote. Its rows are read when they are asked for."""
    return Frame(partial(_saved_rows, path), path.name)


def _saved_rows(path: Path) -> Iterator[list[Any]]:
    """Yield the column names and then each row of a saved DataFrame."""
    with path.open("rb") as file:
        try:
            yield from map(json.loads, file)
        except ValueError:
            raise UserError(f"{path} is damaged. Delete it and give the DataFrame again.") from None


def _rows_in_memory(table: "DataFrame") -> Iterator[list[Any]]:
    """Yield a DataFrame's column names and then each row. A named index counts as a column."""
    columns = list(table.items())
    for level, name in enumerate(table.index.names):
        if name is not None and name not in table.columns:
            columns.append((name, table.index.get_level_values(level).to_series()))
    yield [str(name).strip() for name, _ in columns]
    yield from map(list, zip(*(_cells(column) for _, column in columns), strict=True))


def _cells(column: "Series") -> Iterable[Any]:
    """Convert a column's values to text. Times that are all midnight are written as dates."""
    dtype = getattr(column.dtype, "categories", column).dtype
    if dtype.kind == "M":
        column = column.astype(dtype).astype(str).where(column.notna().to_numpy())
    return map(_cell, column.array)


def _cell(value: Any) -> Any:
    """Convert a value to text as in a CSV file, or to a list or dict of such text.

    A missing value is "", and 7.0 is "7". A float too large to hold every whole number is written
    with an exponent, so that it is refused as an id.
    """
    pandas = sys.modules["pandas"]
    if isinstance(value, Mapping):
        return {str(key): _cell(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_cell, value), key=str)
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(_cell, value))
    if pandas.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value)) if abs(np.spacing(value)) <= 1 else f"{value:E}"
    try:
        return value.decode() if isinstance(value, bytes) else str(value)
    except UnicodeDecodeError:
        raise UserError("The DataFrame has bytes that are not UTF-8. Use `.str.decode`.") from None
