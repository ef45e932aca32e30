"""What a table's row says of its note's identity, version and status."""

import re
from typing import Any

from medsyn.data.dates import seconds_of
from medsyn.data.readers.notes.joined_rows import as_number
from medsyn.data.readers.parsing.cells import is_missing, tidy_identifier
from medsyn.data.readers.parsing.columns import NOTES, column_key, names_a_note, names_an_order
from medsyn.data.readers.parsing.rows import Table
from medsyn.data.versions.stated import IdKind, Status, Version

_NOT_SET = ("none", "0", "false", "f", "no", "n")
_WITHDRAWN = re.compile(r"deleted|(entered.)?in.error|erroneous|retracted|void(ed)?|withdrawn")
_CANCELLED = re.compile("cancell?ed")
_EPIC_STATUS, _EPIC_DELETED = "notestatusc", "4"


class RowVersions:
    """Reads the columns of one table."""

    def __init__(self, table: Table) -> None:
        id_column = table.columns.get("id", "")
        is_users_choice = column_key(id_column) not in map(column_key, NOTES["id"])
        is_sure = names_a_note(id_column) or (bool(id_column) and is_users_choice)
        self._kind = IdKind.NOTE if is_sure else IdKind.UNSURE
        self._is_of_orders = names_an_order(id_column)
        self._status_column = column_key(table.columns.get("status", ""))

    def of(self, row: dict[str, Any]) -> Version:
        status = Status.WITHDRAWN if self._is_withdrawn(row) else None
        if is_missing(row.get("id")):
            return Version(IdKind.NONE, status=status)
        number, time = _number_or_time(tidy_identifier(row.get("version")))
        version = Version(self._kind, number=number, time=time, status=status)
        if not (self._is_of_orders or row.get("part")):
            return version
        name = f"{'order ' * self._is_of_orders}{tidy_identifier(row['id'])}"
        key = f"{name} {row['part']}" if row.get("part") else name
        # A notice without text withdraws all the parts.
        is_notice = status is not None and is_missing(row.get("text"))
        return version._replace(key=key, alias=name, replaces=(name,) if is_notice else ())

    def _is_withdrawn(self, row: dict[str, Any]) -> bool:
        if "error" in row and str(tidy_identifier(row["error"])).lower() not in _NOT_SET:
            return True
        if not (status := (tidy_identifier(row.get("status")) or "").lower()):
            return False
        if self._status_column == _EPIC_STATUS and status == _EPIC_DELETED:
            return True
        # Under a bare `status`, it may be the visit that was cancelled.
        is_cancelled = self._status_column != "status" and _CANCELLED.fullmatch(status)
        return bool(is_cancelled or _WITHDRAWN.fullmatch(status))


def _number_or_time(version: str | None) -> tuple[float | None, float | None]:
    """A version may be a number, as in 2 or "v2", a letter, or the time of the last change."""
    if version is None:
        return None, None
    if len(version) == 1 and version.isalpha():
        return ord(version.upper()), None
    number = as_number(version.lstrip("vV"))
    return (number, None) if number is not None else (None, seconds_of(version))
