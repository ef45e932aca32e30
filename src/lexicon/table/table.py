"""The table: everything that the judge may look at, for all the lemmas of an index."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from medsyn.lexicon.knowledge.records import Knowledge, Listing
from medsyn.lexicon.table.lazy import LazyRows
from medsyn.lexicon.table.lemmas import Lemmas, Rows, listed_senses
from medsyn.lexicon.table.neighbours import nearest
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.spaces import Spaces
from medsyn.lexicon.terms.cooccurrence import Cooccurrence
from medsyn.lexicon.terms.matching import Definition
from medsyn.support.arrays import Vectors, counted, incidence, sorted_distinct
from medsyn.text.lemmas import bag_of, short_key

if TYPE_CHECKING:
    from medsyn.support.workers import Workers

NEIGHBOURS = 48
_ENOUGH_LEMMAS = 300
PAIR_COUNTS = ("listed", "bracketed", "adjacent")
"""The counts that are (lemmas, lemmas)."""


class Pool(NamedTuple):
    """The frequent lemmas, among which neighbours are sought."""

    rows: Rows
    vectors: QuantisedVectors
    """In the joined space."""


@dataclass
class Table:
    """The lemmas, with their vectors, their use in the notes, and what vocabularies say of them.

    A stored table, or an excerpt of one, is given some of the cached properties ready-made.
    """

    lemmas: Lemmas
    spaces: Spaces
    counts: Cooccurrence
    knowledge: Knowledge
    definitions: Sequence[Definition]
    has_own_encoder: bool
    """Whether the vectors come from the encoder that the judge was fitted with."""
    terseness: float
    """Of the notes, from 0 for prose to 1 for telegraphic ones."""
    axes: Vectors
    """They reduce the spaces to one, the joined space, in which neighbours are sought."""

    @classmethod
    def empty(cls) -> "Table":
        """Return a table with no lemmas, which a first build extends."""
        nothing = np.zeros((0, 1), dtype=np.float32)
        spaces = Spaces._make([QuantisedVectors.of(nothing)] * len(Spaces._fields))
        return cls(Lemmas([]), spaces, no_counts(0), Knowledge([], [], {}), [], False, 0, nothing)

    def extended(self, lemmas: Lemmas, rows: Rows, spaces: Spaces, **changes: Any) -> "Table":
        """Return a table for `lemmas`, with new vectors in the given rows and the old elsewhere.

        `changes` are new values for other fields. No old vector is copied.
        """
        changes.setdefault("counts", _resized(self.counts, len(lemmas)))
        table = replace(self, lemmas=lemmas, spaces=self.spaces.with_rows(rows, spaces), **changes)
        table.known_closeness[: len(self.lemmas)] = self.known_closeness
        table.known_closeness[rows] = np.nan
        return table

    def excerpt(self, rows: Rows) -> "Table":
        """Return a small table of some rows, in which their pairs get the same features as here."""
        seen = np.flatnonzero(self.lemmas.notes[rows])
        has_notes = counted(seen, seen, (len(rows), len(rows)))  # a diagonal of 0 and 1
        counts = {name: has_notes @ each[rows] for name, each in self.counts._asdict().items()}
        counts |= {name: counts[name][:, rows] @ has_notes for name in PAIR_COUNTS}
        lemmas = Lemmas([self.lemmas.rows[row] for row in rows.tolist()])
        part = replace(self, lemmas=lemmas, spaces=self.spaces.take(rows))
        part.counts, part.known_closeness = Cooccurrence(**counts), self.closeness(rows)
        part.breadth, part.adjacent_words = self.breadth, self.adjacent_words[rows]
        part.definitions_by_key = self.definitions_by_key
        return part

    def without_caches(self) -> "Table":
        """Return a copy that keeps only the lookups and counts that are saved, to free the rest."""
        notes, sentences, *_ = no_counts(len(self.lemmas))
        table = replace(self, counts=self.counts._replace(notes=notes, sentences=sentences))
        table.pool, table.known_closeness = self.pool, self.closeness(np.arange(len(self.lemmas)))
        return table

    @cached_property
    def breadth(self) -> float:
        """How far contexts can be trusted, from 0 to 1. In a handful of notes, all look alike."""
        return min(1, len(self.lemmas.frequent) / _ENOUGH_LEMMAS)

    @cached_property
    def adjacent_words(self) -> Vectors:
        """How often each lemma stands directly beside an indexed single word."""
        return np.asarray(self.counts.adjacent @ self.lemmas.is_word)

    @cached_property
    def joined(self) -> QuantisedVectors:
        """Each lemma's vector in the joined space, which combines its meaning and its contexts."""
        return self.spaces.joined(self.axes)

    def joined_at(self, rows: Rows) -> QuantisedVectors:
        """Return some rows of `joined`, without working it out for all if that is not yet done."""
        if "joined" in vars(self):
            return self.joined.take(rows)
        return self.spaces.take(rows).joined(self.axes)

    def reuse_pool(self, earlier: Pool, fresh: Rows) -> None:
        """Make the pool from that of the table which this one extends by the `fresh` rows."""
        rows, places = self.lemmas.frequent, np.full(len(self.lemmas), -1)
        places[earlier.rows], places[fresh] = np.arange(len(earlier.rows)), -1
        new = rows[places[rows] < 0]
        places[new] = len(earlier.rows) + np.arange(len(new))
        vectors = QuantisedVectors.joined([earlier.vectors, self.joined_at(new)])
        self.pool = Pool(rows, vectors.take(places[rows]))

    @cached_property
    def pool(self) -> Pool:
        """The frequent lemmas and their joined vectors, among which neighbours are sought."""
        return Pool(self.lemmas.frequent, self.joined.take(self.lemmas.frequent))

    def neighbours(self, rows: Rows) -> tuple[Rows, Vectors]:
        """Return each row's nearest frequent lemmas and their cosines, both (rows, depth)."""
        self.search_neighbours(rows)
        _, found, cosines = self._neighbour_cache
        return found[rows].astype(np.int64), cosines[rows]

    def search_neighbours(self, rows: Rows, workers: "Workers | None" = None) -> None:
        """Find and keep the neighbours that some rows still lack, all in one search."""
        is_known, found, cosines = self._neighbour_cache
        if len(new := sorted_distinct(rows[~is_known[rows]])):
            vectors = self.joined_at(new)
            found[new], cosines[new] = nearest(new, vectors, *self.pool, found.shape[1], workers)
            is_known[new] = True

    def closeness(self, rows: Rows) -> Vectors:
        """Return each row's cosine with its nearest neighbour, and the mean for its ten nearest."""
        if len(unknown := rows[np.isnan(self.known_closeness[rows, 0])]):
            _, cosines = self.neighbours(unknown)
            self.known_closeness[unknown] = np.c_[cosines[:, 0], cosines[:, :10].mean(axis=1)]
        return self.known_closeness[rows]

    @cached_property
    def known_closeness(self) -> Vectors:
        """The cache behind `closeness`, (lemmas, 2), with NaN where it is yet to be worked out."""
        return np.full((len(self.lemmas), 2), np.nan, dtype=np.float32)

    @cached_property
    def _neighbour_cache(self) -> tuple[NDArray[np.bool_], NDArray[np.int32], Vectors]:
        """Empty arrays for whether each lemma was searched, its neighbours, and their cosines."""
        shape = len(self.lemmas), min(NEIGHBOURS, len(self.pool.rows))
        return np.zeros(shape[0], bool), np.zeros(shape, np.int32), np.zeros(shape, np.float32)

    @cached_property
    def listed(self) -> Sequence[dict[str, Listing]]:
        """For each row, the long forms that vocabularies list for it, keyed by their bags."""
        rows, knowledge = self.lemmas.rows, self.knowledge
        return LazyRows(len(rows), lambda row: listed_senses(rows[row], knowledge))

    @cached_property
    def defined(self) -> Sequence[Mapping[str, Definition]]:
        """For each row, the long forms that the notes define it as, keyed by their bags."""
        keys, stated = self.lemmas.keys, self.definitions_by_key
        return LazyRows(
            len(keys),
            lambda row: {bag_of(each.long_form): each for each in stated.get(keys[row], ())},
        )

    @cached_property
    def definitions_by_key(self) -> Mapping[str, Sequence[Definition]]:
        """The notes' definitions of each short form, by its key, with the commonest last."""
        found = defaultdict[str, list[Definition]](list)
        for each in sorted(self.definitions, key=lambda each: each.times):
            found[short_key(each.letters)].append(each)
        return found

    @cached_property
    def exact(self) -> csr_array:
        """A (lemmas, concepts) matrix with 1 where the lemma is an exact name of the concept."""
        return self._names(lambda scope: scope != "close")

    @cached_property
    def loose(self) -> csr_array:
        """A (lemmas, concepts) matrix with 1 where the lemma is any name of the concept."""
        return self._names(lambda scope: True)

    def _names(self, has_wanted_scope: Callable[[str], bool]) -> csr_array:
        """Build the (lemmas, concepts) matrix of the vocabulary names that have a wanted scope."""
        named = (self.knowledge.named.get(bag, {}) for bag in self.lemmas.bags)
        concepts = ([each for each in scopes if has_wanted_scope(scopes[each])] for scopes in named)
        return incidence(concepts, len(self.knowledge.concepts))


def no_counts(size: int) -> Cooccurrence:
    """Return co-occurrence counts that are all zero, for `size` lemmas."""
    widths = {name: size if name in PAIR_COUNTS else 1 for name in Cooccurrence._fields}
    return Cooccurrence._make(csr_array((size, n), dtype=np.float32) for n in widths.values())


def padded(matrix: csr_array, rows: int, columns: int) -> csr_array:
    """Return a sparse matrix grown to a larger shape with zeros, sharing the original's data."""
    starts = np.pad(matrix.indptr, (0, rows - matrix.shape[0]), mode="edge")
    return csr_array((matrix.data, matrix.indices, starts), shape=(rows, columns))


def _resized(counts: Cooccurrence, size: int) -> Cooccurrence:
    """Return the co-occurrence counts with zeros appended for new lemmas, up to `size`."""
    return Cooccurrence._make(
        padded(each, size, size if name in PAIR_COUNTS else each.shape[1])
        for name, each in counts._asdict().items()
    )
