"""The settings that control how files are read."""

import codecs
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

from medsyn.data.dates import DateOrder
from medsyn.data.readers.parsing.encodings import is_known
from medsyn.support.errors import UserError
from medsyn.support.settings import Settings

NoteRole = Literal[
    "id",
    "text",
    "patient",
    "admission",
    "codes",
    "date",
    "category",
    "age",
    "sex",
    "line",
    "version",
    "status",
]


def _known_encoding(name: str) -> str:
    """Return Python's standard name for an encoding, or raise a `ValueError` if it is unknown."""
    if not is_known(name):
        raise ValueError("is no encoding that Python knows, such as utf-8 or cp1252")
    return codecs.lookup(name).name


def _named_columns(columns: Any) -> Any:
    """Drop the roles that name no column from the `columns` setting, and turn the other names into
    strings.
    """
    if isinstance(columns, dict):
        return {role: str(name) for role, name in columns.items() if name is not None}
    return columns


class ReadOptions(Settings):
    """The encoding, the column names, the order of dates, and what to do about bad offsets."""

    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    columns: Annotated[dict[NoteRole, str], BeforeValidator(_named_columns)] = {}  # noqa: RUF012
    remembered_columns: dict[NoteRole, str] = {}  # noqa: RUF012
    """The columns that an index was built with. Unlike `columns`, the files need not have them."""
    date_order: DateOrder | None = None
    on_mismatch: Literal["stop", "skip"] = "stop"


def parse_columns(flags: list[str]) -> dict[str, str]:
    """Parse the ROLE=NAME values of --column."""
    if malformed := [item for item in flags if "=" not in item]:
        raise UserError(f"Write --column {malformed[0]} as ROLE=NAME, such as text=BODY.")
    return dict(item.split("=", 1) for item in flags)
