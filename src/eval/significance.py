"""Bootstrap intervals, and the paper's z-test."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from medsyn.data.gold.part import GoldPart

_RESAMPLES = 2000


def bootstrap_interval(
    parts: Sequence[GoldPart], values: Sequence[NDArray[np.float64]]
) -> tuple[float, float]:
    """A 95% interval for the mean over `parts` of each part's mean, given a value for each query.

    Whole concepts are resampled, because the queries of one succeed or fail together; and for all
    parts at once, because parts can share concepts. Differences give a paired interval.
    """
    ids: dict[str | None, int] = {}
    concepts = [
        [ids.setdefault(part.concepts[q], len(ids)) for q in part.queries] for part in parts
    ]
    # Each (parts, concepts)
    totals = np.array([np.bincount(c, v, len(ids)) for c, v in zip(concepts, values, strict=True)])
    counts = np.array([np.bincount(c, minlength=len(ids)) for c in concepts])
    rng = np.random.default_rng(0)
    means = []
    for _ in range(_RESAMPLES):
        draw = rng.integers(len(ids), size=len(ids))
        if (sizes := counts[:, draw].sum(axis=1)).all():
            means.append((totals[:, draw].sum(axis=1) / sizes).mean())
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def z_test(first: float, second: float, queries: int) -> float:
    """The two-sided p-value that two rates, each over `queries`, are the same (pooled z-test).

    It takes the queries as independent, which repeated mentions are not, so it is too confident.
    """
    pooled = (first + second) / 2
    error = math.sqrt(2 * pooled * (1 - pooled) / queries)
    return 2 * NormalDist().cdf(-abs(first - second) / error) if error else 1.0
