"""Turns a model's scores into a sense's candidates: distinct terms, each with its relation."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from medsyn.data.contrasts import opposed, stances
from medsyn.data.records import Mention
from medsyn.data.terms.keys import term_key
from medsyn.data.words import Phrase
from medsyn.lexicon.records import Link, Sense
from medsyn.models.interface import Scorer
from medsyn.models.reasons import Why
from medsyn.models.search import BLOCK_SCORES

_SHORTLIST = 100
_SYNONYMS_KEPT, _OTHERS_KEPT = 30, 20


class Ranker:
    """`members` says which mention of the scorer's pool stands for each of `senses`."""

    def __init__(
        self,
        scorer: Scorer,
        pool: Sequence[Mention],
        senses: Sequence[Sense],
        members: Sequence[int],
    ) -> None:
        self._scorer, self._senses = scorer, senses
        self._columns = scorer.columns[list(members)]
        self._phrases = [scorer.sense(pool[member]) for member in members]
        self._stances = stances(self._phrases)

    def rank(self, queries: Sequence[Mention]) -> Iterator[list[Link]]:
        block_size = max(1, BLOCK_SCORES // len(self._scorer.columns))
        for start in range(0, len(queries), block_size):
            block = queries[start : start + block_size]
            for query, row in zip(block, self._scorer.score(block), strict=True):
                yield self._links(query, row[self._columns])

    def _links(self, query: Mention, scores: NDArray[np.float32]) -> list[Link]:
        depth = min(_SHORTLIST, len(scores))
        closest = np.argpartition(scores, -depth)[-depth:]
        closest = closest[np.lexsort((closest, -scores[closest]))]
        phrase = self._scorer.sense(query)
        whys = self._scorer.explain(query, self._columns[closest])
        whys[opposed(phrase, self._stances[closest])] |= np.uint8(Why.CONTRAST)
        seen, links = {term_key(query.text)}, []
        room = {True: _SYNONYMS_KEPT, False: _OTHERS_KEPT}
        for index, bits in zip(closest.tolist(), whys.tolist(), strict=True):
            sense, why = self._senses[index], Why(bits | _nesting(phrase, self._phrases[index]))
            if sense.term.key not in seen and room[why.is_synonym] and scores[index] > 0:
                links.append(Link(sense.id, round(min(float(scores[index]), 1), 3), why))
                room[why.is_synonym] -= 1
            seen.add(sense.term.key)
        return links


def _nesting(query: Phrase, candidate: Phrase) -> int:
    """For any model: a phrase with all the words of another, and more, is narrower."""
    asked, offered = set(query), set(candidate)
    return Why.NARROWER if offered > asked else Why.BROADER if offered < asked else 0
