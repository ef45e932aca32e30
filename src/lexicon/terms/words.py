"""The words of some texts as arrays, without the punctuation that is only spelling.

The hyphen of "light-headed", the "'s" of "Crohn's" and the stops of "U.T.I." are left out, and
"fever102" is two words. Other punctuation counts as words.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from itertools import count, pairwise

import numpy as np

from medsyn.lexicon.terms.pieces import Batch, Pieces, group_numbers, has_space
from medsyn.support.arrays import Flags, Integers, ranges

WORD = re.compile(r"[^\W\d_]+|\d+|\S")
_HYPHENS = frozenset("-\u2013\u2212")


class Words:
    """A batch's words. `ids`, `starts`, `ends`, `sentence` and `is_spaced` are each (words,)."""

    def __init__(self, batch: Batch) -> None:
        """Cut a batch's pieces where letters meet digits, and leave the spelling marks out."""
        self.text = "".join(batch.texts)
        """All the texts, which the offsets count in."""
        self.text_starts = np.cumsum([0, *map(len, batch.texts)])
        self.types, self.ids, self.sentence, self.is_spaced = _cut(batch.pieces)
        lengths = np.fromiter(map(len, self.types), np.int64)[self.ids]
        visible = np.flatnonzero(~np.strings.isspace(np.array([self.text]).view("U1")))
        self.starts: Integers = visible[lengths.cumsum() - lengths]
        kept = np.flatnonzero(~self._spelling_marks())
        self.ends: Integers = (self.starts + lengths)[kept]
        self.ids, self.starts = self.ids[kept], self.starts[kept]
        self.sentence, self.is_spaced = self.sentence[kept], self.is_spaced[kept]

    def written(self, first: int, end: int) -> list[str]:
        """Return the words from position `first` up to `end`, as they are written."""
        return [self.types[each] for each in self.ids[first:end].tolist()]

    def in_sentences_with(self, is_wanted: Sequence[bool]) -> "Words":
        """Return the words of the sentences that have one of the flagged types."""
        is_kept = np.isin(self.sentence, self.sentence[np.array(is_wanted)[self.ids]])
        some = copy(self)
        for name in ("ids", "starts", "ends", "sentence", "is_spaced"):
            setattr(some, name, getattr(self, name)[is_kept])
        return some

    def of_each_text(self) -> list[tuple[str, ...]]:
        """Return the words of each text, as they are written."""
        words, cuts = self.written(0, len(self.ids)), self.starts.searchsorted(self.text_starts)
        return [tuple(words[a:b]) for a, b in pairwise(cuts)]

    def _where(self, holds: Callable[[str], bool]) -> Flags:
        """Return whether a test holds for each word."""
        return np.fromiter(map(holds, self.types), bool)[self.ids]

    def _spelling_marks(self) -> Flags:
        """Return which words are inner hyphens, apostrophes, possessives or initials' stops."""
        is_word, is_apostrophe = self._where(str.isalnum), self._where("'".__eq__)
        follows_word = _previous(is_word) & ~self.is_spaced
        is_inside = follows_word & _next(is_word & ~self.is_spaced)
        is_possessive = _previous(is_apostrophe & is_inside) & self._where({"s", "S"}.__contains__)
        is_initial = self._where(lambda word: len(word) == 1 and word.isalpha())
        is_initial &= self.is_spaced | _previous(self._where(".".__eq__))
        is_stop = self._where(".".__eq__) & follows_word & _previous(is_initial)
        is_hyphen = self._where(_HYPHENS.__contains__) & is_inside
        return np.asarray(is_hyphen | is_apostrophe & follows_word | is_possessive | is_stop)


def _cut(pieces: Pieces) -> tuple[list[str], Integers, Integers, Flags]:
    """Return the distinct words of some pieces, and each word's id, sentence and space before."""
    types: dict[str, int] = defaultdict(count().__next__)
    parts = list(map(WORD.findall, pieces.types))
    part_ids = np.array([types[part] for some in parts for part in some], dtype=np.int64)
    sizes = np.fromiter(map(len, parts), np.int64)
    first_parts, counts = sizes.cumsum() - sizes, sizes[pieces.ids]
    is_spaced = np.zeros(len(part_ids), dtype=bool)
    is_spaced[first_parts] = list(map(has_space, pieces.types))
    places = ranges(first_parts[pieces.ids], counts)
    sentences = np.repeat(group_numbers(pieces.sentence_ends), counts)
    return list(types), part_ids[places], sentences, is_spaced[places]


def _previous(flags: Flags) -> Flags:
    """Return for each word the flag of the word before it."""
    return np.append(False, flags)[:-1]


def _next(flags: Flags) -> Flags:
    """Return for each word the flag of the word after it."""
    return np.append(flags, False)[1:]
