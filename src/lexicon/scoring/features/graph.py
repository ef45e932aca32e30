"""Features of a pair's place among the other likely pairs, for the judge's second look.

If A is B and B is C, then A may be C. If "RA" is surely "room air", it is less likely "right arm".
"""

import numpy as np
from scipy.sparse import csr_array, diags_array

from medsyn.lexicon.table.lemmas import Lemmas, Rows
from medsyn.support.arrays import Vectors, entries, overlaps

_LEAST_EDGE = 0.05
_LEAST_PATH = 0.25
_POWER = 4  # the root of a sum of powers is nearly the maximum, and is a matrix product


class Graph:
    """The lemmas, joined by the probabilities of the first look."""

    def __init__(self, lemmas: Lemmas, edges: csr_array) -> None:
        self.edges = edges
        self._strong = self.edges.power(_POWER)
        is_long = np.array([not lemma.is_short for lemma in lemmas.rows], dtype=np.float32)
        self._to_long = (self._strong @ diags_array(is_long)).tocsr()

    def two_steps_apart(self) -> Rows:
        """(pairs, 2), the ends of likely paths."""
        return np.stack((self._strong @ self._strong >= _LEAST_PATH**_POWER).nonzero(), axis=1)

    def features(self, pairs: Rows) -> dict[str, Vectors]:
        """Each is (pairs,). A pair's own edge is left out."""
        first, second = pairs.T
        own = entries(self.edges, first, second)
        found = {
            "path": _root(overlaps(self._strong, first, self._strong, second)),
            "path_by_long_form": _root(overlaps(self._to_long, first, self._strong, second)),
            "paths": np.log1p(overlaps(self.edges, first, self.edges, second)),
        }
        for side, rows, others in (("first", first, second), ("second", second, first)):
            # The other's neighbours are no rivals: the two may both be right.
            shared = overlaps(self._strong, rows, self.edges, others)
            rivals = self._strong.sum(axis=1)[rows] - own**_POWER - shared
            found[f"{side}_rival"] = _root(rivals)
            found[f"{side}_degree"] = np.log1p((self.edges.sum(axis=1)[rows] - own).clip(min=0))
        return found


def edges_of(pairs: Rows, chances: Vectors, size: int) -> csr_array:
    """(size, size), symmetric, with the chances of the pairs that are at all likely."""
    kept = chances >= _LEAST_EDGE
    one_way = csr_array((chances[kept], tuple(pairs[kept].T)), shape=(size, size))
    return one_way.maximum(one_way.T).tocsr()


def _root(sums: Vectors) -> Vectors:
    return np.asarray(sums.clip(0, 1) ** (1 / _POWER))
