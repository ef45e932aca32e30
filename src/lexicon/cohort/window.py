"""The days whose notes count for a cohort."""

from calendar import monthrange
from datetime import date
from typing import NamedTuple

from medsyn.data.dates import first_day
from medsyn.data.records import Note


class Window(NamedTuple):
    """Both days are included. Either may be left open."""

    since: date | None = None
    until: date | None = None

    @property
    def is_open(self) -> bool:
        return not (self.since or self.until)

    def reason_to_skip(self, note: Note) -> str | None:
        """A date of only a month or a year counts if all of that lies inside."""
        if self.is_open:
            return None
        if not note.iso_date:
            return "without a date"
        day = note.iso_date[:10]
        since, until = str(self.since or date.min), str(self.until or date.max)
        if not since[: len(day)] <= day <= until[: len(day)]:
            return "outside the window"
        first, last = _days_within(day)
        return (
            None
            if since <= first and last <= until
            else "whose month or year is partly outside the window"
        )


def _days_within(day: str) -> tuple[str, str]:
    """The first and last day of a date that may be a whole month or year."""
    year, month, _ = (*map(int, day.split("-")), 12, 0)[:3]
    last = f"{year:04}-{month:02}-{monthrange(year, month)[1]}"
    return first_day(day), day + last[len(day) :]
