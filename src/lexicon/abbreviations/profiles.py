"""Compares an occurrence's context with those in which the notes spell each meaning out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from medsyn.lexicon.table.spaces import in_blocks, word_vectors
from medsyn.lexicon.table.table import Table
from medsyn.lexicon.terms.cooccurrence import SLOTS, slot
from medsyn.support.arrays import Integers, Vectors, entries, incidence, owners, unit
from medsyn.text.lemmas import lemma_words
from medsyn.text.words import Phrase

# The log odds of a sense against "none of these" are a weighted sum.
_SENTENCE, _TOPIC, _NEIGHBOURS, _IN_NOTE, _NONE = 5.0, 4.0, 0.6, 1.5, 1.2
_FEW_NOTES, _FEW_OCCURRENCES = 3, 10  # below which a profile leans on what is usual


class Context(NamedTuple):
    """A sentence or a note."""

    words: str
    """Its lemma words, between spaces."""
    vector: Vectors


class WordVectors(NamedTuple):
    """They sum to a context."""

    rows: dict[str, int]
    vectors: Vectors
    """(words + 1, features). The last is zero."""

    def of(self, word: str) -> Vectors:
        return np.asarray(self.vectors[self.rows.get(word, -1)])

    def context(self, text: str) -> Context:
        words = lemma_words(text)
        rows = sorted({self.rows[word] for word in words if word in self.rows})
        return Context(f" {' '.join(words)} ", self.vectors[rows].sum(axis=0))


class Profiles(NamedTuple):
    """Where each of some meanings is usually met."""

    sentences: Vectors
    topics: Vectors
    """Each of these two is (meanings, features), without `common`."""
    common: Vectors
    """(features,), the direction that all text shares."""
    elsewhere: Vectors
    """(meanings,), the log odds for an adjacent word that it has never had."""
    slots: csr_array
    """(meanings, slots), what the others add to that."""
    phrases: list[list[Phrase]]
    """The long forms of each."""

    def of_one(
        self, own: Vectors, beside: tuple[str, str], near: Context, note: Context
    ) -> Vectors:
        """(meanings,), `evidence` for one occurrence. `own` is the vector of its short form."""
        spelled = [any(f" {' '.join(e)} " in note.words for e in some) for some in self.phrases]
        pairs = np.array([(0, number) for number in range(len(spelled))]).reshape(-1, 2)
        contexts = (near.vector - own)[None], (note.vector - own)[None]
        slots = np.array([[slot(word)] for word in beside])
        return self.evidence(pairs, contexts, slots, np.array(spelled))

    def evidence(
        self,
        pairs: Integers,
        contexts: tuple[Vectors, Vectors],
        slots: Integers,
        is_in_note: NDArray[np.bool_],
    ) -> Vectors:
        """(pairs,), log odds against "none of these", for pairs of an occurrence and a meaning.

        `contexts` are the occurrences' sentences and notes, and `slots` is (2, occurrences).
        `is_in_note` says for each pair whether the note spells the meaning out.
        """
        occurrence, meaning = pairs.astype(np.int64).T
        near, topic = (_without(self.common, each) for each in contexts)
        beside = slots[0][occurrence], SLOTS + slots[1][occurrence]
        odds = 2 * self.elsewhere[meaning] + sum(entries(self.slots, meaning, s) for s in beside)
        return np.asarray(
            _SENTENCE * _cosines(near, occurrence, self.sentences, meaning)
            + _TOPIC * _cosines(topic, occurrence, self.topics, meaning)
            + (_NEIGHBOURS * odds + _IN_NOTE * is_in_note - _NONE),
            dtype=np.float32,
        )


class Disambiguator:
    """Makes the profiles of a table's meanings."""

    def __init__(self, table: Table) -> None:
        self._table, self._words = table, word_vectors(table.lemmas, table.spaces.usage)
        [self._common] = unit((table.lemmas.occurrences @ self._words)[None])
        totals = table.counts.slots.sum(axis=0)
        self._usual = (totals + 1) / (totals.sum() / 2 + SLOTS)
        rows = np.flatnonzero(table.lemmas.is_word)[::-1]  # the first row of a key holds
        self.words = WordVectors(
            {table.lemmas.keys[row]: at for at, row in enumerate(rows.tolist())},
            np.pad(self._words[rows], ((0, 1), (0, 0))),
        )

    def profiles(self, meanings: Sequence[Sequence[int]]) -> Profiles:
        """Each meaning is given by the rows of its long forms."""
        lemmas, spaces = self._table.lemmas, self._table.spaces
        longs = incidence(meanings, len(lemmas))
        words = incidence((lemmas.rows_of(lemmas.rows[m[0]].words) for m in meanings), len(lemmas))
        own, sizes = unit(words @ self._words), words.sum(axis=1)[:, None].clip(min=1)
        counts = longs @ self._table.counts.slots
        longs.data *= lemmas.notes[longs.indices]
        sentences, topics = (
            each.summed(longs) + _FEW_NOTES * (own + each.summed(words) / sizes) / 2
            for each in (spaces.sentences, spaces.topics)
        )
        scale, meaning = counts.sum(axis=1) / 2 + _FEW_OCCURRENCES, owners(np.diff(counts.indptr))
        elsewhere = np.log(_FEW_OCCURRENCES / scale).clip(min=-1)
        odds = (counts.data / self._usual[counts.indices] + _FEW_OCCURRENCES) / scale[meaning]
        counts.data = np.log(odds).clip(-1, 4) - elsewhere[meaning]
        counts.sort_indices()
        distinctive = _without(self._common, sentences), _without(self._common, topics)
        phrases = [[lemmas.rows[row].words for row in rows] for rows in meanings]
        return Profiles(*distinctive, self._common, elsewhere, counts, phrases)


def _without(direction: Vectors, vectors: Vectors) -> Vectors:
    return unit(vectors - np.outer(vectors @ direction, direction))


def _cosines(one: Vectors, rows: Integers, other: Vectors, others: Integers) -> Vectors:
    blocks = in_blocks(np.arange(len(rows)))
    return np.concatenate([np.einsum("pd,pd->p", one[rows[b]], other[others[b]]) for b in blocks])
