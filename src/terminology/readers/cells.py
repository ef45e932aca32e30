"""The text of a table's cells. "NA" and "None" are text here, since Na is sodium."""

from collections.abc import Mapping

from medsyn.support.errors import UserError
from medsyn.text.cleaning.characters import ungarbled
from medsyn.text.listed_names import names_in


def optional(row: Mapping[str, object], role: str) -> str:
    value = row.get(role)
    return "" if value is None else " ".join(ungarbled(str(value)).split())


def required(location: str, row: Mapping[str, object], role: str) -> str:
    if text := optional(row, role):
        return text
    raise _empty(location, role)


def required_names(location: str, row: Mapping[str, object], role: str) -> list[str]:
    """The cell's name, or its several between bars."""
    if names := names_in(optional(row, role)):
        return names
    raise _empty(location, role)


def _empty(location: str, role: str) -> UserError:
    return UserError(f"{location}: the cell for `{role}` is empty. Fill it in, or delete the row.")
