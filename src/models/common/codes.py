"""Pools the vectors of a note's clinical codes into one vector."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from medsyn.models.interface import Pooling
from medsyn.models.ops.memory import to_device

CodeSets = Sequence[Iterable[str]]


def known_rows(code_sets: CodeSets, rows: Mapping[str, int]) -> list[list[int]]:
    """Map each set of codes to its rows of an embedding table, skipping unknown codes.

    The rows are sorted, so that the same codes in another order pool to exactly the same vector.
    """
    return [sorted({rows[code] for code in codes if code in rows}) for codes in code_sets]


def pool_rows(table: Tensor, bags: list[list[int]], pooling: Pooling) -> Tensor:
    """Pool each bag of rows of `table`: (codes, dim) -> (bags, dim). An empty bag gets zeros."""
    if not any(bags):
        return table.new_zeros(len(bags), table.shape[1])
    rows = to_device(torch.tensor([row for bag in bags for row in bag]), table.device)
    starts = to_device(torch.tensor([0, *accumulate(map(len, bags))][:-1]), table.device)
    return functional.embedding_bag(rows, table, starts, mode="max" if pooling == "max" else "mean")


class FrozenCodeVectors(nn.Module):
    """A fusion model's own copy of Med2vec's code vectors, which it does not train."""

    table: Tensor

    def __init__(self, codes: Sequence[str], dim: int, pooling: Pooling) -> None:
        """Make a table of zeros with a row for each code, to be filled with Med2vec's vectors."""
        super().__init__()
        self._rows = {code: row for row, code in enumerate(codes)}
        self._pooling: Pooling = pooling
        self.register_buffer("table", torch.zeros(len(codes), dim), persistent=dim > 0)

    def forward(self, code_sets: CodeSets) -> Tensor:
        """Pool each note's code vectors into (notes, dim)."""
        return pool_rows(self.table, known_rows(code_sets, self._rows), self._pooling)
