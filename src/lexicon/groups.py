"""Finds groups of synonyms with no seed: a frequent term, with those that surely mean the same."""

from collections import defaultdict
from collections.abc import Collection
from typing import get_args

from medsyn.lexicon.format1.groups import mutual_neighbours
from medsyn.lexicon.records import FoundGroup, Sense
from medsyn.lexicon.storage.store import Store
from medsyn.models.match_flags import NOT_SYNONYM
from medsyn.terminology.records import TermType

ANY_TYPE = frozenset(get_args(TermType))
MEDICAL = ANY_TYPE - {"other"}

_SURE, _SURE_IN_FORMAT_1 = 0.85, 0.7


def find_groups(
    store: Store, min_score: float | None = None, types: Collection[str] = MEDICAL
) -> list[FoundGroup]:
    """The groups whose head has one of `types`, by the notes of their second wording."""
    if not store.is_judged:
        return mutual_neighbours(store, _SURE_IN_FORMAT_1 if min_score is None else min_score)
    scores: dict[int, dict[int, float]] = defaultdict(dict)
    for source, target, score in store.links_above(
        _SURE if min_score is None else min_score, NOT_SYNONYM
    ):
        scores[source][target] = score
    senses = {sense.id: sense for sense in map(store.sense, {*scores}.union(*scores.values()))}
    taken: set[int] = set()
    groups = []
    for head in sorted(senses.values(), key=_as_head):
        free = [senses[other] for other in scores[head.id] if other not in taken]
        if head.id not in taken and any(each.lemma != head.lemma for each in free):
            members = _compatible(store, free)
            taken.update([head.id, *(each.id for each in members)])
            groups.append(FoundGroup(head, [(each, scores[head.id][each.id]) for each in members]))
    kept = (each for each in groups if each.head.type in types)
    return sorted(kept, key=_second_wording, reverse=True)


def _compatible(store: Store, candidates: list[Sense]) -> list[Sense]:
    """The candidates in order, less each that is known to be no synonym of an earlier one."""
    members: list[Sense] = []
    barred: set[int] = set()
    for sense in candidates:
        if sense.id not in barred:
            members.append(sense)
            barred.update(link.target for link in store.links(sense) if not link.why.is_synonym)
    return members


def _as_head(sense: Sense) -> tuple[bool, int, int]:
    """An abbreviation may have other senses, so it names a group only if nothing else does."""
    return sense.long_form is not None, -sense.notes, sense.id


def _second_wording(group: FoundGroup) -> tuple[int, int]:
    notes: dict[int, int] = defaultdict(int)
    for sense in (group.head, *(sense for sense, _ in group.members)):
        notes[sense.lemma] = max(notes[sense.lemma], sense.notes)
    return [*sorted(notes.values(), reverse=True), 0][1], group.head.notes
