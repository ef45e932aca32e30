"""Compares an occurrence's context with those in which the notes spell each sense out."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from medsyn.lexicon.abbreviations.sense_evidence import SenseScorer, SpelledOut
from medsyn.lexicon.table.lemmas import Lemma
from medsyn.lexicon.table.spaces import word_vectors
from medsyn.lexicon.table.table import Table
from medsyn.lexicon.terms.cooccurrence import NEIGHBOUR_COLUMNS, neighbour_column
from medsyn.lexicon.terms.matching import Matches
from medsyn.lexicon.terms.pieces import LemmaTokens, group_numbers
from medsyn.support.arrays import Integers, Vectors, entries, incidence, owners, present, unit
from medsyn.text.abbreviations.short_forms import has_vowel
from medsyn.text.words import Phrase

# The log odds of a sense against "none of these" are a weighted sum.
SENTENCE, TOPIC, NEIGHBOURS = 5.0, 4.0, 0.6
_FEW_NOTES, _FEW_OCCURRENCES = 3, 10  # below which a profile leans on what is usual
_ROWS_AT_ONCE = 512  # which fit a core's cache


class ShortForm(NamedTuple):
    """A term of a table whose senses are to be told apart."""

    key: str
    lemma: Lemma
    senses: Sequence[Sequence[int]]
    """Each is the table's rows of its long forms."""

    @property
    def is_plural_word(self) -> bool:
        """Whether in lower case it is a word, and not an acronym's plural: "odds", "ODD"."""
        letters = self.lemma.key
        return self.key == f"{letters}s" and has_vowel(letters) and self.lemma.capitals > 0


class WordVectors(NamedTuple):
    """A vector for each lemma word. Their sum over a sentence or a note is its context vector."""

    rows: dict[str, int]
    vectors: Vectors
    """(words + 1, features). The last is zero."""

    def rows_of(self, words: Iterable[str]) -> Integers:
        """Return each word's row in `vectors`, or -1, the row of zeros, for an unknown word."""
        return np.fromiter(map(self.rows.get, words, repeat(-1)), np.int32)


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


class ProfileFit(NamedTuple):
    """Scores occurrences by their senses' profiles."""

    profiles: Profiles
    words: WordVectors
    own_vectors: Vectors
    """(short forms, features), which are no part of a context."""

    def log_odds(
        self, found: Matches, lemmas: LemmaTokens, occurrence: Integers, sense: Integers
    ) -> Vectors:
        """Score how well an occurrence's sentence, note and neighbouring words fit a sense.

        `occurrence` and `sense` list the pairs to score. The result is (pairs,).
        """
        profiles, words = self.profiles, self.words.rows_of(lemmas.types)[lemmas.ids]
        sentences = group_numbers(lemmas.sentence_ends)
        in_sentence, places = self._context_vectors(words, sentences, found.sentence, found.term)
        by_sentence = _paired_cosines(in_sentence, places[occurrence], profiles.sentences, sense)
        notes = found.note_of[sentences]
        in_note, places = self._context_vectors(words, notes, found.note, found.term)
        by_topic = _paired_cosines(in_note, places[occurrence], profiles.topics, sense)
        before, after = found.neighbours.map(neighbour_column, np.int32)[:, occurrence]
        beside = sum(
            entries(profiles.neighbours, sense, c) for c in (before, NEIGHBOUR_COLUMNS + after)
        )
        return np.asarray(
            SENTENCE * by_sentence
            + TOPIC * by_topic
            + NEIGHBOURS * (beside + 2 * profiles.unseen_neighbour[sense]),
            dtype=np.float32,
        )

    def _context_vectors(
        self, words: Integers, context_of: Integers, contexts: Integers, terms: Integers
    ) -> tuple[Vectors, Integers]:
        """Sum the vectors of the other words in each occurrence's context: its sentence or note.

        The first two arrays are (tokens,), and the last two (occurrences,). Return a unit vector
        for each distinct term of each context, and each occurrence's place among those.
        """
        used, contexts = np.unique(contexts, return_inverse=True)
        place_of = np.full(max(context_of.max(initial=0), used.max(initial=0)) + 1, -1, np.int32)
        place_of[used] = np.arange(len(used))
        tokens = np.flatnonzero(((rows := place_of[context_of]) >= 0) & (words >= 0))
        vectors, common = self.words.vectors, self.profiles.common
        sums = present(rows[tokens], words[tokens], (len(used), len(vectors))) @ vectors
        pairs, places = np.unique(contexts << 32 | terms, return_inverse=True)
        found = np.empty((len(pairs), vectors.shape[1]), np.float32)
        for at in range(0, len(pairs), _ROWS_AT_ONCE):
            some = pairs[at : at + _ROWS_AT_ONCE]
            others = sums.take(some >> 32, 0) - self.own_vectors.take(some & 2**32 - 1, 0)
            found[at : at + _ROWS_AT_ONCE] = unit(without(common, others))
        return found, places


class Profiler:
    """Makes the context profiles of senses, from a table that has its neighbouring-word counts."""

    def __init__(self, table: Table) -> None:
        """Compute the table's word vectors, and how common each neighbouring word is overall."""
        rows, vectors = word_vectors(table.lemmas, table.spaces.usage)
        self.table, self._word_rows = table, rows
        [self.common] = unit((table.lemmas.occurrences[rows] @ vectors)[None])
        totals = table.counts.slots.sum(axis=0)
        self._neighbour_shares = (totals + 1) / (totals.sum() / 2 + NEIGHBOUR_COLUMNS)
        places = reversed(list(enumerate(rows.tolist())))  # the first row of a key holds
        self.words = WordVectors(
            {table.lemmas.keys[row]: at for at, row in places},
            np.pad(vectors, ((0, 1), (0, 0))),
        )

    def scorer(self, shorts: Sequence[ShortForm]) -> SenseScorer:
        """Make a scorer that weighs the contexts of some short forms by their senses' profiles."""
        rows, spelled = self.table.lemmas.rows, []
        for each in shorts:
            phrases = [[rows[row].words for row in sense] for sense in each.senses]
            spelled.append(SpelledOut(each.key, each.lemma.key, each.is_plural_word, phrases))
        senses = [sense for each in shorts for sense in each.senses]
        profiles = self.profiles(senses, [rows[sense[0]].words for sense in senses])
        own = self.words.vectors[self.words.rows_of(each.letters for each in spelled)]
        return SenseScorer(spelled, ProfileFit(profiles, self.words, own))

    def profiles(self, senses: Sequence[Sequence[int]], names: Sequence[Phrase]) -> Profiles:
        """Sum up the sentences, notes and neighbouring words of each sense's long forms.

        A sense is given by the rows of its long forms. If those are rare, or it has none, its
        profile leans on the single words of its name.
        """
        lemmas, spaces = self.table.lemmas, self.table.spaces
        longs = incidence(senses, len(lemmas))
        words = incidence(map(lemmas.rows_of, names), len(lemmas))
        own = unit(words[:, self._word_rows] @ self.words.vectors[:-1])
        sizes = words.sum(axis=1)[:, None].clip(min=1)
        neighbours = self._neighbour_odds(longs @ self.table.counts.slots)
        longs.data *= lemmas.notes[longs.indices]
        sums = (
            each.summed(longs) + _FEW_NOTES * (own + each.summed(words) / sizes) / 2
            for each in (spaces.sentences, spaces.topics)
        )
        sentences, topics = (unit(without(self.common, each)) for each in sums)
        return Profiles(sentences, topics, self.common, *neighbours)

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


def without(direction: Vectors, vectors: Vectors) -> Vectors:
    """Remove from each vector its component along a direction."""
    return np.asarray(vectors - np.outer(vectors @ direction, direction))


def _paired_cosines(one: Vectors, rows: Integers, other: Vectors, others: Integers) -> Vectors:
    """Return the cosine of each given row of one matrix with the paired row of another."""
    found = np.empty(len(rows), np.float32)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        found[some] = np.vecdot(one.take(rows[some], 0), other.take(others[some], 0))
    return found
