"""Compares phrases word by word: a synonym leaves no important word on either side unmatched."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel, Prefix
from rapidfuzz.process import cdist

from medsyn.models.hybrid.encoder import Encoder
from medsyn.text.contrasts import as_number
from medsyn.text.words import Phrase

_MAX_WORDS = 16
_SHORTEST_STEM = 3
_FUNCTION_WORD_RARITY = 4.0
_LEAST_IMPORTANCE = 0.5

# Two words' similarity is a blend of these, less what unrelated words get by chance.
_SPELLING, _STEM, _MEANING, _CHANCE = 0.6, 0.4, 0.5, 0.2

_ASYMMETRY = 0.45  # one phrase covered better than the other is narrower or broader
_VERBATIM = 0.22  # a word in both has already counted fully in the phrases' vectors


class Alignment(NamedTuple):
    """How well a query's words match each candidate's. Each field is (candidates,), from 0 to 1."""

    query_covered: NDArray[np.float64]
    """The mean similarity of each query word to its best match, weighted by importance."""
    candidate_covered: NDArray[np.float64]
    """The same for the candidate's words."""
    verbatim: NDArray[np.float64]
    """The share of words that the two have in common."""

    @property
    def score(self) -> NDArray[np.float64]:
        """Each candidate's alignment score: the lower of the two coverages, less penalties.

        The penalties are for unequal coverage and for identical words.
        """
        least = np.minimum(self.query_covered, self.candidate_covered)
        asymmetry = np.abs(self.query_covered - self.candidate_covered)
        return np.asarray(least - _ASYMMETRY * asymmetry - _VERBATIM * self.verbatim)


WORST_SCORE = -_ASYMMETRY - _VERBATIM


class Aligner:
    """Aligns queries with a fixed list of phrases, by their words' spelling, stems and vectors."""

    def __init__(self, encoder: Encoder, phrases: Sequence[Phrase]) -> None:
        """Index the phrases' words, and compute each word's vector and importance."""
        self._encoder = encoder
        phrases = list(map(_compared_words, phrases))
        words = ["", *sorted({word for phrase in phrases for word in phrase})]  # "" pads
        self._ids = {word: index for index, word in enumerate(words)}
        self._phrases = np.zeros((len(phrases), max(map(len, phrases), default=1)), dtype=np.int64)
        for row, phrase in zip(self._phrases, phrases, strict=True):
            row[: len(phrase)] = [self._ids[word] for word in phrase]
        self._words = np.array(words, dtype=object)
        self._lengths = np.array(list(map(len, words)))
        self._vectors, self._importance = self._word_features(words)
        self._importance[0] = 0

    def align(self, query: Phrase, candidates: NDArray[np.int64]) -> Alignment:
        """Measure how well the words of `query` and of each candidate phrase match each other.

        `candidates` are indices into the aligner's phrases.
        """
        words = _compared_words(query)
        if all(word in self._ids for word in words):
            rows = [self._ids[word] for word in words]
            vectors, importance = self._vectors[rows], self._importance[rows]
        else:
            vectors, importance = self._word_features(words)
        ids = self._phrases[candidates]  # (candidates, positions)
        distinct, inverse = np.unique(ids, return_inverse=True)
        alike = self._similarities(words, vectors, distinct) * (distinct > 0)
        weights = self._importance[ids]
        verbatim = np.array([word in words for word in self._words[distinct]], dtype=bool)[inverse]
        return Alignment(
            importance @ alike[:, inverse].max(axis=2) / importance.sum(),
            (weights * alike.max(axis=0)[inverse]).sum(axis=1) / weights.sum(axis=1),
            verbatim.sum(axis=1) / np.sqrt(len(words) * (ids > 0).sum(axis=1)),
        )

    def _similarities(
        self, words: Phrase, vectors: NDArray[np.float64], ids: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        """Return how alike each of `words` is to each indexed word, by spelling, stem and vector.

        The result is (words, ids), from 0 to 1.
        """
        others = self._words[ids].tolist()
        spelling = cdist(words, others, scorer=Indel.normalized_similarity)
        stem = cdist(words, others, scorer=Prefix.similarity, score_cutoff=_SHORTEST_STEM)
        mean_length = np.add.outer(list(map(len, words)), self._lengths[ids]) / 2
        meaning = vectors @ self._vectors[ids].T
        blend = _SPELLING * spelling + _STEM * stem / mean_length + _MEANING * meaning - _CHANCE
        return np.where(spelling == 1, 1.0, blend.clip(0, 1))

    def _word_features(
        self, words: Sequence[str]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the words' vectors, (words, dim), and their importance by rarity, (words,)."""
        rarities = np.array(list(map(self._encoder.usage.rarity, words)))
        vectors = self._encoder.network(words).numpy(force=True).astype(np.float64)
        return vectors, (rarities - _FUNCTION_WORD_RARITY).clip(min=_LEAST_IMPORTANCE)


def _compared_words(phrase: Phrase) -> Phrase:
    """Return the words of a phrase to align: distinct, with numbers normalised, at most 16."""
    return tuple(dict.fromkeys(map(as_number, phrase)))[:_MAX_WORDS] or (" ",)
