"""Answers with the index's model: for an out-of-vocabulary phrase, or a term in a sentence."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from medsyn.lexicon.format1.ranking import Ranker
from medsyn.lexicon.records import Link, Sense, SenseLinks
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.store import Store
from medsyn.lexicon.table.encoder import TermInput, TermScorer, embed_terms
from medsyn.lexicon.terms.examples import Example
from medsyn.models.match_flags import MatchFlags
from medsyn.models.store import load_model
from medsyn.text.abbreviations.alignment import alignment_cost
from medsyn.text.abbreviations.short_forms import is_typed_short_form, letters_of
from medsyn.text.words import Phrase, plain_phrase

_BY_VECTOR, _BY_SPELLING = 200, 50
_AT_RANDOM = 400  # so that the model sees what an ordinary term is like
_MAX_GUESSES, _MAX_COST, _GUESS_PENALTY = 3, 1.5, 0.15
_COST_PER_LOG_NOTES, _NEARLY_AS_LIKELY = 0.25, 0.4


class OovRanker:
    """Ranks candidates for a query that the index has no stored answer for.

    It ranks a shortlist, since showing the model every term would take as long as a build.
    """

    def __init__(self, build: Path, store: Store) -> None:
        if not (build / folder.MODEL).is_dir():
            raise folder.damaged(build / folder.MODEL)
        self._store, self._model = store, load_model(build / folder.MODEL)
        self._terms = store.sense_terms()
        self.rankings = lru_cache(maxsize=256)(self._rankings)

    def choose(self, example: Example, senses: Sequence[Sense]) -> int:
        """The index of the sense that fits the sentence best."""
        pool = [TermInput(sense.long_form or sense.term.text, sense.examples) for sense in senses]
        query = TermInput(example.term, [example])
        return int(TermScorer(self._model, pool).score([query], in_context=True).argmax())

    def _rankings(self, text: str, example: Example | None) -> list[SenseLinks]:
        """An abbreviation gets its likeliest long forms, or the one that fits `example`."""
        if is_typed_short_form(text) and (guesses := self._long_forms(letters_of([text]))):
            guesses = [guesses[self.choose(example, guesses)]] if example else guesses
            return [(guess.term.text, self._through(guess)) for guess in guesses]
        query = TermInput(text, [example] if example else [])
        senses = list(map(self._store.sense, self._shortlist(query)))
        pool = [TermInput(sense.term.text, sense.examples, sense.long_form) for sense in senses]
        scorer = TermScorer(self._model, pool)
        phrase = scorer.expand(query)
        long_form = None if phrase == plain_phrase(text) else " ".join(phrase)
        return [(long_form, Ranker(scorer, senses, range(len(pool))).rank(query))]

    def _long_forms(self, letters: str) -> list[Sense]:
        odds = {
            index: _COST_PER_LOG_NOTES * math.log1p(self._terms[index].notes) - cost
            for index, phrase in enumerate(self._phrases)
            if phrase and phrase[0][0] == letters[0]
            if (cost := alignment_cost(letters, phrase)) <= _MAX_COST
        }
        best = sorted(odds, key=odds.__getitem__, reverse=True)[:_MAX_GUESSES]
        return [self._store.sense(i) for i in best if odds[i] > odds[best[0]] - _NEARLY_AS_LIKELY]

    def _through(self, long_form: Sense) -> list[Link]:
        links = [Link(long_form.id, 1, MatchFlags(0)), *self._store.links(long_form)]
        return [
            Link(target, round(score * (1 - _GUESS_PENALTY), 3), why | MatchFlags.ABBREVIATION)
            for target, score, why, _ in links
        ]

    def _shortlist(self, query: TermInput) -> list[int]:
        keys = [term.key for term in self._terms]
        ids = set(np.random.default_rng(0).permutation(len(keys))[:_AT_RANDOM].tolist())
        alike = process.extract(
            query.text.casefold(), keys, scorer=fuzz.token_sort_ratio, limit=_BY_SPELLING
        )
        ids.update(index for _, _, index in alike)
        if (vectors := embed_terms(self._model, [query])) is not None:
            ids.update(np.argsort(-(self._units @ vectors[0]))[:_BY_VECTOR].tolist())
        return sorted(ids)

    @cached_property
    def _phrases(self) -> list[Phrase]:
        return [plain_phrase(term.key) for term in self._terms]

    @cached_property
    def _units(self) -> NDArray[np.float32]:
        vectors = self._store.vectors.astype(np.float32)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9))
