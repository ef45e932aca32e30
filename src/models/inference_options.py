"""Ways to read a model without retraining it: ablations of its input, and post-processing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from medsyn.data.cleaning import clean_mention
from medsyn.data.records import Mention
from medsyn.models.interface import Model, Nearest, Scorer, UnknownViewError, View
from medsyn.models.postprocessing import Affine, Method, Postprocessed, unprocessed
from medsyn.models.vectors import VectorModel
from medsyn.support.settings import Settings
from medsyn.text.words import Phrase


class InferenceOptions(Settings):
    """Settings for how a trained model embeds a mention."""

    with_sentence: bool = True
    with_codes: bool = True
    postprocess: Method = "none"
    """Fitted on the training text, so it comes with the model: see `postprocessed`."""
    whiten: bool = False
    """Fitted on the pool that is being ranked."""

    @property
    def suffix(self) -> str:
        """The text that follows a model's title in a table, such as ", no codes"."""
        changes = {
            "no sentence": not self.with_sentence,
            "no codes": not self.with_codes,
            "centred": self.postprocess == "centre",
            "whitened": self.postprocess == "whiten",
            "pool whitened": self.whiten,
        }
        return "".join(f", {words}" for words, applies in changes.items() if applies)

    def check(self, model: Model) -> None:
        """Raise `UnknownViewError` if the model does not support these options."""
        if self.whiten and not isinstance(model, VectorModel):
            raise UnknownViewError(f"{model.name} has no vectors to whiten. Set whiten=false.")
        if self.postprocess != "none" and type(model).scorer is not VectorModel.scorer:
            raise UnknownViewError(
                f"{model.name} has no vectors to {self.postprocess}, or ranks by more than their "
                "cosine. Set postprocess=none."
            )

    def postprocessed(self, model: Model, phrases: Callable[[], Sequence[Mention]]) -> Model:
        """Return the model with this post-processing, fitted on `phrases` if it lacks it."""
        if isinstance(model, Postprocessed) and model.method == self.postprocess:
            return model
        base = unprocessed(model)
        if self.postprocess == "none":
            return base
        assert isinstance(base, VectorModel)
        return Postprocessed.fit(base, self.postprocess, list(map(self.shown, phrases())))

    def shown(self, mention: Mention) -> Mention:
        """Return the mention without its sentence or its codes, where those are switched off."""
        note, spans = mention.note, mention.spans
        if not self.with_codes:
            note = replace(note, codes=())
        if not self.with_sentence:
            note, spans = replace(note, text=mention.text), ((0, len(mention.text)),)
        return mention if note is mention.note else Mention(note, spans)

    def scorers(
        self, model: Model, views: Sequence[View], pool: Sequence[Mention]
    ) -> Iterator[Scorer]:
        """Yield the model's scorer for each view, with these options applied."""
        self.check(model)

        def show(mention: Mention) -> Mention:
            return self.shown(clean_mention(mention) if model.cleaner else mention)

        shown = list(map(show, pool))
        if self.whiten and isinstance(model, VectorModel):
            scorers = model.cosine_scorers(
                views, shown, lambda pool: Affine.fit(pool, "whiten").apply
            )
        else:
            scorers = model.scorers(views, shown)
        return (_Restricted(scorer, show) for scorer in scorers)


class _Restricted(Scorer):
    """Wraps a scorer, and removes from each query what was removed from the pool."""

    def __init__(self, scorer: Scorer, shown: Callable[[Mention], Mention]) -> None:
        self.columns = scorer.columns
        self._scorer, self._shown = scorer, shown

    def score(self, queries: Sequence[Mention]) -> NDArray[np.float32]:
        return self._scorer.score([self._shown(query) for query in queries])

    def nearest(self, columns: NDArray[np.int64], depth: int) -> Iterator[Nearest] | None:
        return self._scorer.nearest(columns, depth)

    def sense(self, mention: Mention) -> Phrase:
        return self._scorer.sense(self._shown(mention))

    def explain(self, query: Mention, columns: NDArray[np.int64]) -> NDArray[np.uint8]:
        return self._scorer.explain(self._shown(query), columns)
