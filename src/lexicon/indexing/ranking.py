"""Turns a model's scores into a sense's candidates: distinct terms, each with its relation.

The model compares the phrases. The notes then add how the two terms are used.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from medsyn.data.contrasts import opposed, stances
from medsyn.data.records import Mention
from medsyn.data.terms.keys import term_key
from medsyn.data.terms.usage import Usage
from medsyn.data.words import Phrase
from medsyn.lexicon.records import Link, Sense
from medsyn.models.interface import Scorer
from medsyn.models.reasons import Why
from medsyn.models.search import BLOCK_SCORES

_SHORTLIST = 100
_SYNONYMS_KEPT, _OTHERS_KEPT = 30, 20

# Synonyms meet in a note and stand between the same words, but seldom share a sentence.
_SAME_NOTES, _SAME_SENTENCES, _SAME_NEIGHBOURS = 0.45, -0.7, 0.45
_USAGE = 0.2  # at most, since all that can fill one slot of a template is used alike
_FRAGMENT = 0.25
_USAGE_AS_REASON = 0.1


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
        self._mentions = [pool[member] for member in members]
        self._columns = scorer.columns[list(members)]
        self._phrases = list(map(scorer.sense, self._mentions))
        self._stances = stances(self._phrases)
        self._priors = np.array([-s.doubt - _FRAGMENT * (1 - s.term.wholeness) for s in senses])

    def rank_all(self, usage: Usage, rows: dict[str, int]) -> Iterator[list[Link]]:
        """For each sense. `rows` has each term's row of `usage`."""
        row_of = np.array([rows[sense.term.key] for sense in self._senses])
        weights = _SAME_NOTES, _SAME_SENTENCES, _SAME_NEIGHBOURS
        block_size = max(1, BLOCK_SCORES // len(self._scorer.columns))
        for start in range(0, len(self._mentions), block_size):
            block = self._scorer.score_phrases(self._mentions[start : start + block_size])
            for index, row in enumerate(block, start):
                closest, scores = self._closest(row - self._senses[index].doubt)
                used_alike = usage.similarity(row_of[index], row_of[closest], weights)
                yield self._links(
                    self._mentions[index], closest, scores, used_alike.clip(max=_USAGE)
                )

    def rank(self, query: Mention) -> list[Link]:
        """For a phrase whose usage is unknown."""
        closest, scores = self._closest(self._scorer.score_phrases([query])[0])
        return self._links(query, closest, scores, np.zeros_like(scores))

    def _closest(self, row: NDArray[np.float32]) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        scores = row[self._columns] + self._priors
        depth = min(_SHORTLIST, len(scores))
        closest = np.sort(np.argpartition(scores, -depth)[-depth:])
        return closest, scores[closest]

    def _links(
        self,
        query: Mention,
        closest: NDArray[np.int64],
        scores: NDArray[np.float32],
        used_alike: NDArray[np.float32],
    ) -> list[Link]:
        phrase, scores = self._scorer.sense(query), scores + used_alike
        whys = self._scorer.explain(query, self._columns[closest]) & ~np.uint8(Why.CONTEXT)
        whys[used_alike >= _USAGE_AS_REASON] |= np.uint8(Why.CONTEXT)
        whys[opposed(phrase, self._stances[closest])] |= np.uint8(Why.CONTRAST)
        order = np.argsort(-scores, kind="stable")
        seen, links = {term_key(query.text)}, []
        room = {True: _SYNONYMS_KEPT, False: _OTHERS_KEPT}
        for index, score, bits in zip(
            *(a[order].tolist() for a in (closest, scores, whys)), strict=True
        ):
            sense, why = self._senses[index], Why(bits | _nesting(phrase, self._phrases[index]))
            if sense.term.key not in seen and room[why.is_synonym] and score > 0:
                links.append(Link(sense.id, round(min(score, 1), 3), why))
                room[why.is_synonym] -= 1
            seen.add(sense.term.key)
        return links


def _nesting(query: Phrase, candidate: Phrase) -> int:
    """For any model: a phrase with all the words of another, and more, is narrower."""
    asked, offered = set(query), set(candidate)
    return (Why.NARROWER if offered > asked else Why.BROADER if offered < asked else Why(0)).value
