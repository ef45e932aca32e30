"""The vector spaces in which lemmas are compared, and their nearest neighbours."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array

from medsyn.lexicon.scoring.lemmas import Rows
from medsyn.models.ops.matmul import packed, product
from medsyn.models.vectors import Vectors

_JOINED_DIM = 256
_WEIGHTS = (1, 0.4, 0.6, 0.5, 0.2)  # stored axes and the "joined" features depend on them
_BLOCK_SCORES, _BLOCK_PAIRS = 2**22, 2**11
_BLOCK_ENTRIES, _BLOCK_ROWS = 2**21, 2**12


class Spaces(NamedTuple):
    """Unit vectors, each (lemmas, features). The last four are zero for an unseen phrase."""

    meaning: Vectors
    """The pretrained encoder's, after the judge's projection."""
    usage: Vectors
    """From the encoder that was trained on the notes."""
    slots: Vectors
    """Of the words directly before and after it."""
    sentences: Vectors
    """Of the other words in its sentences."""
    topics: Vectors
    """Of the words in its notes."""
    expected: Vectors
    """The `meaning` that its contexts suggest. It is not among the joined spaces."""

    def axes(self, frequent: Rows) -> Vectors:
        """(all features, fewer), the main axes of the `frequent` rows in all spaces together."""
        blocks = map(self._side_by_side, in_blocks(frequent))
        scatter = np.sum([each.T @ each for each in blocks], axis=0)
        return np.asarray(np.linalg.eigh(scatter)[1][:, -_JOINED_DIM:])

    def joined(self, axes: Vectors) -> Vectors:
        """(lemmas, fewer), unit vectors along `axes`."""
        blocks = in_blocks(np.arange(len(self.meaning)))
        return np.vstack([unit(self._side_by_side(rows) @ axes) for rows in blocks])

    def take(self, rows: Rows) -> "Spaces":
        return Spaces(*(each[rows] for each in self))

    def _side_by_side(self, rows: Rows) -> Vectors:
        weighted = zip(_WEIGHTS, self[:-1], strict=True)
        return np.hstack([weight * each[rows] for weight, each in weighted])


def unit(vectors: NDArray[np.floating]) -> Vectors:
    lengths = np.sqrt(np.einsum("rd,rd->r", vectors, vectors))[:, None]
    return np.asarray(vectors / np.where(lengths > 1e-3, lengths, np.inf), np.float32)


def nearest(vectors: Vectors, queries: Rows, pool: Rows, depth: int) -> tuple[Rows, Vectors]:
    """Each query's closest other rows of `pool` and their cosines, (queries, depth), best first."""
    others, shape = packed(torch.from_numpy(vectors[pool]).T), (len(queries), min(depth, len(pool)))
    position = np.full(len(vectors), -1)
    position[pool] = np.arange(len(pool))
    # Small results that were kept between the blocks would pin each block's freed memory.
    columns, cosines = np.empty(shape, np.int64), np.empty(shape, np.float32)
    for start in range(0, len(queries), step := 1 + _BLOCK_SCORES // len(pool)):
        block = queries[some := slice(start, start + step)]
        scores = product(torch.from_numpy(vectors[block]), others)
        inside = np.flatnonzero(position[block] >= 0)
        scores[inside, position[block[inside]]] = -1
        cosines[some], columns[some] = (each.numpy() for each in scores.topk(shape[1]))
    return pool[columns], cosines


def cosines(vectors: Vectors, first: Rows, second: Rows, against: Vectors | None = None) -> Vectors:
    """(pairs,). The `second` rows may be those of another space with the same axes."""
    others = vectors if against is None else against
    found = np.empty(len(first), dtype=np.float32)
    for start in range(0, len(first), _BLOCK_PAIRS):
        some = slice(start, start + _BLOCK_PAIRS)
        found[some] = np.einsum("pd,pd->p", vectors[first[some]], others[second[some]])
    return found


def overlaps(left: csr_array, first: Rows, right: csr_array, second: Rows) -> Vectors:
    """(pairs,), the dot products of sparse rows."""
    found = np.zeros(len(first), dtype=np.float32)
    sizes = np.diff(left.indptr)[first], np.diff(right.indptr)[second]
    for some in _blocks(np.flatnonzero(np.minimum(*sizes)), sizes[0] + sizes[1]):
        found[some] = left[first[some]].multiply(right[second[some]]).sum(axis=1)
    return found


def entries(matrix: csr_array, rows: Rows, columns: Rows) -> Vectors:
    """(pairs,)"""
    return np.asarray(matrix[rows, columns] if len(rows) else [], dtype=np.float32)


def incidence(rows: Iterable[Sequence[int]], width: int) -> csr_array:
    """A matrix with a 1 in the given columns of each row."""
    rows = list(rows)
    columns = np.array([column for row in rows for column in row], dtype=np.int64)
    starts = np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(columns), np.float32), columns, starts), (len(rows), width))


def in_blocks(rows: Rows) -> list[Rows]:
    """Few enough at a time that their vectors can be copied."""
    return np.array_split(rows, 1 + len(rows) // _BLOCK_ROWS)


def _blocks(pairs: Rows, sizes: Rows) -> Iterator[Rows]:
    block_of = sizes[pairs].cumsum() // _BLOCK_ENTRIES
    return filter(len, np.split(pairs, np.flatnonzero(np.diff(block_of)) + 1))
