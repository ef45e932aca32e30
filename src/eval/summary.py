"""From the queries' outcomes to the figures in metrics.json. docs/evaluation.md defines each."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torchmetrics import Metric

from medsyn.data.gold import GoldPart
from medsyn.eval.metrics import (
    Coverage,
    MeanJaroWinkler,
    MeanReciprocalRank,
    TopOneAccuracy,
    reciprocal_ranks,
)
from medsyn.eval.ranking import Outcome

_RESAMPLES = 2000

Figures = dict[str, Any]


def summarise(parts: Sequence[GoldPart], outcomes: Sequence[Sequence[Outcome]]) -> Figures:
    """The figures of a split: the mean over its parts, with each part's own under `parts`."""
    rng = np.random.default_rng(0)
    by_part: dict[str, Figures] = {}
    resampled = []
    for part, part_outcomes in zip(parts, outcomes, strict=True):
        by_part[part.name] = _figures(part, part_outcomes)
        resampled.append(_resample_mrr(part, part_outcomes))
    overall = {
        key: _combine(key, [figures[key] for figures in by_part.values()])
        for key in by_part[parts[0].name]
    }
    for figures, samples in zip(by_part.values(), resampled, strict=True):
        figures["mrr_interval"] = _interval(samples)
    # Shuffled apart, since each part was resampled from the same seed.
    jointly = np.mean([rng.permutation(samples) for samples in resampled], axis=0)
    return overall | {"mrr_interval": _interval(jointly), "parts": by_part}


def _figures(part: GoldPart, outcomes: Sequence[Outcome]) -> Figures:
    def mrr(ranks: list[int]) -> float | None:
        return _measure(MeanReciprocalRank, torch.tensor(ranks, dtype=torch.long))

    ranks = torch.tensor([outcome.rank for outcome in outcomes])
    other_notes = [o.other_notes_rank for o in outcomes if o.other_notes_rank is not None]
    queries = [part.mentions[outcome.query].folded_text for outcome in outcomes]
    firsts = [part.mentions[outcome.top.mentions[0]].folded_text for outcome in outcomes]
    pairs = list(zip(queries, firsts, strict=True))
    correct_pairs = [pair for pair, o in zip(pairs, outcomes, strict=True) if o.rank == 1]
    totals, counts = _reciprocal_ranks_by(queries, outcomes)
    return {
        "n": len(outcomes),
        "mrr": _measure(MeanReciprocalRank, ranks),
        "coverage": _measure(Coverage, ranks),
        "top1": _measure(TopOneAccuracy, ranks),
        "jw_top1": _measure(MeanJaroWinkler, correct_pairs),
        "jw_top1_all": _measure(MeanJaroWinkler, pairs),
        "mrr_by_string": float(np.mean(totals / counts)),
        "mrr_collapsed": mrr([outcome.collapsed_rank for outcome in outcomes]),
        "mrr_other_notes": mrr(other_notes),
        "n_other_notes": len(other_notes),
        "mrr_best_ties": mrr([outcome.best_tie_rank for outcome in outcomes]),
        "mrr_worst_ties": mrr([outcome.worst_tie_rank for outcome in outcomes]),
    }


def _measure(metric_class: type[Metric], values: object) -> float | None:
    # Each process ranks the whole split, so there is nothing to gather from the others.
    metric = metric_class(sync_on_compute=False)
    metric.update(values)
    mean = float(metric.compute())
    return None if math.isnan(mean) else mean


def _combine(key: str, values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    if key in ("n", "n_other_notes"):
        return sum(known)
    return fmean(known) if known else None


def _resample_mrr(part: GoldPart, outcomes: Sequence[Outcome]) -> NDArray[np.float64]:
    """Bootstrap by concept, because the queries of one concept succeed or fail together."""
    concepts = [str(part.concepts[outcome.query]) for outcome in outcomes]
    totals, counts = _reciprocal_ranks_by(concepts, outcomes)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(totals), size=len(totals)) for _ in range(_RESAMPLES))
    return np.array([totals[draw].sum() / counts[draw].sum() for draw in draws])


def _reciprocal_ranks_by(
    keys: list[str], outcomes: Sequence[Outcome]
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The sum and the number of reciprocal ranks for each key, in order of first appearance."""
    ids: dict[str, int] = {}
    groups = [ids.setdefault(key, len(ids)) for key in keys]
    values = reciprocal_ranks(torch.tensor([outcome.rank for outcome in outcomes])).numpy()
    return np.bincount(groups, weights=values).astype(np.float64), np.bincount(groups)


def _interval(samples: NDArray[np.float64]) -> list[float]:
    return [float(np.percentile(samples, percent)) for percent in (2.5, 97.5)]
