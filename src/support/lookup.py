"""A hash table for 64-bit keys that answers for a whole array at once."""

import numpy as np
from numpy.typing import NDArray

from medsyn.support.arrays import Integers

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing
_SLOTS_EACH = 3


class Lookup:
    """A hash table from distinct integers to their indices. Bisection would miss the cache."""

    def __init__(self, keys: Integers) -> None:
        """Build a hash table that maps each of some distinct integers to its index."""
        bits = (_SLOTS_EACH * len(keys) + 1).bit_length()
        self._keys, self._shift = np.append(keys, 0).astype(np.int64), np.uint64(64 - bits)
        # Linear probing: in the order of their slots, each key takes the first free one.
        slots = self._hash_slots(self._keys[:-1])
        order, steps = np.argsort(slots), np.arange(len(keys))
        taken = np.maximum.accumulate(slots[order] - steps) + steps
        self._places = np.full(max(2**bits, taken.max(initial=0) + 1) + 1, -1, dtype=np.int32)
        self._places[taken] = order

    def __call__(self, keys: Integers) -> NDArray[np.int32]:
        """Return for each integer its index among the table's keys, or -1 if it is not one."""
        slots = self._hash_slots(keys := keys.astype(np.int64, copy=False))
        found = self._places[slots]
        wrong = np.flatnonzero((self._keys[found] != keys) & (found >= 0))
        while len(wrong):
            slots[wrong] += 1
            found[wrong] = places = self._places[slots[wrong]]
            wrong = wrong[(self._keys[places] != keys[wrong]) & (places >= 0)]
        return found

    def _hash_slots(self, keys: NDArray[np.int64]) -> NDArray[np.int64]:
        """Hash each key to the slot of the table at which the search for it starts."""
        slots = keys.view(np.uint64) * _GOLDEN
        slots >>= self._shift
        return slots.view(np.int64)
