"""Keeps sentences as the ids of their chunks, so that each distinct chunk is cut only once.

A *chunk* is a run of characters between white space.
"""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from medsyn.support.arrays import Integers, ranges
from medsyn.text.abbreviations.short_forms import is_in_capitals


class Parts(NamedTuple):
    """Some sentences as a sequence of the parts of their chunks."""

    types: list[str]
    """The distinct parts, in the order in which they are first met."""
    ids: Integers
    """(parts,), numbers in `types`."""
    sentence_ends: Integers


class Chunks:
    """The chunks of some distinct sentences, which are numbered as they are met."""

    def __init__(self) -> None:
        """Start with no sentences."""
        self._numbers: dict[str, int] = {}
        self._types: dict[str, int] = defaultdict(count().__next__)
        self._ids, self._bounds = array("i"), array("q", [0])
        self.chances, self.is_shouted = array("I"), array("b")
        """These two are as in `Pieces`, for each distinct sentence."""

    def number(self, sentence: str) -> int:
        """Return a sentence's number, after splitting it into chunks if it is new."""
        if (number := self._numbers.setdefault(sentence, len(self.chances))) == len(self.chances):
            chunks = sentence.split()
            self._ids.fromlist(list(map(self._types.__getitem__, chunks)))
            self._bounds.append(len(self._ids))
            self.chances.append(zlib.crc32(" ".join(chunks).encode(errors="replace")))
            self.is_shouted.append(sentence.isupper() and is_in_capitals(chunks))
        return number

    def cut(self, sentences: Integers, parts_of: Callable[[str], Sequence[str]]) -> Parts:
        """Cut the chunks of the numbered sentences into parts, with the given function."""
        chunk_ids, chunk_ends = _rows(np.asarray(self._ids), np.asarray(self._bounds), sentences)
        is_used = np.bincount(chunk_ids, minlength=len(self._types)).tolist()
        parts = [parts_of(c) if used else () for c, used in zip(self._types, is_used, strict=True)]
        types: dict[str, int] = defaultdict(count().__next__)
        part_ids = np.fromiter(map(types.__getitem__, chain.from_iterable(parts)), np.int32)
        bounds = np.append(0, np.fromiter(map(len, parts), np.int64).cumsum())
        ids, ends = _rows(compact_ids(part_ids), bounds, chunk_ids)
        return Parts(list(types), ids, np.append(0, ends)[chunk_ends])


def _rows(values: Integers, bounds: Integers, rows: Integers) -> tuple[Integers, Integers]:
    """Join some rows of a ragged array, and return their values and where each of them ends."""
    sizes = np.diff(bounds)[rows]
    return values[ranges(bounds[rows], sizes)], sizes.cumsum()


def compact_ids(ids: Integers) -> Integers:
    """Convert ids to 16 bits if they all fit, which halves their size on disk."""
    return ids.astype(np.uint16) if ids.max(initial=0) < 2**16 else ids
