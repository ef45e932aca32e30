"""Everything that the judge may look at, for all lemmas of an index."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from medsyn.lexicon.knowledge.records import Knowledge, Listing
from medsyn.lexicon.table.lemmas import Lemmas, Rows, listed_senses
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.spaces import Spaces
from medsyn.lexicon.terms.cooccurrence import Cooccurrence
from medsyn.lexicon.terms.matching import Definition
from medsyn.support.arrays import Vectors, incidence
from medsyn.text.lemmas import bag_of, short_key

NEIGHBOURS = 48
_ENOUGH_LEMMAS = 300


@dataclass
class Table:
    """The lemmas, with their vectors, their use in the notes, and what vocabularies say of them."""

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
    """They reduce the spaces to one, in which neighbours are sought."""
    known_closeness: Vectors | None = None
    known_breadth: float | None = None
    """For a table that was stored, or an excerpt of one, `closeness` and `breadth` in the whole."""

    @property
    def breadth(self) -> float:
        """From 0 to 1, how far contexts can be trusted. In a handful of notes, all look alike."""
        return self.known_breadth or min(1, len(self.lemmas.frequent) / _ENOUGH_LEMMAS)

    @cached_property
    def joined(self) -> QuantisedVectors:
        return self.spaces.joined(self.axes)

    def neighbours(self, rows: Rows) -> tuple[Rows, Vectors]:
        """The closest frequent lemmas in the joined space and their cosines, each (rows, depth)."""
        from medsyn.lexicon.table.neighbours import nearest  # which a query need not wait for

        found, cosines = self._neighbours
        if len(new := np.unique(rows[found[rows, 0] < 0])):
            found[new], cosines[new] = nearest(self.joined, new, self.lemmas.frequent, NEIGHBOURS)
        return found[rows].astype(np.int64), cosines[rows]

    def closeness(self, rows: Rows) -> Vectors:
        """(rows, 2), the cosine of the nearest neighbour, and the mean of the ten nearest."""
        known = self.known_closeness
        return summarised(self.neighbours(rows)[1]) if known is None else known[rows]

    @cached_property
    def _neighbours(self) -> tuple[NDArray[np.int32], Vectors]:
        shape = len(self.lemmas), min(NEIGHBOURS, len(self.lemmas.frequent))
        return np.full(shape, -1, np.int32), np.zeros(shape, dtype=np.float32)

    @cached_property
    def listed(self) -> list[dict[str, Listing]]:
        """For each row, its listed long forms by their bags."""
        return [listed_senses(lemma, self.knowledge) for lemma in self.lemmas.rows]

    @cached_property
    def defined(self) -> list[Mapping[str, Definition]]:
        """For each row, the long forms that notes give it, by their bags."""
        found: dict[str, dict[str, Definition]] = defaultdict(dict)
        for each in sorted(self.definitions, key=lambda each: each.times):
            if (key := short_key(each.letters)) in self.lemmas.by_key:
                found[key][bag_of(each.long_form)] = each
        return [found.get(key, {}) for key in self.lemmas.keys]

    @cached_property
    def exact(self) -> csr_array:
        """(lemmas, concepts), where a lemma is an exact name."""
        return self._names(lambda scope: scope != "close")

    @cached_property
    def loose(self) -> csr_array:
        """(lemmas, concepts), where a lemma is a name of any scope."""
        return self._names(lambda scope: True)

    def _names(self, keeps: Callable[[str], bool]) -> csr_array:
        named = (self.knowledge.named.get(bag, {}) for bag in self.lemmas.bags)
        concepts = ([each for each in scopes if keeps(scopes[each])] for scopes in named)
        return incidence(concepts, len(self.knowledge.concepts))


def summarised(cosines: Vectors) -> Vectors:
    """`Table.closeness`, from the cosines of some rows' neighbours."""
    return np.stack([cosines[:, 0], cosines[:, :10].mean(axis=1)], axis=1)
