"""The text of a table's cells. "NA" and "None" are text here, since Na is sodium."""

from collections.abc import Mapping

from medsyn.support.errors import UserError
from medsyn.text.cleaning.characters import ungarbled
from medsyn.text.listed_names import names_in


def optional(row: Mapping[str, object], role: str) -> str:
    """Return the text of a row's cell, single-spaced and with mojibake repaired, or "" if none."""
    value = row.get(role)
    return "" if value is None else " ".join(ungarbled(str(value)).split())


def required(location: str, row: Mapping[str, object], role: str) -> str:
    """Return the tidied text of a row's cell. Raise a UserError if it is empty."""
    if text := optional(row, role):
        return text
    raise _empty_cell_error(location, role)


def required_names(location: str, row: Mapping[str, object], role: str) -> list[str]:
    """Return the names between bars in a row's cell. Raise a UserError if there is none."""
    if names := names_in(optional(row, role)):
        return names
    raise _empty_cell_error(location, role)


def _empty_cell_error(location: str, role: str) -> UserError:
    """Return the UserError which says that a required cell of a row is empty."""
    return UserError(f"{location}: the cell for `{role}` is empty. Fill it in, or delete the row.")
