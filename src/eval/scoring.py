"""Scores a model's views on an evaluation split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from medsyn.data.gold.part import GoldPart
from medsyn.eval.ranking import Outcome, rank_queries
from medsyn.eval.summary import Metrics, summarise
from medsyn.models.inference_options import InferenceOptions
from medsyn.models.interface import Model, Scorer, View
from medsyn.support.progress import progress


@dataclass(frozen=True)
class Result:
    view: View
    parts: Sequence[GoldPart]
    outcomes: Sequence[Sequence[Outcome]]
    """For each part, its queries' outcomes in the order of its mentions."""
    figures: Metrics


def score_views(
    model: Model,
    views: Sequence[View],
    parts: Sequence[GoldPart],
    reading: InferenceOptions | None = None,
) -> list[Result]:
    reading = reading or InferenceOptions()
    outcomes: dict[View, list[list[Outcome]]] = {view: [] for view in views}
    for part in parts:
        for view, scorer in zip(views, reading.scorers(model, views, part.mentions), strict=True):
            outcomes[view].append(_rank(scorer, part))
    return [Result(view, parts, outcomes[view], summarise(parts, outcomes[view])) for view in views]


def best_view(figures: Mapping[View, Metrics]) -> View:
    """By MRR. A tie goes to the earlier view."""
    return max(figures, key=lambda view: figures[view]["mrr"])


def tuning_metrics(figures: Mapping[View, Metrics], prefix: str = "tune") -> dict[str, float]:
    """The numbers that loggers get, under the same names for every model."""
    return {f"{prefix}/mrr": figures[best_view(figures)]["mrr"]} | {
        f"{prefix}/{view.key}/{key}": figures[view][key]
        for view in figures
        for key in ("mrr", "coverage", "top1")
    }


def _rank(scorer: Scorer, part: GoldPart) -> list[Outcome]:
    outcomes = progress(rank_queries(scorer, part), "Ranking", "queries", len(part.queries))
    return sorted(outcomes, key=lambda outcome: outcome.query)
