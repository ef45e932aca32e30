"""Reads delimited, Excel, Parquet and JSON tables as rows whose cells are keyed by column role."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import islice
from typing import Any

from pydantic_core import from_json

from medsyn.data.frames import Frame
from medsyn.data.readers.parsing.cells import is_missing
from medsyn.data.readers.parsing.columns import Roles, column_places, match_columns
from medsyn.data.readers.parsing.delimited import open_delimited
from medsyn.data.readers.parsing.excel import open_workbook
from medsyn.data.readers.parsing.rows import Row, Table
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.support.errors import UserError

_PARQUET_ROWS_AT_ONCE = 256
_JSON_ROWS_FOR_NAMES = 100


def open_table(file: TextFile, roles: Roles) -> Table:
    """Open a Parquet, Excel, JSON or delimited file as a table, and match its columns to
    `roles`.
    """
    if file.suffix == ".parquet":
        return _open_parquet(file, roles)
    if file.is_binary:
        return open_workbook(file, roles)
    if is_json(file):
        rows = partial(json_rows, file)
        names: list[str] = []
        # A mistake shows when the rows are read. It may also be a note's brace, or other JSON's.
        try:
            for _, row in islice(rows(), _JSON_ROWS_FOR_NAMES):
                names += [key for key in row if key not in names]
        except UserError:
            is_a_list = file.suffix == ".json" and file.head.lstrip().startswith("[")
            if not names and (is_a_list or file.suffix in (".jsonl", ".ndjson")):
                raise
        return Table("JSONL", names, match_columns(names, roles), lambda: _by_role(rows(), roles))
    return open_delimited(file, roles)


def open_frame(frame: Frame, roles: Roles) -> Table:
    """Open a DataFrame as a table, and match its columns to `roles`."""
    names: list[str] = next(frame.rows(), [])
    columns = match_columns(names, roles)

    def rows() -> Iterator[Row]:
        """Yield the location and the cells of each row of the DataFrame that is not blank."""
        places = column_places(names, columns, str(frame))
        for position, cells in enumerate(islice(frame.rows(), 1, None)):
            if cells != names and any(str(cell).strip() for cell in cells):
                location = f"{frame}, row {position + 1} (iloc[{position}])"
                yield location, {role: cells[place] for role, place in places.items()}

    return Table("DataFrame", names, columns, rows)


def is_json(file: TextFile) -> bool:
    """Return whether a file starts like a JSON object or a list of objects, and is not RTF."""
    start = "".join(file.head.split(maxsplit=2)[:2])
    return start.startswith(("{", "[{")) and not start.startswith("{\\rtf")


def read_json_file(file: TextFile) -> Any:
    """Parse a whole file as JSON, or raise a `UserError` that says where it is invalid."""
    with file.open() as text:
        try:
            return json.loads("".join(line for _, line in file.numbered(text)))
        except RecursionError:
            raise UserError(
                f"{file.path} is nested too deeply to be notes. Leave it out."
            ) from None
        except json.JSONDecodeError as error:
            raise UserError(
                f"{file.path}, line {error.lineno}: not valid JSON ({error.msg}). Correct it."
            ) from None


def _by_role(rows: Iterator[Row], roles: Roles) -> Iterator[Row]:
    """Yield JSON rows with their values keyed by role instead of by name, dropping the keys that
    have no role.
    """
    columns_of = cache(partial(match_columns, roles=roles))
    for location, row in rows:
        yield location, {role: row[name] for role, name in columns_of(tuple(row)).items()}


def json_rows(file: TextFile) -> Iterator[Row]:
    """Yield the location and the content of each object in a JSONL file or a JSON list, and refuse
    anything that is no object.
    """
    if file.head.lstrip().startswith("["):
        items = enumerate(read_json_file(file), start=1)
        rows = ((f"{file.path}, item {number}", item) for number, item in items)
    else:
        rows = ((location, _parse_line(location, line)) for location, line in file.lines())
    for location, row in rows:
        if not isinstance(row, dict):
            raise UserError(
                f'{location}: should be a JSON object, like {{"id": "n1", "text": "..."}}.'
            )
        yield location, row


def _parse_line(location: str, line: str) -> Any:
    """Parse one line of JSONL, or raise a `UserError` that names its location."""
    try:
        return from_json(line)
    except ValueError as error:
        problem = str(error).replace(" line 1 column", " column")
        raise UserError(
            f"{location}: not valid JSON ({problem}). Write each note on one line."
        ) from None


def _open_parquet(file: TextFile, roles: Roles) -> Table:
    """Open a Parquet file as a table, or raise a `UserError` if pyarrow is not installed."""
    try:
        from pyarrow import ArrowException, parquet
    except ModuleNotFoundError:
        raise UserError(f"{file.path}: Parquet needs pyarrow. Run `pip install pyarrow`.") from None

    @contextmanager
    def opened() -> Iterator[Any]:
        """Yield the opened Parquet file, and turn pyarrow's errors into a `UserError`."""
        try:
            with file.open_bytes() as raw, parquet.ParquetFile(raw) as table:
                yield table
        except ArrowException:
            raise UserError(f"{file.path} is not a whole Parquet file. Copy it again.") from None

    def rows() -> Iterator[Row]:
        """Yield the location and the cells of each row of the Parquet file that is not blank,
        reading only the needed columns.
        """
        with opened() as table:
            batches = table.iter_batches(_PARQUET_ROWS_AT_ONCE, columns=sorted({*columns.values()}))
            for number, row in enumerate((r for b in batches for r in b.to_pylist()), start=1):
                if not all(map(is_missing, row.values())):
                    cells = {role: row[name] for role, name in columns.items()}
                    yield f"{file.path}, row {number}", cells

    with opened() as table:
        names = table.schema_arrow.names
    columns = match_columns(names, roles)
    return Table("Parquet", names, columns, rows)
