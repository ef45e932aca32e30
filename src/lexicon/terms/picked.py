"""The pieces at some places of a text, of which a question is asked once for each distinct one.

Python holds its lock while it asks, so the fewer it asks of, the more the threads gain.
"""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from medsyn.support.arrays import Integers


class Picked(NamedTuple):
    """An array of strings, most of which recur.

    >>> Picked.of(["of", "unused", "RA"], np.array([2, 0, 2])).map(str.isupper).tolist()
    [True, False, True]
    """

    types: list[str]
    """Only those that are used."""
    ids: Integers
    """Numbers in `types`, in any shape."""

    @classmethod
    def of(cls, types: Sequence[str], ids: Integers) -> Self:
        """Pick the strings that have some numbers."""
        is_used = np.zeros(len(types), dtype=bool)
        is_used[ids] = True
        numbers = is_used.cumsum(dtype=np.int32) - 1
        return cls(list(compress(types, is_used.tolist())), numbers[ids])

    def map(self, function: Callable[[str], object], dtype: type = bool) -> NDArray[Any]:
        """Return a function's result for each string, in the shape of `ids`."""
        results: NDArray[Any] = np.fromiter(map(function, self.types), dtype)
        return results[self.ids]
