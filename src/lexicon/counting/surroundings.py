"""Which terms share a sentence or a note, for all the text. It is kept on disk, by shard."""

import weakref
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from medsyn.lexicon.shards.notes import Shards
from medsyn.support.arrays import Integers, Vectors, counted, owners, unit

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


class Spool:
    """Each shard's `Incidence`, in a file that has no name and so cannot be left behind."""

    def __init__(self, shards: Shards) -> None:
        self.shards, self._file = shards, TemporaryFile(dir=shards.shelf.folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, incidence: Incidence) -> None:
        for each in incidence:
            np.save(self._file, each)

    def __iter__(self) -> Iterator[Incidence]:
        self._file.seek(0)
        for _ in range(len(self.shards)):
            yield Incidence(*(np.load(self._file) for _ in Incidence._fields))


class Surroundings:
    """Sums vectors over where each lemma occurs. `lemma_of` is (terms,)."""

    def __init__(self, spool: Spool, lemma_of: Integers, lemmas: int) -> None:
        self._spool, self._lemma_of, self._lemmas = spool, lemma_of.astype(np.int32), lemmas

    def in_sentences(self, words: Vectors) -> tuple[Vectors, Vectors]:
        """The sum of the words in each lemma's sentences, and (lemmas,), how many those are."""
        sums = np.zeros_like(words)
        for start in range(0, words.shape[1], _FEATURES_AT_ONCE):
            columns = slice(start, start + _FEATURES_AT_ONCE)
            counts, _ = self._add(sums[:, columns], words[:, columns], by_note=False)
        return sums, counts

    def in_notes(self, words: Vectors) -> Vectors:
        """The sum of each lemma's notes. A note is its words' direction, less the usual one."""
        counts, whole = self._add(sums := np.zeros_like(words), words, by_note=True)
        sums -= np.outer(counts, whole / len(self._spool.shards.lengths))
        return sums

    def sample(self) -> tuple[csr_array, csr_array]:
        """(lemmas, notes) and (lemmas, sentences), of 0 and 1, in an even sample of the notes."""
        shards, notes, sentences = self._spool.shards, [], []
        chosen = np.split(shards.even_sample(PAIRED_CHARACTERS), shards.first_notes[1:-1])
        for (rows, sizes, note_of), is_chosen in zip(self._by_lemma(), chosen, strict=True):
            sentence = owners(sizes)
            rows, sentence = rows[stays := is_chosen[note_of][sentence]], sentence[stays]
            used, columns = np.unique(sentence, return_inverse=True)
            sentences.append(counted(columns, rows, (len(used), self._lemmas)).sign().T)
            columns = (is_chosen.cumsum() - 1)[note_of[sentence]]
            notes.append(counted(columns, rows, (is_chosen.sum(), self._lemmas)).sign().T)
        sentences.append(csr_array((1, self._lemmas), dtype=np.float32).T)  # so that there is one
        return hstack(notes, format="csc").tocsr(), hstack(sentences, format="csc").tocsr()

    def _by_lemma(self) -> Iterator[Incidence]:
        return (each._replace(terms=self._lemma_of[each.terms]) for each in self._spool)

    def _add(self, sums: Vectors, words: Vectors, by_note: bool) -> tuple[Vectors, Vectors]:
        """Add to `sums`, and return the totals of `_Sums.counts` and `_Sums.whole`."""
        shards, step = self._spool.shards, partial(_sums, words, np.asarray(words.any(1)), by_note)
        counts, whole = np.zeros(self._lemmas, np.float32), np.zeros(words.shape[1], np.float32)
        parts = shards.workers.local.map(step, self._by_lemma(), "Summing contexts", len(shards))
        for part in parts:
            sums[part.rows] += part.sums
            counts[part.rows] += part.counts
            whole += part.whole
        return counts, whole


class _Sums(NamedTuple):
    rows: Integers
    sums: Vectors
    counts: Vectors
    whole: Vectors
    """(features,), of all the contexts."""


def _sums(words: Vectors, has_vector: NDArray[np.bool_], by_note: bool, shard: Incidence) -> _Sums:
    is_present, sentences = np.bincount(shard.terms) > 0, owners(shard.sizes)
    rows, local = np.flatnonzero(is_present), (is_present.cumsum() - 1)[shard.terms]
    contexts = shard.notes[sentences] if by_note else sentences
    within = counted(local, contexts, (len(rows), int(contexts.max(initial=0)) + 1)).sign()
    is_word = has_vector[rows]
    vectors = within[np.flatnonzero(is_word)].T.tocsr() @ words[rows[is_word]]
    vectors = unit(vectors) if by_note else vectors
    return _Sums(rows, within @ vectors, within.sum(axis=1), vectors.sum(axis=0))
