"""Parses dates in any unambiguous format."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime

from dateutil import parser

from medsyn.support.errors import UserError

_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}(?!\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.]\d{4}(?!\d)")
_MONTH_AND_YEAR = re.compile(
    r"\d{1,2}\W*[A-Za-z]{3,}\W*\d{4}|[A-Za-z]{3,}\W+\d{1,2}\W+\d{4}|\d{4}\W[A-Za-z]{3}"
)
_MONTHS = 12
_TIME = re.compile(r"[ T,]+\d\d?:\d\d.*")


def parse_dates(cells: Sequence[tuple[str, str | None]]) -> list[datetime | None]:
    """Parse a column of dates, given as (location, text) pairs.

    The order of day and month is inferred from the whole column: one 25/12/2150 shows that
    01/02/2150 has its day first.
    """
    pairs = [match.groups() for _, text in cells if (match := _YEAR_LAST.match(text or ""))]
    day_first, month_first = (any(int(pair[i]) > _MONTHS for pair in pairs) for i in (0, 1))
    order = day_first if day_first != month_first else None
    return [_parse(location, text, order) if text else None for location, text in cells]


def days_of(cells: Iterable[tuple[str, str | None]]) -> Callable[[str | None], date | None]:
    """Parse a column of any length by its distinct days. The result looks a cell up."""
    distinct = {_TIME.sub("", text): location for location, text in cells if text}
    parsed = parse_dates([(location, text) for text, location in distinct.items()])
    days = {text: each.date() for text, each in zip(distinct, parsed, strict=True) if each}
    return lambda text: days.get(_TIME.sub("", text or ""))


def from_hl7(timestamp: str) -> str | None:
    """The day of a timestamp such as 20210801090642+0215, as 2021-08-01."""
    day = re.match(r"(\d{4})(\d\d)(\d\d)", timestamp)
    return "-".join(day.groups()) if day else None


def _parse(location: str, text: str, day_first: bool | None) -> datetime:
    """Parse one date. Its time zone is dropped, so that all dates can be compared."""
    with suppress(ValueError):
        return datetime.fromisoformat(text).replace(tzinfo=None)
    year_last = _YEAR_LAST.match(text) is not None
    is_settled = year_last and day_first is not None
    if not (is_settled or _YEAR_FIRST.match(text) or _MONTH_AND_YEAR.match(text)):
        raise UserError(
            f"{location}: the date {text!r} does not show which part is the day, month or year. "
            "Write dates as 2164-10-23."
        )
    try:
        return parser.parse(
            text, default=datetime(1, 1, 1), dayfirst=year_last and day_first, ignoretz=True
        )
    except (ValueError, OverflowError):
        raise UserError(f"{location}: {text!r} is not a date. Write dates as 2164-10-23.") from None
