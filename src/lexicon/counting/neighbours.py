"""Counts what stands beside each term: which words, and which other terms."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from medsyn.lexicon.counting.matches import Matches
from medsyn.lexicon.terms.cooccurrence import SLOTS
from medsyn.support.arrays import counted

_JOINS = frozenset([" and", " or"])
_LISTS = _JOINS | {",", " /", " &", " +"}


class Beside(NamedTuple):
    """As in `Cooccurrence`, but by term, and only from a term to the one after it."""

    slots: csr_array
    listed: csr_array
    bracketed: csr_array
    adjacent: csr_array

    @classmethod
    def of(cls, found: Matches, terms: int) -> "Beside":
        end, is_spaced = found.end, found.written(lambda piece: piece[0] == " ")
        next_is_spaced, is_slash = is_spaced[end + 1], found.written("/".__eq__)[end]
        lists = np.where(next_is_spaced, found.written(_LISTS.__contains__)[end], is_slash)
        opens = found.written(lambda piece: piece.lstrip() == "(")[end]
        brackets = np.where(next_is_spaced, found.written(" =".__eq__)[end], opens)
        has_both = found.written(",".__eq__)[end] & found.written(_JOINS.__contains__)[end + 1]
        has_both &= np.append(is_spaced, False)[end + 2]
        # A term is beside another if that one starts where the gap after this one ends.
        following = end + (lists | brackets) + has_both
        sentence_of = np.append(found.sentence_of, [-1] * 3)
        is_followed = sentence_of[following] == sentence_of[end - 1]
        closes = found.beside(lambda word: word in (")", "."))[1]
        anywhere, places = np.ones(len(end), dtype=bool), len(sentence_of)
        kinds = (
            (lists, anywhere),
            (brackets, closes),
            (is_spaced[end] & ~lists & ~brackets, anywhere),
        )
        pairs = (
            counted(found.term[left & is_followed], following[left & is_followed], (terms, places))
            @ counted(found.first[right], found.term[right], (places, terms))
            for left, right in kinds
        )
        columns = (found.slots + np.array([[0], [SLOTS]])).ravel()
        return cls(counted(np.tile(found.term, 2), columns, (terms, 2 * SLOTS)), *pairs)

    def joined(self, other: "Beside") -> "Beside":
        return Beside(*(one + two for one, two in zip(self, other, strict=True)))
