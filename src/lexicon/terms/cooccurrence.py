"""Where terms occur: in which notes and sentences, between which words, and beside each other."""

import re
import zlib
from array import array
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from medsyn.lexicon.terms.matching import Match

_MAX_OCCURRENCES = 15_000_000
SLOTS = 2**16
_LISTED, _BRACKETED, _ADJACENT = range(3)
_GAPS = {
    **dict.fromkeys([", ", " and ", " or ", ", and ", ", or ", "/", " / ", " & ", " + "], _LISTED),
    **dict.fromkeys([" (", "(", " = "], _BRACKETED),
    " ": _ADJACENT,
}
_GAP_IDS = {gap: number for number, gap in enumerate(_GAPS, start=1)}
_GAP = re.compile(f"(?=({'|'.join(map(re.escape, sorted(_GAPS, key=len, reverse=True)))}))")


class Cooccurrence(NamedTuple):
    """Counts, with a row for each lemma."""

    notes: csr_array
    sentences: csr_array
    slots: csr_array
    """The hashed word before it, and the one after it."""
    listed: csr_array
    """(lemmas, lemmas), as in "nausea and vomiting"."""
    bracketed: csr_array
    """(lemmas, lemmas), as in "dyspnea (shortness of breath)"."""
    adjacent: csr_array
    """(lemmas, lemmas), as in "Foley catheter"."""


class CooccurrenceCounter:
    """Collects occurrences note by note. It stops at 15M, which bounds its memory."""

    def __init__(self) -> None:
        self._empty()

    def _empty(self) -> None:
        self._terms, self._before, self._after = array("i"), array("i"), array("i")
        self._sentence_ends, self._note_ends = array("q", [0]), array("q", [0])
        self._starts, self._ends, self._characters = array("q"), array("q"), 0
        self._gaps = array("b")
        """What follows each occurrence: one of `_GAPS`, by its number from 1, or 0."""

    def add_note(self, sentences: Sequence[str], matches: Sequence[Sequence[Match]]) -> None:
        if len(self._terms) < _MAX_OCCURRENCES:
            for sentence, some in zip(sentences, matches, strict=True):
                if some:
                    self._add_sentence(sentence, *zip(*some, strict=True))
            self._note_ends.append(len(self._terms))

    def finish(self, lemma_of: NDArray[np.int64], lemmas: int) -> Cooccurrence:
        """Pool the counts of the terms that share a lemma. The occurrences are then let go."""
        rows = lemma_of[np.asarray(self._terms)]

        def within(ends: Sequence[int]) -> csr_array:
            columns = np.repeat(np.arange(len(ends) - 1, dtype=np.int32), np.diff(ends))
            return _counts(rows, columns, (lemmas, len(ends))).sign()

        sides = [_counts(rows, np.asarray(s), (lemmas, SLOTS)) for s in (self._before, self._after)]
        gaps, starts, ends = map(np.asarray, (self._gaps, self._starts, self._ends))
        kinds = np.array([-1, *_GAPS.values()])[gaps]
        # A term is beside another if that one starts where the gap after this one ends.
        places, place_of = np.unique(starts, return_inverse=True)
        following = ends + np.array([0, *map(len, _GAPS)])[gaps]
        next_place = np.searchsorted(places, following).clip(max=len(places) - 1)
        is_followed = places[next_place] == following
        one_way = []
        for kind in (_LISTED, _BRACKETED, _ADJACENT):
            left = is_followed & (kinds == kind)
            right = np.isin(self._after, [slot(")"), slot(".")]) | (kind != _BRACKETED)
            shape = lemmas, len(places)
            before = _counts(rows[left], next_place[left], shape)
            one_way.append(before @ _counts(rows[right], place_of[right], shape).T)
        notes, sentences = within(self._note_ends), within(self._sentence_ends)
        self._empty()
        both_ways = (each + each.T for each in one_way)
        return Cooccurrence(notes, sentences, hstack(sides, format="csr"), *both_ways)

    def _add_sentence(self, sentence: str, *columns: Any) -> None:
        terms, starts, ends, before, after = columns
        gaps = {gap.start(): _GAP_IDS[gap[1]] for gap in _GAP.finditer(sentence)}
        self._terms.extend(terms)
        self._before.extend(map(slot, before))
        self._after.extend(map(slot, after))
        self._gaps.extend([gaps.get(end, 0) for end in ends])
        self._starts.extend([self._characters + start for start in starts])
        self._ends.extend([self._characters + end for end in ends])
        self._characters += len(sentence) + 1
        self._sentence_ends.append(len(self._terms))


def _counts(
    rows: NDArray[np.integer], columns: NDArray[np.integer], shape: tuple[int, int]
) -> csr_array:
    return csr_array((np.ones(len(rows), dtype=np.float32), (rows, columns)), shape=shape)


@lru_cache(maxsize=2**18)
def slot(word: str) -> int:
    """The column of a word before a term. After a term, it is `SLOTS` further."""
    return zlib.crc32(b"0" if word.isdigit() else word.encode(errors="replace")) % SLOTS
