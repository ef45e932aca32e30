"""Asks the index's model about what the build could not: a new phrase, or a term in a sentence."""

from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from medsyn.data.abbreviations import MAX_SHORT_LETTERS, misfit
from medsyn.data.records import Mention
from medsyn.data.terms.examples import Example
from medsyn.data.words import Phrase, plain_phrase
from medsyn.lexicon import folder
from medsyn.lexicon.indexing.ranking import Ranker
from medsyn.lexicon.indexing.senses import as_mention
from medsyn.lexicon.records import Link, Sense
from medsyn.lexicon.store import Store
from medsyn.models.reasons import Why
from medsyn.models.store import load_model
from medsyn.models.vectors import Embeds

_BY_VECTOR, _BY_SPELLING, _BY_LETTERS = 200, 50, 150
_AT_RANDOM = 400  # so that the model sees what an ordinary term is like


class Unseen:
    """It ranks a shortlist, since showing the model every term would take as long as a build."""

    def __init__(self, build: Path, store: Store) -> None:
        self._store = store
        self._model = load_model(build / folder.MODEL)
        self._keys = store.sense_keys()

    def ask(self, example: Example, known: list[Sense]) -> tuple[str | None, list[Link]]:
        """The long form that the model reads the term as, and its candidates."""
        query = as_mention(example.term, [example])
        if known:  # the choice is among its senses, whose candidates the index has
            scorer = self._model.scorer(self._model.view(), _long_forms(known))
            by_phrase = {plain_phrase(s.long_form or s.term.text): s for s in known}
            if chosen := by_phrase.get(scorer.sense(query)):
                return chosen.long_form, self._store.links(chosen)
        senses = list(map(self._store.sense, self._shortlist(query)))
        pool = [as_mention(sense.term.text, sense.examples, sense.long_form) for sense in senses]
        scorer = self._model.scorer(self._model.view(), pool)
        if (phrase := scorer.sense(query)) != plain_phrase(query.text):
            long_form = " ".join(phrase)
            if spelled_out := self._store.find(long_form):
                sense = self._store.senses_of(spelled_out)[0]
                return long_form, [Link(sense.id, 1.0, Why.ABBREVIATION), *self._store.links(sense)]
        else:
            long_form = None
        return long_form, Ranker(scorer, pool, senses, range(len(pool))).rank(query)

    def _shortlist(self, query: Mention) -> list[int]:
        ids = set(np.random.default_rng(0).permutation(len(self._keys))[:_AT_RANDOM].tolist())
        text = query.folded_text
        alike = process.extract(text, self._keys, scorer=fuzz.token_sort_ratio, limit=_BY_SPELLING)
        ids.update(index for _, _, index in alike)
        if 1 < len(letters := "".join(plain_phrase(text))) <= MAX_SHORT_LETTERS:
            fits = (
                (misfit(letters, phrase), index)
                for index, phrase in enumerate(self._phrases)
                if phrase and phrase[0][0] == letters[0]
            )
            ids.update(index for cost, index in sorted(fits)[:_BY_LETTERS] if cost < np.inf)
        if isinstance(self._model, Embeds):
            [vector] = self._model.embed([query], self._model.view())
            ids.update(np.argsort(-(self._units @ vector))[:_BY_VECTOR].tolist())
        return sorted(ids)

    @cached_property
    def _phrases(self) -> list[Phrase]:
        return list(map(plain_phrase, self._keys))

    @cached_property
    def _units(self) -> NDArray[np.float32]:
        vectors = self._store.vectors.astype(np.float32)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9))


def _long_forms(senses: list[Sense]) -> list[Mention]:
    """Each sense spelled out, among its own sentences."""
    return [as_mention(sense.long_form or sense.term.text, sense.examples) for sense in senses]
