"""Gives the verdicts on pairs of lemmas to the senses that they are about."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from medsyn.lexicon.abbreviations.meanings import PLAUSIBLE, Meaning
from medsyn.lexicon.abbreviations.sense_counts import NO_SENSE, Confidence
from medsyn.lexicon.building.edges import (
    NODES_EACH,
    NOT_SYNONYM,
    OTHERS_KEPT,
    REVIEW,
    Edges,
    node_of,
    worth,
)
from medsyn.lexicon.scoring.evidence import SOURCED, evidence_for
from medsyn.lexicon.scoring.relations import ScoredPairs, turned
from medsyn.lexicon.table.lemmas import FREQUENT_NOTES, Lemmas, Rows
from medsyn.lexicon.table.spaces import in_blocks
from medsyn.lexicon.table.table import Table
from medsyn.models.match_flags import MatchFlags
from medsyn.support.arrays import Flags, Integers, places_within, ranges, stable_order

_LEAST_CLOSENESS = 0.4  # of a pair that is no synonym
_SURE_SENSE = 0.85  # scales the mean posterior of a sense's occurrences
_NOWHERE = -2


class _Edge(NamedTuple):
    """The last four of `Edges`, for one."""

    score: float
    closeness: float
    flags: int
    evidence: Sequence[str] | None


_LISTED = _Edge(0, 1, (MatchFlags.ABBREVIATION | MatchFlags.VOCABULARY).value, None)


def offered(verdicts: ScoredPairs, lemmas: Lemmas) -> Flags:
    """(pairs, 2), whether each may be shown to its first lemma, and to its second."""
    pairs, is_synonym = verdicts.pairs, verdicts.is_synonym[:, None]
    is_close = (lemmas.notes[pairs[:, ::-1]] >= FREQUENT_NOTES) & ~is_synonym
    is_close &= verdicts.closeness[:, None] >= _LEAST_CLOSENESS
    values = np.broadcast_to(worth(verdicts.chances, verdicts.closeness)[:, None], pairs.shape)
    is_close[is_close] = _places(pairs[is_close], values[is_close]) < OTHERS_KEPT
    return np.asarray(is_close | is_synonym)


class Links:
    """The edges between nodes. There are millions, so they are spelled out only when asked for.

    `synonyms` is (lemmas, lemmas). `confidence` has each sense of an abbreviation that occurs.
    """

    def __init__(
        self,
        table: Table,
        verdicts: ScoredPairs,
        synonyms: csr_array,
        meanings: Mapping[int, list[Meaning]],
        confidence: Mapping[tuple[int, int], Confidence],
    ) -> None:
        self._table, self._meanings, self._confidence = table, meanings, confidence
        plausible = (each.tolist() for each in (synonyms >= PLAUSIBLE).nonzero())
        self._plausible = set(zip(*plausible, strict=True))
        self._numbers: dict[int, list[int]] = defaultdict(list)
        for row, number in sorted(confidence, key=lambda sense: -confidence[sense].occurrences):
            self._numbers[row].append(number)
        self.verdicts, ways = verdicts, offered(verdicts, table.lemmas)
        self.matters = ways.any(axis=1) | verdicts.is_short_form | (verdicts.flags & REVIEW > 0)
        """(pairs,), whether a verdict has any bearing on the index."""
        senses = self._senses_of(verdicts, np.flatnonzero(ways.any(axis=1)))
        ways &= (senses != _NOWHERE).all(axis=1, keepdims=True)
        self._nodes = node_of(verdicts.pairs, senses).astype(np.int32).ravel()
        sides = np.flatnonzero(ways)
        self._sides = sides[stable_order(self._nodes[sides])].astype(np.int32)
        """By node: twice the number of each of its pairs, plus 1 if it is the second in that."""
        self.size = len(table.lemmas) * NODES_EACH
        self._starts = self._nodes[self._sides].searchsorted(np.arange(self.size + 1))
        self._added = self._through_long_forms()

    def of(self, nodes: Integers) -> Edges:
        """Their edges."""
        judged, added = self._judged(nodes), self._added.only(np.isin(self._added.sources, nodes))
        own, better = (each.sources * self.size + each.targets for each in (judged, added))
        return Edges.joined([judged.only(~np.isin(own, better)), added])

    def leading_to(self, rows: Rows) -> Rows:
        """The lemmas that have an edge to any of `rows`."""
        sources = np.append(self._nodes[self._sides], self._added.sources) // NODES_EACH
        targets = np.append(self._nodes[self._sides ^ 1], self._added.targets) // NODES_EACH
        return np.unique(sources[np.isin(targets, rows)])

    def have_synonyms(self, least: float) -> Flags:
        """(nodes,), whether each has one in the notes with at least that score."""
        sides, found = self._sides, np.zeros(self.size, dtype=bool)
        is_good = self.verdicts.is_synonym & (self.verdicts.chances >= least)
        sides, added = sides[is_good[sides // 2]], self._added.only(self._added.scores >= least)
        sources = np.append(self._nodes[sides], added.sources)
        targets = np.append(self._nodes[sides ^ 1], added.targets)
        found[sources[self._table.lemmas.notes[targets // NODES_EACH] > 0]] = True
        return found

    def _judged(self, nodes: Integers) -> Edges:
        verdicts, starts = self.verdicts, self._starts[nodes]
        sides = self._sides[ranges(starts, self._starts[nodes + 1] - starts)]
        pairs = sides // 2
        flags, evidence = verdicts.flags[pairs].astype(np.int64), np.full(len(pairs), None)
        some = np.flatnonzero(flags & SOURCED)
        columns = (each.tolist() for each in (some, verdicts.pairs[pairs[some]], flags[some]))
        for at, pair, own in zip(*columns, strict=True):
            flags[at], evidence[at] = evidence_for(self._table, pair[0], pair[1], own)
        sources, targets = (self._nodes[each].astype(np.int64) for each in (sides, sides ^ 1))
        scores, closeness = (e[pairs].astype(float) for e in (verdicts.chances, verdicts.closeness))
        flags = np.where(sides % 2, turned(flags), flags)
        return Edges(sources, targets, scores, closeness, flags, evidence)

    def _senses_of(self, verdicts: ScoredPairs, some: Rows) -> NDArray[np.int8]:
        """(pairs, 2), the sense of each lemma that a pair is about, for the pairs in `some`."""
        found = np.full(verdicts.pairs.shape, NO_SENSE, dtype=np.int8)
        is_short = verdicts.is_short_form & (verdicts.chances >= PLAUSIBLE)
        for side in (0, 1):
            for block in in_blocks(some[np.isin(verdicts.pairs[some, side], list(self._numbers))]):
                rows, others = verdicts.pairs[block].T[[side, 1 - side]].tolist()
                are_short = (is_short[block] & (side == 0)).tolist()
                found[block, side] = list(map(self._sense, rows, others, are_short))
        return found

    def _sense(self, row: int, other: int, is_short_form: bool) -> int:
        """The sense of `row` that `other` belongs to. `_NOWHERE` if no occurrence has it."""
        for number in filter(lambda number: number != NO_SENSE, numbers := self._numbers[row]):
            longs = self._meanings[row][number].rows
            if other in longs or (longs[0], other) in self._plausible:
                return number
        if NO_SENSE in numbers and (is_short_form or len(numbers) > 2):
            return NO_SENSE
        return _NOWHERE if is_short_form else numbers[0]

    def _through_long_forms(self) -> Edges:
        """The edges of senses that are better than the judged ones, both ways."""
        senses = [sense for sense in self._confidence if sense[1] != NO_SENSE]
        longs = [node_of(self._meanings[row][number].rows[0], NO_SENSE) for row, number in senses]
        shorts = [node_of(*sense) for sense in senses]
        edges = self._judged(np.unique(np.array([*longs, *shorts], dtype=np.int64)))
        is_needed = np.isin(edges.sources, shorts) | (edges.scores >= PLAUSIBLE)
        edges = edges.only(is_needed)
        known, added = defaultdict[int, dict[int, _Edge]](dict), dict[tuple[int, int], _Edge]()
        for source, target, *edge in zip(*(each.tolist() for each in edges), strict=True):
            known[source][target] = _Edge(*edge)
        for sense, short in zip(senses, shorts, strict=True):
            for other, new in self._of_sense(*sense, known):
                old = added.get((short, other)) or known[short].get(other)
                if not old or (old.score < new.score and not old.flags & REVIEW):
                    added[short, other] = added[other, short] = new
        return Edges.of([(*pair, *edge) for pair, edge in added.items()])

    def _of_sense(
        self, row: int, number: int, known: Mapping[int, Mapping[int, _Edge]]
    ) -> Iterator[tuple[int, _Edge]]:
        """A sense is as good as its occurrences are sure, and has its long form's synonyms."""
        table, (occurrences, posteriors) = self._table, self._confidence[row, number]
        (long, *_), score, is_attested = self._meanings[row][number]
        if table.lemmas.bags[long] in table.defined[row] or (is_attested and occurrences > 1):
            score = max(score, _SURE_SENSE * posteriors / occurrences)
        own = known[node_of(row, number)].get(spelled := node_of(long, NO_SENSE), _LISTED)
        if own.flags & REVIEW and own.flags & NOT_SYNONYM:
            return
        flags, evidence = evidence_for(table, row, long, own.flags & ~NOT_SYNONYM)
        yield spelled, _Edge(score, 1, flags, evidence)
        through = [*evidence, f"through {table.lemmas.rows[long].text}"]
        for other, edge in known[spelled].items():
            if (
                other // NODES_EACH != row
                and edge.score >= PLAUSIBLE
                and not edge.flags & NOT_SYNONYM
            ):
                chance = round(score * edge.score, 3)
                yield other, _Edge(chance, 1, MatchFlags.ABBREVIATION.value, through)


def _places(rows: Rows, values: NDArray[np.floating]) -> Rows:
    """Each entry's place among those of its row, from 0 for the highest value."""
    order, places = (
        np.argsort(rows - values.astype(np.float64) / 4, kind="stable"),
        np.empty_like(rows),
    )
    places[order] = places_within(rows[order])
    return places
