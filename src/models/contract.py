"""Checks that a trained model keeps the promises on which ranking and the lexicon rely."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from medsyn.data.records import Mention, Note
from medsyn.models.interface import Model, View
from medsyn.models.store import load_model, save_model
from medsyn.models.vectors import Vectors

_USUAL = ["dyspnea", "SOB", "shortness of breath", "chest pain", "heart failure", "fever"]
_ODD = ["Ménière", "<S>", "[**Name 1**]", ".", "x" * 500, "a\n\n\nb", "\u200b"]
_TOLERANCE = 1e-5


def check_model(model: Model, pool: Sequence[Mention] = (), reads_pool: bool = False) -> None:
    """Check that a trained model's scores are repeatable, and finite for odd text.

    A score must not change with saving and loading, a second call, the other queries, the other
    views, or the pool and its order.

    Args:
        model: The trained model.
        pool: The mentions to score. Give some if the model knows no common English clinical terms.
        reads_pool: Allow a pair's score to depend on the other candidates, as the hybrid's does.

    Raises:
        AssertionError: With the promise that the model breaks.

    Examples:
        >>> from pathlib import Path
        >>> from medsyn import load_model
        >>> [folder] = Path("index").glob("builds/*/model")  # or OUT/model of a training
        >>> model = load_model(folder)
        >>> from medsyn.models.api import check_model
        >>> check_model(model, reads_pool=True)
    """
    pool = pool or _example_mentions(_USUAL)
    with TemporaryDirectory() as scratch:
        save_model(model, folder := Path(scratch) / "model")
        reloaded = load_model(folder)
        for view, among_views in zip(model.views, model.scorers(model.views, pool), strict=True):
            expected = _scores(model, view, pool, pool)
            same = {
                "a second call": (_scores(model, view, pool, pool), expected),
                "saving and loading": (_scores(reloaded, view, pool, pool), expected),
                "the pool's order": (_scores(model, view, pool[::-1], pool)[:, ::-1], expected),
                "the other queries": (_scores(model, view, pool, pool[:3]), expected[:3]),
                "the other views": (among_views.score(pool)[:, among_views.columns], expected),
            }
            if not reads_pool:
                same["the pool"] = _scores(model, view, pool[1:4], pool[:3]), expected[:3, 1:4]
            for change, (found, wanted) in same.items():
                message = f"Scores in {view} must not change with {change}."
                np.testing.assert_allclose(found, wanted, atol=_TOLERANCE, err_msg=message)
            if not np.isfinite(_scores(model, view, odd := _example_mentions(_ODD), odd)).all():
                raise AssertionError(f"Scores in {view} must be finite for unseen and odd text.")


def _example_mentions(texts: Sequence[str]) -> list[Mention]:
    """Make a mention of each text, in a note of its own that reads "Has ... today."."""
    notes = (Note(f"n{n}", f"Has {text} today.", codes=("unseen",)) for n, text in enumerate(texts))
    return [Mention(note, ((len("Has "), len(note.text) - len(" today.")),)) for note in notes]


def _scores(
    model: Model, view: View, pool: Sequence[Mention], queries: Sequence[Mention]
) -> Vectors:
    """Return the model's score for each query against each mention of the pool, (queries, pool)."""
    scorer = model.scorer(view, pool)
    return scorer.score(queries)[:, scorer.columns]
