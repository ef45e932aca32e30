"""Finds the words that two lemmas share, and the parts in which they differ, in arrays.

"Cardiac cath" and "cardiac catheterization" differ in "cath" and "catheterization". If two lemmas
share no word, the difference is all of both.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.table.lemmas import Rows
from medsyn.support.arrays import Flags, Integers, counted, entries, owners, places_within, ranges
from medsyn.text.lemmas import content_words
from medsyn.text.words import Phrase

_MIXER = np.uint64(0x9E3779B97F4A7C15)


class _Words(NamedTuple):
    """The words of some phrases, one phrase after another."""

    ids: Integers
    phrases: Integers
    """These two are (words,)."""
    size: int
    """How many phrases there are. Some may have no words."""

    def only(self, some: Flags) -> "_Words":
        """Return the phrases with only the words that a mask selects."""
        return _Words(self.ids[some], self.phrases[some], self.size)

    def sums(self, values: Integers | None = None) -> NDArray[np.number]:
        """Sum a value of each word over each phrase, or else count each phrase's words."""
        return np.bincount(self.phrases, values, self.size)

    def hashes(self) -> NDArray[np.uint64]:
        """Hash each phrase, so that equal hashes mean the same words in the same order."""
        mixed = (places_within(self.phrases) + 1 << 32 | self.ids).astype(np.uint64)
        for _ in range(2):
            mixed *= _MIXER
            mixed ^= mixed >> np.uint64(32)
        found = np.zeros(self.size, np.uint64)
        np.add.at(found, self.phrases, mixed)
        return found


class Compared(NamedTuple):
    """What some pairs of lemmas share, and what they do not."""

    shared: dict[str, Integers | Flags]
    """Features of the shared words, each (pairs,)."""
    parts: list[Phrase]
    """The distinct parts in which any pair differs."""
    short: Rows
    long: Rows
    """These two are (pairs,): where in `parts` each pair's shorter part is, and its longer."""


class Differences:
    """Compares the words of pairs of some phrases, which are known by their rows."""

    def __init__(self, phrases: Sequence[Phrase]) -> None:
        """Number the words, and keep each phrase twice: as its content words, and then whole."""
        id_of: dict[str, int] = defaultdict(count().__next__)
        both, self._rows = [*map(content_words, phrases), *phrases], len(phrases)
        self._ids = np.fromiter(map(id_of.__getitem__, chain.from_iterable(both)), np.int32)
        self._sizes = np.fromiter(map(len, both), np.int64)
        self._starts = self._sizes.cumsum() - self._sizes
        self._texts = np.array(list(id_of), dtype=object)
        self._letters = np.fromiter(map(len, id_of), np.int64)
        content = self._words_of(np.arange(self._rows))
        self._has = counted(content.phrases, content.ids, (self._rows, len(id_of)))

    def of(self, pairs: Rows) -> Compared:
        """Return what each pair shares, and its two differing parts."""
        rows, others = pairs.T.ravel(), pairs.T[::-1].ravel()  # both ways round
        words = self._words_of(rows)
        shared = words.only(self._are_in(words, others))
        counts, orders = shared.sums().reshape(2, -1)[0], shared.hashes().reshape(2, -1)
        shares, is_whole = counts > 0, np.tile(counts == 0, 2)

        # A whole lemma keeps its fillers, which may give an abbreviation a letter.
        words = self._words_of(rows + self._rows * is_whole)
        own = words.only(is_whole[words.phrases] | ~self._are_in(words, others))
        letters = own.sums(self._letters[own.ids]).reshape(2, -1)
        is_turned = shares & (letters[0] > letters[1])
        parts, places = self._distinct(own)
        short, long = np.where(is_turned, places.reshape(2, -1)[::-1], places.reshape(2, -1))

        starts, sizes = self._starts[pairs.T], self._sizes[pairs.T]
        first_words, last_words = (
            self._ids.take(at, mode="clip") for at in (starts, starts + sizes - 1)
        )
        fillers = self._sizes[pairs.T + self._rows] - sizes
        features = {
            "shared_words": counts.clip(max=3),
            "same_head": shares & (last_words[0] == last_words[1]),
            "same_first": shares & (first_words[0] == first_words[1]),
            "long_is_first": is_turned,
            "reordered": orders[0] != orders[1],
            "has_filler": shares & (fillers[0] != fillers[1]),
        }
        return Compared(features, parts, short, long)

    def _words_of(self, rows: Rows) -> _Words:
        """Return the words of some rows."""
        sizes = self._sizes[rows]
        return _Words(self._ids[ranges(self._starts[rows], sizes)], owners(sizes), len(rows))

    def _are_in(self, words: _Words, others: Rows) -> Flags:
        """Return whether each word is a content word of the row that its phrase is set against."""
        return entries(self._has, others[words.phrases], words.ids) > 0

    def _distinct(self, words: _Words) -> tuple[list[Phrase], Rows]:
        """Spell out the distinct ones of some phrases, and return each phrase's place in those."""
        _, chosen, places = np.unique(words.hashes(), return_index=True, return_inverse=True)
        starts = words.phrases.searchsorted(chosen)
        sizes = words.phrases.searchsorted(chosen, "right") - starts
        texts, ends = tuple(self._texts[words.ids[ranges(starts, sizes)]].tolist()), sizes.cumsum()
        slices = map(slice, (ends - sizes).tolist(), ends.tolist())
        return list(map(texts.__getitem__, slices)), places
