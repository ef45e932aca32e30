"""How the terms, the shards and the notes of an earlier count are numbered in the next."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from medsyn.support.arrays import Integers


class Renumbering(NamedTuple):
    """A map between the items of an earlier list and of a later one, in both directions."""

    sources: NDArray[np.int32]
    """The earlier number of each later item, or -1 for one that is new."""
    targets: NDArray[np.int32]
    """The later number of each earlier item, or -1 for one that is gone."""

    @classmethod
    def between(cls, earlier: Sequence[Hashable], later: Sequence[Hashable]) -> Self:
        """Match the equal items of two lists."""
        unmatched = {item: number for number, item in enumerate(earlier)}
        return cls.of(np.array([unmatched.pop(item, -1) for item in later], int), len(earlier))

    @classmethod
    def of(cls, sources: Integers, earlier: int) -> Self:
        """Complete a map from its sources, and the number of earlier items."""
        targets, kept = np.full(earlier, -1, np.int32), np.flatnonzero(sources >= 0)
        targets[sources[kept]] = kept
        return cls(sources.astype(np.int32), targets)

    @property
    def new(self) -> list[int]:
        """The later numbers of the items that are new."""
        return list(np.flatnonzero(self.sources < 0).tolist())

    @property
    def gone(self) -> list[int]:
        """The earlier numbers of the items that are gone."""
        return list(np.flatnonzero(self.targets < 0).tolist())

    @property
    def kept(self) -> list[int]:
        """The later numbers of the items that both lists have."""
        return list(np.flatnonzero(self.sources >= 0).tolist())

    def move(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return an array's rows under their later numbers, with zeros for the new items."""
        return np.pad(rows, ((0, 1), (0, 0)))[self.sources]

    def move_rows(self, matrix: csr_array) -> csr_array:
        """Return a sparse matrix's rows under their later numbers. A new item's is empty."""
        (height, width), starts = matrix.shape, np.append(matrix.indptr, matrix.indptr[-1:])
        return csr_array((matrix.data, matrix.indices, starts), (height + 1, width))[self.sources]

    def move_columns(self, matrix: csr_array) -> csr_array:
        """Return a sparse matrix's columns under their later numbers. It uses the matrix up."""
        columns = self.targets[matrix.indices]
        is_gone, shape = columns < 0, (matrix.shape[0], len(self.sources))
        matrix.data[is_gone] = columns[is_gone] = 0
        moved = csr_array((matrix.data, columns, matrix.indptr), shape)
        moved.eliminate_zeros()
        return moved
