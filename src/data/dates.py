"""Reads dates in any unambiguous spelling, as ISO text that sorts by time."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cached_property, lru_cache
from typing import Literal

from dateutil import parser

from medsyn.support.errors import Setting, UserError, blame

DateOrder = Literal["dmy", "mdy"]

_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}(?!\d)|\d{8}$")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.]\d{4}(?!\d)")
_MONTH_BY_NAME = re.compile(
    r"\d{1,2}\W*[A-Za-z]{3,}\W*\d{4}|[A-Za-z]{3,}\W+\d{1,2}\W+\d{4}|\d{4}\W[A-Za-z]{3}"
)
_YEAR_OR_MONTH = re.compile(r"[12]\d{3}(-(0[1-9]|1[0-2]))?")
_TIME = re.compile(
    r"(?:[ T,]+|(?<=[A-Za-z]\d{4}):)(\d\d?):(\d\d)(?::(\d\d))?[.\d ]*([AP]M)?.*", re.I
)
_COMPACT = re.compile(r"^(\d{8})(\d\d)(\d\d)(\d\d)?(?:[.+-].*)?$")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+", re.I)
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b", re.I)
_MONTH_AND_YEAR = re.compile(r"(\d\d?|[A-Za-z]{3,9})[-/. ]?\b\d{4}|\d{4}/\d\d?")
_MONTHS, _LONGEST = 12, 60
# A spreadsheet's days. Outside 1990 to 2049, a number is more likely SAS's or Epic's count.
_SERIAL = re.compile(r"(\d{5})([.,]\d+)?")
_SERIAL_ZERO = date(1899, 12, 30)
_SERIALS = range(32874, 54789)


class Dates:
    """Reads the dates of one file. Another file may order its days and months in another way.

    One 25/12/2150 shows that 01/02/2150 has its day first, so `cells` is called for all of the
    file's dates when the first such one is met. If none shows the order, `usual` holds.
    """

    def __init__(self, cells: Callable[[], Iterable[str | None]], usual: DateOrder | None) -> None:
        self._cells, self._usual = cells, usual

    def iso(self, text: str) -> str:
        """Convert a date to ISO text without a time zone, such as "2150-02-01T09:05:00",
        "2150-02-01" or "2150-02".

        Raise a `UserError` if it is no date. The error does not quote it, since it may be a note's
        text.
        """
        if len(text) > _LONGEST:
            raise _no_date()
        text = _ORDINAL.sub("", _WEEKDAY.sub("", _COMPACT.sub(r"\1 \2:\3:\4", text)))
        time = _TIME.search(text)
        day = text[: time.start()] if time else text
        order = _order_shown_by(day) or (self._order if _YEAR_LAST.match(day) else None)
        return _iso_day(day, order) + (_iso_time(time) if time else "")

    @cached_property
    def _order(self) -> DateOrder | None:
        """Return whether the file's dates put the day or the month first, or the configured order
        if they show neither or both.
        """
        shown = {_order_shown_by(cell or "") for cell in self._cells()} - {None}
        return shown.pop() if len(shown) == 1 else self._usual


def parse_dates(
    cells: Sequence[tuple[str, str | None]], usual: DateOrder | None = None
) -> list[datetime | None]:
    """Parse one file's column of dates, given as (location, text) pairs, into datetimes.

    A missing date gives None, and a month stands for its first day.
    """
    dates = Dates(lambda: (text for _, text in cells), usual)
    parsed: list[datetime | None] = []
    for location, text in cells:
        with blame(location):
            iso = dates.iso(text) if text else None
        parsed.append(datetime.fromisoformat(first_day(iso) + iso[10:]) if iso else None)
    return parsed


def first_day(iso: str) -> str:
    """Return the day of an ISO date as YYYY-MM-DD, or the first day of one that has only a year or
    a month.
    """
    return f"{iso}-01-01"[:10]


def from_hl7(timestamp: str) -> str | None:
    """Convert an HL7 timestamp such as 20210801090642+0215 to its ISO date, 2021-08-01.

    The day or the month may be missing.
    """
    day = re.match(r"(\d{4})(\d\d)?(\d\d)?", timestamp)
    return "-".join(filter(None, day.groups())) if day else None


def seconds_of(timestamp: str) -> float | None:
    """Convert an HL7 or ISO timestamp to seconds since 1970, or return None if it is neither."""
    compact = re.sub(r"^(\d{8})(?=\d)", r"\1T", timestamp.strip())
    with suppress(ValueError):
        moment = datetime.fromisoformat(compact)
        return (moment - datetime(1970, 1, 1, tzinfo=moment.tzinfo and UTC)).total_seconds()
    return None


def _order_shown_by(text: str) -> DateOrder | None:
    """Return "dmy" or "mdy" if a number above 12 shows which part of a date is the day, and else
    None.
    """
    if not (parts := _YEAR_LAST.match(text)):
        return None
    return "dmy" if int(parts[1]) > _MONTHS else "mdy" if int(parts[2]) > _MONTHS else None


@lru_cache(maxsize=2**12)
def _iso_day(text: str, order: DateOrder | None) -> str:
    """Convert a date without its time to ISO text, or raise a `UserError` if it is ambiguous or is
    no date.

    A spreadsheet's serial number counts as a date.
    """
    if _YEAR_OR_MONTH.fullmatch(text):
        return text
    if (serial := _SERIAL.fullmatch(text)) and int(serial[1]) in _SERIALS:
        return str(_SERIAL_ZERO + timedelta(int(serial[1])))
    with suppress(ValueError):
        return str(datetime.fromisoformat(text).date())
    year_last = _YEAR_LAST.match(text)
    if year_last and order is None and int(year_last[1]) != int(year_last[2]):
        raise UserError(
            "the date does not show which part is the day and which the month. Give their order: ",
            Setting("data.date_order=dmy"),
            ", or mdy.",
        )
    is_a_month = _MONTH_AND_YEAR.fullmatch(text)
    if year_last or is_a_month or _YEAR_FIRST.match(text) or _MONTH_BY_NAME.match(text):
        with suppress(ValueError, OverflowError):
            parsed = parser.parse(text, default=datetime(1, 1, 1), dayfirst=order == "dmy")
            return str(parsed.date())[: 7 if is_a_month else 10]
    raise _no_date()


def _iso_time(time: re.Match[str]) -> str:
    """Format a matched time of day as "THH:MM:SS" on the 24-hour clock, or return "" if it is out
    of range.
    """
    hour, minute, second = (int(part or 0) for part in time.groups()[:3])
    if time[4]:
        hour = hour % 12 + (12 if time[4].upper() == "PM" else 0)
    return f"T{hour:02}:{minute:02}:{second:02}" if hour < 24 and max(minute, second) < 60 else ""


def _no_date() -> UserError:
    """Return the error for a cell that cannot be read as a date."""
    return UserError(
        "this is no date with a year of four digits. Write dates as 2164-10-23, or name another "
        "column with ",
        Setting("data.columns.date=NAME"),
        ".",
    )
