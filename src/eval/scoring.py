"""Scores a model's views on an evaluation split."""

from collections.abc import Sequence
from dataclasses import dataclass

from medsyn.data.gold import GoldPart
from medsyn.eval.ranking import Outcome, rank_queries
from medsyn.eval.summary import Figures, summarise
from medsyn.models.interface import Model, Scorer, View
from medsyn.support.progress import progress


@dataclass(frozen=True)
class Result:
    view: View
    parts: Sequence[GoldPart]
    outcomes: Sequence[Sequence[Outcome]]
    """For each part, its queries' outcomes in the order of its mentions."""
    figures: Figures


def score_views(model: Model, views: Sequence[View], parts: Sequence[GoldPart]) -> list[Result]:
    outcomes: dict[View, list[list[Outcome]]] = {view: [] for view in views}
    for part in parts:
        for view, scorer in zip(views, model.scorers(views, part.mentions), strict=True):
            outcomes[view].append(_rank(scorer, part))
    return [Result(view, parts, outcomes[view], summarise(parts, outcomes[view])) for view in views]


def best_result(results: Sequence[Result]) -> Result:
    """By MRR. A tie goes to the earlier view."""
    return max(results, key=lambda result: result.figures["mrr"])


def tuning_metrics(results: Sequence[Result], prefix: str = "tune") -> dict[str, float]:
    """The numbers that loggers get, under the same names for every model."""
    metrics = {f"{prefix}/mrr": best_result(results).figures["mrr"]}
    for result in results:
        view = f"{prefix}/L{result.view.layer}_{result.view.pooling}"
        metrics |= {f"{view}/{key}": result.figures[key] for key in ("mrr", "coverage", "top1")}
    return metrics


def _rank(scorer: Scorer, part: GoldPart) -> list[Outcome]:
    outcomes = progress(rank_queries(scorer, part), "Ranking", "queries", len(part.queries))
    return sorted(outcomes, key=lambda outcome: outcome.query)
