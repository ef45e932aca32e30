"""Unit vectors at one byte a feature, which keeps a direction well in a quarter of the memory."""

from collections.abc import Callable, Iterable
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from medsyn.support.arrays import Integers, Vectors

_ROWS_AT_ONCE = 1024


class QuantisedVectors:
    """It is read as a matrix of floats is. A row is of length 1, or else all zero."""

    def __init__(self, records: NDArray[np.void]) -> None:
        self.records, self.codes, self.scales = records, records["codes"], records["scale"]
        self.shape: tuple[int, int] = self.codes.shape

    @classmethod
    def of(cls, vectors: NDArray[np.floating]) -> Self:
        return cls.made_by(lambda rows: vectors[rows], len(vectors))

    @classmethod
    def made_by(cls, vectors_of: Callable[[Integers], NDArray[np.floating]], size: int) -> Self:
        """`vectors_of` gives some rows of any length, so that the floats are never all held."""
        blocks = np.array_split(np.arange(size), 1 + size // _ROWS_AT_ONCE)
        return cls(np.concatenate([_records(vectors_of(rows)) for rows in blocks]))

    @classmethod
    def joined(cls, parts: Iterable["QuantisedVectors"]) -> Self:
        return cls(np.concatenate([each.records for each in parts]))

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, rows: Integers | list[int] | slice | int) -> Vectors:
        return np.asarray(self.codes[rows] * np.asarray(self.scales[rows])[..., None])

    def __matmul__(self, other: Vectors) -> Vectors:
        starts = range(0, len(self), _ROWS_AT_ONCE)
        return np.concatenate([self[start : start + _ROWS_AT_ONCE] @ other for start in starts])

    def dot(self, rows: Integers, vector: Vectors) -> Vectors:
        """`self[rows] @ vector`"""
        return np.asarray((self.codes[rows].astype(np.float32) @ vector) * self.scales[rows])

    def take(self, rows: Integers) -> "QuantisedVectors":
        return QuantisedVectors(self.records[rows])

    def summed(self, weights: csr_array) -> Vectors:
        """`weights @ self`"""
        used = np.flatnonzero(np.bincount(weights.indices))
        return np.asarray(weights[:, used] @ self[used])

    def mean(self, rows: Integers) -> Vectors:
        blocks = np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE)
        return np.asarray(sum(self[some].sum(axis=0) for some in blocks) / len(rows))

    def cosines(self, rows: Integers, other: "QuantisedVectors", others: Integers) -> Vectors:
        """(pairs,). `other` may be itself, or another space with the same axes."""
        found = np.empty(len(rows), dtype=np.float32)
        for start in range(0, len(rows), _ROWS_AT_ONCE // 4):
            some = slice(start, start + _ROWS_AT_ONCE // 4)
            one, two = self.codes[rows[some]], other.codes[others[some]]
            found[some] = np.einsum("pd,pd->p", one.astype(np.float32), two.astype(np.float32))
        return np.asarray(found * self.scales[rows] * other.scales[others])


def _records(vectors: NDArray[np.floating]) -> NDArray[np.void]:
    records = np.empty(len(vectors), [("scale", "<f4"), ("codes", "i1", vectors.shape[1:])])
    is_zero = np.linalg.norm(vectors, axis=1) <= 1e-3
    largest = np.where(is_zero, np.inf, np.abs(vectors).max(axis=1))
    records["codes"] = codes = np.rint(127 * vectors / largest[:, None])
    records["scale"] = 1 / np.linalg.norm(codes, axis=1).clip(min=1)
    return records
