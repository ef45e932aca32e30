"""Dates, in the spellings that can be read in only one way."""

import re
from datetime import datetime

from dateutil import parser

from medsyn.support.errors import UserError

_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}(?!\d)|\d{8}(?!\d)")
_MONTH_AND_YEAR = re.compile(r"(?=.*[A-Za-z]{3}[a-z]*\.?[ ,/-])(?=.*\d{4})(?!\d+[-/.]\d)")


def parse_date(text: str) -> datetime:
    """A time zone is dropped, so that all dates compare."""
    try:
        return datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        pass
    if not (_YEAR_FIRST.match(text) or _MONTH_AND_YEAR.match(text)):
        raise UserError(
            f"the date {text!r} does not show which part is the day, month or year. "
            "Write dates as 2164-10-23."
        )
    try:
        return parser.parse(text, default=datetime(1, 1, 1), ignoretz=True)
    except (ValueError, OverflowError):
        raise UserError(f"{text!r} is not a date. Write dates as 2164-10-23.") from None
