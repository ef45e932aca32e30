"""Computes LSTM states once for each shared sentence prefix."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor


@dataclass
class PrefixTree:
    """The distinct sentence prefixes in one direction of a packed batch, breadth first."""

    parents: Tensor  # (prefixes,), the prefix that each continues, or -1
    rows: Tensor  # (prefixes,), a row that ends each
    of_row: Tensor  # (rows,), the prefix that each ends

    @classmethod
    def of(cls, words: Tensor, sizes: list[int]) -> Self:
        """Build the tree from packed word ids, (rows,), and the number of rows at each step."""
        parents, rows, of_row = [], [], []
        before, done, found = np.full(sizes[0], -1), 0, 0
        for own in words.split(sizes):
            keys = before[: len(own)] << 32 | own.numpy()
            _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
            parents.append(before[firsts])
            rows.append(firsts + done)
            of_row.append(before := inverse + found)
            done, found = done + len(own), found + len(firsts)
        return cls(*(torch.from_numpy(np.concatenate(each)) for each in (parents, rows, of_row)))

    def tiles(self, most: int) -> Iterator[slice]:
        """Runs of prefixes whose parents are all in earlier runs. One may span two time steps."""
        parents, start = self.parents.numpy(), 0
        while start < len(parents):
            yield slice(start, start := min(start + most, int(parents.searchsorted(start))))
