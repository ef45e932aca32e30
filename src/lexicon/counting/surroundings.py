"""Which terms share a sentence or a note, for all the text. It is kept on disk, by shard."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from medsyn.lexicon.shards.notes import Shards
from medsyn.support.arrays import Flags, Integers, Vectors, counted, owners, unit
from medsyn.support.spool import Spool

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


class Incidences:
    """Each shard's `Incidence`, on disk."""

    def __init__(self, shards: Shards) -> None:
        self.shards, self._spool = shards, Spool(shards.store.folder)

    def add(self, incidence: Incidence) -> None:
        self._spool.add(*incidence)

    def __iter__(self) -> Iterator[Incidence]:
        arrays = iter(self._spool)
        return map(Incidence, arrays, arrays, arrays)


class Around(NamedTuple):
    """Sums over the contexts of some lemmas."""

    sums: Vectors
    """(lemmas, features)"""
    counts: Vectors
    """(lemmas,), of the contexts."""
    whole: Vectors
    """(features,), of the contexts that have any of the lemmas."""


class Surroundings:
    """Sums vectors over where lemmas occur. `lemma_of` is (terms,)."""

    def __init__(self, spool: Incidences, lemma_of: Integers, lemmas: int) -> None:
        self._spool, self._lemma_of, self._lemmas = spool, lemma_of.astype(np.int32), lemmas
        self.notes = len(spool.shards.lengths)

    def in_sentences(self, words: Vectors, rows: Integers) -> Around:
        """Of the words in the sentences of `rows`."""
        sums, wholes = np.zeros((len(rows), words.shape[1]), np.float32), []
        width = _FEATURES_AT_ONCE * max(1, self._lemmas // (4 * len(rows) + 1))
        for start in range(0, words.shape[1], width):
            columns = slice(start, start + width)
            _, counts, whole = self._add(sums[:, columns], words[:, columns], rows, by_note=False)
            wholes.append(whole)
        return Around(sums, counts, np.concatenate(wholes))

    def in_notes(self, words: Vectors, rows: Integers) -> Around:
        """Of the notes of `rows`. A note is the direction of its words."""
        return self._add(np.zeros((len(rows), words.shape[1]), np.float32), words, rows, True)

    def sample(self) -> tuple[csr_array, csr_array]:
        """(lemmas, notes) and (lemmas, sentences), of booleans, in an even sample of the notes."""
        shards, notes, sentences = self._spool.shards, [], []
        chosen = np.split(shards.even_sample(PAIRED_CHARACTERS), shards.first_notes[1:-1])
        for (rows, sizes, note_of), is_chosen in zip(self._by_lemma(), chosen, strict=True):
            sentence = owners(sizes)
            rows, sentence = rows[stays := is_chosen[note_of][sentence]], sentence[stays]
            used, columns = np.unique(sentence, return_inverse=True)
            sentences.append(counted(columns, rows, (len(used), self._lemmas)).astype(bool).T)
            columns = (is_chosen.cumsum() - 1)[note_of[sentence]]
            notes.append(counted(columns, rows, (is_chosen.sum(), self._lemmas)).astype(bool).T)
        sentences.append(csr_array((1, self._lemmas), dtype=bool).T)  # so that there is one
        return hstack(notes, format="csc").tocsr(), hstack(sentences, format="csc").tocsr()

    def _by_lemma(self) -> Iterator[Incidence]:
        return (each._replace(terms=self._lemma_of[each.terms]) for each in self._spool)

    def _add(self, sums: Vectors, words: Vectors, rows: Integers, by_note: bool) -> Around:
        place_of = np.full(self._lemmas, -1, dtype=np.int32)
        place_of[rows] = np.arange(len(rows))
        shards, step = (
            self._spool.shards,
            partial(_sums, words, np.asarray(words.any(1)), place_of, by_note),
        )
        counts, whole = np.zeros(len(rows), np.float32), np.zeros(words.shape[1], np.float32)
        parts = shards.workers.local.map(step, self._by_lemma(), "Summing contexts", len(shards))
        for places, part in parts:
            sums[places] += part.sums
            counts[places] += part.counts
            whole += part.whole
        return Around(sums, counts, whole)


def _sums(
    words: Vectors, has_vector: Flags, place_of: Integers, by_note: bool, shard: Incidence
) -> tuple[Integers, Around]:
    """For the lemmas of a shard that have a place, with those places."""
    contexts = np.repeat(shard.notes, shard.sizes) if by_note else owners(shard.sizes)
    places, is_used = place_of[shard.terms], np.zeros(contexts.max(initial=0) + 1, dtype=bool)
    is_used[contexts[places >= 0]] = True
    column_of, width = is_used.cumsum(dtype=np.int32) - 1, int(is_used.sum())

    def incidence(rows: Integers, is_kept: Flags) -> tuple[Integers, csr_array]:
        is_present = np.bincount(rows := rows[is_kept]) > 0
        local, shape = (is_present.cumsum() - 1)[rows], (int(is_present.sum()), width)
        matrix = counted(local, column_of[contexts[is_kept]], shape)
        matrix.data[:] = 1
        return np.flatnonzero(is_present), matrix

    used, of_words = incidence(shard.terms, has_vector[shard.terms] & is_used[contexts])
    vectors = of_words.T.tocsr() @ words[used]
    vectors = unit(vectors) if by_note else vectors
    found, within = incidence(places, places >= 0)
    return found, Around(within @ vectors, within.sum(axis=1), vectors.sum(axis=0))
