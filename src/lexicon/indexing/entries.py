"""Assembles what is stored: the terms that are kept, their senses, and each sense's links."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from medsyn.lexicon.counting.occurrences import Occurrences
from medsyn.lexicon.indexing.linking import Edge, Links, Node, is_reviewed, is_synonym, ranked
from medsyn.lexicon.indexing.sense_counts import NO_SENSE, SenseCounts
from medsyn.lexicon.indexing.tabulate import Tabulated
from medsyn.lexicon.indexing.terms import FoundTerms
from medsyn.lexicon.knowledge.records import Concept
from medsyn.lexicon.records import Link, Sense, Term
from medsyn.lexicon.scoring.lemmas import FREQUENT_NOTES
from medsyn.lexicon.scoring.senses import Meaning
from medsyn.lexicon.store import Entry
from medsyn.models.match_flags import MatchFlags
from medsyn.support.arrays import Integers
from medsyn.terminology.records import TermType

_WORTH_KEEPING = 0.02
_LEAST_SCORE = 0.001
_RARE_SHARE = 0.7
_flags = cache(MatchFlags)


class Judged(NamedTuple):
    """All that a build has found out."""

    found: FoundTerms
    tabulated: Tabulated
    meanings: Mapping[int, list[Meaning]]
    senses: SenseCounts
    edges: Links
    types: Sequence[TermType]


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
    ) -> None:
        self._judged, self._by_node = judged, defaultdict[Node, list[int]](list)
        self.senses: list[tuple[Sense, Node, Occurrences]] = []
        self.note_ids: dict[Term, Integers] = {}
        found, (table, lemma_of, _) = judged.found, judged.tabulated
        self.patients, self.without_patient = found.shards.patients, found.shards.without_patient
        self._is_frequent = (table.lemmas.notes >= FREQUENT_NOTES).tolist()
        split = defaultdict[int, dict[int, Occurrences]](dict)
        for (index, number), some in judged.senses.occurrences.items():
            split[index][number] = some
        for index, (key, whole) in enumerate(
            zip(found.keys, found.counted.occurrences, strict=True)
        ):
            row, parts = int(lemma_of[index]), split.get(index, {NO_SENSE: whole})
            is_kept = len(whole.note_ids) >= (min_notes or 1) and (
                table.lemmas.notes[row] >= (min_notes or FREQUENT_NOTES)
                or self._is_linked(row, list(parts))
            )
            if is_kept or key in given:
                counts = len(whole.note_ids), found.counted.patients_in(whole)
                term = Term(
                    key, given.get(key) or whole.spelling, *counts, added(key), whole.unithood
                )
                self.note_ids[term] = whole.note_ids
                for number in sorted(parts, key=lambda n: (n == NO_SENSE, -len(parts[n].note_ids))):
                    self._add(term, (row, number), parts[number], len(parts) > 1)

    def __iter__(self) -> Iterator[Entry]:
        for sense, node, found in self.senses:
            links = [Link(other, 1.0, MatchFlags.SPELLING) for other in self._by_node[node]]
            edges = self._judged.edges.of(node).items()
            offered = {n: self._offer(n, edge) for n, edge in edges if self._by_node.get(n)}
            for other, edge in ranked(offered):
                score = max(_LEAST_SCORE, round(edge.score, 3))
                for target in self._by_node[other]:
                    links.append(Link(target, score, _flags(edge.flags), edge.evidence))
            links = [each for each in links if each.target != sense.id]
            yield Entry(sense._replace(examples=found.examples), found.note_ids, links)

    def _offer(self, candidate: Node, edge: Edge) -> Edge:
        """A rare candidate yields to a common one, unless the site itself vouches for it."""
        if self._is_frequent[candidate[0]] or is_reviewed(edge):
            return edge
        local = self._judged.found.knowledge.local
        if edge.evidence and any(line.partition(": ")[0] in local for line in edge.evidence):
            return edge
        return Edge(_RARE_SHARE * edge.score, *edge[1:])

    def _is_linked(self, row: int, numbers: list[int]) -> bool:
        table = self._judged.tabulated.table
        return table.lemmas.bags[row] in table.knowledge.named or any(
            is_synonym(edge) and edge.score >= _WORTH_KEEPING and table.lemmas.notes[other[0]]
            for number in numbers
            for other, edge in self._judged.edges.of((row, number)).items()
        )

    def _add(self, term: Term, node: Node, found: Occurrences, is_split: bool) -> None:
        judged, (row, number) = self._judged, node
        table = judged.tabulated.table
        long = -1 if number == NO_SENSE else judged.meanings[row][number].rows[0]
        meant = row if long < 0 else long
        concepts = table.knowledge.concepts_named(table.lemmas.bags[meant])
        sense = Sense(
            id=len(self.senses),
            term=term,
            long_form=None if long < 0 else _as_long_form(table.lemmas.rows[long].text),
            examples=[],  # until it is written: all at once would double their memory
            penalty=0,
            text=found.spelling if is_split else term.text,
            notes=len(found.note_ids),
            patients=judged.found.counted.patients_in(found) if is_split else term.patients,
            type=judged.types[meant],
            codes=sorted({concept.code for concept in concepts if _has_id(concept)}),
            lemma=row,
            long_lemma=long,
        )
        self.senses.append((sense, node, found))
        siblings = self._by_node[node]
        siblings.append(sense.id)
        siblings.sort(key=lambda each: -self.senses[each][0].notes)


def _has_id(concept: Concept) -> bool:
    """Where a source has no ids, a concept goes by one of its names."""
    if ":" in concept.code:
        return True
    is_name = concept.code.casefold() in (text.casefold() for text, _ in concept.names)
    return not (is_name or " " in concept.code or concept.code.isalpha())


def _as_long_form(text: str) -> str:
    return text.lower() if text.isupper() or text[1:].islower() else text
