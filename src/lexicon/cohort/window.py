"""The days whose notes count for a cohort."""

from calendar import monthrange
from datetime import date

from medsyn.data.dates import first_day
from medsyn.data.records import Note
from medsyn.support.settings import Settings


class Window(Settings):
    """A range of days, with both ends included. Either end may be left open."""

    since: date | None = None
    until: date | None = None

    @property
    def is_open(self) -> bool:
        """Return whether neither a first nor a last day is set, so that every note counts."""
        return not (self.since or self.until)

    def reason_to_skip(self, note: Note) -> str | None:
        """Say why a note's date keeps it out of the window, or return None if it is inside.

        A date of only a month or a year is inside if all its days are.
        """
        if self.is_open:
            return None
        if not note.iso_date:
            return "without a date"
        first, last = _first_and_last_day(note.iso_date[:10])
        since, until = str(self.since or date.min), str(self.until or date.max)
        if last < since or until < first:
            return "outside the window"
        if first < since or until < last:
            return "whose month or year is partly outside the window"
        return None


def _first_and_last_day(day: str) -> tuple[str, str]:
    """Return the first and last day of an ISO date that may be a whole month or year."""
    year, month = int(day[:4]), int(day[5:7] or 12)
    end_of_month = f"{year:04}-{month:02}-{monthrange(year, month)[1]}"
    return first_day(day), day + end_of_month[len(day) :]
