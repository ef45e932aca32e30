"""Chooses the terms that an index keeps, and makes the records of their senses."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from typing import NamedTuple

from medsyn.lexicon.abbreviations.sense_counts import SenseCounts
from medsyn.lexicon.abbreviations.sense_evidence import NO_SENSE
from medsyn.lexicon.building.lemmas import ChangedLemmas
from medsyn.lexicon.building.terms import FoundTerms
from medsyn.lexicon.counting.occurrences import Occurrences
from medsyn.lexicon.knowledge.records import Concept
from medsyn.lexicon.links.edges import SenseNodes, node_of
from medsyn.lexicon.links.links import Links
from medsyn.lexicon.records import Sense, Term
from medsyn.lexicon.storage.store import SenseRow
from medsyn.lexicon.table.lemmas import FREQUENT_NOTES, Rows
from medsyn.lexicon.table.table import Table
from medsyn.lexicon.table.term_types import TYPES
from medsyn.support.arrays import Integers

_WORTH_KEEPING = 0.02  # the score of a synonym for which a rare term is kept


class Judged(NamedTuple):
    """All that a build has found out."""

    found: FoundTerms
    changed: ChangedLemmas
    table: Table
    types: Rows
    """(lemmas,), numbers in `TYPES`."""
    links: Links
    by_sense: SenseCounts


class Entries:
    """The terms that are kept, and their senses. `given` has the spelling of the user's own terms.

    `stored` are the senses of the store that an update changes. They keep their ids.
    """

    def __init__(
        self,
        judged: Judged,
        given: Mapping[str, str],
        min_notes: int | None,
        dates_added: Mapping[str, str],
        stored: Collection[SenseRow],
    ) -> None:
        """Make a record for each kept term and sense, unless its stored record still holds."""
        self.judged, self.stored = judged, stored
        self._ids = {(each.key, each.long_lemma): each.id for each in stored}
        self._new_ids = count(max(self._ids.values(), default=-1) + 1)
        self._nodes: list[tuple[int, int, int]] = []
        self.meant: dict[int, int] = {}
        """By a sense's id, the row of its long form, or else its own."""
        self.note_ids: dict[str, Integers] = {}
        """By the key of each term that is kept."""
        self.terms: list[Term] = []
        self.senses: list[tuple[Sense, Occurrences]] = []
        """These two have only what must be written."""
        unchanged, now = self._unchanged_keys(given), datetime.now(UTC).isoformat()
        for key, row, whole, parts in self._kept_terms(given, min_notes):
            self.note_ids[key], notes = whole.note_ids, len(whole.note_ids)
            if key in unchanged and self._keep_stored(key, row, parts):
                continue
            text, patients = (
                given.get(key) or whole.spelling,
                judged.found.counted.patients_in(whole),
            )
            term = Term(key, text, notes, patients, dates_added.get(key, now), whole.unithood)
            self.terms.append(term)
            for number in sorted(parts, key=lambda n: (n == NO_SENSE, -len(parts[n].note_ids))):
                self._add_sense(
                    term, row, number, parts[number], is_split=len(parts) > 1 and notes > 0
                )

    @cached_property
    def nodes(self) -> SenseNodes:
        """The id of every kept sense, with the node by which it is linked."""
        return SenseNodes.of(self._nodes)

    def _unchanged_keys(self, given: Mapping[str, str]) -> set[str]:
        """Return the keys of the stored terms whose occurrences and senses are as they were."""
        changed = self.judged.changed
        terms = zip(
            self.judged.found.keys, changed.lemma_of.tolist(), changed.is_changed, strict=True
        )
        with_senses = {each.lemma for each in self.stored if each.long_lemma >= 0}
        recounted = with_senses.union(self.judged.links.senses) - self.judged.by_sense.settled
        outdated = changed.fresh | recounted
        keys = {key for key, row, is_changed in terms if not (is_changed or row in outdated)}
        keys &= {each.key for each in self.stored}
        return keys - {
            each.key for each in self.stored if given.get(each.key, each.text) != each.text
        }

    def _keep_stored(self, key: str, row: int, parts: Mapping[int, Occurrences]) -> bool:
        """Take an unchanged term's senses as they are stored, if that can be done. Say whether.

        It cannot if a long form was judged again, or if a spelling that no note has gains a sense.
        """
        longs = {number: self._long_form(row, number) for number in parts}
        fresh = self.judged.changed.fresh
        if any(long in fresh or (key, long) not in self._ids for long in longs.values()):
            return False
        for number, long in longs.items():
            sense_id = self._ids[key, long]
            self._nodes.append((sense_id, node_of(row, number), len(parts[number].note_ids)))
            self.meant[sense_id] = row if long < 0 else long
        return True

    def _long_form(self, row: int, number: int) -> int:
        """Return the row of the long form that names a sense, or -1 for `NO_SENSE`."""
        if number == NO_SENSE:
            return -1
        return next(s for s in self.judged.links.senses[row] if s.number == number).long_forms[0]

    def _kept_terms(
        self, given: Collection[str], min_notes: int | None
    ) -> Iterator[tuple[str, int, Occurrences, Mapping[int, Occurrences]]]:
        """Yield each term to keep: its key, its lemma's row, its occurrences, and those by sense.

        A rare term is kept only if the user gave it, a vocabulary names it, or it may be a variant
        of another. The rest are largely names and typing errors.
        """
        found, table = self.judged.found, self.judged.table
        split = defaultdict[int, dict[int, Occurrences]](dict)
        for (index, number), some in self.judged.by_sense.occurrences.items():
            split[index][number] = some
        is_frequent = (table.lemmas.notes >= (min_notes or FREQUENT_NOTES)).tolist()
        is_linked = self.judged.links.have_synonyms(_WORTH_KEEPING)
        rows = self.judged.changed.lemma_of.tolist()
        terms = zip(found.keys, rows, found.counted.occurrences, strict=True)
        for index, (key, row, whole) in enumerate(terms):
            # A spelling that no note has can mean whatever the lemma's other spellings do.
            used = [each.number for each in self.judged.links.senses.get(row, ())]
            parts = split.get(index) or dict.fromkeys(used or [NO_SENSE], whole)
            is_kept = len(whole.note_ids) >= (min_notes or 1) and (
                is_frequent[row]
                or table.lemmas.bags[row] in table.knowledge.named
                or any(is_linked[node_of(row, number)] for number in parts)
            )
            if is_kept or key in given:
                yield key, row, whole, parts

    def _add_sense(
        self, term: Term, row: int, number: int, own: Occurrences, is_split: bool
    ) -> None:
        """Make the record of one sense of a term, under the id that it had before or a new one."""
        judged, table = self.judged, self.judged.table
        long = self._long_form(row, number)
        meant, earlier_id = row if long < 0 else long, self._ids.get((term.key, long))
        concepts = table.knowledge.concepts_named(table.lemmas.bags[meant])
        sense = Sense(
            id=next(self._new_ids) if earlier_id is None else earlier_id,
            term=term,
            long_form=None if long < 0 else _as_long_form(table.lemmas.rows[long].text),
            examples=[],  # until it is written: all at once would double their memory
            text=own.spelling if is_split else term.text,
            notes=len(own.note_ids),
            patients=judged.found.counted.patients_in(own) if is_split else term.patients,
            type=TYPES[judged.types[meant]],
            codes=sorted({concept.code for concept in concepts if _has_id(concept)}),
            lemma=row,
            long_lemma=long,
        )
        self.senses.append((sense, own))
        self._nodes.append((sense.id, node_of(row, number), sense.notes))
        self.meant[sense.id] = meant


def _has_id(concept: Concept) -> bool:
    """Return whether a concept's code is a real id, and not a name that stands in for one."""
    if ":" in concept.code:
        return True
    is_name = concept.code.casefold() in (text.casefold() for text, _ in concept.names)
    return not (is_name or " " in concept.code or concept.code.isalpha())


def _as_long_form(text: str) -> str:
    """Return a long form in lower case, unless capitals inside it belong to its spelling."""
    return text.lower() if text.isupper() or text[1:].islower() else text
