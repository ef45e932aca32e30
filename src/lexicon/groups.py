"""Finds groups of synonyms with no seed: a frequent term, with those that surely mean the same."""

from collections import defaultdict
from collections.abc import Collection
from typing import get_args

from medsyn.lexicon.records import FoundGroup, Sense
from medsyn.lexicon.storage.store import Store
from medsyn.models.match_flags import NOT_SYNONYM
from medsyn.terminology.records import TermType

ANY_TYPE = frozenset(get_args(TermType))
MEDICAL = ANY_TYPE - {"other"}

_SURE = 0.85


def find_groups(
    store: Store, min_score: float = _SURE, types: Collection[str] = MEDICAL
) -> list[FoundGroup]:
    """Group the index's terms into sets of likely synonyms, the most useful first.

    A group's head has one of `types`. The order is by the notes of each group's second wording.
    """
    scores: dict[int, dict[int, float]] = defaultdict(dict)
    for source, target, score in store.links_above(min_score, NOT_SYNONYM):
        scores[source][target] = score
    senses = {sense.id: sense for sense in map(store.sense, {*scores}.union(*scores.values()))}
    taken: set[int] = set()
    groups = []
    for head in sorted(senses.values(), key=_head_order):
        free = [senses[other] for other in scores[head.id] if other not in taken]
        if head.id not in taken and any(each.lemma != head.lemma for each in free):
            members = _compatible(store, free)
            taken.update([head.id, *(each.id for each in members)])
            groups.append(FoundGroup(head, [(each, scores[head.id][each.id]) for each in members]))
    kept = (each for each in groups if each.head.type in types)
    return sorted(kept, key=_second_wording_notes, reverse=True)


def _compatible(store: Store, candidates: list[Sense]) -> list[Sense]:
    """Return the candidates in order, less each that is known not to mean an earlier one."""
    members: list[Sense] = []
    barred: set[int] = set()
    for sense in candidates:
        if sense.id not in barred:
            members.append(sense)
            barred.update(link.target for link in store.links(sense) if not link.why.is_synonym)
    return members


def _head_order(sense: Sense) -> tuple[bool, int, int]:
    """Return the sort key for choosing groups' heads: the commonest first, abbreviations last."""
    return sense.long_form is not None, -sense.notes, sense.id


def _second_wording_notes(group: FoundGroup) -> tuple[int, int]:
    """Return a group's sort key: the notes of its second commonest lemma, and then its head's."""
    notes: dict[int, int] = defaultdict(int)
    for sense in (group.head, *(sense for sense, _ in group.members)):
        notes[sense.lemma] = max(notes[sense.lemma], sense.notes)
    return [*sorted(notes.values(), reverse=True), 0][1], group.head.notes
