"""Operations on ragged and sparse arrays that NumPy and SciPy lack, or do slowly."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Flags = NDArray[np.bool_]
Integers = NDArray[np.integer[Any]]
Vectors = NDArray[np.float32]

_ENTRIES_AT_ONCE, _FLAGS_AT_ONCE = 2**19, 2**24


def unit(vectors: NDArray[np.floating]) -> Vectors:
    """Scale each row to length 1. A row of next to no length becomes zeros."""
    lengths = np.sqrt(np.einsum("rd,rd->r", vectors, vectors))[:, None]
    return np.asarray(vectors / np.where(lengths > 1e-3, lengths, np.inf), np.float32)


def ranges(starts: Integers, lengths: Integers) -> NDArray[np.int64]:
    """Concatenate the ranges of integers that have the given starts and lengths.

    >>> ranges(np.array([10, 3]), np.array([2, 3])).tolist()
    [10, 11, 3, 4, 5]
    """
    before = np.cumsum(lengths, dtype=np.int64) - lengths
    return np.asarray(np.repeat(starts - before, lengths) + np.arange(lengths.sum()), np.int64)


def owners(lengths: Integers | Sequence[int]) -> NDArray[np.int32]:
    """Given the sizes of consecutive groups, return for each item the index of its group.

    >>> owners([2, 0, 3]).tolist()
    [0, 0, 2, 2, 2]
    """
    return np.repeat(np.arange(len(lengths), dtype=np.int32), np.asarray(lengths, np.int64))


def firsts(*columns: NDArray[Any]) -> NDArray[np.int64]:
    """Return the index at which each run of equal values starts.

    With several columns, a run ends where any of them changes.

    >>> firsts(np.array([7, 7, 2, 7])).tolist()
    [0, 2, 3]
    """
    is_new = np.zeros(len(columns[0]), dtype=bool)
    is_new[:1] = True
    for column in columns:
        is_new[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(is_new)


def sorted_distinct(values: Integers) -> NDArray[np.int64]:
    """Return the distinct values in ascending order. `np.unique` takes ten times as long.

    >>> sorted_distinct(np.array([7, 2, 7])).tolist()
    [2, 7]
    """
    values = np.sort(values, axis=None)
    return np.asarray(values[firsts(values)], np.int64)


def is_among(values: Integers, wanted: Iterable[int]) -> Flags:
    """Flag the values that are among some rows or nodes, by a table as long as those range.

    Left to choose, `np.isin` may sort instead, and import `numpy.ma` for that.

    >>> is_among(np.array([7, 2, 7]), {7, 9}).tolist()
    [True, False, True]
    """
    return np.isin(values, np.fromiter(wanted, np.int64), kind="table")


def places_within(groups: NDArray[Any]) -> NDArray[np.int64]:
    """Return each item's position within its run of equal values, counting from 0.

    >>> places_within(np.array([7, 7, 7, 2, 2])).tolist()
    [0, 1, 2, 0, 1]
    """
    starts = firsts(groups)
    return np.arange(len(groups)) - np.repeat(starts, np.diff(starts, append=len(groups)))


def best_first(groups: Integers, values: NDArray[np.floating]) -> NDArray[np.int64]:
    """Return the indices that sort by group, and then from the highest value, as a float32, down.

    Ties keep their order. It is several times as quick as `np.lexsort`.

    >>> best_first(np.array([7, 2, 7]), np.array([0.1, 0.2, 0.3])).tolist()
    [1, 2, 0]
    """
    bits = (0 - values).astype(np.float32).view(np.int32)
    as_integers = bits ^ (bits >> 31 & 2**31 - 1)  # which sort as the floats do
    order = stable_order(as_integers.astype(np.int64) + 2**31)
    return order[stable_order(groups[order])]


def ranks_within(groups: Integers, values: NDArray[np.floating]) -> NDArray[np.int64]:
    """Return each value's rank among those of its group, from 0 for the highest.

    >>> ranks_within(np.array([7, 2, 7]), np.array([0.1, 0.2, 0.3])).tolist()
    [1, 0, 0]
    """
    order, ranks = best_first(groups, values), np.empty(len(groups), np.int64)
    ranks[order] = places_within(groups[order])
    return ranks


def stable_order(keys: Integers) -> NDArray[np.int64]:
    """Return the indices that sort some integers, with ties in their first order: a stable argsort.

    Packing each key and its index into one number, and sorting those, is five times as quick.
    """
    bits = len(keys).bit_length()
    if keys.min(initial=0) < 0 or int(keys.max(initial=0)).bit_length() + bits > 63:
        keys = np.unique(keys, return_inverse=True)[1]  # their ranks, which are small
    packed = keys.astype(np.int64) << bits | np.arange(len(keys))
    packed.sort()
    return np.asarray(packed & 2**bits - 1)


def counted(rows: Integers, columns: Integers, shape: tuple[int, int]) -> "csr_array":
    """Build a sparse matrix that counts how often each (row, column) pair is given.

    >>> counted(np.array([0, 0, 1]), np.array([1, 1, 0]), (2, 2)).toarray().tolist()
    [[0.0, 2.0], [1.0, 0.0]]
    """
    from scipy.sparse import csr_array  # 25 MB, which a cohort does without

    pairs = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    return csr_array((np.ones(len(rows), dtype=np.float32), pairs), shape=shape)


def present(rows: Integers, columns: Integers, shape: tuple[int, int]) -> "csr_array":
    """Build a sparse matrix with 1 at each given (row, column) pair, however often it is given.

    One sort of packed numbers is several times as quick as SciPy's sort of each row.

    >>> present(np.array([0, 0, 1]), np.array([1, 1, 0]), (2, 2)).toarray().tolist()
    [[0.0, 1.0], [1.0, 0.0]]
    """
    from scipy.sparse import csr_array

    cells = sorted_distinct(rows.astype(np.int64) << 32 | columns)
    starts = cells.searchsorted(np.arange(shape[0] + 1) << 32).astype(np.int32)
    return csr_array((np.ones(len(cells), np.float32), cells.astype(np.int32), starts), shape=shape)


def incidence(rows: Iterable[Sequence[int]], width: int) -> "csr_array":
    """Build a sparse matrix from each row's list of columns, counting how often each is listed.

    >>> incidence([[0, 2], [1, 1]], 3).toarray().tolist()
    [[1.0, 0.0, 1.0], [0.0, 2.0, 0.0]]
    """
    rows = list(rows)
    columns = np.array([column for row in rows for column in row], dtype=np.int32)
    return counted(owners(list(map(len, rows))), columns, (len(rows), width))


def entries(matrix: "csr_array", rows: Integers, columns: Integers) -> NDArray[np.float32]:
    """Return a sparse matrix's value at each (row, column) pair, which is 0 where it has none.

    All the rows are bisected at once, where SciPy would walk along each.

    >>> from scipy.sparse import csr_array
    >>> entries(csr_array([[0, 5], [3, 0]]), np.array([0, 1]), np.array([1, 1])).tolist()
    [5.0, 0.0]
    """
    found = np.zeros(len(rows), dtype=np.float32)
    matrix.sort_indices()
    low, size = matrix.indptr[rows], matrix.indptr[rows + 1] - matrix.indptr[rows]
    filled = np.flatnonzero(size)
    low, size, columns = low[filled], size[filled], columns[filled]
    for _ in range(int(size.max(initial=1) - 1).bit_length()):
        half = size >> 1
        low += half * (matrix.indices[low + half] <= columns)
        size -= half
    found[filled] = matrix.data[low] * (matrix.indices[low] == columns)
    return found


def overlaps(
    left: "csr_array", first: Integers, right: "csr_array", second: Integers
) -> NDArray[np.float32]:
    """Return the dot product of each pair of sparse rows, `left[first[i]]` and `right[second[i]]`.

    For rows of 0 and 1, that is the number of columns that they share. The shorter row is looked up
    in the longer.
    """
    found = np.zeros(len(first), dtype=np.float32)
    sides = [(left, first), (right, second)]
    sizes = [matrix.indptr[rows + 1] - matrix.indptr[rows] for matrix, rows in sides]
    for side, is_shorter in enumerate([sizes[0] <= sizes[1], sizes[0] > sizes[1]]):
        (short, rows), (long, others), size = sides[side], sides[1 - side], sizes[side]
        for some in _split_by_size(np.flatnonzero(is_shorter & (size > 0)), size):
            at, pair = ranges(short.indptr[rows[some]], size[some]), owners(size[some])
            products = short.data[at] * entries(long, others[some][pair], short.indices[at])
            found[some] = np.bincount(pair, products)
    return found


def shared_columns(matrix: "csr_array", first: Integers, second: Integers) -> NDArray[np.float32]:
    """Count the columns that each pair of a sparse matrix's rows both have.

    The longer row is spread out into flags, so it is quicker than `overlaps` where rows are long
    and recur.

    >>> from scipy.sparse import csr_array
    >>> shared_columns(csr_array([[1, 1, 0], [0, 1, 1]]), np.array([0, 0]), np.array([0, 1]))
    array([2., 1.], dtype=float32)
    """
    found, width = np.zeros(len(first), dtype=np.float32), matrix.shape[1]
    sizes = np.diff(matrix.indptr)
    long, short = np.where(sizes[first] < sizes[second], [second, first], [first, second])
    order = stable_order(long)
    order = order[sizes[short[order]] > 0]
    rows, places = np.unique(long[order], return_inverse=True)
    at_once = max(1, min(len(rows), _FLAGS_AT_ONCE // width))
    flags, lines = np.zeros(at_once * width, dtype=bool), np.empty(len(first), np.int64)
    lines[order] = places % at_once

    def cells(some: Integers, on_lines: Integers) -> Integers:
        """Return where in the flags the columns of some rows are, with each row on its line."""
        columns = matrix.indices[ranges(matrix.indptr[some], sizes[some])]
        return np.asarray(np.repeat(on_lines * width, sizes[some]) + columns)

    lengths = sizes[short]
    for start in range(0, len(rows), at_once):
        spread = rows[start : start + at_once]
        flags[marked := cells(spread, np.arange(len(spread)))] = True
        pairs = order[slice(*places.searchsorted([start, start + at_once]))]
        for some in _split_by_size(pairs, lengths):
            is_shared, ends = flags[cells(short[some], lines[some])], lengths[some].cumsum()
            found[some] = np.add.reduceat(is_shared, ends - lengths[some], dtype=np.int32)
        flags[marked] = False
    return found


def _split_by_size(pairs: Integers, sizes: Integers) -> Iterator[Integers]:
    """Split a list of indices into consecutive blocks of bounded total size, to limit memory."""
    block_of = sizes[pairs].cumsum() // _ENTRIES_AT_ONCE
    return filter(len, np.split(pairs, np.flatnonzero(np.diff(block_of)) + 1))
