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
    of_row: Tensor  # (rows,), the prefix that each row ends

    @classmethod
    def of(cls, words: Tensor, sizes: list[int]) -> Self:
        """Build the tree of distinct sentence prefixes from a packed batch's word ids.

        `words` is (rows,), and `sizes` has the number of rows at each step.
        """
        parents, rows, of_row = [], [], []
        before, done, found = np.full(sizes[0], -1), 0, 0
        for own in words.split(sizes):
            keys = before[: len(own)] << 32 | own.numpy()  # the parent and the word, as one number
            _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
            parents.append(before[firsts])
            rows.append(firsts + done)
            before = inverse + found
            of_row.append(before)
            done, found = done + len(own), found + len(firsts)
        return cls(*(torch.from_numpy(np.concatenate(each)) for each in (parents, rows, of_row)))

    def tiles(self, most: int) -> Iterator[slice]:
        """Yield slices of up to `most` prefixes that can be computed together.

        Their parents are all in earlier slices. A slice may span two time steps.
        """
        parents, start = self.parents.numpy(), 0
        while start < len(parents):
            end = min(start + most, int(parents.searchsorted(start)))
            yield slice(start, end)
            start = end
