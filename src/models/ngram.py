"""The character n-gram baseline: the share of a query's n-grams that a candidate has too."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt
from scipy.sparse import csr_array

from medsyn.data.records import Mention
from medsyn.models.interface import Model, Scorer, View
from medsyn.support.arrays import incidence
from medsyn.support.settings import Settings

# White space, so that no word can hold them.
_WORD_START, _WORD_END = "\t", "\n"


class NgramSettings(Settings):
    """The keys of conf/model/ngram.yaml."""

    n: PositiveInt
    lowercase: bool


class Ngram(Model):
    """Ranks candidates by their overlap with the query in character n-grams, without training."""

    name = "ngram"
    label = "Character n-grams"
    family = label
    settings: NgramSettings

    def __init__(self, **settings: object) -> None:
        """Parse the settings: the n-gram length, and whether to ignore case."""
        self.settings = NgramSettings.parse(settings, "model")

    @property
    def title(self) -> str:
        """The name in tables, such as "Character 3-grams"."""
        return f"Character {self.settings.n}-grams"

    def scorer(self, view: View, pool: Sequence[Mention]) -> Scorer:
        """Build a scorer that ranks `pool` by character n-gram overlap with the query."""
        return _OverlapScorer(self, pool)

    def grams(self, mention: Mention) -> frozenset[str]:
        """Return the n-grams of the mention's words, each padded with a start and an end mark.

        A padded word that is shorter than n is one gram.
        """
        n = self.settings.n
        text = mention.folded_text if self.settings.lowercase else mention.text
        words = [_WORD_START + word + _WORD_END for word in text.split()]
        return frozenset(
            word[start : start + n] for word in words for start in range(max(1, len(word) - n + 1))
        )


class _OverlapScorer(Scorer):
    """Counts shared n-grams with one sparse matrix product."""

    def __init__(self, model: Ngram, pool: Sequence[Mention]) -> None:
        """Give each distinct set of n-grams in the pool a column, and index those by n-gram."""
        self._model = model
        ids: dict[frozenset[str], int] = {}
        columns = [ids.setdefault(model.grams(mention), len(ids)) for mention in pool]
        self.columns = np.array(columns, dtype=np.int64)
        self._gram_ids = {gram: index for index, gram in enumerate(frozenset[str]().union(*ids))}
        self._candidates = self._indicators(list(ids)).T.tocsr()  # (grams, columns)

    def score(self, queries: Sequence[Mention]) -> NDArray[np.float32]:
        """Return the share of each query's n-grams that each column has too, (queries, columns)."""
        grams = [self._model.grams(query) for query in queries]
        shared: NDArray[np.float32] = (self._indicators(grams) @ self._candidates).toarray()
        return shared / np.array([len(query) for query in grams], dtype=np.float32)[:, None]

    def _indicators(self, gram_sets: list[frozenset[str]]) -> csr_array:
        """Return a sparse 0/1 matrix of which of the pool's n-grams each set has."""
        rows = [[self._gram_ids[g] for g in grams if g in self._gram_ids] for grams in gram_sets]
        return incidence(rows, len(self._gram_ids))
