"""The second step on a shard: turns its text into arrays of ids, so that NumPy does the rest."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from medsyn.lexicon.shards.copies import without_copies
from medsyn.lexicon.terms.chunks import Parts, compact_ids
from medsyn.lexicon.terms.matching import as_matched, definitions_stated
from medsyn.lexicon.terms.people import People
from medsyn.lexicon.terms.pieces import (
    STOP,
    Batch,
    LemmaTokens,
    Pieces,
    WordsAbove,
    meaningful_capitals,
)
from medsyn.support.arrays import Integers
from medsyn.text.layout.structure import Layout

# A compound with its signs ("a-fib", "#NOF", "HER2+", "Crohn's"), or any other character.
_WORD = re.compile(r"[#\u2191\u2193]?[^\W_]+(?:[-'/.&][^\W_]+)*(?:\++(?!\w)|(?<=\d)-(?=[ ,.]))?|\S")
_DASH_AT_BREAK = re.compile(r"-(?<=\d-)(?![ \S])")  # which is no sign, unlike one before a space


class WordTokens(NamedTuple):
    """What terms are mined from: folded words without identifiers, a stop around each sentence."""

    ids: Integers
    note_ends: Integers


class WordTypes(NamedTuple):
    """The words that the ids of `WordTokens` stand for, and what else was seen while reading."""

    words: list[str]
    people: dict[str, dict[str, int]]
    """The counts of `People`."""
    copies: int
    """How many sentences were left out for being copied forward."""


class Stated(NamedTuple):
    """The abbreviations that a shard's notes define, which can be read without its words."""

    definitions: list[tuple[int, str, str]]
    """The number of the note, the letters and the long form."""


def tokenise_shard(
    notes: Sequence[tuple[str, str | None, set[int]]],
) -> tuple[WordTokens, WordTypes, Stated, Pieces, LemmaTokens, WordsAbove]:
    """Drop the copied sentences from a shard's notes, and cut them into words, pieces and lemmas.

    A note is its cleaned text, its patient, and the keys of the sentences that it copies.
    """
    kept = [without_copies(*note) for note in notes]
    batch = Batch(as_matched(text) for text, _ in kept)
    words = _cut_into_words(batch, sum(lost for _, lost in kept))
    return *words, batch.pieces, batch.lemmas, batch.words_above


def _cut_into_words(batch: Batch, copies: int) -> tuple[WordTokens, WordTypes, Stated]:
    """Mask the identifiers in some notes, cut them into words, and collect their definitions."""
    sentences, note_ends, people, definitions = [], [], People(), []
    for note, (text, layout) in enumerate(zip(batch.texts, batch.layouts, strict=True)):
        masked = people.learn_and_mask(text)
        for start, end in (layout if masked == text else Layout(masked)).spans:
            sentence = masked[start:end]
            spaced = _DASH_AT_BREAK.sub(" -", sentence) if "-" in sentence else sentence
            sentences.append(batch.chunks.number(spaced))
            for letters, long_form in definitions_stated(sentence):
                definitions.append((note, letters, long_form))
        note_ends.append(len(sentences))
    words, ids, ends = _folded(batch.chunks.cut(np.array(sentences, np.int64), _words_of))
    stops = np.append(0, ends)  # each moves the words after it on by one
    tokens = WordTokens(compact_ids(np.insert(ids, stops, 0)), stops[note_ends] + note_ends + 1)
    return tokens, WordTypes(words, people.counts, copies), Stated(definitions)


def _words_of(chunk: str) -> list[str]:
    """Cut a chunk into its compounds and other characters."""
    return [chunk] if chunk.isalnum() else _WORD.findall(f"{chunk} ")


def _folded(words: Parts) -> Parts:
    """Case-fold words, but for those such as "AS". The first of the new types is `STOP`."""
    capitals = meaningful_capitals(words)
    spellings = [*map(str.casefold, words.types), *words.types]
    ids = words.ids.astype(np.int32)
    ids[capitals] += len(words.types)
    types: dict[str, int] = defaultdict(count(1).__next__, {STOP: 0})
    used, numbers = np.flatnonzero(np.bincount(ids)), np.zeros(len(spellings), dtype=np.int32)
    numbers[used] = [types[spellings[each]] for each in used.tolist()]
    return Parts(list(types), numbers[ids], words.sentence_ends)
