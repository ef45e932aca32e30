"""Turns verdicts on pairs of lemmas into each sense's ranked candidates."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from medsyn.lexicon.indexing.sense_counts import NO_SENSE, Confidence
from medsyn.lexicon.scoring.evidence import evidence_for
from medsyn.lexicon.scoring.lemmas import FREQUENT_NOTES, Rows
from medsyn.lexicon.scoring.relations import Verdicts, turned
from medsyn.lexicon.scoring.senses import MAX_MEANINGS, PLAUSIBLE, Meaning
from medsyn.lexicon.scoring.spaces import in_blocks
from medsyn.lexicon.scoring.table import Table
from medsyn.models.match_flags import NOT_SYNONYM, MatchFlags
from medsyn.support.arrays import places_within

_SYNONYMS_KEPT, _OTHERS_KEPT = 30, 12
_LEAST_CLOSENESS = 0.4  # of a pair that is no synonym
_SURE_SENSE = 0.85  # scales the mean posterior of a sense's occurrences
_NOT_SYNONYM, _REVIEW = NOT_SYNONYM.value, MatchFlags.REVIEW.value
_NOWHERE, _WIDTH = -2, MAX_MEANINGS + 1

Node = tuple[int, int]
"""A lemma's row, and the number of one of its meanings or `NO_SENSE`."""


class Edge(NamedTuple):
    """A candidate of a node."""

    score: float
    closeness: float
    flags: int
    evidence: Sequence[str]


class Links:
    """Gives each pair to the senses that it is about. There are millions, so they stay in arrays.

    `edges` has the synonyms, and `confidence` each node of an abbreviation that has occurrences.
    """

    def __init__(
        self,
        table: Table,
        verdicts: Verdicts,
        edges: csr_array,
        meanings: Mapping[int, list[Meaning]],
        confidence: Mapping[Node, Confidence],
    ) -> None:
        self._table, self._meanings, self._confidence = table, meanings, confidence
        plausible = (each.tolist() for each in (edges >= PLAUSIBLE).nonzero())
        self._plausible = set(zip(*plausible, strict=True))
        self._numbers: dict[int, list[int]] = defaultdict(list)
        for row, number in sorted(confidence, key=lambda node: -confidence[node].occurrences):
            self._numbers[row].append(number)
        self._verdicts, ways = verdicts, self._offered(verdicts)
        self._senses = self._senses_of(verdicts, np.flatnonzero(ways.any(axis=1)))
        ways &= (self._senses != _NOWHERE).all(axis=1, keepdims=True)
        sides = np.flatnonzero(ways)
        codes = verdicts.pairs.ravel()[sides] * _WIDTH + self._senses.ravel()[sides] + 1
        order = np.argsort(codes, kind="stable")
        self._sides = sides[order].astype(np.int32)
        """By node: twice the number of each of its pairs, plus 1 if it is the second in that."""
        self._starts = codes[order].searchsorted(np.arange(len(table.lemmas) * _WIDTH + 1))
        self._added: dict[Node, dict[Node, Edge]] = {}
        for short, other, edge, known in list(self._through_long_forms()):
            known = self._added.get(short, {}).get(other, known)
            if not known or (known.score < edge.score and not is_reviewed(known)):
                self._added.setdefault(short, {})[other] = edge
                self._added.setdefault(other, {})[short] = edge

    def of(self, node: Node) -> dict[Node, Edge]:
        """Its candidates."""
        (row, number), verdicts, found = node, self._verdicts, {}
        code = row * _WIDTH + number + 1
        pairs, sides = np.divmod(self._sides[self._starts[code] : self._starts[code + 1]], 2)
        columns = verdicts.pairs[pairs, 1 - sides], self._senses[pairs, 1 - sides], sides
        values = (each[pairs] for each in (verdicts.chances, verdicts.closeness, verdicts.flags))
        rows = zip(*(each.tolist() for each in (*columns, *values)), strict=True)
        for other, sense, is_second, chance, closeness, flags in rows:
            first, second = (other, row) if is_second else (row, other)
            flags, evidence = evidence_for(self._table, first, second, flags)
            flags = turned(flags) if is_second else flags
            found[other, sense] = Edge(chance, closeness, flags, evidence)
        return found | self._added.get(node, {})

    def _offered(self, verdicts: Verdicts) -> NDArray[np.bool_]:
        """(pairs, 2), whether each may be shown to its first lemma, and to its second."""
        pairs, notes = verdicts.pairs, self._table.lemmas.notes
        is_close = (notes[pairs[:, ::-1]] >= FREQUENT_NOTES) & ~verdicts.is_synonym[:, None]
        is_close &= verdicts.closeness[:, None] >= _LEAST_CLOSENESS
        worth = np.broadcast_to(_worth(verdicts.chances, verdicts.closeness)[:, None], pairs.shape)
        is_close[is_close] = _places(pairs[is_close], worth[is_close]) < _OTHERS_KEPT
        return np.asarray(is_close | verdicts.is_synonym[:, None])

    def _senses_of(self, verdicts: Verdicts, some: Rows) -> NDArray[np.int8]:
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

    def _through_long_forms(self) -> Iterator[tuple[Node, Node, Edge, Edge | None]]:
        """A sense is as good as its occurrences are sure, and has its long form's synonyms.

        Each new edge comes with the one that it may replace.
        """
        for short, (occurrences, posteriors) in self._confidence.items():
            if short[1] == NO_SENSE:
                continue
            (long, *_), score, is_attested = self._meanings[short[0]][short[1]]
            is_defined = self._table.lemmas.bags[long] in self._table.defined[short[0]]
            if is_defined or (is_attested and occurrences > 1):
                score = max(score, _SURE_SENSE * posteriors / occurrences)
            sourced = (MatchFlags.ABBREVIATION | MatchFlags.VOCABULARY).value
            own = (known := self.of(short)).get((long, NO_SENSE), Edge(0, 1, sourced, ()))
            if is_reviewed(own) and not is_synonym(own):
                continue
            flags, evidence = evidence_for(self._table, short[0], long, own.flags & ~_NOT_SYNONYM)
            yield (
                short,
                (long, NO_SENSE),
                Edge(score, 1, flags, evidence),
                known.get((long, NO_SENSE)),
            )
            through = [*evidence, f"through {self._table.lemmas.rows[long].text}"]
            for other, edge in self.of((long, NO_SENSE)).items():
                if other[0] != short[0] and edge.score >= PLAUSIBLE and is_synonym(edge):
                    chance, flags = round(score * edge.score, 3), MatchFlags.ABBREVIATION.value
                    yield short, other, Edge(chance, 1, flags, through), known.get(other)


def _worth(score: Any, closeness: Any) -> Any:
    """What orders the candidates that are no synonyms, for numbers or arrays."""
    return score + closeness / 10


def _places(rows: Rows, worth: NDArray[np.floating]) -> Rows:
    """Each entry's place among those of its row, from 0 for the worthiest."""
    order, places = np.lexsort((-worth, rows)), np.empty_like(rows)
    places[order] = places_within(rows[order])
    return places


def is_reviewed(edge: Edge) -> bool:
    return bool(edge.flags & _REVIEW)


def is_synonym(edge: Edge) -> bool:
    return not edge.flags & _NOT_SYNONYM


def ranked(edges: Mapping[Node, Edge]) -> list[tuple[Node, Edge]]:
    """The likeliest synonyms, and then the closest of the others."""
    synonyms = [each for each in edges.items() if not each[1].flags & _NOT_SYNONYM]
    others = [each for each in edges.items() if each[1].flags & _NOT_SYNONYM]
    synonyms.sort(key=lambda each: -each[1].score)
    others.sort(key=lambda each: -_worth(each[1].score, each[1].closeness))
    return synonyms[:_SYNONYMS_KEPT] + others[:_OTHERS_KEPT]
