"""Compares an occurrence's context with those in which the notes spell each sense out."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from medsyn.lexicon.table.spaces import in_blocks, word_vectors
from medsyn.lexicon.table.table import Table
from medsyn.lexicon.terms.cooccurrence import NEIGHBOUR_COLUMNS
from medsyn.support.arrays import Flags, Integers, Vectors, entries, incidence, owners, unit

# The log odds of a sense against "none of these" are a weighted sum.
_SENTENCE, _TOPIC, _NEIGHBOURS, _IN_NOTE, _NONE = 5.0, 4.0, 0.6, 1.5, 1.2
_FEW_NOTES, _FEW_OCCURRENCES = 3, 10  # below which a profile leans on what is usual


class WordVectors(NamedTuple):
    """A vector for each lemma word. Their sum over a sentence or a note is its context vector."""

    rows: dict[str, int]
    vectors: Vectors
    """(words + 1, features). The last is zero."""

    def rows_of(self, words: Iterable[str]) -> Integers:
        """Return each word's row in `vectors`, or -1, the row of zeros, for an unknown word."""
        return np.array([self.rows.get(word, -1) for word in words], dtype=np.int32)


class Profiles(NamedTuple):
    """The contexts in which each of some senses is usually met."""

    sentences: Vectors
    topics: Vectors
    """Each of these two is (senses, features), without `common`."""
    common: Vectors
    """(features,), the direction that all text shares."""
    unseen_neighbour: Vectors
    """(senses,), the log odds for a neighbouring word that the sense has never had."""
    neighbours: csr_array
    """(senses, neighbour columns), what the words that it has had add to that."""

    def log_odds(
        self,
        occurrence: Integers,
        sense: Integers,
        contexts: tuple[Vectors, Vectors],
        neighbours: Integers,
        is_spelled_out: Flags,
    ) -> Vectors:
        """Score how well an occurrence's sentence, note and neighbouring words fit a sense.

        `occurrence` and `sense` list the pairs to score, and `is_spelled_out` says for each if the
        note has the long form. `contexts` are the vectors of the occurrences' sentences and notes,
        and `neighbours` is (2, occurrences). The result is (pairs,), against "none of these".
        """
        sentences, notes = (_project_out(self.common, each) for each in contexts)
        before, after = neighbours[:, occurrence]
        beside = sum(
            entries(self.neighbours, sense, c) for c in (before, NEIGHBOUR_COLUMNS + after)
        )
        beside = beside + 2 * self.unseen_neighbour[sense]
        return np.asarray(
            _SENTENCE * _paired_cosines(sentences, occurrence, self.sentences, sense)
            + _TOPIC * _paired_cosines(notes, occurrence, self.topics, sense)
            + (_NEIGHBOURS * beside + _IN_NOTE * is_spelled_out - _NONE),
            dtype=np.float32,
        )


class Profiler:
    """Makes the context profiles of senses, from a table that has its neighbouring-word counts."""

    def __init__(self, table: Table) -> None:
        """Compute the table's word vectors, and how common each neighbouring word is overall."""
        self.table, self._vectors = table, word_vectors(table.lemmas, table.spaces.usage)
        [self._common] = unit((table.lemmas.occurrences @ self._vectors)[None])
        totals = table.counts.slots.sum(axis=0)
        self._neighbour_shares = (totals + 1) / (totals.sum() / 2 + NEIGHBOUR_COLUMNS)
        rows = np.flatnonzero(table.lemmas.is_word)[::-1]  # the first row of a key holds
        self.words = WordVectors(
            {table.lemmas.keys[row]: at for at, row in enumerate(rows.tolist())},
            np.pad(self._vectors[rows], ((0, 1), (0, 0))),
        )

    def profiles(self, senses: Sequence[Sequence[int]]) -> Profiles:
        """Sum up the sentences, notes and neighbouring words of each sense's long forms.

        A sense is given by the rows of its long forms. If those are rare, its profile leans on the
        single words of the first.
        """
        lemmas, spaces = self.table.lemmas, self.table.spaces
        longs = incidence(senses, len(lemmas))
        words = incidence((lemmas.rows_of(lemmas.rows[s[0]].words) for s in senses), len(lemmas))
        own, sizes = unit(words @ self._vectors), words.sum(axis=1)[:, None].clip(min=1)
        neighbours = self._neighbour_odds(longs @ self.table.counts.slots)
        longs.data *= lemmas.notes[longs.indices]
        sums = (
            each.summed(longs) + _FEW_NOTES * (own + each.summed(words) / sizes) / 2
            for each in (spaces.sentences, spaces.topics)
        )
        sentences, topics = (_project_out(self._common, each) for each in sums)
        return Profiles(sentences, topics, self._common, *neighbours)

    def _neighbour_odds(self, counts: csr_array) -> tuple[Vectors, csr_array]:
        """Turn each sense's counts of neighbouring words into smoothed log odds against all text.

        Return the odds for a word that a sense has never had, and what each other word adds.
        """
        scale, sense = counts.sum(axis=1) / 2 + _FEW_OCCURRENCES, owners(np.diff(counts.indptr))
        unseen = np.log(_FEW_OCCURRENCES / scale).clip(min=-1)
        odds = counts.data / self._neighbour_shares[counts.indices] + _FEW_OCCURRENCES
        counts.data = np.log(odds / scale[sense]).clip(-1, 4) - unseen[sense]
        counts.sort_indices()
        return unseen, counts


def _project_out(direction: Vectors, vectors: Vectors) -> Vectors:
    """Remove from each vector its component along a direction, and scale the rest to length 1."""
    return unit(vectors - np.outer(vectors @ direction, direction))


def _paired_cosines(one: Vectors, rows: Integers, other: Vectors, others: Integers) -> Vectors:
    """Return the cosine of each given row of one matrix with the paired row of another."""
    blocks = in_blocks(np.arange(len(rows)))
    return np.concatenate([np.einsum("pd,pd->p", one[rows[b]], other[others[b]]) for b in blocks])
