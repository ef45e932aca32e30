"""Candidates between nodes, in arrays, and their ranking.

A node is a lemma in one of its meanings or in none. The senses of all its terms share it.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.abbreviations.meanings import MAX_MEANINGS
from medsyn.lexicon.table.lemmas import FREQUENT_NOTES, Rows
from medsyn.lexicon.table.table import Table
from medsyn.models import match_flags
from medsyn.support.arrays import Flags, Integers, places_within

NODES_EACH = MAX_MEANINGS + 1
NOT_SYNONYM, REVIEW = match_flags.NOT_SYNONYM.value, match_flags.MatchFlags.REVIEW.value
_SYNONYMS_KEPT, OTHERS_KEPT = 30, 12
_RARE_SHARE = 0.7


def node_of(row: Any, number: Any) -> Any:
    """From a lemma's row, and the number of its meaning or -1. They may be arrays."""
    return row * NODES_EACH + number + 1


class Edges(NamedTuple):
    """Each array is (edges,)."""

    sources: Rows
    targets: Rows
    scores: NDArray[np.float64]
    closeness: NDArray[np.float64]
    flags: Rows
    evidence: NDArray[np.object_]
    """A list of lines, or None."""

    @classmethod
    def of(cls, rows: Sequence[Sequence[object]]) -> Self:
        kinds = np.int64, np.int64, np.float64, np.float64, np.int64, object
        columns = ((row[at] for row in rows) for at in range(len(kinds)))
        return cls._make(map(np.fromiter, columns, kinds))

    @classmethod
    def joined(cls, parts: Iterable["Edges"]) -> Self:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def only(self, some: Flags | Integers) -> "Edges":
        return Edges._make(each[some] for each in self)


def worth(scores: NDArray[np.floating], closeness: NDArray[np.floating]) -> NDArray[np.floating]:
    """What orders the candidates that are no synonyms."""
    return np.asarray(scores + closeness / 10)


def ranked(edges: Edges, table: Table) -> Edges:
    """For each source, the likeliest synonyms and then the closest of the others."""
    scores = np.where(_yields(edges, table), _RARE_SHARE * edges.scores, edges.scores)
    is_other = edges.flags & NOT_SYNONYM > 0
    lists = 2 * edges.sources + is_other
    order = np.lexsort((-worth(scores, edges.closeness * is_other), lists))
    is_kept = places_within(lists[order]) < np.where(is_other[order], OTHERS_KEPT, _SYNONYMS_KEPT)
    return edges._replace(scores=scores).only(order[is_kept])


def _yields(edges: Edges, table: Table) -> Flags:
    """A rare candidate yields to a common one, unless the site itself vouches for it."""
    is_rare = table.lemmas.notes[edges.targets // NODES_EACH] < FREQUENT_NOTES
    yields: Flags = is_rare & (edges.flags & REVIEW == 0)
    for at in np.flatnonzero(yields & edges.evidence.astype(bool)).tolist():
        sources = (line.partition(": ")[0] for line in edges.evidence[at])
        yields[at] = set(table.knowledge.local).isdisjoint(sources)
    return yields
