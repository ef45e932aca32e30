"""The text of a table's cells. "NA" and "None" are text here, since Na is sodium."""

from collections.abc import Mapping

from medsyn.support.errors import UserError
from medsyn.text.cleaning.characters import ungarbled


def optional(row: Mapping[str, object], role: str) -> str:
    value = row.get(role)
    return "" if value is None else " ".join(ungarbled(str(value)).split())


def required(location: str, row: Mapping[str, object], role: str) -> str:
    if text := optional(row, role):
        return text
    raise UserError(f"{location}: the cell for `{role}` is empty. Fill it in, or delete the row.")
