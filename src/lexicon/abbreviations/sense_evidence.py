"""Finds the occurrences of abbreviations in a shard, with the evidence for each of their senses."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.abbreviations.meanings import DEFINED, Meaning
from medsyn.lexicon.abbreviations.profiles import Disambiguator
from medsyn.lexicon.counting.matches import Matches, text_of, trie_of
from medsyn.lexicon.counting.trie import NOTHING, Trie
from medsyn.lexicon.shards.tokens import LemmaTokens, Pieces
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.table import Table
from medsyn.lexicon.terms.matching import is_not_an_abbreviation
from medsyn.support.arrays import (
    Flags,
    Integers,
    Vectors,
    counted,
    entries,
    incidence,
    owners,
    ranges,
)
from medsyn.text.lemmas import bag_of
from medsyn.text.sentences import TITLES


class Shard(NamedTuple):
    first_note: int
    pieces: Pieces
    lemmas: LemmaTokens
    definitions: Sequence[tuple[int, str, str]]


class Weighed(NamedTuple):
    """Occurrences in the order of the text. Each array is (occurrences, ...), but for the last."""

    terms: Integers
    notes: Integers
    ranks: Integers
    places: Integers
    in_capitals: Flags
    is_open: Flags
    """Whether it may be an abbreviation at all. A title or a list's mark is none."""
    is_plural: Flags
    """Whether it is in lower case, with an "s" added."""
    evidence: Vectors
    """For each meaning of one occurrence after another, the log odds against none of them."""


class SenseScorer:
    """The step on a shard. It holds only what that needs, so that it can be sent to a worker."""

    def __init__(
        self,
        keys: Sequence[str],
        lemma_of: Rows,
        table: Table,
        meanings: Mapping[int, list[Meaning]],
    ) -> None:
        lemmas, reader = table.lemmas, Disambiguator(table)
        self.terms = np.flatnonzero(np.isin(lemma_of, list(meanings)))
        self._trie, shorts = (
            trie_of([keys[at] for at in self.terms.tolist()]),
            lemma_of[self.terms],
        )
        first = dict(
            zip(meanings, accumulate(map(len, meanings.values()), initial=0), strict=False)
        )
        self._first = np.array([first[row] for row in shorts], dtype=np.int64)
        self._sizes = np.array([len(meanings[row]) for row in shorts], dtype=np.int64)
        self._keys, self._words = [lemmas.keys[row] for row in shorts], reader.words
        self._own = np.array(list(map(reader.words.of, self._keys)))
        longs = [each.rows for some in meanings.values() for each in some]
        self._profiles = reader.profiles(longs)
        self._bags = [{lemmas.bags[row] for row in rows} for rows in longs]
        phrases = sorted({words for some in self._profiles.phrases for words in some})
        number = {words: at for at, words in enumerate(phrases)}
        self._phrases = Trie(number.items())
        spelled = ([number[words] for words in some] for some in self._profiles.phrases)
        self._meanings_of = incidence(spelled, len(phrases)).T.tocsr()

    def __call__(self, shard: Shard) -> Weighed:
        found, text = Matches(self._trie, shard.pieces), text_of(shard.pieces)
        sizes, places = self._sizes[found.term], found.places
        pairs = np.stack([owners(sizes), ranges(self._first[found.term], sizes)], axis=1)
        sentence_of = owners(np.diff(shard.lemmas.sentence_ends, prepend=0))
        contexts = self._contexts(shard.lemmas, sentence_of, found)
        is_in_note = self._are_spelled_out(shard.lemmas, found.note_of[sentence_of], found, pairs)
        evidence = self._profiles.evidence(pairs, contexts, found.slots, is_in_note)
        evidence += DEFINED * self._by_definition(shard, found, pairs)
        is_plural = np.zeros(len(places), dtype=bool)
        for at in np.flatnonzero(found.written(lambda piece: piece[-1] == "s")[found.end - 1]):
            is_plural[at] = text[places[at, 1] : places[at, 2]] == f"{self._keys[found.term[at]]}s"
        ranks = (found.runs_on[1].astype(np.int64) << 32) + shard.pieces.chances[found.sentence]
        return Weighed(
            *(self.terms[found.term], shard.first_note + found.note, ranks, places),
            *(found.is_acronym, _are_open(found, text), is_plural, evidence),
        )

    def _contexts(
        self, lemmas: LemmaTokens, sentence_of: Integers, found: Matches
    ) -> tuple[Vectors, Vectors]:
        """The other words of each occurrence's sentence, and those of its note."""
        rows, vectors = self._words
        ids = np.array([rows.get(word, -1) for word in lemmas.types], np.int32)[lemmas.ids]
        sentences, ids, words = sentence_of[ids >= 0], ids[ids >= 0], len(vectors)
        near = counted(sentences, ids, (len(found.note_of), words)).sign()[found.sentence]
        whole = counted(found.note_of[sentences], ids, (len(found.pieces.note_ends), words)).sign()
        own = self._own[found.term]
        return near @ vectors - own, (whole @ vectors)[found.note] - own

    def _are_spelled_out(
        self, lemmas: LemmaTokens, note_of: Integers, found: Matches, pairs: Integers
    ) -> Flags:
        symbols = self._phrases.encode(lemmas.types)[lemmas.ids]
        inside = np.where(note_of == np.roll(note_of, 1), symbols, NOTHING)
        phrases, starts, _ = self._phrases.search(symbols, inside)
        shape = len(found.pieces.note_ends), self._meanings_of.shape[0]
        meanings = counted(note_of[starts], phrases, shape) @ self._meanings_of
        return entries(meanings, found.note[pairs[:, 0]], pairs[:, 1]) > 0

    def _by_definition(self, shard: Shard, found: Matches, pairs: Integers) -> NDArray[np.int8]:
        """(pairs,), 1 for the meaning that the note defines, and -1 for its rivals."""
        defined = defaultdict[int, dict[str, str]](dict)
        for note, letters, long in shard.definitions:
            defined[note][letters] = bag_of(long)
        signs, notes = np.zeros(len(pairs), dtype=np.int8), found.note[pairs[:, 0]]
        letters_defined = {letters for _, letters, _ in shard.definitions}
        terms = found.term[pairs[:, 0]]
        may_be = np.array([key in letters_defined for key in self._keys], dtype=bool)[terms]
        some = np.flatnonzero(may_be & np.isin(notes, list(defined)))
        columns = (each.tolist() for each in (some, notes[some], terms[some], pairs[some, 1]))
        for at, note, term, meaning in zip(*columns, strict=True):
            if bag := defined[note].get(self._keys[term]):
                signs[at] = 1 if bag in self._bags[meaning] else -1
        return signs


def _are_open(found: Matches, text: str) -> Flags:
    """Only an occurrence beside a joining mark or a title needs a closer look."""
    is_title = found.written(lambda piece: piece.lstrip() in TITLES)
    is_doubtful = found.beside(lambda word: word in "./&')").any(axis=0)
    is_doubtful |= is_title[found.first] | is_title[found.first - 1]
    is_open: Flags = np.logical_not(is_doubtful)
    is_open[is_doubtful] = [
        not is_not_an_abbreviation(text[left:right], start - left, end - left)
        for left, start, end, right in found.places[is_doubtful].tolist()
    ]
    return is_open
