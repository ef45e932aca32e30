"""Exact top-k search over a scorer's pool, a block of queries at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.data.records import Mention
from medsyn.models.interface import Scorer

BLOCK_SCORES = 4_000_000
"""How many scores are held at once, however large the pool."""


class Ranking(NamedTuple):
    """Best first. Ties go to the mention that is earlier in the pool."""

    mentions: NDArray[np.int64]
    scores: NDArray[np.float32]


class Search:
    def __init__(self, scorer: Scorer, pool: Sequence[Mention]) -> None:
        self._scorer, self._pool = scorer, pool
        self._members = np.argsort(scorer.columns, kind="stable")  # pool indices, by column
        self._sizes = np.bincount(scorer.columns)
        self._starts = np.cumsum(self._sizes) - self._sizes

    @property
    def num_columns(self) -> int:
        return len(self._sizes)

    def rows(
        self, queries: Sequence[int], block_scores: int = BLOCK_SCORES
    ) -> Iterator[tuple[list[int], NDArray[np.float32]]]:
        """Score the pool's mentions at `queries`. Those that share a column share one row."""
        by_column: dict[int, list[int]] = defaultdict(list)
        for query in queries:
            by_column[int(self._scorer.columns[query])].append(query)
        groups = list(by_column.values())
        block_size = max(1, block_scores // self.num_columns)
        for start in range(0, len(groups), block_size):
            block = groups[start : start + block_size]
            scores = self._scorer.score([self._pool[group[0]] for group in block])
            yield from zip(block, scores, strict=True)

    def top(self, row: NDArray[np.float32], k: int) -> Ranking:
        """The mentions of the best `k` columns, and of any that tie with the last of them."""
        k = min(k, len(row))
        columns = np.flatnonzero(row >= np.partition(row, -k)[-k])
        sizes = self._sizes[columns]
        within_column = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        mentions = self._members[np.repeat(self._starts[columns], sizes) + within_column]
        scores = np.repeat(row[columns], sizes)
        order = np.lexsort((mentions, -scores))
        return Ranking(mentions[order], scores[order])
