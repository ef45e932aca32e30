"""Features of the words in which two lemmas differ.

"Cardiac cath" and "cardiac catheterization" are compared by "cath" and "catheterization". If they
share no word, the difference is all of both.
"""

import math
from functools import lru_cache
from struct import Struct
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, Indel, Postfix, Prefix

from medsyn.lexicon.knowledge.records import Swap
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.table import Table
from medsyn.support.arrays import Vectors
from medsyn.text.abbreviations.alignment import alignment_cost
from medsyn.text.abbreviations.short_forms import has_vowel
from medsyn.text.contrasts import are_opposite
from medsyn.text.lemmas import content_words, lemma_key
from medsyn.text.words import Phrase

_MAX_COST = 5.0
_LONGEST_SHORT_FORM = 10
_NO_SWAP = Swap(0, 0)
_SHARED = ("shared_words", "same_head", "same_first", "long_is_first", "reordered", "has_filler")
_NOTHING_SHARED = bytes(4 * len(_SHARED))


class _Difference(NamedTuple):
    short_row: int = -1
    long_row: int = -1
    """The rows of the two differing parts, or -1 where one is no lemma."""
    short_words: float = 0
    long_words: float = 0
    short_letters: float = 0
    long_letters: float = 0
    swap_same: float = 0
    swap_different: float = 0
    opposite: float = 0
    has_digit: float = 0
    slashed: float = 0
    spelling: float = 0
    one_edit: float = 0
    two_edits: float = 0
    transposed: float = 0
    same_start: float = 0
    same_end: float = 0
    stem_left: float = 0
    prefix: float = 0
    aligned: float = 0
    initials: float = 0
    alignment: float = 0
    clipped: float = 0
    no_vowel: float = 0
    listed: float = 0
    listed_locally: float = 0
    listed_share: float = 0
    listed_senses: float = 0
    defined: float = 0


_PACK_SHARED, _PACK_DIFFERENCE = (Struct(f"{len(f)}f").pack for f in (_SHARED, _Difference._fields))


class Wording:
    """Compares the words of pairs. Most differences recur, so it keeps them."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._content = [content_words(lemma.words) for lemma in table.lemmas.rows]
        self._difference = lru_cache(maxsize=2**16)(
            lambda *parts: _PACK_DIFFERENCE(*self._compare(*parts))
        )

    def features(self, pairs: Rows) -> dict[str, Vectors]:
        """Each is (pairs,). `short_row` and `long_row` are rows of the table, and no features."""
        rows = b"".join([self._of(first, second) for first, second in pairs.tolist()])
        names = (*_SHARED, *_Difference._fields)
        columns = np.frombuffer(rows, np.float32).reshape(len(pairs), len(names)).T.copy()
        return dict(zip(names, columns, strict=True))

    def _of(self, first: int, second: int) -> bytes:
        """The pair's features, packed: a tuple of floats takes eight times the memory."""
        one, other, rows = self._content[first], self._content[second], self._table.lemmas.rows
        own = tuple([word for word in one if word not in other])
        if len(own) == len(one):  # with the fillers, which may give an abbreviation a letter
            return _NOTHING_SHARED + self._difference(rows[first].words, rows[second].words)
        others = tuple([word for word in other if word not in one])
        is_turned = sum(map(len, own)) > sum(map(len, others))
        difference = self._difference(others, own) if is_turned else self._difference(own, others)
        same_ends = one[-1] == other[-1], one[0] == other[0]
        shared = [word for word in one if word in other]
        is_reordered = shared != [word for word in other if word in one]
        has_filler = len(rows[first].words) - len(one) != len(rows[second].words) - len(other)
        in_common = min(3, len(shared)), *same_ends, is_turned, is_reordered, has_filler
        return _PACK_SHARED(*in_common) + difference

    def _compare(self, short: Phrase, long: Phrase) -> _Difference:
        table, one, other = self._table, lemma_key(short), lemma_key(long)
        row, long_row = table.lemmas.by_key.get(one, -1), table.lemmas.by_key.get(other, -1)
        swap = table.knowledge.swaps.get((min(one, other), max(one, other)), _NO_SWAP)
        found = (
            row,
            long_row,
            min(3, len(short)),
            min(4, len(long)),
            math.log1p(len(one)),
            math.log1p(len(other)),
            math.log1p(swap.same),
            math.log1p(swap.different),
            are_opposite(short, long),
            any(map(str.isdigit, one + other)),
            "/" in one or "&" in one,
        )
        if not one:
            return _Difference(*found)
        start = Prefix.similarity(one, other)
        edits = OSA.distance(one, other, score_cutoff=2)
        cost = _cost("".join(filter(str.isalnum, one)), long) if start else math.inf
        bag = " ".join(sorted(content_words(long)))
        listed = table.listed[row] if row >= 0 else {}
        defined = table.defined[row].get(bag) if row >= 0 else None
        return _Difference(
            *found,
            spelling=Indel.normalized_similarity(one, other),
            one_edit=edits <= 1,
            two_edits=edits <= 2,
            transposed=edits == 1 and sorted(one) == sorted(other),
            same_start=start / len(one),
            same_end=Postfix.similarity(one, other) / len(one),
            stem_left=min(8, len(other) - start) / 8,
            prefix=start == len(one),
            aligned=cost < math.inf,
            initials=cost < 0.25,
            alignment=1 - min(cost, _MAX_COST) / _MAX_COST,
            clipped=len(short) == len(long) and all(map(_is_clipped, short, long)),
            no_vowel=not has_vowel(one),
            listed=bag in listed,
            listed_locally=bag in listed and listed[bag].vocabulary in table.knowledge.local,
            listed_share=(listed[bag].share or 0) if bag in listed else 0,
            listed_senses=math.log1p(len(listed)),
            defined=math.log1p(defined.times) if defined else 0,
        )


def _cost(letters: str, long: Phrase) -> float:
    """`alignment_cost`, where a final "x" or "y" may stand for the rest of a word."""
    if not 0 < len(letters) <= _LONGEST_SHORT_FORM:
        return math.inf
    cost = alignment_cost(letters, long)
    if cost == math.inf and len(letters) > 1 and letters[-1] in "xy":
        return alignment_cost(letters[:-1], long) + 1
    return cost


def _is_clipped(short: str, long: str) -> bool:
    """Whether a word is the start of another, perhaps with an ending, as "abdo" or "meds" is."""
    return long.startswith(short) or (len(short) > 3 and long.startswith(short.rstrip("eiosy")))
