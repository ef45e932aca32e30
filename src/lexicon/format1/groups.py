"""Finds groups of synonyms with no seed: a frequent term and its mutual nearest neighbours."""

from collections import defaultdict

from medsyn.lexicon.records import FoundGroup, Sense, Term
from medsyn.lexicon.storage.store import Store
from medsyn.models.match_flags import NOT_SYNONYM
from medsyn.text.words import plain_phrase

_CLOSEST = 5
_STEM_LETTERS = 5
_NOUN_UNITHOOD = 0.5
_LONGEST_ACRONYM = 6


def mutual_neighbours(store: Store, min_score: float) -> list[FoundGroup]:
    """The groups, ordered by the notes of their second noun, not counting mere inflections."""
    scores: dict[int, dict[int, float]] = defaultdict(dict)
    for source, target, score in store.links_above(min_score, without=NOT_SYNONYM):
        if len(scores[source]) < _CLOSEST:
            scores[source][target] = score
    senses = {sense.id: sense for sense in map(store.sense, scores)}
    taken: set[int] = set()
    groups = []
    for head in sorted(senses.values(), key=_as_head):
        members = [
            other
            for other in scores[head.id]
            if other not in taken and head.id in scores.get(other, ())
        ]
        if members and head.id not in taken:
            taken.update([head.id, *members])
            pairs = [(senses[other], scores[head.id][other]) for other in members]
            groups.append(FoundGroup(head, pairs))
    return sorted(groups, key=_second_wording, reverse=True)


def _as_head(sense: Sense) -> tuple[bool, int, int]:
    """An abbreviation may have other senses, so it names a group only if nothing else does."""
    return sense.long_form is not None, -sense.term.notes, sense.id


def _second_wording(group: FoundGroup) -> tuple[int, int]:
    notes: dict[str, int] = defaultdict(int)
    for term in (group.head.term, *(sense.term for sense, _ in group.members)):
        stem = "".join(word.rstrip("es")[:_STEM_LETTERS] for word in plain_phrase(term.text))
        notes[stem] = max(notes[stem], term.notes * _is_noun(term))
    return [*sorted(notes.values(), reverse=True), 0][1], group.head.notes


def _is_noun(term: Term) -> bool:
    is_heading = term.text.isupper() and len(term.text) > _LONGEST_ACRONYM
    return term.unithood >= _NOUN_UNITHOOD and not is_heading
