"""Bootstrap intervals, and the paper's z-test."""

import math
import sys
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from medsyn.data.gold.part import GoldPart

_RESAMPLES = 2000


def bootstrap_interval(
    parts: Sequence[GoldPart], values: Sequence[NDArray[np.float64]]
) -> tuple[float, float]:
    """Return a 95% interval for the mean of the parts' means. `values` is (queries,) a part.

    Whole concepts are resampled, because the queries of one concept succeed or fail together. All
    parts share each resample, because they can share concepts. For a paired interval, pass the
    differences between two systems.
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
    """Return the two-sided p-value of a pooled z-test between two rates, each over `queries`.

    It treats the queries as independent, which repeated mentions are not, so it is too confident.
    """
    pooled = (first + second) / 2
    error = math.sqrt(2 * pooled * (1 - pooled) / queries)
    p_value = math.erfc(abs(first - second) / error / math.sqrt(2)) if error else 1.0
    return max(p_value, sys.float_info.min)
