"""Features of the parts in which two lemmas differ: their spelling, and whether one abbreviates."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA, Indel, Postfix, Prefix
from rapidfuzz.process import cpdist

from medsyn.lexicon.knowledge.records import Swap
from medsyn.lexicon.scoring.features.differences import Differences
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.table import Table
from medsyn.support.arrays import Flags, Vectors
from medsyn.text.abbreviations.alignment import alignment_cost
from medsyn.text.abbreviations.short_forms import has_vowel
from medsyn.text.contrasts import are_opposite
from medsyn.text.lemmas import bag_of_words, lemma_key
from medsyn.text.words import Phrase

_MAX_COST = 5.0
_LONGEST_SHORT_FORM = 10
_NO_SWAP = Swap(0, 0)
_ENDINGS = "eiosy"  # which a clipped word may add
_LISTED = ("listed", "listed_locally", "listed_share", "defined")

_Column = NDArray[Any]


class _Parts(NamedTuple):
    """What is known of some differing parts by themselves. Each array is (parts,)."""

    words: _Column
    key: _Column
    """These two hold Python's objects."""
    row: _Column
    """In the table, or -1."""
    size: _Column
    letters: _Column
    has_digit: _Column
    is_slashed: _Column
    has_vowel: _Column
    senses: _Column
    """How many long forms the vocabularies list for it."""
    has_long_forms: _Column
    """Whether they list any, or a note defines one."""
    ending: _Column
    """A hash of the last three letters of its last word."""
    starts_as_ending: _Column

    def take(self, places: Rows) -> "_Parts":
        """Return the parts at some places."""
        return _Parts._make(each[places] for each in self)


_KINDS = (object, object, int, int, int, bool, bool, bool, int, bool, int, bool)
"""The type of each field of `_Parts`."""


class Wording:
    """Computes the spelling and abbreviation features of pairs of lemmas."""

    def __init__(self, table: Table) -> None:
        """Number the lemmas' words, and set up a cache of the parts that were described."""
        self._table = table
        self._differences = Differences([lemma.words for lemma in table.lemmas.rows])
        self._part = lru_cache(maxsize=2**16)(partial(_describe, table))

    def features(self, pairs: Rows) -> dict[str, Vectors]:
        """Compute features of the words that each pair of lemmas shares, and of those that differ.

        Each is (pairs,). `short_row` and `long_row` are no features: they are the table's rows of
        the two differing parts, or -1 where one is no lemma.
        """
        shared, phrases, short, long = self._differences.of(pairs)
        values = list(chain.from_iterable(map(self._part, phrases)))
        parts = _Parts._make(
            np.fromiter(values[at :: len(_KINDS)], kind) for at, kind in enumerate(_KINDS)
        )
        distinct, places = np.unique(short * len(phrases) + long, return_inverse=True)
        compared = self._compare(*map(parts.take, np.divmod(distinct, len(phrases))))
        found = {name: values.astype(np.float32) for name, values in shared.items()}
        return found | {name: each.astype(np.float32)[places] for name, each in compared.items()}

    def _compare(self, short: _Parts, long: _Parts) -> dict[str, _Column]:
        """Compute the features of pairs of parts. Those of an empty part's letters are 0."""
        keys = np.minimum(short.key, long.key).tolist(), np.maximum(short.key, long.key).tolist()
        swaps = map(self._table.knowledge.swaps.get, zip(*keys, strict=True), repeat(_NO_SWAP))
        same, different = np.fromiter(chain.from_iterable(swaps), float).reshape(-1, 2).T
        end_alike = (short.size == 1) & (long.size == 1) & (short.ending == long.ending)
        found = {
            "short_row": short.row,
            "long_row": long.row,
            "short_words": short.size.clip(max=3),
            "long_words": long.size.clip(max=4),
            "short_letters": np.log1p(short.letters),
            "long_letters": np.log1p(long.letters),
            "swap_same": np.log1p(same),
            "swap_different": np.log1p(different),
            "opposite": _where(end_alike, are_opposite, short.words, long.words),
            "has_digit": short.has_digit | long.has_digit,
            "slashed": short.is_slashed,
        }
        some = np.flatnonzero(short.letters)
        short, long = short.take(some), long.take(some)
        for name, values in (_by_letters(short, long) | self._by_lists(short, long)).items():
            found[name] = np.zeros(len(same))
            found[name][some] = values
        return found

    def _by_lists(self, short: _Parts, long: _Parts) -> dict[str, _Column]:
        """Compute what vocabularies and notes say of each short part as an abbreviation."""
        table, found = self._table, np.zeros((len(_LISTED), len(short.row)))
        for at in np.flatnonzero(short.has_long_forms).tolist():
            row, bag = int(short.row[at]), bag_of_words(long.words[at])
            if listing := table.listed[row].get(bag):
                found[:3, at] = (
                    True,
                    listing.vocabulary in table.knowledge.local,
                    listing.share or 0,
                )
            if defined := table.defined[row].get(bag):
                found[3, at] = math.log1p(defined.times)
        return dict(zip(_LISTED, found, strict=True), listed_senses=np.log1p(short.senses))


def _describe(table: Table, words: Phrase) -> tuple[object, ...]:
    """Return one part's value for each field of `_Parts`."""
    row = table.lemmas.by_key.get(key := lemma_key(words), -1)
    senses = len(table.listed[row]) if row >= 0 else 0
    return (
        *(words, key, row, len(words), len(key)),
        not key.isalpha() and any(map(str.isdigit, key)),
        "/" in key or "&" in key,
        has_vowel(key),
        senses,
        senses > 0 or (row >= 0 and key in table.definitions_by_key),
        hash(words[-1][-3:]) if words else 0,
        key[:1] in _ENDINGS,
    )


def _by_letters(short: _Parts, long: _Parts) -> dict[str, _Column]:
    """Compute how alike each two parts are spelled, and how well one abbreviates the other."""
    keys = short.key.tolist(), long.key.tolist()
    start, end = (
        cpdist(*keys, scorer=each.similarity, dtype=np.int32) for each in (Prefix, Postfix)
    )
    edits = cpdist(*keys, scorer=OSA.distance, score_cutoff=2, dtype=np.int32)
    cost = _where(start > 0, _abbreviation_cost, short.key, long.words, otherwise=math.inf)
    may_be_clipped = (short.size == long.size) & ((start > 0) | short.starts_as_ending)
    return {
        "spelling": cpdist(*keys, scorer=Indel.normalized_similarity, dtype=np.float64),
        "one_edit": edits <= 1,
        "two_edits": edits <= 2,
        "transposed": _where(edits == 1, _are_anagrams, short.key, long.key),
        "same_start": start / short.letters,
        "same_end": end / short.letters,
        "stem_left": (long.letters - start).clip(max=8) / 8,
        "prefix": start == short.letters,
        "aligned": cost < math.inf,
        "initials": cost < 0.25,
        "alignment": 1 - cost.clip(max=_MAX_COST) / _MAX_COST,
        "clipped": _where(may_be_clipped, _are_clipped, short.words, long.words),
        "no_vowel": ~short.has_vowel,
    }


def _where(
    is_possible: Flags, compare: Callable[..., float], *columns: _Column, otherwise: float = 0
) -> _Column:
    """Call a function only on the pairs that pass a quick test, and return a value for all."""
    found = np.full(len(is_possible), otherwise, dtype=float)
    found[is_possible] = list(map(compare, *(each[is_possible].tolist() for each in columns)))
    return found


def _abbreviation_cost(key: str, long: Phrase) -> float:
    """Return how badly a key's letters fit a phrase as its abbreviation, or infinity if not at all.

    Unlike in `alignment_cost`, a final "x" or "y" may stand for the rest of a word, as in "abx".
    """
    letters = key if key.isalnum() else "".join(filter(str.isalnum, key))
    if not 0 < len(letters) <= _LONGEST_SHORT_FORM:
        return math.inf
    cost = alignment_cost(letters, long)
    if cost == math.inf and len(letters) > 1 and letters[-1] in "xy":
        return alignment_cost(letters[:-1], long) + 1
    return cost


def _are_anagrams(one: str, other: str) -> bool:
    """Return whether two keys have the same letters in any order."""
    return sorted(one) == sorted(other)


def _are_clipped(short: Phrase, long: Phrase) -> bool:
    """Return whether each word is the start of the other phrase's word in its place."""
    return all(map(_is_clipped, short, long))


def _is_clipped(short: str, long: str) -> bool:
    """Return whether a word is the start of another, perhaps with an ending: "abdo", "meds"."""
    return long.startswith(short) or (len(short) > 3 and long.startswith(short.rstrip(_ENDINGS)))
