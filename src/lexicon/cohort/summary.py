"""Sums a cohort's mentions up: by concept, by term, and by patient."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from medsyn.data.patients import Patients
from medsyn.data.records import Note
from medsyn.lexicon.cohort.mentions import Hit
from medsyn.lexicon.exports.selection import Concept


@dataclass(slots=True)
class _Evidence:
    """One patient's affirmed mentions of one concept."""

    mentions: int = 0
    notes: int = 0
    first: str | None = None
    last: str | None = None
    has_unread_date: bool = False
    """If so, the first and last of the other dates may not be the patient's."""
    terms: set[str] = field(default_factory=set)
    distinct: tuple[int, ...] = ()
    """Hashes of as many different mentions as the cohort asks for, if it asks for several."""

    def add(self, note: Note, hits: Sequence[Hit], wanted: int) -> None:
        self.mentions += len(hits)
        self.notes += 1
        self.terms.update(hit.term for hit in hits)
        if day := (note.iso_date or "")[:10]:
            self.first, self.last = min(day, self.first or day), max(day, self.last or day)
        self.has_unread_date |= bool(note.date and not day)
        if wanted > 1 and len(self.distinct) < wanted:
            self.distinct = tuple({*self.distinct, *map(_in_its_sentence, hits)})

    def has_mentions(self, wanted: int) -> bool:
        """A sentence that was copied forward counts once."""
        return wanted == 1 or len(self.distinct) >= wanted

    @property
    def dates(self) -> tuple[str | None, str | None]:
        return (None, None) if self.has_unread_date else (self.first, self.last)


def _in_its_sentence(hit: Hit) -> int:
    before, term, after = hit.example
    return hash(tuple(" ".join(part.casefold().split()) for part in (before, term, after)))


class Summary:
    """Its memory grows with the patients who have a concept, and not with the notes."""

    CONCEPTS = ("concept", "notes", "affirmed", "by its name alone", "patients")
    TERMS = ("concept", "term", "notes", "affirmed", "notes added", "patients added")
    PATIENTS = ("patient", "concept", "mentions", "notes", "first", "last", "terms")

    def __init__(self, concepts: Sequence[Concept], min_mentions: int, patients: Patients) -> None:
        self._concepts, self._min_mentions, self._ids = concepts, min_mentions, patients
        self._first_terms = {each.id: each.first_term for each in concepts}
        # By a concept's id and a term, which is None for any of its terms.
        self._notes, self._affirmed, self._added = (
            Counter[tuple[str, str | None]]() for _ in "abc"
        )
        self._patients = defaultdict[str, dict[str, _Evidence]](dict)

    def add(self, note: Note, hits: Sequence[Hit]) -> None:
        """Count one note's mentions."""
        affirmed = defaultdict[str, list[Hit]](list)
        for hit in hits:
            if hit.is_affirmed:
                affirmed[hit.concept].append(hit)
        self._notes.update({(hit.concept, term) for hit in hits for term in (hit.term, None)})
        for concept, some in affirmed.items():
            terms = {hit.term for hit in some}
            self._affirmed.update((concept, term) for term in (*terms, None))
            if self._first_terms[concept] not in terms:
                self._added.update((concept, term) for term in terms)
            if note.patient is not None:
                person = self._ids.person(note.patient)
                evidence = self._patients[concept].setdefault(person, _Evidence())
                evidence.add(note, some, self._min_mentions)

    def by_concept(self) -> Iterator[list[object]]:
        for each in sorted(self._concepts, key=lambda each: -self._affirmed[each.id, None]):
            counts = [self._notes[each.id, None], self._affirmed[each.id, None]]
            yield [
                each.label,
                *counts,
                self._affirmed[each.id, each.first_term],
                len(self._cohort(each)),
            ]

    def by_term(self) -> Iterator[list[object]]:
        """What a term adds are the affirmed notes and patients that its concept's name misses."""
        for concept in self._concepts:
            cohort = (each.terms for each in self._cohort(concept).values())
            added = Counter(
                term for terms in cohort if concept.first_term not in terms for term in terms
            )
            keys = ((concept.id, entry.text) for entry in concept.entries)
            for key in sorted(keys, key=lambda key: -self._added[key]):
                counts = (each[key] for each in (self._notes, self._affirmed, self._added))
                yield [concept.label, key[1], *counts, added[key[1]]]

    def by_patient(self) -> Iterator[list[object]]:
        for concept in self._concepts:
            for patient, each in sorted(self._cohort(concept).items()):
                counts = each.mentions, each.notes, *each.dates
                yield [
                    self._ids.label(patient),
                    concept.label,
                    *counts,
                    "; ".join(sorted(each.terms)),
                ]

    def _cohort(self, concept: Concept) -> dict[str, _Evidence]:
        patients = self._patients[concept.id].items()
        return {
            patient: each for patient, each in patients if each.has_mentions(self._min_mentions)
        }
