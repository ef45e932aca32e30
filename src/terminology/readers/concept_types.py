"""The types of millions of numbered concepts, in eight bytes each."""

from array import array
from bisect import bisect_left
from typing import get_args

import numpy as np

from medsyn.terminology.records import TermType

_TYPES: tuple[TermType, ...] = get_args(TermType)


class ConceptTypes:
    """A compact map from concept numbers to types. Of several, the first in `TermType` wins."""

    def __init__(self) -> None:
        """Start an empty map from concept numbers to types."""
        self._packed = array("q")
        self._is_sorted = True

    def add(self, number: int, kind: TermType) -> None:
        """Record that the concept with this number has a type, such as finding or drug."""
        self._packed.append(number * len(_TYPES) + _TYPES.index(kind))
        self._is_sorted = False

    def get(self, number: int) -> TermType | None:
        """Return the type recorded for a concept's number, or None if there is none.

        Of several, the earliest in `TermType` wins.
        """
        if not self._is_sorted:
            np.frombuffer(self._packed, dtype=np.int64).sort()
            self._is_sorted = True
        place = bisect_left(self._packed, number * len(_TYPES))
        if place == len(self._packed):
            return None
        found, kind = divmod(self._packed[place], len(_TYPES))
        return _TYPES[kind] if found == number else None
