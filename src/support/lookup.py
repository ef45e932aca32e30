"""A hash table for 64-bit keys that answers for a whole array at once."""

import numpy as np
from numpy.typing import NDArray

from medsyn.support.arrays import Integers

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing
_SLOTS_EACH = 3


class Lookup:
    """Finds keys among some distinct ones. Bisection would miss the cache at each of its steps."""

    def __init__(self, keys: Integers) -> None:
        bits = (_SLOTS_EACH * len(keys) + 1).bit_length()
        self._keys, self._shift = np.append(keys, 0).astype(np.int64), np.uint64(64 - bits)
        # Linear probing: in the order of their slots, each key takes the first free one.
        order, steps = np.argsort(slots := self._slots(self._keys[:-1])), np.arange(len(keys))
        taken = np.maximum.accumulate(slots[order] - steps) + steps
        self._places = np.full(max(2**bits, taken.max(initial=0) + 1) + 1, -1, dtype=np.int32)
        self._places[taken] = order

    def __call__(self, keys: Integers) -> NDArray[np.int32]:
        """The place of each among the table's keys, or -1."""
        slots = self._slots(keys := keys.astype(np.int64, copy=False))
        found = self._places[slots]
        wrong = np.flatnonzero((self._keys[found] != keys) & (found >= 0))
        while len(wrong):
            slots[wrong] += 1
            found[wrong] = places = self._places[slots[wrong]]
            wrong = wrong[(self._keys[places] != keys[wrong]) & (places >= 0)]
        return found

    def _slots(self, keys: NDArray[np.int64]) -> NDArray[np.int64]:
        slots = keys.view(np.uint64) * _GOLDEN
        slots >>= self._shift
        return slots.view(np.int64)
