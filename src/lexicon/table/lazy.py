"""Sequences and arrays whose rows are made on demand, so that a query touches few of them."""

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar, cast, overload

import numpy as np
from numpy.typing import NDArray

from medsyn.support.arrays import Integers

Item = TypeVar("Item")


class LazyRows(Sequence[Item]):
    """A sequence that calls `make` with a row's number when that row is first asked for."""

    def __init__(self, size: int, make: Callable[[int], Item]) -> None:
        self._numbers, self._make = range(size), cache(make)

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, row: int) -> Item: ...

    @overload
    def __getitem__(self, row: slice) -> list[Item]: ...

    def __getitem__(self, row: int | slice) -> Item | list[Item]:
        """Return a row, or a list of rows for a slice, making those that were not made before."""
        if isinstance(row, slice):
            return list(map(self._make, self._numbers[row]))
        return self._make(self._numbers[row])


def followed_by(base: Sequence[Item], more: list[Item]) -> Sequence[Item]:
    """Return a sequence with some items appended. A stored one is not read for that."""
    if isinstance(base, list):
        return base + more
    size = len(base)
    return LazyRows(size + len(more), lambda row: base[row] if row < size else more[row - size])


def patched(base: Mapping[str, Item], patch: dict[str, Item]) -> Mapping[str, Item]:
    """Return a mapping with some entries replaced or added. A stored one is not read for that."""
    if isinstance(base, dict):
        return base | patch
    return ChainMap(patch, cast("dict[str, Item]", base))  # which writes only to its first


class PatchedArray:
    """A view of an array in which some rows are replaced or appended. It copies nothing.

    Row `i` is row `source[i]` of `base` followed by `patch`.
    """

    def __init__(self, base: NDArray[Any], patch: NDArray[Any], source: Integers) -> None:
        self._base, self._patch, self._source = base, patch, source
        self.shape = (len(source), *base.shape[1:])

    def __len__(self) -> int:
        return len(self._source)

    def __getitem__(self, rows: Any) -> Any:
        """Return some rows as an array. Given a field's name, return a view of that field."""
        if isinstance(rows, str):
            return PatchedArray(self._base[rows], self._patch[rows], self._source)
        source = np.atleast_1d(wanted := self._source[rows])
        is_patched = source >= len(self._base)
        if isinstance(rows, slice) and not is_patched.any():
            return self._base[slice(*rows.indices(len(self)))]
        if self._base.flags.c_contiguous:
            found = self._base.take(source, axis=0, mode="clip")
        else:  # a field, all of which `take` would first copy
            found = self._base[np.minimum(source, len(self._base) - 1)]
        found[is_patched] = self._patch[source[is_patched] - len(self._base)]
        return found if wanted.ndim else found[0]
