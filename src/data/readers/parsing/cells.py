"""Ids and missing values, as databases, data frames and spreadsheets write them."""

import re
from collections.abc import Mapping
from decimal import Decimal

from medsyn.support.errors import UserError

_MISSING = {"", "null", "none", "nan", "nat", "na", "n/a", "#n/a", "<na>", "\\n"}
_PREFIX_LENGTH = 1 + max(map(len, _MISSING))  # a cell may be a whole note
_FROM_R = re.compile(r"[1-9](\.\d{1,9})?e\+(0[5-9]|1[0-4])")  # exact, and only where it is shorter
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d+")
_ID_ROLES = ("id", "note", "patient", "admission", "concept")


def is_missing(value: object) -> bool:
    """Return whether a cell is None, NaN, blank or a marker such as NULL or N/A."""
    if isinstance(value, str):
        return value.strip()[:_PREFIX_LENGTH].lower() in _MISSING
    return value is None or value != value


def tidy_identifier(value: object) -> str | None:
    """Normalise an id to text, so that 123, 123.0 and "123.0" are equal, or return None if it is
    missing.
    """
    if is_missing(value):
        return None
    text = str(value).strip()
    if "." not in text and "+" not in text:
        return text
    return f"{Decimal(text):f}" if _FROM_R.fullmatch(text) else re.sub(r"^(-?\d+)\.0$", r"\1", text)


def require_unrounded_ids(location: str, row: Mapping[str, object]) -> None:
    """Raise a `UserError` for an id that a spreadsheet has rounded, such as 1.2E+11."""
    for role in _ID_ROLES:
        if role in row and _ROUNDED.fullmatch(tidy_identifier(row[role]) or ""):
            raise UserError(
                f"{location}: a spreadsheet has rounded an id to {row[role]}. "
                "Use the original file."
            )
