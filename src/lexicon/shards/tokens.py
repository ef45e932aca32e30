"""The second step on a shard: turns its text into arrays of ids, so that NumPy does the rest.

Text is read a chunk at a time, that is, a run of visible characters. Each distinct chunk is cut
into pieces and lemmas once.
"""

import re
import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.shards.copies import without_copies
from medsyn.lexicon.terms.matching import PIECE, as_matched, definitions_stated
from medsyn.lexicon.terms.people import People
from medsyn.support.arrays import Integers, ranges
from medsyn.text.abbreviations.short_forms import is_in_capitals
from medsyn.text.function_words import GRAMMAR
from medsyn.text.lemmas import lemma_words
from medsyn.text.sentences import bounded_spans
from medsyn.text.term_keys import fold

STOP = "."
# A compound with its signs ("a-fib", "#NOF", "HER2+", "Crohn's"), or any other character.
_WORD = re.compile(r"[#\u2191\u2193]?[^\W_]+(?:[-'/.&][^\W_]+)*(?:\++(?!\w)|(?<=\d)-(?=[ ,.]))?|\S")


class WordTokens(NamedTuple):
    """What terms are mined from: folded words without identifiers, a stop around each sentence."""

    ids: Integers
    note_ends: Integers


class WordTypes(NamedTuple):
    """What the ids of `WordTokens` stand for, and what else was seen while reading."""

    words: list[str]
    people: dict[str, dict[str, int]]
    definitions: list[tuple[int, str, str]]
    """The number of the note, the letters and the long form."""
    copies: int
    """How many sentences were left out for being copied forward."""


class Pieces(NamedTuple):
    """What terms are counted in. Joined, the pieces are the single-spaced text."""

    types: list[str]
    """As written, with the space before it. Each sentence has one before it."""
    ids: Integers
    in_capitals: Integers
    """The places of the pieces whose capitals tell them from a function word: "AS", "ALL"."""
    sentence_ends: Integers
    note_ends: Integers
    """In sentences."""
    chances: NDArray[np.uint32]
    """(sentences,), a random but repeatable order for examples."""
    is_shouted: NDArray[np.bool_]
    """(sentences,), whether it is typed in capitals."""


class LemmaTokens(NamedTuple):
    """What tells senses apart. It has the sentences of `Pieces`."""

    types: list[str]
    ids: Integers
    sentence_ends: Integers


class Tokenised(NamedTuple):
    word_tokens: WordTokens
    word_types: WordTypes
    pieces: Pieces
    lemmas: LemmaTokens


class Source(NamedTuple):
    """A shard's cleaned notes."""

    texts: Sequence[str]
    patients: Sequence[str | None]
    copied: dict[int, list[int]]
    """By the number of a note, the keys of its sentences that another note keeps."""


def tokenise_shard(source: Source) -> Tokenised:
    words, chunks, dropped = _Words(), _Chunks(), 0
    for number, (text, patient) in enumerate(zip(source.texts, source.patients, strict=True)):
        if copied := source.copied.get(number):
            text, lost = without_copies(text, patient, set(copied))
            dropped += lost
        spans = list(bounded_spans(text := as_matched(text)))
        chunks.add_note(text[start:end].split() for start, end in spans)
        if (masked := words.people.masked(text)) != text:
            spans = list(bounded_spans(masked))
        words.add_note(masked[start:end] for start, end in spans)
    return Tokenised(*words.finish(dropped), *chunks.finish())


class _Words:
    def __init__(self) -> None:
        self.people = People()
        self._types: dict[str, int] = defaultdict(count().__next__)
        self._ids, self._note_ends = array("i", [self._types[STOP]]), array("q")
        self._definitions: list[tuple[int, str, str]] = []

    def add_note(self, sentences: Iterable[str]) -> None:
        for sentence in sentences:
            self._ids.extend(map(self._types.__getitem__, [*fold(_WORD.findall(sentence)), STOP]))
            stated = definitions_stated(sentence)
            self._definitions += [(len(self._note_ends), *each) for each in stated]
        self._note_ends.append(len(self._ids))

    def finish(self, copies: int) -> tuple[WordTokens, WordTypes]:
        tokens = WordTokens(_narrow(np.asarray(self._ids)), np.asarray(self._note_ends))
        return tokens, WordTypes(list(self._types), self.people.counts, self._definitions, copies)


class _Chunks:
    def __init__(self) -> None:
        self._types: dict[str, int] = defaultdict(count().__next__)
        self._ids, self._sentence_ends, self._note_ends = array("i"), array("q"), array("q")
        self._chances, self._is_shouted = array("I"), array("b")

    def add_note(self, sentences: Iterable[list[str]]) -> None:
        for chunks in filter(None, sentences):
            self._ids.extend(map(self._types.__getitem__, chunks))
            self._sentence_ends.append(len(self._ids))
            self._chances.append(zlib.crc32(" ".join(chunks).encode(errors="replace")))
            self._is_shouted.append(is_in_capitals(chunks))
        self._note_ends.append(len(self._sentence_ends))

    def finish(self) -> tuple[Pieces, LemmaTokens]:
        types, ids, ends = self._cut(lambda chunk: PIECE.findall(f" {chunk}"))
        pieces = Pieces(
            *(types, ids, _keeping_capitals(types, ids, ends), ends, np.asarray(self._note_ends)),
            *(np.asarray(self._chances), np.asarray(self._is_shouted, dtype=bool)),
        )
        return pieces, LemmaTokens(*self._cut(lemma_words))

    def _cut(
        self, parts_of: Callable[[str], Sequence[str]]
    ) -> tuple[list[str], Integers, Integers]:
        """The distinct parts of the chunks, the text as their ids, and where each sentence ends."""
        types: dict[str, int] = defaultdict(count().__next__)
        parts, ids = list(map(parts_of, self._types)), np.asarray(self._ids)
        flat = np.array([types[part] for some in parts for part in some], dtype=np.int32)
        sizes = np.array(list(map(len, parts)), dtype=np.int64)
        found = flat[ranges((sizes.cumsum() - sizes)[ids], sizes[ids])]
        return list(types), _narrow(found), sizes[ids].cumsum()[np.asarray(self._sentence_ends) - 1]


def _keeping_capitals(types: Sequence[str], ids: Integers, ends: Integers) -> Integers:
    words = [piece.lstrip() for piece in types]
    is_doubtful = np.array([w.isupper() and w.casefold() in GRAMMAR for w in words], dtype=bool)
    found = []
    for sentence in np.unique(ends.searchsorted(np.flatnonzero(is_doubtful[ids]), "right")):
        start = ends[sentence - 1] if sentence else 0
        folded = fold([words[each] for each in ids[start : ends[sentence]].tolist()])
        found += [start + at for at, word in enumerate(folded) if word.isupper()]
    places = np.array(found, dtype=np.int64)
    return np.asarray(places[is_doubtful[ids[places]]])


def _narrow(ids: Integers) -> Integers:
    return ids.astype(np.uint16) if ids.max(initial=0) < 2**16 else ids
