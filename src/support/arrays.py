"""Operations on ragged and sparse arrays that NumPy and SciPy lack, or do slowly."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Flags = NDArray[np.bool_]
Integers = NDArray[np.integer[Any]]
Vectors = NDArray[np.float32]

_ENTRIES_AT_ONCE = 2**19


def unit(vectors: NDArray[np.floating]) -> Vectors:
    """Rows of length 1, or 0 for one that has next to none."""
    lengths = np.sqrt(np.einsum("rd,rd->r", vectors, vectors))[:, None]
    return np.asarray(vectors / np.where(lengths > 1e-3, lengths, np.inf), np.float32)


def ranges(starts: Integers, lengths: Integers) -> NDArray[np.int64]:
    """The numbers of each range, one range after another."""
    before = np.cumsum(lengths, dtype=np.int64) - lengths
    return np.asarray(np.repeat(starts - before, lengths) + np.arange(lengths.sum()), np.int64)


def owners(lengths: Integers | Sequence[int]) -> NDArray[np.int32]:
    """For each item of some groups, the number of its group."""
    return np.repeat(np.arange(len(lengths), dtype=np.int32), np.asarray(lengths, np.int64))


def firsts(*columns: NDArray[Any]) -> NDArray[np.int64]:
    """Where each run of equal rows starts."""
    is_new = np.zeros(len(columns[0]), dtype=bool)
    is_new[:1] = True
    for column in columns:
        is_new[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(is_new)


def places_within(groups: NDArray[Any]) -> NDArray[np.int64]:
    """Each item's place in its run of equal ones, from 0."""
    starts = firsts(groups)
    return np.arange(len(groups)) - np.repeat(starts, np.diff(starts, append=len(groups)))


def stable_order(keys: Integers) -> NDArray[np.int64]:
    """A stable `argsort`. Sorting each key with its place in one number is five times as quick."""
    bits = len(keys).bit_length()
    if keys.min(initial=0) < 0 or int(keys.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    packed = keys.astype(np.int64) << bits | np.arange(len(keys))
    packed.sort()
    return np.asarray(packed & 2**bits - 1)


def counted(rows: Integers, columns: Integers, shape: tuple[int, int]) -> csr_array:
    """How often each pair of a row and a column is given."""
    pairs = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    return csr_array((np.ones(len(rows), dtype=np.float32), pairs), shape=shape)


def incidence(rows: Iterable[Sequence[int]], width: int) -> csr_array:
    """A matrix that counts the given columns of each row."""
    rows = list(rows)
    columns = np.array([column for row in rows for column in row], dtype=np.int32)
    return counted(owners(list(map(len, rows))), columns, (len(rows), width))


def entries(matrix: csr_array, rows: Integers, columns: Integers) -> NDArray[np.float32]:
    """(pairs,), by bisecting all the rows at once. SciPy would walk along each."""
    found = np.zeros(len(rows), dtype=np.float32)
    matrix.sort_indices()
    low, size = matrix.indptr[rows], matrix.indptr[rows + 1] - matrix.indptr[rows]
    low, size, columns = low[filled := np.flatnonzero(size)], size[filled], columns[filled]
    for _ in range(int(size.max(initial=1) - 1).bit_length()):
        half = size >> 1
        low += half * (matrix.indices[low + half] <= columns)
        size -= half
    found[filled] = matrix.data[low] * (matrix.indices[low] == columns)
    return found


def overlaps(
    left: csr_array, first: Integers, right: csr_array, second: Integers
) -> NDArray[np.float32]:
    """(pairs,), the dot products of sparse rows. The shorter row is looked up in the longer."""
    found = np.zeros(len(first), dtype=np.float32)
    sides = [(left, first), (right, second)]
    sizes = [matrix.indptr[rows + 1] - matrix.indptr[rows] for matrix, rows in sides]
    for side, is_shorter in enumerate([sizes[0] <= sizes[1], sizes[0] > sizes[1]]):
        (short, rows), (long, others), size = sides[side], sides[1 - side], sizes[side]
        for some in _blocks(np.flatnonzero(is_shorter & (size > 0)), size):
            at, pair = ranges(short.indptr[rows[some]], size[some]), owners(size[some])
            products = short.data[at] * entries(long, others[some][pair], short.indices[at])
            found[some] = np.bincount(pair, products)
    return found


def _blocks(pairs: Integers, sizes: Integers) -> Iterator[Integers]:
    block_of = sizes[pairs].cumsum() // _ENTRIES_AT_ONCE
    return filter(len, np.split(pairs, np.flatnonzero(np.diff(block_of)) + 1))
