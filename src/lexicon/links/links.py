"""Gives each scored pair of lemmas to the senses that it is about, and ranks each sense's links."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.abbreviations.meanings import PLAUSIBLE
from medsyn.lexicon.abbreviations.sense_evidence import NO_SENSE
from medsyn.lexicon.links.edges import NODES_EACH, Edge, Edges, SenseNodes, node_of
from medsyn.lexicon.records import THROUGH
from medsyn.lexicon.scoring import rules
from medsyn.lexicon.scoring.evidence import SOURCED, evidence_for
from medsyn.lexicon.scoring.relations import ScoredPairs, turned
from medsyn.lexicon.table.lemmas import FREQUENT_NOTES, Lemmas, Rows
from medsyn.lexicon.table.spaces import in_blocks
from medsyn.lexicon.table.table import Table
from medsyn.models import match_flags
from medsyn.models.match_flags import MatchFlags
from medsyn.support.arrays import (
    Flags,
    Integers,
    Vectors,
    best_first,
    is_among,
    places_within,
    ranges,
    ranks_within,
    sorted_distinct,
    stable_order,
)

_NOT_SYNONYM, _REVIEW = match_flags.NOT_SYNONYM.value, MatchFlags.REVIEW.value
_LISTED = MatchFlags.ABBREVIATION.value | MatchFlags.VOCABULARY.value
_SYNONYMS_KEPT, _OTHERS_KEPT = 31, 12  # a node is the first of its own synonyms
_LEAST_CLOSENESS = 0.4  # of a pair that is no synonym
_LEAST_SCORE = 0.001
_NOWHERE = -2


class UsedSense(NamedTuple):
    """A sense in which the notes use a short form. One with no long form has `NO_SENSE`."""

    number: int
    long_forms: Sequence[int] = ()
    """Their rows. The first names the sense."""
    score: float = 0
    """`rules.sense_score`"""


class Links:
    """The edges between nodes. There are millions, so they are spelled out only when asked for.

    `senses` has those of each short form's row, the commonest first.
    """

    def __init__(
        self, table: Table, scored: ScoredPairs, senses: Mapping[int, Sequence[UsedSense]]
    ) -> None:
        """Assign each pair that may be shown to two nodes, and index the pairs by node."""
        self._table, self.scored, self.senses = table, scored, senses
        self._size = len(table.lemmas) * NODES_EACH
        plausible = scored.pairs[scored.is_synonym & (scored.scores >= PLAUSIBLE)]
        self._plausible = set(map(frozenset, plausible.tolist()))
        is_shown = _shown_sides(scored, table.lemmas)
        self.matters = is_shown.any(axis=1) | scored.is_short_form
        """(pairs,), whether a pair has any bearing on the index."""
        numbers = self._sense_numbers(np.flatnonzero(is_shown.any(axis=1)))
        is_shown &= (numbers != _NOWHERE).all(axis=1, keepdims=True)
        # A side is twice its pair's number, plus 1 for the second lemma. `side ^ 1` is the other.
        self._nodes = node_of(scored.pairs, numbers).astype(np.int32).ravel()
        sides = np.flatnonzero(is_shown)
        self._sides = sides[stable_order(self._nodes[sides])].astype(np.int32)
        self._sources = self._nodes[self._sides]
        self._derived, self._is_to_long_form = self._derive_from_long_forms()

    def between(self, senses: SenseNodes, rows: Rows) -> Edges:
        """Return the ranked links from every sense of some lemmas, as edges between senses' ids."""
        edges = self._after_rules(sorted_distinct(senses.nodes[np.isin(senses.rows, rows)]))
        best = _best(edges, np.flatnonzero(senses.count_at(edges.targets)))
        some, sources = senses.senses_at(edges.sources[best])
        others, targets = senses.senses_at(edges.targets[best := best[some]])
        best, sources = best[others], sources[others]
        order = np.argsort(sources, kind="stable")
        order = order[sources[order] != targets[order]]
        edges = edges.only(best[order])._replace(sources=sources[order], targets=targets[order])
        return edges._replace(scores=edges.scores.astype(float).round(3).clip(min=_LEAST_SCORE))

    def leading_to(self, rows: Rows) -> Rows:
        """Return the rows of the lemmas that have an edge to any of `rows`."""
        sources = np.append(self._sources, self._derived.sources) // NODES_EACH
        targets = np.append(self._nodes[self._sides ^ 1], self._derived.targets) // NODES_EACH
        return sorted_distinct(sources[np.isin(targets, rows, kind="table")])

    def have_synonyms(self, least: float) -> Flags:
        """Return, for each node, whether it has a synonym in the notes with at least that score."""
        is_good = self.scored.is_synonym & (self.scored.scores >= least)
        sides = self._sides[is_good[self._sides // 2]]
        derived = self._derived.only(self._derived.scores >= least)
        sources = np.append(self._nodes[sides], derived.sources)
        targets = np.append(self._nodes[sides ^ 1], derived.targets)
        found = np.zeros(self._size, dtype=bool)
        found[sources[self._table.lemmas.notes[targets // NODES_EACH] > 0]] = True
        return found

    def _after_rules(self, nodes: Rows) -> Edges:
        """Gather all the edges from some nodes, and apply the link rules to their scores."""
        is_wanted = np.isin(self._derived.sources, nodes)
        derived, is_direct = self._derived.only(is_wanted), self._is_to_long_form[is_wanted]
        own = Edges.of([Edge(node, node, 0, MatchFlags.SPELLING.value) for node in nodes.tolist()])
        edges = Edges.joined([own, self._judged(nodes).replaced_by(derived)])
        others = np.zeros(len(edges.scores) - len(derived.scores), dtype=np.float32)
        facts = rules.LinkFacts(
            sense_score=np.append(others, np.where(is_direct, derived.scores, 0)),
            path_score=np.append(others, np.where(is_direct, 0, derived.scores)),
            candidate_notes=self._table.lemmas.notes[edges.targets // NODES_EACH],
            is_from_site=self._are_from_site(edges),
            is_same_lemma=edges.sources == edges.targets,
        )
        scores, trace = rules.apply_rules(rules.LINK_RULES, edges.scores, facts, edges.trace)
        return edges._replace(scores=scores, trace=trace)

    def _are_from_site(self, edges: Edges) -> Flags:
        """Return whether a reviewer decided each edge, or its evidence names a site's own list."""
        is_from_site: Flags = edges.flags & _REVIEW > 0
        own_lists = set(self._table.knowledge.local)
        for at in np.flatnonzero(edges.evidence.astype(bool)).tolist() if own_lists else ():
            is_from_site[at] |= any(e.partition(": ")[0] in own_lists for e in edges.evidence[at])
        return is_from_site

    def _judged(self, nodes: Integers) -> Edges:
        """Return the edges that scored pairs give some nodes, with their lines of evidence."""
        starts = self._sources.searchsorted(nodes := nodes.astype(np.int32))
        sides = self._sides[ranges(starts, self._sources.searchsorted(nodes, "right") - starts)]
        scored = self.scored.only(sides // 2)
        flags, evidence = scored.flags.astype(np.int64), np.full(len(sides), None)
        for at in np.flatnonzero(flags & SOURCED).tolist():
            first, second = scored.pairs[at].tolist()
            flags[at], evidence[at] = evidence_for(self._table, first, second, int(flags[at]))
        sources, targets = (self._nodes[each].astype(np.int64) for each in (sides, sides ^ 1))
        flags, closeness = np.where(sides % 2, turned(flags), flags), scored.closeness.astype("f4")
        return Edges(sources, targets, scored.scores, flags, evidence, closeness, scored.trace)

    def _sense_numbers(self, some: Rows) -> NDArray[np.int8]:
        """Return, for both lemmas of each pair in `some`, the number of the sense it is about."""
        pairs = self.scored.pairs
        found = np.full(pairs.shape, NO_SENSE, dtype=np.int8)
        is_short = self.scored.is_short_form & (self.scored.scores >= PLAUSIBLE)
        for side in (0, 1):
            for block in in_blocks(some[is_among(pairs[some, side], self.senses)]):
                rows, others = pairs[block, side].tolist(), pairs[block, 1 - side].tolist()
                are_short = (is_short[block] & (side == 0)).tolist()
                found[block, side] = list(map(self._sense_number, rows, others, are_short))
        return found

    def _sense_number(self, row: int, other: int, is_short_form: bool) -> int:
        """Return which sense of the short form `row` the lemma `other` belongs to.

        It is `_NOWHERE` if `other` is a long form in a sense that no occurrence has.
        """
        senses = self.senses[row]
        for number, longs, _ in senses:
            if longs and (other in longs or frozenset((longs[0], other)) in self._plausible):
                return number
        if any(each.number == NO_SENSE for each in senses) and (is_short_form or len(senses) > 2):
            return NO_SENSE
        return _NOWHERE if is_short_form else senses[0].number

    def _derive_from_long_forms(self) -> tuple[Edges, Flags]:
        """Link each sense to its long form and that one's synonyms, where that beats the judge.

        Return the edges, both ways, and whether each is the one between a sense and its long form.
        """
        senses = [(row, s) for row, some in self.senses.items() for s in some if s.long_forms]
        shorts = [node_of(row, sense.number) for row, sense in senses]
        longs = [node_of(sense.long_forms[0], NO_SENSE) for _, sense in senses]
        edges = self._judged(sorted_distinct(np.array([*longs, *shorts], dtype=np.int64)))
        edges = edges.only(is_among(edges.sources, shorts) | (edges.scores >= PLAUSIBLE))
        judged = defaultdict[int, dict[int, Edge]](dict)
        for edge in map(Edge, *(each.tolist() for each in edges[: len(Edge._fields)])):
            judged[edge.source][edge.target] = edge
        derived: dict[tuple[int, int], tuple[Edge, bool]] = {}
        for (row, sense), short, long in zip(senses, shorts, longs, strict=True):
            for new in self._edges_of_sense(row, sense, judged):
                other = new.target
                old, _ = derived.get((short, other), (judged[short].get(other), False))
                if not old or (old.score < new.score and not old.flags & _REVIEW):
                    derived[short, other] = new, other == long
                    derived[other, short] = new._replace(source=other, target=short), other == long
        is_direct = np.array([is_direct for _, is_direct in derived.values()], dtype=bool)
        return Edges.of([edge for edge, _ in derived.values()]), is_direct

    def _edges_of_sense(
        self, row: int, sense: UsedSense, judged: Mapping[int, Mapping[int, Edge]]
    ) -> Iterator[Edge]:
        """Yield a sense's edge to its long form, and then one to each likely synonym of that.

        There are none if a reviewer has rejected the long form.
        """
        long_row = sense.long_forms[0]
        short, long = node_of(row, sense.number), node_of(long_row, NO_SENSE)
        flags = own.flags if (own := judged[short].get(long)) else _LISTED
        if not sense.score or (flags & _REVIEW and flags & _NOT_SYNONYM):
            return
        flags, evidence = evidence_for(self._table, row, long_row, flags & ~_NOT_SYNONYM)
        yield Edge(short, long, sense.score, flags, evidence)
        through = [*evidence, f"{THROUGH}{self._table.lemmas.rows[long_row].text}"]
        for other, edge in judged[long].items():
            is_synonym = edge.score >= PLAUSIBLE and not edge.flags & _NOT_SYNONYM
            if is_synonym and other // NODES_EACH != row:
                score = round(sense.score * edge.score, 3)
                yield Edge(short, other, score, MatchFlags.ABBREVIATION.value, through)


def _shown_sides(scored: ScoredPairs, lemmas: Lemmas) -> Flags:
    """Return whether each pair may be shown to its first lemma and to its second, (pairs, 2).

    Synonyms and reviewed pairs may, and of a lemma's other pairs the dozen closest frequent ones.
    """
    pairs, is_synonym = scored.pairs, scored.is_synonym[:, None]
    is_close = (lemmas.notes[pairs[:, ::-1]] >= FREQUENT_NOTES) & ~is_synonym
    is_close &= scored.closeness[:, None] >= _LEAST_CLOSENESS
    keys = np.broadcast_to(_sort_key(scored.scores, scored.closeness)[:, None], pairs.shape)
    is_close[is_close] = ranks_within(pairs[is_close], keys[is_close]) < _OTHERS_KEPT
    return np.asarray(is_close | is_synonym | (scored.flags & _REVIEW > 0)[:, None])


def _best(edges: Edges, some: Rows) -> Rows:
    """Return, of `some` edges, each source's likeliest synonyms and then its closest others."""
    is_other = edges.flags[some] & _NOT_SYNONYM > 0
    lists = 2 * edges.sources[some] + is_other
    keys = _sort_key(edges.scores[some], np.where(is_other, edges.closeness[some], 0))
    order = best_first(lists, keys)
    room = np.where(is_other[order], _OTHERS_KEPT, _SYNONYMS_KEPT)
    return some[order[places_within(lists[order]) < room]]


def _sort_key(scores: Vectors, closeness: NDArray[np.floating]) -> Vectors:
    """Return the value that ranks candidates: the score plus a tenth of the cosine."""
    return np.asarray(scores + closeness / 10)
