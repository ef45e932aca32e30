"""Shows the progress of long work: as a bar on a terminal, and as occasional lines in a log."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

T = TypeVar("T")

SECONDS_BETWEEN_LINES = 30.0
_SECONDS_BETWEEN_REDRAWS = 0.5


def progress(items: Iterable[T], label: str, unit: str, total: int | None = None) -> Iterable[T]:
    """Pass `items` through, and show on stderr how many are done if that takes long."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    if sys.stderr.isatty() and total != 1:  # a bar of one step would never be drawn
        from tqdm import tqdm  # slow to import

        wait = _SECONDS_BETWEEN_REDRAWS
        return tqdm(items, label, total, leave=False, unit=f" {unit}", delay=wait, mininterval=wait)
    return ProgressLines(label, unit, total).over(items)


class ProgressLines:
    """Reports one task's progress as plain lines, for a log, which would keep each redraw of a bar.

    `done` is how much was done before this process began, as in a resumed training.
    """

    _last_line_at = -float("inf")  # shared, so that nested tasks print no more than one does

    def __init__(self, label: str, unit: str, total: int | None, done: int = 0) -> None:
        """Start timing a task, with the label, unit and total that its lines will show."""
        self._label, self._unit, self._total = label, unit, total
        self._done_before, self._started_at = done, time.monotonic()

    def over(self, items: Iterable[T]) -> Iterator[T]:
        """Yield each item, and print a line of progress whenever one is due."""
        for done, item in enumerate(items, 1):
            yield item
            if self.is_due():
                self.print(done)

    def is_due(self) -> bool:
        """Return whether 30 seconds have passed since the task began and since any task's line."""
        quiet_since = max(self._started_at, ProgressLines._last_line_at)
        return time.monotonic() - quiet_since >= SECONDS_BETWEEN_LINES

    def print(self, done: int, *remarks: str) -> None:
        """Print one line on stderr with how much is done and, if the total is known, time left."""
        from tqdm import tqdm  # slow to import

        ProgressLines._last_line_at = now = time.monotonic()
        count = f"{done:,} of {self._total:,}" if self._total else f"{done:,}"
        parts = [f"{self._label}: {count} {self._unit}"]
        if self._total and self._done_before < done < self._total:
            seconds_each = (now - self._started_at) / (done - self._done_before)
            parts.append(f"{tqdm.format_interval(seconds_each * (self._total - done))} left")
        print(", ".join([*parts, *remarks]), file=sys.stderr, flush=True)
