"""Assembles what is stored: the terms that are kept, their senses, and each sense's links."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from medsyn.lexicon.abbreviations.meanings import Meaning
from medsyn.lexicon.abbreviations.sense_counts import NO_SENSE, SenseCounts
from medsyn.lexicon.building.edges import NODES_EACH, Edges, node_of, ranked
from medsyn.lexicon.building.linking import Links
from medsyn.lexicon.building.tabulate import Tabulated
from medsyn.lexicon.building.terms import FoundTerms
from medsyn.lexicon.counting.occurrences import Occurrences
from medsyn.lexicon.knowledge.records import Concept
from medsyn.lexicon.records import Sense, Term
from medsyn.lexicon.table.lemmas import FREQUENT_NOTES, Rows
from medsyn.lexicon.table.term_types import TYPES
from medsyn.models.match_flags import MatchFlags
from medsyn.support.arrays import Integers, owners, ranges

_WORTH_KEEPING = 0.02
_LEAST_SCORE = 0.001


class Judged(NamedTuple):
    """All that a build has found out."""

    found: FoundTerms
    tabulated: Tabulated
    meanings: Mapping[int, list[Meaning]]
    senses: SenseCounts
    links: Links
    types: Rows
    """(lemmas,), numbers in `TYPES`."""


class Stored(NamedTuple):
    """What an update takes over from the store that it changes."""

    ids: Mapping[tuple[str, int], int] = {}
    """Of the senses, by their term's key and their `long_lemma`."""
    unchanged: Collection[str] = ()
    """The keys of the terms that are no abbreviations, and whose rows still hold."""


class Placed(NamedTuple):
    """All the senses, by node and then the commonest first. Each array is (senses,)."""

    ids: Rows
    nodes: Rows
    meant: Rows
    """The lemma of its long form, or else its own."""


class Entries:
    """The senses of the terms that are kept. `given` has the spelling of the user's own terms.

    A rare term is kept only if a vocabulary names it or it may be a variant of another. The rest
    are largely names and typing errors.
    """

    def __init__(
        self,
        judged: Judged,
        given: Mapping[str, str],
        min_notes: int | None,
        added: Callable[[str], str],
        stored: Stored | None = None,
    ) -> None:
        self.judged, self._stored = judged, stored or Stored()
        self._new_ids = count(max(self._stored.ids.values(), default=-1) + 1)
        self._placed: list[tuple[int, int, int, int]] = []
        self.note_ids: dict[str, Integers] = {}
        """By the key of each term that is kept."""
        self.terms: list[Term] = []
        self.senses: list[tuple[Sense, Occurrences]] = []
        """These two lack what is `unchanged`."""
        found = judged.found
        for key, row, whole, parts in self._kept(given, min_notes):
            self.note_ids[key], notes = whole.note_ids, len(whole.note_ids)
            if key in self._stored.unchanged and row not in judged.meanings:
                self._placed.append((self._stored.ids[key, -1], node_of(row, NO_SENSE), notes, row))
                continue
            text, patients = given.get(key) or whole.spelling, found.counted.patients_in(whole)
            self.terms.append(term := Term(key, text, notes, patients, added(key), whole.unithood))
            for number in sorted(parts, key=lambda n: (n == NO_SENSE, -len(parts[n].note_ids))):
                self._add(term, row, number, parts[number], len(parts) > 1)

    @cached_property
    def placed(self) -> Placed:
        ids, nodes, notes, meant = np.array(self._placed, dtype=np.int64).reshape(-1, 4).T
        order = np.lexsort((-notes, nodes))
        return Placed(ids[order], nodes[order], meant[order])

    def links(self, rows: Rows) -> Edges:
        """From each sense of some lemmas to other senses, by source and then by rank."""
        nodes, table = self.placed.nodes, self.judged.tabulated.table
        own = np.unique(nodes[np.isin(nodes // NODES_EACH, rows)])
        edges = self.judged.links.of(own)
        edges = ranked(edges.only(self._sizes[edges.targets] > 0), table)
        spellings = Edges.of([(n, n, 1, 1, MatchFlags.SPELLING, None) for n in own.tolist()])
        edges = Edges.joined([spellings, edges])
        some, sources = self._senses_at(edges.sources)
        others, targets = self._senses_at(edges.targets[some])
        edges = edges.only(some[others])._replace(sources=sources[others], targets=targets)
        edges = edges.only(edges.sources != edges.targets)
        edges = edges._replace(scores=edges.scores.round(3).clip(min=_LEAST_SCORE))
        return edges.only(np.argsort(edges.sources, kind="stable"))

    def _senses_at(self, nodes: Rows) -> tuple[Integers, Rows]:
        """For each sense at some nodes, the place of its node and its id."""
        sizes, starts = self._sizes[nodes], self.placed.nodes.searchsorted(nodes)
        return owners(sizes), self.placed.ids[ranges(starts, sizes)]

    @cached_property
    def _sizes(self) -> Rows:
        """(nodes,), the senses of each."""
        return np.bincount(self.placed.nodes, minlength=self.judged.links.size)

    def _kept(
        self, given: Collection[str], min_notes: int | None
    ) -> Iterator[tuple[str, int, Occurrences, Mapping[int, Occurrences]]]:
        """Each term's key, its lemma, its occurrences, and those of each of its meanings."""
        found, (table, lemma_of, _) = self.judged.found, self.judged.tabulated
        split = defaultdict[int, dict[int, Occurrences]](dict)
        for (index, number), some in self.judged.senses.occurrences.items():
            split[index][number] = some
        is_frequent = (table.lemmas.notes >= (min_notes or FREQUENT_NOTES)).tolist()
        is_linked = self.judged.links.have_synonyms(_WORTH_KEEPING)
        terms = zip(found.keys, lemma_of.tolist(), found.counted.occurrences, strict=True)
        for index, (key, row, whole) in enumerate(terms):
            parts = split.get(index) or {NO_SENSE: whole}
            is_kept = len(whole.note_ids) >= (min_notes or 1) and (
                is_frequent[row]
                or table.lemmas.bags[row] in table.knowledge.named
                or any(is_linked[node_of(row, number)] for number in parts)
            )
            if is_kept or key in given:
                yield key, row, whole, parts

    def _add(self, term: Term, row: int, number: int, found: Occurrences, is_split: bool) -> None:
        judged, table = self.judged, self.judged.tabulated.table
        long = -1 if number == NO_SENSE else judged.meanings[row][number].rows[0]
        meant, earlier = row if long < 0 else long, self._stored.ids.get((term.key, long))
        concepts = table.knowledge.concepts_named(table.lemmas.bags[meant])
        sense = Sense(
            id=next(self._new_ids) if earlier is None else earlier,
            term=term,
            long_form=None if long < 0 else _as_long_form(table.lemmas.rows[long].text),
            examples=[],  # until it is written: all at once would double their memory
            penalty=0,
            text=found.spelling if is_split else term.text,
            notes=len(found.note_ids),
            patients=judged.found.counted.patients_in(found) if is_split else term.patients,
            type=TYPES[judged.types[meant]],
            codes=sorted({concept.code for concept in concepts if _has_id(concept)}),
            lemma=row,
            long_lemma=long,
        )
        self.senses.append((sense, found))
        self._placed.append((sense.id, node_of(row, number), sense.notes, meant))


def _has_id(concept: Concept) -> bool:
    """Where a source has no ids, a concept goes by one of its names."""
    if ":" in concept.code:
        return True
    is_name = concept.code.casefold() in (text.casefold() for text, _ in concept.names)
    return not (is_name or " " in concept.code or concept.code.isalpha())


def _as_long_form(text: str) -> str:
    return text.lower() if text.isupper() or text[1:].islower() else text
