"""Finds given terms in a whole shard, as `Matcher` does in a sentence."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.counting.trie import NOTHING, Trie
from medsyn.lexicon.shards.tokens import STOP, Pieces
from medsyn.lexicon.terms.cooccurrence import slot
from medsyn.lexicon.terms.examples import REACH
from medsyn.lexicon.terms.matching import PIECE, runs_on, spellings
from medsyn.support.arrays import Flags, Integers, firsts, owners, stable_order


def trie_of(keys: Sequence[str]) -> Trie:
    return Trie((PIECE.findall(text), term) for text, term in spellings(keys))


class Matches:
    """Every occurrence in a shard, overlapping ones included, in the order of the text.

    Each array is (occurrences,). `first` and `end` count pieces.
    """

    def __init__(self, trie: Trie, pieces: Pieces) -> None:
        self.pieces, self._sentence_starts = pieces, np.append(0, pieces.sentence_ends[:-1])
        self.sentence_of = owners(np.diff(pieces.sentence_ends, prepend=0))
        """(pieces,)"""
        self.note_of = owners(np.diff(pieces.note_ends, prepend=0))
        """(sentences,)"""
        # Folding is done for each type, so a piece that keeps its capitals becomes another type.
        kept, as_new = np.unique(pieces.ids[pieces.in_capitals], return_inverse=True)
        self._spaced = [*map(str.casefold, pieces.types), *(pieces.types[at] for at in kept), STOP]
        self._words = list(map(str.lstrip, self._spaced))
        ids = np.append(pieces.ids.astype(np.int32), len(self._words) - 1)
        ids[pieces.in_capitals] = len(pieces.types) + as_new
        self.term, self.first, self.end = self._search(trie, ids[:-1])
        self.sentence = self.sentence_of[self.first]
        self.note, self._last_sentence = self.note_of[self.sentence], self.sentence_of[self.end - 1]
        is_first = self.first == self._sentence_starts[self.sentence]
        is_last = self.end == pieces.sentence_ends[self._last_sentence]
        neighbours = np.where([is_first, is_last], -1, [self.first - 1, self.end])
        self._beside: Integers = ids[neighbours]

    def beside(self, holds: Callable[[str], bool]) -> Flags:
        """(2, occurrences), of the word before and the word after. A sentence's edge is a stop."""
        return np.fromiter(map(holds, self._words), bool)[self._beside]

    def written(self, holds: Callable[[str], bool]) -> Flags:
        """(pieces + 2,), of each as it is written, with its space. False past the end."""
        flags = np.fromiter(map(holds, self.pieces.types), bool)
        return np.append(flags[self.pieces.ids], [False, False])

    @cached_property
    def slots(self) -> NDArray[np.int32]:
        """(2, occurrences), of the words beside it."""
        return np.fromiter(map(slot, self._words), np.int32)[self._beside]

    @cached_property
    def runs_on(self) -> Flags:
        """(2, occurrences), whether the word on each side makes it part of a longer phrase."""
        return self.beside(runs_on)

    @property
    def is_acronym(self) -> Flags:
        """Whether it starts with two capitals, and is neither a heading nor in a line of them."""
        is_marked = self.written(lambda piece: piece.lstrip()[:2].isupper())[self.first]
        is_sign = self.written(lambda piece: not piece[-1].isalnum())[self.first]  # as in "#NOF"
        has_more = self.end > self.first + 1
        is_marked |= is_sign & has_more & self.written(lambda p: p[0].isupper())[self.first + 1]
        is_heading = self.beside(":".__eq__)[1]
        return np.asarray(is_marked & ~is_heading & ~self.pieces.is_shouted[self.sentence])

    @cached_property
    def places(self) -> NDArray[np.int32]:
        """(occurrences, 4), offsets into `text_of`: its surroundings' start, its own, its end and
        theirs. The surroundings are as much of its sentence as an example shows."""
        lengths = np.fromiter(map(len, self.pieces.types), np.int32)[self.pieces.ids]
        offsets = np.append(0, lengths.cumsum())
        start = offsets[self.first] + self.written(lambda piece: piece[0] == " ")[self.first]
        left = np.maximum(offsets[self._sentence_starts[self.sentence]] + 1, start - REACH - 1)
        end, right = offsets[self.end], offsets[self.pieces.sentence_ends[self._last_sentence]]
        return np.stack([left, start, end, np.minimum(right, end + REACH + 1)], 1).astype(np.int32)

    def _search(self, trie: Trie, ids: Integers) -> NDArray[np.int32]:
        opening, following = trie.encode(self._words), trie.encode(self._spaced)
        # A term may go on past a stop that was taken for a sentence's end: "Staph. aureus".
        starts = self._sentence_starts[1:]
        is_stop = np.array([word == STOP for word in self._words])
        is_apart = ~is_stop[ids[starts - 1]] | (self.note_of[1:] != self.note_of[:-1])

        def search(types: Integers, may_open: Flags) -> NDArray[np.int32]:
            inside = following[types]
            inside[starts[is_apart]] = NOTHING
            return trie.search(np.where(may_open, opening[types], NOTHING), inside)

        has_capitals = np.zeros(len(self.note_of), dtype=bool)
        has_capitals[self.sentence_of[self.pieces.in_capitals]] = True
        found = search(ids, np.ones(len(ids), dtype=bool))
        folded = search(self.pieces.ids, has_capitals[self.sentence_of])  # for "ALL-related"
        capitals_before = np.cumsum(np.append(0, ids != self.pieces.ids))
        found = np.hstack(
            [found, folded[:, capitals_before[folded[2]] > capitals_before[folded[1]]]]
        )
        terms, starts, ends = found.astype(np.int64)
        longest = (ends - starts).max(initial=0) + 1
        order = stable_order(keys := starts * longest + ends - starts)
        return found.take(order[firsts(keys[order], terms[order])], axis=1)


def text_of(pieces: Pieces) -> str:
    return "".join(np.array(pieces.types, dtype=object)[pieces.ids].tolist())
