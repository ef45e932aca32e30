"""Finds phrases in a sample by their bag of words, in any order and with any filler words.

A bag's hash is the sum of its words' hashes, so one pass over the tokens tests millions of phrases.
"""

import hashlib
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.terms.sample import Sample
from medsyn.text.lemmas import content_words, is_filler, lemma_words
from medsyn.text.term_keys import MAX_TERM_CHARACTERS, term_key

_MAX_TOKENS = 7

Hashes = NDArray[np.int64]


@lru_cache(maxsize=2**16)
def word_hash(word: str) -> int:
    """56 bits, so that a phrase's sum fits 64."""
    return int.from_bytes(hashlib.blake2b(word.encode(errors="replace"), digest_size=7).digest())


def bag_hash(words: Iterable[str]) -> int:
    return sum(map(word_hash, words)) % 2**63


def find_bags(sample: Sample, wanted: Hashes) -> Iterator[tuple[str, int]]:
    """Each distinct phrase of the sample whose hash is `wanted`, as its term key and that hash."""
    wanted = np.append(wanted, np.iinfo(np.int64).max)
    wanted.sort()
    is_word = sample.flags(word for word in sample.words if any(map(str.isalnum, word)))
    may_start = sample.flags(filter(sample.is_content, sample.words))
    may_end = is_word & ~sample.flags(sample.function_words)
    hashes = np.array(list(map(_token_hash, sample.words)), dtype=np.int64)[sample.tokens]
    starts = np.flatnonzero(may_start)
    sums = np.zeros(len(starts), dtype=np.int64)
    for length in range(1, _MAX_TOKENS + 1):
        sums += hashes[starts + length - 1]
        hits = (wanted[np.searchsorted(wanted, sums)] == sums) & may_end[starts + length - 1]
        rows = sample.tokens[starts[hits, None] + np.arange(length)]  # (hits, length)
        rows, first = np.unique(rows, axis=0, return_index=True)
        for row, found in zip(rows.tolist(), sums[hits][first].tolist(), strict=True):
            if len(text := " ".join(sample.words[token] for token in row)) <= MAX_TERM_CHARACTERS:
                yield term_key(text), found
        goes_on = is_word[starts + length]
        starts, sums = starts[goes_on], sums[goes_on]


def _token_hash(token: str) -> int:
    return 0 if is_filler(token) else bag_hash(content_words(lemma_words(token)))
