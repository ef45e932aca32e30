"""The lemmas after an update, and which of them are *fresh*: new, or to be judged again.

Each earlier lemma keeps its row, so its vectors and verdicts still hold.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from medsyn.lexicon.building.tabulate import notes_with_any, pooled, words_of
from medsyn.lexicon.building.terms import FoundTerms
from medsyn.lexicon.building.update_cache import Known
from medsyn.lexicon.knowledge.records import Knowledge
from medsyn.lexicon.table.lemmas import FREQUENT_NOTES, Lemma, Lemmas, Rows, missing_lemmas
from medsyn.lexicon.table.table import Table
from medsyn.support.arrays import Flags
from medsyn.text.lemmas import lemma_key, short_key

_GROWTH = 1.5  # of a lemma's notes since it was judged, from which it is fresh


class Grown(NamedTuple):
    lemmas: Lemmas
    lemma_of: Rows
    """(terms,)"""
    fresh: set[int]


def grown(found: FoundTerms, is_changed: Flags, known: Known, earlier: Table) -> Grown:
    """`is_changed` is (terms,), whether each is new or has other occurrences."""
    rows, occurrences = list(earlier.lemmas.rows), found.counted.occurrences
    row_of = dict(zip(known.keys, known.lemma_of.tolist(), strict=True))
    by_key, members = dict(earlier.lemmas.by_key), defaultdict[int, list[int]](list)
    lemma_of = np.array([row_of.pop(key, -1) for key in found.keys], dtype=np.int64)
    for term in np.flatnonzero(lemma_of < 0).tolist():
        key = lemma_key(words_of(found, term)) or found.keys[term]
        lemma_of[term] = by_key.setdefault(key, len(rows))
        if lemma_of[term] == len(rows):
            rows.append(Lemma(key, ()))
    changed, fresh = sorted({*lemma_of[is_changed].tolist(), *row_of.values()}), set[int]()
    for term in np.flatnonzero(np.isin(lemma_of, changed)).tolist():
        members[int(lemma_of[term])].append(term)
    for row in changed:
        terms = sorted(members[row], key=lambda term: -len(occurrences[term].note_ids))
        old, notes = rows[row], notes_with_any(some := [occurrences[term] for term in terms])
        if row < len(known.judged_in) and _is_settled(int(known.judged_in[row]), notes):
            rows[row] = old._replace(notes=notes, occurrences=sum(each.total for each in some))
            continue
        fresh.add(row)
        words = old.words or words_of(found, terms[0])
        rows[row] = pooled(found, terms, words) if terms else Lemma(old.text, words)
    lemmas = earlier.lemmas.extended(rows)
    fresh.update(_known_otherwise(lemmas, found, earlier))
    unseen = missing_lemmas([rows[row] for row in sorted(fresh)], lemmas, found.knowledge)
    fresh.update(range(len(rows), len(rows) + len(unseen)))
    return Grown(lemmas.extended([*rows, *unseen]), lemma_of, fresh)


def _is_settled(before: int, now: int) -> bool:
    fewer, more = sorted((before, now))
    return before == now or (fewer >= FREQUENT_NOTES and more < _GROWTH * fewer)


def _known_otherwise(lemmas: Lemmas, found: FoundTerms, earlier: Table) -> Iterator[int]:
    """The rows of which the vocabularies or the notes' definitions now say something else."""
    old, new = earlier.knowledge, found.knowledge
    for bag in _differing(_concepts(old), _concepts(new)):
        yield from lemmas.by_bag.get(bag, ())
    yield from lemmas.rows_of(_differing(old.long_forms, new.long_forms))
    before, after = (
        {each[:3] for each in some} for some in (earlier.definitions, found.definitions)
    )
    yield from lemmas.rows_of(short_key(letters) for letters, *_ in before ^ after)


def _concepts(knowledge: Knowledge) -> dict[str, object]:
    codes = [concept.code for concept in knowledge.concepts]
    named = knowledge.named.items()
    return {bag: {codes[at]: scope for at, scope in scopes.items()} for bag, scopes in named}


def _differing(one: Mapping[str, object], other: Mapping[str, object]) -> Iterator[str]:
    return (key for key in one.keys() | other.keys() if one.get(key) != other.get(key))
