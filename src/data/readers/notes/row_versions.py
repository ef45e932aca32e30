"""What a table's row says of its note's identity, version and status."""

import re
from contextlib import suppress
from typing import Any

from medsyn.data.dates import Dates, seconds_of
from medsyn.data.readers.notes.joined_rows import as_number
from medsyn.data.readers.parsing.cells import is_missing, tidy_identifier
from medsyn.data.readers.parsing.columns import NOTES, column_key, is_note_id, names_an_order
from medsyn.data.readers.parsing.rows import Table
from medsyn.data.versions.stated import IdKind, Order, Status, Version
from medsyn.support.errors import UserError

_NOT_SET = ("none", "0", "false", "f", "no", "n")
_WITHDRAWN = re.compile(r"deleted|(entered.)?in.error|erroneous|retracted|void(ed)?|withdrawn")
_CANCELLED = re.compile("cancell?ed")
_STAGES = {
    **dict.fromkeys(("p", "preliminary", "draft", "unsigned"), Status.PRELIMINARY),
    **dict.fromkeys(("f", "final", "signed"), Status.FINAL),
    **dict.fromkeys(("c", "corrected", "amended"), Status.CORRECTED),
}
_EPIC_STATUS, _EPIC_DELETED = "notestatusc", "4"


class RowVersions:
    """Reads from each row of one table which note it is, which version, and with what status."""

    def __init__(self, table: Table) -> None:
        """Work out from a table's column names how surely its ids name notes, and how to read its
        statuses and versions.
        """
        id_column = table.columns.get("id", "")
        is_users_choice = column_key(id_column) not in map(column_key, NOTES["id"])
        is_sure = is_note_id(id_column) or (bool(id_column) and is_users_choice)
        self._kind = IdKind.NOTE if is_sure else IdKind.UNSURE
        self._is_of_orders = names_an_order(id_column)
        self._status_column = column_key(table.columns.get("status", ""))
        self._scale = column_key(table.columns.get("version", ""))
        self._times = Dates(lambda: (str(row.get("version")) for _, row in table.rows()), None)

    def version_of(self, row: dict[str, Any]) -> Version:
        """Return what a row says of its note's version: the kind of id, the status, the version
        number or time, and which part it holds.
        """
        status = self._status(row)
        if is_missing(row.get("id")):
            return Version(IdKind.NONE, status=status)
        version = self._with_order(Version(self._kind, status=status, piece=_piece(row)), row)
        if not (self._is_of_orders or row.get("part")):
            return version
        name = self.name_of(row)
        key = f"{name} {row['part']}" if row.get("part") else name
        # A notice without text withdraws all the parts.
        is_notice = status == Status.WITHDRAWN and is_missing(row.get("text"))
        return version._replace(key=key, aliases=(name,), replaces=(name,) if is_notice else ())

    def name_of(self, row: dict[str, Any]) -> str:
        """Return the id that all parts of a row's note share in any table, with "order " before it
        if it is an order's.
        """
        prefix = "order " if self._is_of_orders else ""
        return f"{prefix}{tidy_identifier(row['id'])}"

    def _status(self, row: dict[str, Any]) -> Status | None:
        """Return whether a row's note is withdrawn, preliminary, final or corrected, from its error
        flag and its status column, or else None.
        """
        if "error" in row and str(tidy_identifier(row["error"])).lower() not in _NOT_SET:
            return Status.WITHDRAWN
        if not (status := (tidy_identifier(row.get("status")) or "").lower()):
            return None
        is_epics = self._status_column == _EPIC_STATUS and status == _EPIC_DELETED
        # Under a bare `status`, it may be the visit that was cancelled.
        is_cancelled = self._status_column != "status" and _CANCELLED.fullmatch(status)
        if is_epics or is_cancelled or _WITHDRAWN.fullmatch(status):
            return Status.WITHDRAWN
        return _STAGES.get(status) if self._kind == IdKind.NOTE else None

    def _with_order(self, version: Version, row: dict[str, Any]) -> Version:
        """Return the version with the number or the time from the row's version column.

        That may be a number, as in 2 or "v2", a letter, or the time of the last change.
        """
        if (cell := tidy_identifier(row.get("version"))) is None:
            return version
        is_letter = len(cell) == 1 and cell.isalpha()
        if (number := ord(cell.upper()) if is_letter else as_number(cell.lstrip("vV"))) is not None:
            return version._replace(number=number, scale=self._scale)
        with suppress(UserError):
            return version._replace(time=seconds_of(cell) or seconds_of(self._times.iso(cell)))
        return version._replace(order=Order.NOTHING)  # it is stated, so the files must not decide


def _piece(row: dict[str, Any]) -> str:
    """Return a label for a row that holds only an addendum or the later lines of its note, or "" if
    it holds the beginning.

    A note's later lines may be in another file, and its addenda may have its id.
    """
    if "addend" in str(row.get("category")).lower():
        return f"addendum {row.get('text')}"
    first_line = as_number(row.get("line")) or 0
    return f"from line {first_line}" if first_line > 1 else ""
