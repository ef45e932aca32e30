"""Unit vectors at one byte a feature, which keeps a direction well in a quarter of the memory."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Self

import numkong
import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.table.lazy import PatchedArray
from medsyn.support.arrays import Integers, Vectors

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_ROWS_AT_ONCE = 1024


class QuantisedVectors:
    """Unit vectors that are read like a matrix of floats. A row has length 1, or is all zero."""

    def __init__(self, records: NDArray[np.void] | PatchedArray) -> None:
        self.records, self.codes, self.scales = records, records["codes"], records["scale"]
        self.shape: tuple[int, ...] = self.codes.shape

    @classmethod
    def of(cls, vectors: NDArray[np.floating]) -> Self:
        """Scale float vectors to unit length, and quantise them to one byte a feature."""
        return cls.made_by(lambda rows: vectors[rows], len(vectors))

    @classmethod
    def made_by(cls, vectors_of: Callable[[Integers], NDArray[np.floating]], size: int) -> Self:
        """Quantise `size` vectors that a function gives in blocks, never holding all as floats."""
        blocks = np.array_split(np.arange(size), 1 + size // _ROWS_AT_ONCE)
        return cls(np.concatenate([_quantise(vectors_of(rows)) for rows in blocks]))

    @classmethod
    def joined(cls, parts: Iterable["QuantisedVectors"]) -> Self:
        """Concatenate several sets of quantised vectors, one below the other."""
        return cls(np.concatenate([each.records[:] for each in parts]))

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, rows: Integers | list[int] | slice | int) -> Vectors:
        """Return some rows as float vectors."""
        some = self._records_at(rows) if isinstance(rows, np.ndarray) else self.records[rows]
        vectors = np.array(some["codes"], np.float32)
        vectors *= np.asarray(some["scale"])[..., None]
        return vectors

    def __matmul__(self, other: Vectors) -> Vectors:
        """Multiply all the vectors by a matrix, decoding one block at a time."""
        blocks = (slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(self), _ROWS_AT_ONCE))
        products = [self.codes[some].astype(np.float32) @ other for some in blocks]
        return np.asarray(np.concatenate(products) * self.scales[:][:, None])

    def dot(self, rows: Integers, vector: Vectors) -> Vectors:
        """Return the dot product of each of some rows with one vector."""
        return np.asarray((self.codes[rows].astype(np.float32) @ vector) * self.scales[rows])

    def take(self, rows: Integers) -> "QuantisedVectors":
        """Return a copy of some rows, still quantised."""
        return QuantisedVectors(self._records_at(rows))

    def with_rows(self, rows: Integers, new: "QuantisedVectors") -> "QuantisedVectors":
        """Return a view in which the ascending `rows` are replaced by, or appended from, `new`."""
        if not len(self):
            return new
        source = np.arange(max(len(self), rows.max(initial=0) + 1))
        source[rows] = len(self) + np.arange(len(rows))
        return QuantisedVectors(PatchedArray(self.records[:], new.records[:], source))

    def summed(self, weights: "csr_array") -> Vectors:
        """Return weighted sums of the vectors, one for each row of a sparse matrix of weights."""
        used = np.flatnonzero(np.bincount(weights.indices))
        return np.asarray(weights[:, used] @ self[used])

    def mean(self, rows: Integers) -> Vectors:
        """Return the mean vector of some rows."""
        blocks = np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE)
        return np.asarray(sum(self[some].sum(axis=0) for some in blocks) / len(rows))

    def cosines(self, rows: Integers, other: "QuantisedVectors", others: Integers) -> Vectors:
        """Return the cosine of each of `rows` with the corresponding one of `others` in `other`."""
        found = np.empty(len(rows), dtype=np.float32)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = slice(start, start + _ROWS_AT_ONCE)
            one, two = self._records_at(rows[some]), other._records_at(others[some])
            found[some] = np.asarray(numkong.dot(one["codes"], two["codes"]))
            found[some] *= one["scale"]
            found[some] *= two["scale"]
        return found

    def code_products(self, other: "QuantisedVectors") -> Vectors:
        """Multiply each row's codes by each vector of `other`, (rows, others).

        Times the row's scale, that is their cosine. Bytes multiply several times as fast as floats.
        """
        products = numkong.dots_packed(self.codes[:], numkong.dots_pack(other.codes[:], "int8"))
        scales = np.ascontiguousarray(other.scales[:])
        return np.asarray(np.multiply(np.asarray(products), scales, dtype=np.float32))

    def _records_at(self, rows: Integers) -> NDArray[np.void]:
        """Return a copy of some rows' records. `take` is several times as quick as indexing."""
        records = self.records
        return np.asarray(records.take(rows) if isinstance(records, np.ndarray) else records[rows])


def _quantise(vectors: NDArray[np.floating]) -> NDArray[np.void]:
    """Encode each vector as signed bytes, with the scale that makes those a unit vector."""
    records = np.empty(len(vectors), [("scale", "<f4"), ("codes", "i1", vectors.shape[1:])])
    is_zero = np.linalg.norm(vectors, axis=1) <= 1e-3
    largest = np.where(is_zero, np.inf, np.abs(vectors).max(axis=1))
    records["codes"] = codes = np.rint(127 * vectors / largest[:, None])
    records["scale"] = 1 / np.linalg.norm(codes, axis=1).clip(min=1)
    return records
