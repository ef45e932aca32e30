"""Which terms share a sentence or a note, for all the text. It is kept on disk, by shard."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from medsyn.lexicon.shards.notes import Shards
from medsyn.support.arrays import Flags, Integers, Vectors, owners, present, unit

PAIRED_CHARACTERS = 100_000_000
"""Any two terms are compared by the notes that they share in at most so much text."""
_FEATURES_AT_ONCE = 128  # each takes a number for every sentence and lemma of a shard


class Incidence(NamedTuple):
    """The terms in a shard's sentences."""

    terms: Integers
    """Those of one sentence after another."""
    sizes: Integers
    """(sentences,)"""
    notes: Integers
    """(sentences,), numbered within the shard."""
    bridged: Integers
    """The sentences that a term runs into, or did in an earlier count."""

    def renumbered(self, number_of: Integers) -> "Incidence":
        """Return the terms under other numbers, and without those whose number is -1."""
        gone = np.flatnonzero((terms := number_of[self.terms]) < 0)
        lost = np.bincount(self.sizes.cumsum().searchsorted(gone, "right"), None, len(self.sizes))
        return self._replace(terms=np.delete(terms, gone), sizes=self.sizes - lost.astype(np.int32))

    def sentences_with(self, is_wanted: Flags) -> Flags:
        """Flag the sentences that have one of some terms, and those that a term may run into."""
        found = np.zeros(len(self.sizes), dtype=bool)
        places = np.flatnonzero(is_wanted[self.terms])
        found[self.sizes.cumsum().searchsorted(places, "right")] = found[self.bridged] = True
        return found

    def with_more(self, part: "Incidence", sentences: Integers) -> "Incidence":
        """Return these occurrences and those of a part, given the numbers of its sentences."""
        sizes, places = self.sizes.copy(), self.sizes.cumsum()[sentences]
        sizes[sentences] += part.sizes
        terms = np.insert(self.terms, np.repeat(places, part.sizes), part.terms)
        return Incidence(
            terms, sizes, self.notes, np.union1d(self.bridged, sentences[part.bridged])
        )


class WordRows(NamedTuple):
    """Vectors for the lemmas that are single words. The others, most of all, count as zeros."""

    rows: Integers
    """In ascending order."""
    vectors: Vectors
    """(rows, features)"""

    def summed(self, weights: csr_array) -> Vectors:
        """Return a weighted sum of the vectors for each row of a (sums, lemmas) matrix."""
        return np.asarray(weights[:, self.rows] @ self.vectors)


class ContextSums(NamedTuple):
    """Sums over the contexts of some lemmas."""

    sums: Vectors
    """(lemmas, features)"""
    counts: Vectors
    """(lemmas,), of the contexts."""
    whole: Vectors
    """(features,), of the contexts that have any of the lemmas."""


class Surroundings:
    """Sums word vectors over the sentences and notes in which lemmas occur.

    `read` gives a shard's `Incidence` by its number, and `lemma_of` has each term's lemma.
    """

    def __init__(
        self, shards: Shards, read: Callable[[int], Incidence], lemma_of: Integers, lemmas: int
    ) -> None:
        self._shards, self._read, self.notes = shards, read, len(shards.lengths)
        self._lemma_of, self._lemmas = lemma_of.astype(np.int32), lemmas

    def in_sentences(self, words: WordRows, rows: Integers) -> ContextSums:
        """Sum, for each given lemma, the word vectors of all the sentences that it occurs in."""
        sums, wholes = np.zeros((len(rows), words.vectors.shape[1]), np.float32), []
        width = _FEATURES_AT_ONCE * max(1, self._lemmas // (4 * len(rows) + 1))
        for start in range(0, sums.shape[1], width):
            columns = slice(start, start + width)
            some = words._replace(vectors=np.ascontiguousarray(words.vectors[:, columns]))
            _, counts, whole = self._sum_contexts(sums[:, columns], some, rows, by_note=False)
            wholes.append(whole)
        return ContextSums(sums, counts, np.concatenate(wholes))

    def in_notes(self, words: WordRows, rows: Integers) -> ContextSums:
        """Sum, for each given lemma, the vectors of all the notes that it occurs in.

        A note's vector is the sum of its words' vectors, scaled to length 1.
        """
        sums = np.zeros((len(rows), words.vectors.shape[1]), np.float32)
        return self._sum_contexts(sums, words, rows, by_note=True)

    def sample(self) -> tuple[csr_array, csr_array]:
        """Return which lemmas occur in which notes and sentences, in an even sample of the notes.

        The two boolean matrices are (lemmas, notes) and (lemmas, sentences).
        """
        shards, rows, sizes, note_of = self._shards, [], [], []
        is_chosen = shards.even_sample(PAIRED_CHARACTERS)
        for at, first_note in enumerate(shards.first_notes[:-1]):
            shard = self._read(at)
            stays = is_chosen[first_note + shard.notes] & (shard.sizes > 0)
            rows.append(self._lemma_of[shard.terms[np.repeat(stays, shard.sizes)]])
            sizes.append(shard.sizes[stays])
            note_of.append(first_note + shard.notes[stays])
        found, starts = np.concatenate(rows), np.concatenate([[0], *sizes]).cumsum(dtype=np.int32)
        del rows
        of_notes = np.concatenate(note_of).searchsorted(np.flatnonzero(is_chosen))
        by_note = self._by_lemma(found, np.append(starts[of_notes], starts[-1]))
        return by_note, self._by_lemma(found, np.append(starts, starts[-1]))  # so that there is one

    def _by_lemma(self, rows: Integers, bounds: Integers) -> csr_array:
        """Turn the lemmas of one context after another into a boolean (lemmas, contexts) matrix."""
        entries, shape = (np.ones(len(rows), bool), rows, bounds), (len(bounds) - 1, self._lemmas)
        (matrix := csr_array(entries, shape).T.tocsr()).sum_duplicates()
        return matrix

    def _read_shards(self) -> Iterator[Incidence]:
        """Yield the terms in each shard's sentences from disk, with each as its lemma's row."""
        for each in map(self._read, range(len(self._shards))):
            yield each._replace(terms=self._lemma_of[each.terms])

    def _sum_contexts(
        self, sums: Vectors, words: WordRows, rows: Integers, by_note: bool
    ) -> ContextSums:
        """Add the vectors of each given lemma's notes or sentences into `sums`, over all shards."""
        shards, (place_of, word_of) = self._shards, np.full((2, self._lemmas), -1, dtype=np.int32)
        place_of[rows], word_of[words.rows] = np.arange(len(rows)), np.arange(len(words.rows))
        step = partial(_sum_shard_contexts, words.vectors, word_of, place_of, by_note)
        counts, whole = np.zeros(len(rows), np.float32), np.zeros(sums.shape[1], np.float32)
        parts = shards.workers.local.map(step, self._read_shards(), "Summing contexts", len(shards))
        for places, part in parts:
            sums[places] += part.sums
            counts[places] += part.counts
            whole += part.whole
        return ContextSums(sums, counts, whole)


def _sum_shard_contexts(
    words: Vectors, word_of: Integers, place_of: Integers, by_note: bool, shard: Incidence
) -> tuple[Integers, ContextSums]:
    """Sum the vectors of the notes or sentences of each wanted lemma in one shard.

    `word_of` has each lemma's row in `words`, and `place_of` its row in the totals, or else -1.
    Return the rows of the wanted lemmas that the shard has, and their sums.
    """
    contexts = np.repeat(shard.notes, shard.sizes) if by_note else owners(shard.sizes)
    places, is_used = place_of[shard.terms], np.zeros(contexts.max(initial=0) + 1, dtype=bool)
    wanted = np.flatnonzero(places >= 0)
    is_used[contexts[wanted]] = True
    column_of, width = is_used.cumsum(dtype=np.int32) - 1, int(is_used.sum())

    read = np.flatnonzero(is_used[contexts])
    read = read[word_of[shard.terms[read]] >= 0]
    shape = width, len(words)
    vectors = present(column_of[contexts[read]], word_of[shard.terms[read]], shape) @ words
    vectors = unit(vectors) if by_note else vectors

    is_found = np.bincount(places := places[wanted]) > 0
    rows, shape = (is_found.cumsum(dtype=np.int32) - 1)[places], (int(is_found.sum()), width)
    within = present(rows, column_of[contexts[wanted]], shape)
    sums = ContextSums(within @ vectors, within.sum(axis=1), vectors.sum(axis=0))
    return np.flatnonzero(is_found), sums
