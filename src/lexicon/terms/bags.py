"""Hashes of bags of words.

A bag's hash is the sum of its words' hashes, so one pass over the tokens tests millions of phrases.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from medsyn.support.arrays import Integers, owners, ranges
from medsyn.text.words import Phrase

_BAGS_AT_ONCE = 20_000

Hashes = NDArray[np.int64]


@lru_cache(maxsize=2**18)
def word_hash(word: str) -> int:
    """Hash a word to 56 bits, so that the sum over a phrase fits into 64."""
    return int.from_bytes(hashlib.blake2b(word.encode(errors="replace"), digest_size=7).digest())


def bag_hash(words: Iterable[str]) -> int:
    """Hash some words regardless of their order, by summing the hash of each."""
    return sum(map(word_hash, words)) % 2**63


def bag_hashes(bags: Sequence[Phrase]) -> Hashes:
    """Return the `bag_hash` of each of many bags."""
    hashes = np.fromiter(map(word_hash, chain.from_iterable(bags)), np.int64)
    sums = np.zeros(len(bags), np.int64)
    np.add.at(sums, owners(list(map(len, bags))), hashes)
    return sums & 2**63 - 1


def nearby(
    bags: Sequence[Phrase], alternatives: Mapping[str, Iterable[Phrase]], or_shorter: bool = False
) -> Iterator[tuple[Integers, Hashes]]:
    """Yield the hashes of some bags of words, and of each with one word swapped for another.

    `alternatives` has what may replace each word. With `or_shorter`, a word may also be left out.
    The hashes come in blocks, each with the number of the bag that it was made from.
    """
    words = sorted(set(chain.from_iterable(bags)))
    nothing: list[Phrase] = [()] if or_shorter else []
    others = [[*alternatives.get(word, ()), *nothing] for word in words]
    sizes = np.array(list(map(len, others)), dtype=np.int64)
    changes = bag_hashes(list(chain.from_iterable(others)))
    changes -= np.repeat(np.fromiter(map(word_hash, words), np.int64), sizes)
    id_of, starts = {word: at for at, word in enumerate(words)}, sizes.cumsum() - sizes
    for first in range(0, len(bags), _BAGS_AT_ONCE):
        some = bags[first : first + _BAGS_AT_ONCE]
        whole = bag_hashes(some)
        ids = np.fromiter(map(id_of.__getitem__, chain.from_iterable(some)), np.int64)
        bag_of = np.repeat(owners(list(map(len, some))), sizes[ids])
        yield first + np.arange(len(some)), whole
        yield first + bag_of, whole[bag_of] + changes[ranges(starts[ids], sizes[ids])]
