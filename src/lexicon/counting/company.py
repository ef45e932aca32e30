"""Learns a vector for each word from the company that it keeps, in all of the notes.

It is an SVD of positive pointwise mutual information (Levy, Goldberg and Dagan 2015), which
Word2vec approximates. Counting needs no budget of steps, so every added note improves it.
"""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.terms.pieces import LemmaTokens, group_numbers
from medsyn.support.arrays import firsts, unit

DIMENSIONS = 128
_WINDOW = 4
_LEAST_COUNT = 3
_MOST_WORDS, _MOST_CONTEXTS = 60_000, 8_000  # so that a word's number has 16 bits
_SMOOTHING = 0.75  # of the contexts' counts, without which rare ones dominate
_ANY_NUMBER = "0"


class Company(NamedTuple):
    """The commonest words of some notes, each with a unit vector."""

    words: list[str]
    vectors: NDArray[np.float16]


def learn_company(shards: Shards) -> Company:
    """Return a vector for each word that occurs three times, from the words near it."""
    from sklearn.utils.extmath import randomized_svd  # which a small update need not wait for

    words = _commonest_words(shards)
    numbers = {word: number for number, word in enumerate(words)}
    counts = csr_array((len(words), min(len(words), _MOST_CONTEXTS)), dtype=np.float32)
    step = partial(_count_nearby, numbers, counts.shape)
    for part in shards.workers.map(step, shards.each(LemmaTokens), "Learning words", len(shards)):
        counts += part
    if not counts.nnz:
        return Company([], np.zeros((0, DIMENSIONS), np.float16))
    left, sizes, _ = randomized_svd(_association(counts), DIMENSIONS, n_iter=3, random_state=0)
    return Company(words, unit(left * np.sqrt(sizes)).astype(np.float16))


def _commonest_words(shards: Shards) -> list[str]:
    """Return the words that get a vector, the commonest first."""
    counts = Counter[str]()
    for tokens in shards.each(LemmaTokens):
        times = np.bincount(tokens.ids, minlength=len(tokens.types)).tolist()
        for word, count in zip(tokens.types, times, strict=True):
            counts[_pooled(word)] += count
    common = (word for word, count in counts.items() if count >= _LEAST_COUNT)
    return sorted(common, key=lambda word: (-counts[word], word))[:_MOST_WORDS]


def _count_nearby(
    numbers: Mapping[str, int], shape: tuple[int, int], tokens: LemmaTokens
) -> csr_array:
    """Count how often each word has each context near it in a sentence. Nearer counts more."""
    ids = np.array([numbers.get(_pooled(word), -1) for word in tokens.types], np.int32)[tokens.ids]
    sentences, size = group_numbers(tokens.sentence_ends), shape[0]
    forwards = csr_array((size, size), dtype=np.float32)
    for distance in range(1, _WINDOW + 1):
        left, right = ids[:-distance], ids[distance:]
        is_pair = (sentences[:-distance] == sentences[distance:]) & (left >= 0) & (right >= 0)
        cells = np.sort((left.astype(np.uint32) << 16 | right.astype(np.uint32))[is_pair])
        weights = (_WINDOW + 1 - distance) * np.diff(starts := firsts(cells), append=len(cells))
        places = (
            (cells[starts] >> 16).astype(np.int32),
            (cells[starts] & 2**16 - 1).astype(np.int32),
        )
        forwards += csr_array((weights.astype(np.float32), places), shape=(size, size))
    return forwards[:, : shape[1]] + forwards[: shape[1]].T.tocsr()


def _association(counts: csr_array) -> csr_array:
    """Return how much more often than by chance each pair is met, as a logarithm from 0 up."""
    contexts = counts.sum(axis=0) ** _SMOOTHING
    by_chance = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    by_chance *= (contexts / contexts.sum())[counts.indices]
    positive = np.log(counts.data / by_chance).clip(min=0)
    association = csr_array((positive, counts.indices, counts.indptr), shape=counts.shape)
    association.eliminate_zeros()
    return association


def _pooled(word: str) -> str:
    """Return a word, or one stand-in for all that begin with a digit."""
    return _ANY_NUMBER if word[0].isdigit() else word
