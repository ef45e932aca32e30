"""Merges the shards' results as they come, in time that grows about linearly with them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from medsyn.support.arrays import Flags, Integers, firsts, stable_order

Part = TypeVar("Part")


class Merger(Generic[Part]):
    """Joins parts of like size, as a merge sort does. Adding each to the whole is quadratic."""

    def __init__(self, join: Callable[[Part, Part], Part], size: Callable[[Part], int]) -> None:
        self._join, self._size, self._parts = join, size, list[Part]()

    def add(self, part: Part) -> None:
        """Take in one more partial result, and join it with earlier ones of about its size."""
        while self._parts and 2 * self._size(part) >= self._size(self._parts[-1]):
            part = self._join(self._parts.pop(), part)
        self._parts.append(part)

    def finish(self) -> Part:
        """Join all the partial results that are left, and return the whole."""
        part = self._parts.pop()
        while self._parts:
            part = self._join(self._parts.pop(), part)
        return part


class Tally(NamedTuple):
    """Counts by key. Each array is (keys, ...), in the keys' order."""

    keys: NDArray[np.int64]
    counts: NDArray[np.int32]
    """The notes that have it, its occurrences, and those that have each of some flags."""
    labels: NDArray[np.int32]
    """What all its occurrences have in common."""

    @classmethod
    def of(
        cls, keys: Integers, notes: Integers, *flags: Flags, labels: Integers | None = None
    ) -> "Tally":
        """Count for each key its notes, its occurrences, and those with each flag set.

        The occurrences must be in the order of their notes.
        """
        order = stable_order(keys)
        starts, is_first = firsts(keys := keys[order]), np.zeros(len(keys), dtype=bool)
        is_first[firsts(keys, notes[order])] = True
        columns = [is_first, np.ones_like(is_first), *(each[order] for each in flags)]
        counts = np.stack([np.add.reduceat(c, starts, dtype=np.int32) for c in columns], axis=1)
        shown = np.empty((len(starts), 0)) if labels is None else labels[order[starts]]
        return cls(keys[starts].astype(np.int64), counts, shown.astype(np.int32))

    def joined(self, other: "Tally") -> "Tally":
        """Merge two tallies into one, adding up the counts of the keys that both have."""
        places = np.searchsorted(self.keys, other.keys)
        is_new = np.append(self.keys, np.iinfo(np.int64).max)[places] != other.keys
        # Rows are moved by `take`, which is several times as quick as indexing or `insert`.
        size, new = len(self.keys), np.flatnonzero(is_new)
        order = np.insert(np.arange(size), places[new], size + np.arange(len(new)))
        sides: list[Sequence[Integers]] = [self, other]
        both = (np.concatenate([a, b.take(new, 0)]) for a, b in zip(*sides, strict=True))
        joined = Tally._make(each.take(order, 0) for each in both)
        known = np.flatnonzero(~is_new)
        rows = (places + is_new.cumsum())[known]
        joined.counts[rows] = joined.counts.take(rows, 0) + other.counts.take(known, 0)
        return joined


def sum_tallies(tallies: Iterable[Tally]) -> Tally:
    """Merge any number of tallies into one, adding up the counts of each key."""
    merger = Merger[Tally](Tally.joined, lambda tally: len(tally.keys))
    for tally in tallies:
        merger.add(tally)
    return merger.finish()
