"""The second task: link each mention to a vocabulary's concept, by the closest of its names."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from medsyn.data.annotations import canonical_concept
from medsyn.data.gold.part import GoldPart
from medsyn.data.records import MAX_MENTION_CHARACTERS, Mention, Note
from medsyn.eval.scoring import Result
from medsyn.models.inference_options import InferenceOptions
from medsyn.models.interface import Model, Scorer
from medsyn.models.search.top_k import BLOCK_SCORES
from medsyn.support.errors import UserError, blame
from medsyn.support.progress import progress
from medsyn.terminology.records import Name
from medsyn.terminology.sources import choose_vocabularies

LINK_METRICS = ("link_acc1", "link_acc5", "link_in_vocabulary")


class Linker:
    """Links to the concepts of these vocabularies alone, without the default set."""

    def __init__(self, sources: Sequence[str], parts: Sequence[GoldPart]) -> None:
        """Read the vocabularies' names, and raise a UserError if they lack a part's concepts."""
        with blame("link_to"):
            vocabularies = choose_vocabularies(["none", *sources])
        names = sorted(
            {
                (concept, entry.text)
                for vocabulary in vocabularies
                for entry in vocabulary.entries()
                if isinstance(entry, Name) and len(entry.text) <= MAX_MENTION_CHARACTERS
                if (concept := canonical_concept(entry.concept))
            }
        )
        self._names = [Mention(Note(text, text), ((0, len(text)),)) for _, text in names]
        concepts, self._starts = np.unique([concept for concept, _ in names], return_index=True)
        self._rows = {concept: row for row, concept in enumerate(concepts.tolist())}
        for part in parts:
            if not any(self._gold_rows(concept) for concept in part.concepts if concept):
                raise UserError(
                    f"No gold concept of {part.name} is in "
                    f"{', '.join(Path(each).name for each in sources)}. Set link_to to the "
                    "vocabulary whose codes the gold has."
                )

    def linked(self, result: Result, model: Model, options: InferenceOptions) -> Result:
        """Link each gold mention to a concept, and return the result with the linking metrics.

        They are the accuracy at 1 and at 5 and the share in the vocabulary, by part and on average.
        """
        [scorer] = options.scorers(model, [result.view], self._names)
        parts = {}
        for part in result.parts:
            ranks = self._ranks(scorer, part)
            shares = (float(np.mean(each)) for each in (ranks <= 1, ranks <= 5, ranks < np.inf))
            own = dict(zip(LINK_METRICS, shares, strict=True)) | {"link_n": len(ranks)}
            parts[part.name] = result.metrics["parts"][part.name] | own
        means = {key: fmean(each[key] for each in parts.values()) for key in LINK_METRICS}
        count = sum(each["link_n"] for each in parts.values())
        return replace(result, metrics=result.metrics | means | {"link_n": count, "parts": parts})

    def _ranks(self, scorer: Scorer, part: GoldPart) -> NDArray[np.float64]:
        """Return, for each mention with a gold concept, that concept's rank among all concepts.

        A concept scores as its closest name, and a tie goes to the lower code. A composite has the
        best rank of its parts, and a concept that is not listed has infinity.
        """
        gold = [pair for pair in zip(part.mentions, part.concepts, strict=True) if pair[1]]
        ranks, size = [], max(1, BLOCK_SCORES // len(self._names))
        for start in progress(range(0, len(gold), size), "Linking", "blocks"):
            mentions, concepts = zip(*gold[start : start + size], strict=True)
            by_name = scorer.score(list(mentions))[:, scorer.columns]
            by_concept = np.maximum.reduceat(by_name, self._starts, axis=1)
            for scores, concept in zip(by_concept, concepts, strict=True):
                rows = self._gold_rows(concept)
                ahead = (
                    (scores[:r] >= scores[r]).sum() + (scores[r:] > scores[r]).sum() for r in rows
                )
                ranks.append(1 + min(ahead, default=np.inf))
        return np.array(ranks, dtype=np.float64)

    def _gold_rows(self, concept: str) -> list[int]:
        """Return the positions, among the vocabulary's concepts, of a gold concept's codes."""
        return [self._rows[code] for code in concept.split("|") if code in self._rows]
