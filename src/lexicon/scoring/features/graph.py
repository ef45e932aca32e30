"""Features of a pair's place among the other likely pairs, for the judge's second stage.

If A is B and B is C, then A may be C. If "RA" is surely "room air", it is less likely "right arm".
"""

import numpy as np
from scipy.sparse import csr_array

from medsyn.lexicon.table.lemmas import Lemmas, Rows
from medsyn.support.arrays import Flags, Vectors, entries, overlaps

_LEAST_EDGE = 0.05
_LEAST_PATH = 0.25
_POWER = 4  # the root of a sum of powers is nearly the maximum, and is a matrix product


class Graph:
    """A graph of the lemmas, whose edges are the first stage's probabilities of synonymy."""

    def __init__(self, lemmas: Lemmas, edges: csr_array) -> None:
        """Keep the edges, and raise them to the fourth power for finding the strongest paths.

        A second copy has only the edges to lemmas that are too long to be abbreviations.
        """
        edges.sort_indices()  # which threads must not do at once
        self.edges, self._strong = edges, _weighted(edges, edges.data**_POWER)
        self._to_long = _weighted(edges, self._strong.data * ~lemmas.is_short[edges.indices])
        self._strong_totals, self._totals = self._strong.sum(axis=1), edges.sum(axis=1)

    def features(self, pairs: Rows) -> dict[str, Vectors]:
        """Compute features of each pair of lemmas from the graph of likely synonyms around it.

        They are the strength of paths through a third lemma, and each side's strongest rival and
        total weight of edges. A pair's own edge is left out. Each feature is (pairs,).
        """
        first, second = pairs.T
        own = entries(self.edges, first, second)
        found = {
            "path": _fourth_root(overlaps(self._strong, first, self._strong, second)),
            "path_by_long_form": _fourth_root(overlaps(self._to_long, first, self._strong, second)),
            "paths": np.log1p(overlaps(self.edges, first, self.edges, second)),
        }
        for side, rows, others in (("first", first, second), ("second", second, first)):
            # The other's neighbours are no rivals: the two may both be right.
            shared = overlaps(self._strong, rows, self.edges, others)
            rivals = self._strong_totals[rows] - own**_POWER - shared
            found[f"{side}_rival"] = _fourth_root(rivals)
            found[f"{side}_degree"] = np.log1p((self._totals[rows] - own).clip(min=0))
        return found


def edges_of(pairs: Rows, probabilities: Vectors, size: int) -> csr_array:
    """Build the symmetric sparse matrix of pairs' probabilities, leaving out those under 0.05."""
    kept = probabilities >= _LEAST_EDGE
    one_way = csr_array((probabilities[kept], tuple(pairs[kept].T)), shape=(size, size))
    return one_way.maximum(one_way.T).tocsr()


def two_steps_from(edges: csr_array, rows: Rows) -> Rows:
    """Return the pairs of one of `rows` and a lemma that two likely edges lead to from it."""
    first_steps = edges[rows]
    between = np.flatnonzero(np.bincount(first_steps.indices))
    paths = first_steps[:, between].power(_POWER) @ edges[between].power(_POWER)
    starts, ends = (paths >= _LEAST_PATH**_POWER).nonzero()
    return np.stack([rows[starts], ends], axis=1)


def edges_without(edges: csr_array, is_dropped: Flags) -> csr_array:
    """Return the edges less those at which either lemma is dropped."""
    is_lost = np.repeat(is_dropped, np.diff(edges.indptr)) | is_dropped[edges.indices]
    kept = edges.copy()
    kept.data[is_lost] = 0
    kept.eliminate_zeros()
    return kept


def _weighted(edges: csr_array, weights: Vectors) -> csr_array:
    """Return the same edges with other weights, without copying their indices."""
    return csr_array((weights, edges.indices, edges.indptr), shape=edges.shape)


def _fourth_root(sums: Vectors) -> Vectors:
    """Return the fourth root of sums of fourth powers, which is nearly their maximum, at most 1."""
    return np.asarray(sums.clip(0, 1) ** (1 / _POWER))
