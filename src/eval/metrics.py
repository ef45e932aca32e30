"""The protocol's metrics, as torchmetrics Metrics.

They take each query's rank of its first hit (from 1; 0 for none), not scores. torchmetrics'
`RetrievalMRR` ignores a hit whose score is zero or less, and breaks ties by input order.
"""

from collections.abc import Sequence
from typing import Any

import torch
from rapidfuzz.distance import JaroWinkler
from torch import Tensor
from torchmetrics import Metric


def reciprocal_ranks(ranks: Tensor) -> Tensor:
    return torch.where(ranks > 0, 1 / ranks.double(), 0.0)


class _Mean(Metric):
    """A mean in float64, which is NaN until it has a value."""

    full_state_update = False
    total: Tensor
    count: Tensor

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.add_state("total", torch.tensor(0.0, dtype=torch.float64), dist_reduce_fx="sum")
        self.add_state("count", torch.tensor(0), dist_reduce_fx="sum")

    def _add(self, values: Tensor) -> None:
        self.total += values.double().sum()
        self.count += len(values)

    def compute(self) -> Tensor:
        return self.total / self.count


class MeanReciprocalRank(_Mean):
    def update(self, ranks: Tensor) -> None:
        self._add(reciprocal_ranks(ranks))


class Coverage(_Mean):
    def update(self, ranks: Tensor) -> None:
        self._add(ranks > 0)


class TopOneAccuracy(_Mean):
    def update(self, ranks: Tensor) -> None:
        self._add(ranks == 1)


class MeanJaroWinkler(_Mean):
    """What the paper calls a distance is this similarity: 1 for equal strings."""

    def update(self, pairs: Sequence[tuple[str, str]]) -> None:
        similarities = [JaroWinkler.similarity(first, second) for first, second in pairs]
        self._add(torch.tensor(similarities, dtype=torch.float64))
