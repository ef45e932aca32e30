"""Turns a model's scores into a sense's candidates: distinct terms, each with its relation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.records import Link, Sense
from medsyn.lexicon.table.encoder import TermInput, TermScorer
from medsyn.models.match_flags import MatchFlags
from medsyn.text.contrasts import contrast_features, opposed, opposite_words
from medsyn.text.term_keys import term_key
from medsyn.text.words import Phrase

_SHORTLIST = 100
_SYNONYMS_KEPT, _OTHERS_KEPT = 30, 20

_FRAGMENT = 0.25

Scores = NDArray[np.float32]
Whys = NDArray[np.uint8]


class Ranker:
    """Ranks senses. `members` says which term of the scorer's pool stands for each of `senses`."""

    def __init__(self, scorer: TermScorer, senses: Sequence[Sense], members: Sequence[int]) -> None:
        self._scorer, self._senses, self._members = scorer, senses, np.array(members)
        self._terms = [scorer.pool[member] for member in members]
        self._phrases = list(map(scorer.expand, self._terms))
        self._contrasts = contrast_features(self._phrases)
        self._priors = np.array([-s.penalty - _FRAGMENT * (1 - s.term.unithood) for s in senses])

    def rank(self, query: TermInput) -> list[Link]:
        """The candidates of a phrase that the notes lack."""
        [row] = self._scorer.score([query])
        return self._links(term_key(query.text), *self._closest(query, row))

    def _closest(self, query: TermInput, row: Scores) -> tuple[NDArray[np.int64], Scores, Whys]:
        scores = row[self._members] + self._priors
        depth = min(_SHORTLIST, len(scores))
        closest = np.sort(np.argpartition(scores, -depth)[-depth:])
        phrase = self._scorer.expand(query)
        whys = self._scorer.explain(query, self._members[closest])
        whys |= _relations(phrase, [self._phrases[index] for index in closest.tolist()])
        whys[opposed(phrase, self._contrasts[closest])] |= np.uint8(MatchFlags.CONTRAST)
        return closest, scores[closest], whys

    def _links(
        self, key: str, closest: NDArray[np.int64], scores: Scores, whys: Whys
    ) -> list[Link]:
        order = np.argsort(-scores, kind="stable")
        seen, links = {key}, []
        room = {True: _SYNONYMS_KEPT, False: _OTHERS_KEPT}
        for index, score, bits in zip(
            *(a[order].tolist() for a in (closest, scores, whys)), strict=True
        ):
            sense, why = self._senses[index], MatchFlags(bits)
            if sense.term.key not in seen and room[why.is_synonym] and score > 0:
                links.append(Link(sense.id, round(min(score, 1), 3), why))
                room[why.is_synonym] -= 1
            seen.add(sense.term.key)
        return links


def _relations(query: Phrase, candidates: list[Phrase]) -> Whys:
    """Relations from words alone: a phrase with all the words of another, and more, is narrower."""
    asked, opposites = set(query), opposite_words(query)
    found = [
        (offered > asked, offered < asked, not opposites.isdisjoint(offered))
        for offered in map(set, candidates)
    ]
    return np.asarray(
        np.array(found) @ [MatchFlags.NARROWER, MatchFlags.BROADER, MatchFlags.CONTRAST], np.uint8
    )
