"""Sums a cohort's mentions up: by concept, by term, and by patient."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from medsyn.data.readers.parsing.cells import as_written
from medsyn.lexicon.cohort.mentions import Hit
from medsyn.lexicon.exports.selection import Concept


@dataclass(slots=True)
class _Evidence:
    """One patient's affirmed mentions of one concept."""

    mentions: int = 0
    notes: int = 0
    first: date | None = None
    last: date | None = None
    terms: set[str] = field(default_factory=set)


class Summary:
    """Its memory grows with the patients who have a concept, and not with the notes."""

    CONCEPTS = ("concept", "notes", "affirmed", "by its name alone", "patients")
    TERMS = ("concept", "term", "notes", "affirmed", "notes added", "patients added")
    PATIENTS = ("patient", "concept", "mentions", "notes", "first", "last", "terms")

    def __init__(self, concepts: Sequence[Concept], min_mentions: int) -> None:
        self._concepts, self._min_mentions = concepts, min_mentions
        self._labels = {each.id: each.label for each in concepts}
        # By a concept's id and a term, which is None for any of its terms.
        self._notes, self._affirmed, self._added = (
            Counter[tuple[str, str | None]]() for _ in "abc"
        )
        self._patients = defaultdict[str, dict[str, _Evidence]](dict)

    def add(self, hits: Sequence[Hit], patient: str | None, day: date | None) -> None:
        """Count one note's mentions."""
        affirmed = defaultdict[str, list[Hit]](list)
        for hit in hits:
            if hit.is_affirmed:
                affirmed[hit.concept].append(hit)
        self._notes.update({(hit.concept, term) for hit in hits for term in (hit.term, None)})
        for concept, some in affirmed.items():
            terms = {hit.term for hit in some}
            self._affirmed.update((concept, term) for term in (*terms, None))
            if self._labels[concept] not in terms:
                self._added.update((concept, term) for term in terms)
            if patient is not None:
                evidence = self._patients[concept].setdefault(patient, _Evidence())
                evidence.mentions += len(some)
                evidence.notes += 1
                evidence.terms |= terms
                if day:
                    evidence.first = min(day, evidence.first or day)
                    evidence.last = max(day, evidence.last or day)

    def by_concept(self) -> Iterator[list[object]]:
        for each in sorted(self._concepts, key=lambda each: -self._affirmed[each.id, None]):
            counts = [self._notes[each.id, None], self._affirmed[each.id, None]]
            yield [
                each.label,
                *counts,
                self._affirmed[each.id, each.label],
                len(self._cohort(each)),
            ]

    def by_term(self) -> Iterator[list[object]]:
        """What a term adds are the affirmed notes and patients that its concept's name misses."""
        for concept in self._concepts:
            cohort = (each.terms for each in self._cohort(concept).values())
            added = Counter(
                term for terms in cohort if concept.label not in terms for term in terms
            )
            keys = ((concept.id, entry.text) for entry in concept.entries)
            for key in sorted(keys, key=lambda key: -self._added[key]):
                counts = (each[key] for each in (self._notes, self._affirmed, self._added))
                yield [concept.label, key[1], *counts, added[key[1]]]

    def by_patient(self) -> Iterator[list[object]]:
        for concept in self._concepts:
            for patient, each in sorted(self._cohort(concept).items()):
                counts = each.mentions, each.notes, each.first, each.last
                yield [as_written(patient), concept.label, *counts, "; ".join(sorted(each.terms))]

    def _cohort(self, concept: Concept) -> dict[str, _Evidence]:
        patients = self._patients[concept.id].items()
        return {patient: each for patient, each in patients if each.mentions >= self._min_mentions}
