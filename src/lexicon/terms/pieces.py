"""Cuts texts into sentences and pieces, and keeps them as arrays of ids, for NumPy to search.

A *piece* is a run of letters and digits, or one other character, so "Crohn's" has three.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.terms.chunks import Chunks, Parts, compact_ids
from medsyn.lexicon.terms.picked import Picked
from medsyn.support.arrays import Flags, Integers, owners, ranges
from medsyn.text.function_words import GRAMMAR
from medsyn.text.layout.headings import Headings
from medsyn.text.layout.structure import Layout
from medsyn.text.lemmas import chunk_lemmas
from medsyn.text.term_keys import fold

PIECE = re.compile(r" ?(?:[^\W_]+|\S)")  # with the space before it
STOP = "."


class Pieces(NamedTuple):
    """Some notes as a sequence of pieces. Shards store it, under these field names."""

    types: list[str]
    """The distinct pieces as written, each with any space before it. A sentence starts with one."""
    ids: Integers
    """(pieces,), numbers in `types`."""
    in_capitals: Integers
    """The positions of the pieces whose capitals tell them from a function word: "AS", "ALL"."""
    sentence_ends: Integers
    """(sentences,), counted in pieces."""
    note_ends: Integers
    """(notes,), counted in sentences."""
    chances: NDArray[np.uint32]
    """(sentences,), sampling keys: a hash of each, which gives examples a repeatable order."""
    is_shouted: Flags
    """(sentences,), whether each is typed in upper case."""
    follows_spaces: Flags
    """(sentences,), whether the note has no line break before each."""

    def text(self) -> str:
        """Join the pieces into the single-spaced text of all the notes."""
        return "".join(np.array(self.types, dtype=object)[self.ids].tolist())

    def cut(self, starts: Integers, ends: Integers) -> list[str]:
        """Return some spans of `text`, without joining the pieces that none of them has."""
        offsets = self.offsets()
        first, last = offsets.searchsorted(starts, "right") - 1, offsets.searchsorted(ends)
        opened, closed = (np.bincount(each, minlength=len(offsets)) for each in (first, last))
        used = np.flatnonzero((opened - closed).cumsum() > 0)
        joined_before = np.append(0, (offsets[used + 1] - offsets[used]).cumsum())
        shift = offsets[first] - joined_before[used.searchsorted(first)]
        text = self._replace(ids=self.ids[used]).text()
        return [text[start:end] for start, end in (np.c_[starts, ends] - shift[:, None]).tolist()]

    def blanked(self, is_kept: Flags) -> "Pieces":
        """Replace each sentence that is not flagged by a full stop, so that searching is quick.

        The sentences and the notes keep their numbers.
        """
        starts = np.append(0, self.sentence_ends)[:-1]
        places = ranges(starts, sizes := np.where(is_kept, self.sentence_ends - starts, 1))
        is_blank, types = np.repeat(~is_kept, sizes), [*self.types, f" {STOP}"]
        ids = np.where(is_blank, np.int64(len(self.types)), self.ids[places])
        used = Picked.of(types, ids)
        return self._replace(
            types=used.types,
            ids=used.ids,
            in_capitals=np.flatnonzero(np.isin(places, self.in_capitals) & ~is_blank),
            sentence_ends=sizes.cumsum(),
        )

    def offsets(self, length_of: Callable[[str], int] = len) -> Integers:
        """Return the character offset at which each piece starts, and then the total length."""
        lengths = np.fromiter(map(length_of, self.types), np.int32)
        return np.append(0, lengths[self.ids].cumsum())


class LemmaTokens(NamedTuple):
    """The sentences of `Pieces` as lemma words, from which the sense of an abbreviation is told."""

    types: list[str]
    ids: Integers
    sentence_ends: Integers


class WordsAbove(NamedTuple):
    """The heading and the lead-in that each sentence of `Pieces` stands under."""

    types: list[str]
    ids: Integers
    """(sentences,), numbers in `types`."""


class Batch:
    """Some texts that are searched together: a shard of notes, or a single sentence."""

    def __init__(self, texts: Iterable[str], headings: Headings | None = None) -> None:
        """Recover each text's sentences, and give each distinct chunk an id."""
        self.texts = list(texts)
        self.layouts = [Layout(text, headings) for text in self.texts]
        self.chunks, numbers = Chunks(), []
        self._note_ends, self._follows_spaces = array("q"), array("b")
        for text, layout in zip(self.texts, self.layouts, strict=True):
            sentences, gap = (text[start:end] for start, end in layout.spans), ""
            for sentence in filter(str.strip, sentences):
                numbers.append(self.chunks.number(sentence))
                self._follows_spaces.append("\n" not in gap)
                gap = sentence[len(sentence.rstrip()) :]
            self._note_ends.append(len(numbers))
        self._sentences = np.array(numbers, dtype=np.int64)

    @cached_property
    def pieces(self) -> Pieces:
        """The texts cut into pieces, which is the form that the matcher searches."""
        chunks, sentences = self.chunks, self._sentences
        types, ids, ends = parts = chunks.cut(sentences, _pieces_of)
        capitals, keys = meaningful_capitals(parts), np.asarray(chunks.chances)[sentences]
        is_uppercase = np.asarray(chunks.is_shouted, bool)[sentences]
        note_ends, follows = np.asarray(self._note_ends), np.asarray(self._follows_spaces, bool)
        return Pieces(types, ids, capitals, ends, note_ends, keys, is_uppercase, follows)

    @property
    def lemmas(self) -> LemmaTokens:
        """The texts cut into lemma words: singular, lower case and in American spelling."""
        return LemmaTokens(*self.chunks.cut(self._sentences, chunk_lemmas))

    @property
    def words_above(self) -> WordsAbove:
        """What each sentence stands under, which an example needs in order to be read right."""
        types: dict[str, int] = defaultdict(count().__next__)
        ids = [
            types[words]
            for layout in self.layouts
            for words, sentence in zip(layout.words_above(), layout.sentences, strict=True)
            if sentence.end > sentence.start
        ]
        return WordsAbove(list(types), compact_ids(np.array(ids, dtype=np.int32)))


def _pieces_of(chunk: str) -> list[str]:
    """Cut a chunk into its pieces, the first of which has the space before it."""
    return [f" {chunk}"] if chunk.isalnum() else PIECE.findall(f" {chunk}")


def has_space(piece: str) -> bool:
    """Return whether a piece has a space before it."""
    return piece.startswith(" ")


def group_numbers(ends: Integers) -> NDArray[np.int32]:
    """Return the number of each item's group, given the positions at which the groups end."""
    return owners(np.diff(ends, prepend=0))


def meaningful_capitals(parts: Parts) -> Integers:
    """Return the positions of parts such as "AS", whose capitals tell them from function words."""
    words, ids, ends = list(map(str.lstrip, parts.types)), parts.ids, parts.sentence_ends
    is_doubtful = np.array([w.isupper() and w.casefold() in GRAMMAR for w in words], dtype=bool)
    doubtful, starts, found = np.flatnonzero(is_doubtful[ids]), np.append(0, ends), []
    sentences = ends.searchsorted(doubtful, "right")
    is_letter = np.fromiter(map(len, words), np.int32)[ids[doubtful]] == 1
    may_keep = ~is_letter | (doubtful > starts[sentences])  # unlike the "A" that opens a sentence
    for sentence in np.unique(sentences[may_keep]).tolist():
        start = int(starts[sentence])
        folded = fold([words[each] for each in ids[start : ends[sentence]].tolist()])
        found += [start + at for at, word in enumerate(folded) if word.isupper()]
    places = np.array(found, dtype=np.int64)
    return np.asarray(places[is_doubtful[ids[places]]])
