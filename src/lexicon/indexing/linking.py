"""Turns verdicts on pairs of lemmas into each sense's ranked candidates."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from medsyn.lexicon.indexing.sense_counts import NO_SENSE
from medsyn.lexicon.scoring.evidence import evidence_for
from medsyn.lexicon.scoring.lemmas import FREQUENT_NOTES, Rows
from medsyn.lexicon.scoring.relations import Verdicts, turned
from medsyn.lexicon.scoring.senses import PLAUSIBLE, Meaning
from medsyn.lexicon.scoring.spaces import in_blocks
from medsyn.lexicon.scoring.table import Table
from medsyn.models.match_flags import NOT_SYNONYM, MatchFlags

_SYNONYMS_KEPT, _OTHERS_KEPT = 30, 12
_LEAST_CLOSENESS = 0.4  # of a pair that is no synonym
_SURE_SENSE = 0.85  # scales the mean posterior of a sense's occurrences
_NOT_SYNONYM = NOT_SYNONYM.value

Node = tuple[int, int]
"""A lemma's row, and the number of one of its meanings or `NO_SENSE`."""


class Edge(NamedTuple):
    """A candidate of a node."""

    score: float
    closeness: float
    flags: int
    evidence: Sequence[str]


class Linker:
    """Gives each pair to the senses that it is about.

    `confidence` has the posteriors of the occurrences of each node of an abbreviation.
    """

    def __init__(
        self,
        table: Table,
        edges: csr_array,
        meanings: Mapping[int, list[Meaning]],
        confidence: Mapping[Node, Sequence[float]],
    ) -> None:
        self._table, self._meanings, self._confidence = table, meanings, confidence
        plausible = (each.tolist() for each in (edges >= PLAUSIBLE).nonzero())
        self._plausible = set(zip(*plausible, strict=True))
        self._plain = [(row, NO_SENSE) for row in range(len(table.lemmas))]  # shared by its edges
        self._numbers: dict[int, list[int]] = defaultdict(list)
        for row, number in sorted(confidence, key=lambda node: -len(confidence[node])):
            self._numbers[row].append(number)

    def link(self, verdicts: Verdicts) -> dict[Node, dict[Node, Edge]]:
        found: dict[Node, dict[Node, Edge]] = defaultdict(dict)
        for (first, second), chance, flags, is_short, close, ways in self._offered(verdicts):
            one = self._node(first, second, is_short and chance >= PLAUSIBLE)
            other = self._node(second, first, False)
            if one and other:
                flags, evidence = evidence_for(self._table, first, second, flags)
                if ways[0]:
                    found[one][other] = Edge(chance, close, flags, evidence)
                if ways[1]:
                    found[other][one] = Edge(chance, close, turned(flags), evidence)
        for short, other, edge in list(self._through_long_forms(found)):
            known = found[short].get(other)
            if not known or (known.score < edge.score and not is_reviewed(known)):
                found[short][other] = found[other][short] = edge
        return found

    def _offered(self, verdicts: Verdicts) -> Iterator[tuple[Any, ...]]:
        """The verdicts that may be shown, each with whether to its first and its second lemma."""
        pairs, notes = verdicts.pairs, self._table.lemmas.notes
        is_close = (notes[pairs[:, ::-1]] >= FREQUENT_NOTES) & ~verdicts.is_synonym[:, None]
        is_close &= verdicts.closeness[:, None] >= _LEAST_CLOSENESS
        worth = np.broadcast_to(_worth(verdicts.chances, verdicts.closeness)[:, None], pairs.shape)
        is_close[is_close] = _places(pairs[is_close], worth[is_close]) < _OTHERS_KEPT
        ways = is_close | verdicts.is_synonym[:, None]
        for some in in_blocks(np.flatnonzero(ways.any(axis=1))):
            yield from zip(*(each[some].tolist() for each in (*verdicts, ways)), strict=True)

    def _node(self, row: int, other: int, is_short_form: bool) -> Node | None:
        """The sense of `row` that `other` belongs to. None if no occurrence has that sense."""
        if not (numbers := self._numbers.get(row)):
            return self._plain[row]
        for number in filter(lambda number: number != NO_SENSE, numbers):
            longs = self._meanings[row][number].rows
            if other in longs or (longs[0], other) in self._plausible:
                return row, number
        if NO_SENSE in numbers and (is_short_form or len(numbers) > 2):
            return row, NO_SENSE
        return None if is_short_form else (row, numbers[0])

    def _through_long_forms(
        self, found: Mapping[Node, Mapping[Node, Edge]]
    ) -> Iterator[tuple[Node, Node, Edge]]:
        """A sense is as good as its occurrences are sure, and has its long form's synonyms."""
        for short, posteriors in self._confidence.items():
            if short[1] == NO_SENSE:
                continue
            (long, *_), score, is_attested = self._meanings[short[0]][short[1]]
            is_defined = self._table.lemmas.bags[long] in self._table.defined[short[0]]
            if is_defined or (is_attested and len(posteriors) > 1):
                score = max(score, _SURE_SENSE * float(np.mean(posteriors)))
            sourced = (MatchFlags.ABBREVIATION | MatchFlags.VOCABULARY).value
            own = found.get(short, {}).get((long, NO_SENSE), Edge(0, 1, sourced, ()))
            if is_reviewed(own) and not is_synonym(own):
                continue
            flags, evidence = evidence_for(self._table, short[0], long, own.flags & ~_NOT_SYNONYM)
            yield short, (long, NO_SENSE), Edge(score, 1, flags, evidence)
            through = [*evidence, f"through {self._table.lemmas.rows[long].text}"]
            for other, edge in found.get((long, NO_SENSE), {}).items():
                if other[0] != short[0] and edge.score >= PLAUSIBLE and is_synonym(edge):
                    flags = MatchFlags.ABBREVIATION.value
                    yield short, other, Edge(round(score * edge.score, 3), 1, flags, through)


def _worth(score: Any, closeness: Any) -> Any:
    """What orders the candidates that are no synonyms, for numbers or arrays."""
    return score + closeness / 10


def _places(rows: Rows, worth: NDArray[np.floating]) -> Rows:
    """Each entry's place among those of its row, from 0 for the worthiest."""
    order, places = np.lexsort((-worth, rows)), np.empty_like(rows)
    places[order] = np.arange(len(rows)) - np.searchsorted(rows[order], rows[order])
    return places


def is_reviewed(edge: Edge) -> bool:
    return bool(edge.flags & MatchFlags.REVIEW.value)


def is_synonym(edge: Edge) -> bool:
    return not edge.flags & _NOT_SYNONYM


def ranked(edges: Mapping[Node, Edge]) -> list[tuple[Node, Edge]]:
    """The likeliest synonyms, and then the closest of the others."""
    synonyms = [each for each in edges.items() if is_synonym(each[1])]
    others = [each for each in edges.items() if not is_synonym(each[1])]
    synonyms.sort(key=lambda each: -each[1].score)
    others.sort(key=lambda each: -_worth(each[1].score, each[1].closeness))
    return synonyms[:_SYNONYMS_KEPT] + others[:_OTHERS_KEPT]
