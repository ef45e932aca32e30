"""Exact top-k search over a scorer's pool, a block of queries at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.data.records import Mention
from medsyn.models.interface import Nearest, Scorer
from medsyn.support.arrays import ranges

BLOCK_SCORES = 4_000_000
"""How many scores are held at once, however large the pool."""


class Ranking(NamedTuple):
    """Pool indices and their scores, best first. A tie goes to the earlier mention in the pool."""

    mentions: NDArray[np.int64]
    scores: NDArray[np.float32]


class Search:
    """Finds the closest pool mentions, for queries that are themselves given as pool indices."""

    def __init__(self, scorer: Scorer, pool: Sequence[Mention]) -> None:
        """Group the pool's mentions by the scorer's column, to expand columns later."""
        self._scorer, self._pool = scorer, pool
        self._members = np.argsort(scorer.columns, kind="stable")  # pool indices, by column
        self._sizes = np.bincount(scorer.columns)
        self._starts = np.cumsum(self._sizes) - self._sizes

    def nearest(self, queries: Sequence[int], depth: int) -> Iterator[tuple[list[int], Nearest]]:
        """Yield each group of queries that share a column, with its top `depth` columns.

        Yields nothing if the scorer has no fast path; use `rows` then.
        """
        groups = group_by(queries, self._scorer.columns)
        found = self._scorer.nearest(np.fromiter(groups, np.int64), depth)
        return iter(()) if found is None else zip(groups.values(), found, strict=True)

    def rows(
        self, queries: Sequence[int], block_scores: int = BLOCK_SCORES
    ) -> Iterator[tuple[list[int], NDArray[np.float32]]]:
        """Yield each group of queries that share a column, with its scores for all columns."""
        groups = list(group_by(queries, self._scorer.columns).values())
        block_size = max(1, block_scores // len(self._sizes))
        for start in range(0, len(groups), block_size):
            block = groups[start : start + block_size]
            scores = self._scorer.score([self._pool[group[0]] for group in block])
            yield from zip(block, scores, strict=True)

    def ranking(self, nearest: Nearest) -> Ranking:
        """Turn a query's top columns into the pool mentions in them, sorted best first."""
        sizes = self._sizes[nearest.columns]
        mentions = self._members[ranges(self._starts[nearest.columns], sizes)]
        scores = np.repeat(nearest.scores, sizes)
        order = np.lexsort((mentions, -scores))
        return Ranking(mentions[order], scores[order])


def group_by(mentions: Iterable[int], keys: NDArray[np.int64]) -> dict[int, list[int]]:
    """Group pool indices by their values in `keys`, which has one for each mention of the pool."""
    groups: dict[int, list[int]] = defaultdict(list)
    for mention in mentions:
        groups[int(keys[mention])].append(mention)
    return groups
