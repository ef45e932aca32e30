"""Edges: links between nodes, held in arrays.

A node is a lemma in one of its senses or in none. All the terms of that lemma share it.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.abbreviations.meanings import MAX_MEANINGS
from medsyn.lexicon.scoring.relations import Trace
from medsyn.lexicon.scoring.rules import LINK_RULES, STEPS
from medsyn.lexicon.table.lemmas import Rows
from medsyn.support.arrays import Flags, Integers, Vectors, firsts, owners, ranges
from medsyn.support.lookup import Lookup

NODES_EACH = MAX_MEANINGS + 1


def node_of(row: Any, number: Any) -> Any:
    """Return the node for a lemma's row and its sense's number, or -1 for none. Arrays work too."""
    return row * NODES_EACH + number + 1


class Edge(NamedTuple):
    """One edge that does not come from a scored pair."""

    source: int
    target: int
    score: float
    flags: int
    evidence: Sequence[str] | None = None


class Edges(NamedTuple):
    """Each array is (edges, ...)."""

    sources: Rows
    targets: Rows
    scores: Vectors
    flags: Rows
    evidence: NDArray[np.object_]
    """A list of lines, or None."""
    closeness: Vectors
    trace: Trace

    @classmethod
    def of(cls, edges: Sequence[Edge]) -> Self:
        """Convert single edges that the judge never scored to arrays, with empty traces."""
        kinds = np.int64, np.int64, np.float32, np.int64, object
        columns = (np.fromiter((e[at] for e in edges), kind) for at, kind in enumerate(kinds))
        trace = np.full((len(edges), len(STEPS) - len(LINK_RULES)), np.nan, dtype=np.float16)
        return cls._make([*columns, np.ones(len(edges), np.float32), trace])

    @classmethod
    def joined(cls, parts: Iterable["Edges"]) -> Self:
        """Concatenate several sets of edges."""
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def only(self, some: Flags | Integers) -> "Edges":
        """Return the edges that a mask or an array of positions selects."""
        places = np.flatnonzero(some) if some.dtype == bool else some
        return Edges._make(each.take(places, axis=0) for each in self)

    def replaced_by(self, derived: "Edges") -> "Edges":
        """Return these edges and then the `derived` ones, which replace any between the same nodes.

        A derived edge starts from the score and trace of the one that it replaces, or else from 0,
        so that it is a rule that raises it.
        """
        old, new = ((each.sources << 32) + each.targets for each in (self, derived))
        replaced = np.flatnonzero((places := Lookup(new)(old)) >= 0)
        replacing = places[replaced]
        added = derived._replace(scores=np.zeros_like(derived.scores), trace=derived.trace.copy())
        added.scores[replacing], added.trace[replacing] = (
            self.scores[replaced],
            self.trace[replaced],
        )
        return Edges.joined([self.only(np.delete(np.arange(len(old)), replaced)), added])


class SenseNodes:
    """Which node each sense of a term belongs to. By node, and then the commonest sense first."""

    def __init__(self, ids: Rows, nodes: Rows) -> None:
        """Keep the senses' ids and ascending nodes, and index where each node's senses are."""
        self.ids, self.nodes = ids, nodes
        self.rows: Rows = nodes // NODES_EACH
        """The row of each sense's lemma."""
        starts = firsts(nodes)
        self._place_of = Lookup(nodes[starts])
        # The last of each is for a node without senses, whose place is -1.
        self._starts = np.append(starts, len(nodes))
        self._sizes = np.diff(self._starts, append=len(nodes))

    @classmethod
    def of(cls, senses: Iterable[tuple[int, int, int]]) -> Self:
        """Sort senses, each given as its id, its node and its number of notes, into arrays."""
        ids, nodes, notes = np.array(list(senses), dtype=np.int64).reshape(-1, 3).T
        order = np.lexsort((-notes, nodes))
        return cls(ids[order], nodes[order])

    def count_at(self, nodes: Rows) -> Rows:
        """Return how many senses belong to each of some nodes."""
        return self._sizes[self._place_of(nodes)]

    def senses_at(self, nodes: Rows) -> tuple[Integers, Rows]:
        """Return, for every sense of some nodes, its node's position among those and its own id."""
        sizes = self._sizes[places := self._place_of(nodes)]
        return owners(sizes), self.ids[ranges(self._starts[places], sizes)]
