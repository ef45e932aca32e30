"""Pools terms into lemmas, and finds the *fresh* ones: those that are new or to be judged again.

Each earlier lemma keeps its row, so its vectors and scores still hold.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from medsyn.lexicon.building.earlier import KnownTerms, digests_of
from medsyn.lexicon.building.terms import FoundTerms
from medsyn.lexicon.counting.occurrences import Occurrences
from medsyn.lexicon.knowledge.records import Knowledge
from medsyn.lexicon.table.lemmas import (
    FREQUENT_NOTES,
    Lemma,
    Lemmas,
    Rows,
    with_absent_terms,
    with_linking_lemmas,
)
from medsyn.lexicon.table.table import Table
from medsyn.support.arrays import Flags
from medsyn.text.lemmas import lemma_key, lemma_words, short_key
from medsyn.text.words import Phrase

_GROWTH = 1.5  # of a lemma's notes since it was judged, from which it is fresh
_ACRONYM_SHARE = 0.2


class ChangedLemmas(NamedTuple):
    """All the lemmas after a build or an update, and what has changed."""

    lemmas: Lemmas
    lemma_of: Rows
    digests: Rows
    is_changed: Flags
    """These three are (terms,). A term is changed if it is new or has other occurrences."""
    fresh: set[int]
    absent: set[int]
    """The rows of the user's own terms that no note has."""
    added_for_absent: range
    """The rows that were appended for those."""


def update_lemmas(
    found: FoundTerms, given: Mapping[str, str], known: KnownTerms, earlier: Table
) -> ChangedLemmas:
    """Give every found term a lemma, adding to the earlier ones, and mark those to be judged.

    `given` has the spelling of the user's own terms, by their keys.
    """
    digests, occurrences = digests_of(found), found.counted.occurrences
    earlier_digests = dict(zip(known.keys, known.digests.tolist(), strict=True))
    is_changed = digests != [earlier_digests.get(key, -1) for key in found.keys]
    is_absent = [
        key in given and not o.total for key, o in zip(found.keys, occurrences, strict=True)
    ]
    lemma_of, members = _assign_rows(found, is_changed, np.array(is_absent), known, earlier.lemmas)

    changes, fresh = dict[int, Lemma](), set[int]()
    for row, terms in sorted(members.items()):
        old = earlier.lemmas.rows[row] if row < len(earlier.lemmas) else None
        some = [occurrences[term] for term in terms]
        if old and _is_settled(int(known.judged_in[row]), notes := _count_notes(some)):
            changes[row] = old._replace(notes=notes, occurrences=sum(each.total for each in some))
        else:
            changes[row] = _pooled(found, terms, old)
            fresh.add(row)
    lemmas = earlier.lemmas.with_rows(changes)
    fresh.update(_with_other_knowledge(lemmas, found, earlier))
    lemmas = with_linking_lemmas(lemmas, sorted(fresh), found.knowledge)

    texts = {term: given[found.keys[term]] for term in np.flatnonzero(is_absent).tolist()}
    new_texts = [text for term, text in texts.items() if is_changed[term] and _lacks(lemmas, text)]
    first_added = len(lemmas)
    lemmas, rows = with_absent_terms(lemmas, new_texts, found.knowledge)
    fresh.update(rows, range(len(earlier.lemmas), len(lemmas)))
    lemma_of[list(texts)] = np.array([lemmas.find(text) for text in texts.values()], np.int64)
    absent = {row for row in lemma_of[list(texts)].tolist() if not lemmas.notes[row]}
    added = range(first_added, len(lemmas))
    return ChangedLemmas(lemmas, lemma_of, digests, is_changed, fresh, absent, added)


def unpaired_rows(changed: ChangedLemmas, earlier: Lemmas, knowledge: Knowledge) -> Flags:
    """Return, for each lemma, whether it takes no part when the notes' own lemmas are scored.

    These have lost their notes or were only asked for, and no vocabulary lists them. So a user's
    list does not change the scores of other pairs.
    """
    listed = set(knowledge.named).union(*knowledge.long_forms.values())
    lost = np.flatnonzero((earlier.notes > 0) & (changed.lemmas.notes[: len(earlier)] == 0))
    bags, absent = changed.lemmas.bags, changed.absent & changed.fresh
    rows = [row for row in (*lost.tolist(), *absent) if bags[row] not in listed]
    return np.isin(np.arange(len(bags)), [*rows, *changed.added_for_absent])


def _assign_rows(
    found: FoundTerms, is_changed: Flags, is_absent: Flags, known: KnownTerms, earlier: Lemmas
) -> tuple[Rows, dict[int, list[int]]]:
    """Return the row of each term in the notes, and each changed row's terms, the commonest first.

    New lemmas get the rows after the earlier ones, also with the commonest first.
    """
    gone = dict(zip(known.keys, known.lemma_of.tolist(), strict=True))
    lemma_of = np.array([gone.pop(key, -1) for key in found.keys], dtype=np.int64)
    notes = np.array([len(each.note_ids) for each in found.counted.occurrences])
    order = np.argsort(-notes, kind="stable")
    order, new_rows = order[~is_absent[order]], dict[str, int]()
    for term in order[lemma_of[order] < 0].tolist():
        key = lemma_key(_words_of(found, term))
        if (row := earlier.by_key.get(key)) is None:
            row = new_rows.setdefault(key, len(earlier) + len(new_rows))
        lemma_of[term] = row
    changed = {*lemma_of[is_changed].tolist(), *gone.values()} - {-1}
    members = defaultdict[int, list[int]](list, {row: [] for row in changed})
    for term in order[np.isin(lemma_of[order], list(changed))].tolist():
        members[int(lemma_of[term])].append(term)
    return lemma_of, members


def _words_of(found: FoundTerms, term: int) -> Phrase:
    """Return the words of a term's lemma. An acronym keeps its final "s", as in "AIDS"."""
    key, own = found.keys[term], found.counted.occurrences[term]
    is_acronym = own.in_capitals > _ACRONYM_SHARE * own.total
    if key.isalnum() and (is_acronym or short_key(key) in found.knowledge.long_forms):
        spelling = own.spelling if own.total else key
        return lemma_words(spelling if spelling[:2].isupper() else key.upper()) or (key,)
    return lemma_words(key) or (key,)


def _pooled(found: FoundTerms, terms: Sequence[int], old: Lemma | None) -> Lemma:
    """Return the lemma that sums the counts of some terms, of which the commonest comes first."""
    words = old.words if old else _words_of(found, terms[0])
    some = [found.counted.occurrences[term] for term in terms]
    if not (total := sum(each.total for each in some)):
        unseen = Lemma(old.text, words) if old else Lemma.unseen(found.keys[terms[0]])
        return unseen._replace(words=words)
    unithood = (sum(each.open_sides for each in some) + 0.5) / (total + 1)
    capitals = sum(each.in_capitals for each in some) / total
    return Lemma(some[0].spelling, words, _count_notes(some), total, unithood, capitals)


def _count_notes(terms: Sequence[Occurrences]) -> int:
    """Count the notes that have any of some terms."""
    if len(terms) < 2:
        return sum(len(each.note_ids) for each in terms)
    return len(np.unique(np.concatenate([each.note_ids for each in terms]), sorted=False))


def _lacks(lemmas: Lemmas, text: str) -> bool:
    """Return whether no note has a term's lemma, in any of its spellings."""
    return (row := lemmas.find(text)) is None or not lemmas.notes[row]


def _is_settled(before: int, now: int) -> bool:
    """Return whether a lemma's number of notes has changed too little for it to be judged again."""
    fewer, more = sorted((before, now))
    return before == now or (fewer >= FREQUENT_NOTES and more < _GROWTH * fewer)


def _with_other_knowledge(lemmas: Lemmas, found: FoundTerms, earlier: Table) -> Iterator[int]:
    """Yield the rows of which vocabularies or the notes' definitions now say something else."""
    old, new = earlier.knowledge, found.knowledge
    for bag in _differing_keys(_codes_by_bag(old), _codes_by_bag(new)):
        yield from lemmas.by_bag.get(bag, ())
    yield from lemmas.rows_of(_differing_keys(old.long_forms, new.long_forms))
    before, after = (
        {(each.letters, each.long_form, each.note) for each in definitions}
        for definitions in (earlier.definitions, found.definitions)
    )
    yield from lemmas.rows_of(short_key(letters) for letters, _, _ in before ^ after)


def _codes_by_bag(knowledge: Knowledge) -> dict[str, object]:
    """Map each name's bag of words to its concepts' codes and scopes, for comparing two builds."""
    codes = [concept.code for concept in knowledge.concepts]
    named = knowledge.named.items()
    return {bag: {codes[at]: scope for at, scope in scopes.items()} for bag, scopes in named}


def _differing_keys(one: Mapping[str, object], other: Mapping[str, object]) -> Iterator[str]:
    """Yield the keys that two mappings give different values, or that only one of them has."""
    return (key for key in one.keys() | other.keys() if one.get(key) != other.get(key))
