"""Counts what stands beside each term: which words, and which other terms."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from medsyn.lexicon.terms.cooccurrence import NEIGHBOUR_COLUMNS, neighbour_column
from medsyn.lexicon.terms.matching import Matches
from medsyn.support.arrays import counted

_JOINS = frozenset([" and", " or"])
_LISTS = _JOINS | {",", " /", " &", " +"}


class Beside(NamedTuple):
    """Counts of the words and terms beside each term: as in `Cooccurrence`, but by term.

    A pair is counted only from the first term to the one after it.
    """

    words: csr_array
    listed: csr_array
    bracketed: csr_array
    adjacent: csr_array

    @classmethod
    def of(cls, found: Matches, terms: int) -> "Beside":
        """Count each term's neighbouring words, and the terms that follow it in one shard.

        A term follows another in a list, in is_bracket, or directly.
        """
        end, is_spaced = found.end, found.test_pieces(lambda piece: piece[0] == " ")
        next_is_spaced, is_slash = is_spaced[end + 1], found.test_pieces("/".__eq__)[end]
        is_list = np.where(next_is_spaced, found.test_pieces(_LISTS.__contains__)[end], is_slash)
        opens = found.test_pieces(lambda piece: piece.lstrip() == "(")[end]
        is_bracket = np.where(next_is_spaced, found.test_pieces(" =".__eq__)[end], opens)
        has_comma_and = (
            found.test_pieces(",".__eq__)[end] & found.test_pieces(_JOINS.__contains__)[end + 1]
        )
        has_comma_and &= np.append(is_spaced, False)[end + 2]
        # A term is beside another if that one starts where the gap after this one ends.
        following = end + (is_list | is_bracket) + has_comma_and
        sentence_of = np.append(found.sentence_of, [-1] * 3)
        is_followed = sentence_of[following] == sentence_of[end - 1]
        closes = found.map_neighbours(lambda word: word in (")", "."))[1]
        anywhere, places = np.ones(len(end), dtype=bool), len(sentence_of)
        kinds = (
            (is_list, anywhere),
            (is_bracket, closes),
            (is_spaced[end] & ~is_list & ~is_bracket, anywhere),
        )
        pairs = (
            counted(found.term[left & is_followed], following[left & is_followed], (terms, places))
            @ counted(found.first[right], found.term[right], (places, terms))
            for left, right in kinds
        )
        before, after = found.map_neighbours(neighbour_column, np.int32)
        columns = np.append(before, NEIGHBOUR_COLUMNS + after)
        return cls(counted(np.tile(found.term, 2), columns, (terms, 2 * NEIGHBOUR_COLUMNS)), *pairs)

    def joined(self, other: "Beside") -> "Beside":
        """Add the counts of another shard to these."""
        return Beside(*(one + two for one, two in zip(self, other, strict=True)))
