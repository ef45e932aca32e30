"""Counts what stands beside each term: which words, and which other terms."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from medsyn.lexicon.counting.renumbering import Renumbering
from medsyn.lexicon.terms.cooccurrence import NEIGHBOUR_COLUMNS, neighbour_column
from medsyn.lexicon.terms.matching import Matches
from medsyn.lexicon.terms.pieces import has_space
from medsyn.support.arrays import Flags, Integers, counted

_JOINS = frozenset([" and", " or"])
_LISTS = _JOINS | {",", " /", " &", " +"}
_MARKS = _LISTS | {"/", "(", " (", " ="}


class Beside(NamedTuple):
    """Counts of the words and terms beside each term: as in `Cooccurrence`, but by term.

    A pair is counted only from the first term to the one after it.
    """

    words: csr_array
    listed: csr_array
    bracketed: csr_array
    adjacent: csr_array

    @classmethod
    def empty(cls, terms: int) -> "Beside":
        """Return counts that are all zero, for so many terms."""
        widths = 2 * NEIGHBOUR_COLUMNS, terms, terms, terms
        return cls(*(csr_array((terms, width), dtype=np.float32) for width in widths))

    @classmethod
    def of(cls, found: Matches, terms: int) -> "Beside":
        """Count each term's neighbouring words, and the terms that follow it in one shard.

        A term follows another in a list, in brackets, or directly.
        """
        end, gap = found.end, found.written_at(found.end)
        # Few terms stand before a mark, and only for those does the next piece matter.
        marked = np.flatnonzero(gap.map(_MARKS.__contains__))
        is_list, is_bracket, has_comma_and = flags = np.zeros((3, len(end)), dtype=bool)
        flags[:, marked] = _read_marks(found, end[marked])
        # A term is beside another if that one starts where the gap after this one ends.
        following = end + (is_list | is_bracket) + has_comma_and
        sentence_of = np.append(found.sentence_of, [-1] * 3)
        is_followed = sentence_of[following] == sentence_of[end - 1]
        closes = found.neighbours.map(lambda word: word in (")", "."))[1]
        anywhere, places = np.ones(len(end), dtype=bool), len(sentence_of)
        kinds = (
            (is_list, anywhere),
            (is_bracket, closes),
            (gap.map(has_space) & ~is_list & ~is_bracket, anywhere),
        )
        pairs = (
            counted(found.term[left & is_followed], following[left & is_followed], (terms, places))
            @ counted(found.first[right], found.term[right], (places, terms))
            for left, right in kinds
        )
        before, after = found.neighbours.map(neighbour_column, np.int32)
        columns = np.append(before, NEIGHBOUR_COLUMNS + after)
        return cls(counted(np.tile(found.term, 2), columns, (terms, 2 * NEIGHBOUR_COLUMNS)), *pairs)

    def joined(self, other: "Beside") -> "Beside":
        """Add the counts of another shard to these."""
        return Beside(*(one + two for one, two in zip(self, other, strict=True)))

    def less(self, other: "Beside") -> "Beside":
        """Take the counts of some of the text off these."""
        return Beside(*(one - two for one, two in zip(self, other, strict=True)))

    def renumbered(self, terms: Renumbering) -> "Beside":
        """Return the counts under the terms' later numbers."""
        words, *pairs = map(terms.move_rows, self)
        return Beside(words, *map(terms.move_columns, pairs))

    def arrays(self) -> Iterator[NDArray[Any]]:
        """Yield the arrays that the matrices consist of."""
        for each in self:
            yield from (np.array(each.shape), each.data, each.indices, each.indptr)

    @classmethod
    def matrices(cls, arrays: Iterator[NDArray[Any]]) -> Iterator[csr_array]:
        """Yield the matrices again, one at a time, from their `arrays`."""
        for _ in cls._fields:
            shape = tuple(next(arrays).tolist())
            yield csr_array((next(arrays), next(arrays), next(arrays)), shape)


def _read_marks(found: Matches, at: Integers) -> tuple[Flags, Flags, Flags]:
    """Return whether the mark at each position joins a list, opens brackets, or starts ", and"."""
    mark, second, third = (found.written_at(at + step) for step in range(3))
    next_is_spaced, opens = second.map(has_space), mark.map(lambda piece: piece.lstrip() == "(")
    is_list = np.where(next_is_spaced, mark.map(_LISTS.__contains__), mark.map("/".__eq__))
    is_bracket = np.where(next_is_spaced, mark.map(" =".__eq__), opens)
    has_comma_and = mark.map(",".__eq__) & second.map(_JOINS.__contains__) & third.map(has_space)
    return is_list, is_bracket, has_comma_and
