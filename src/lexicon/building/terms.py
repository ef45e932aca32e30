"""The first stage of a build: finds the terms of some notes, and counts them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from medsyn.lexicon.counting.counted import Counted, Counts
from medsyn.lexicon.counting.mining import Mined
from medsyn.lexicon.counting.terms import count_terms
from medsyn.lexicon.counting.variants import find_bags
from medsyn.lexicon.counting.words import Words
from medsyn.lexicon.knowledge.alternatives import Alternatives, find_alternatives
from medsyn.lexicon.knowledge.gather import gather_knowledge
from medsyn.lexicon.knowledge.records import Knowledge
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.table.lemmas import FREQUENT_NOTES
from medsyn.lexicon.terms.bags import nearby
from medsyn.lexicon.terms.matching import Definition
from medsyn.lexicon.terms.people import identifies
from medsyn.support.errors import UserError
from medsyn.terminology.records import Vocabulary
from medsyn.text.lemmas import bag_of, content_words, lemma_words

_FEWEST_TERMS, _MOST_TERMS, _TOKENS_FOR_A_TERM = 60_000, 300_000, 1200
_RARE_TERMS = 60_000
_SPARE = 1.25  # mined terms for each that is wanted, since some identify a person


class FoundTerms(NamedTuple):
    """The terms of some notes, with all that is known about them before any model is asked."""

    shards: Shards
    keys: list[str]
    counted: Counted
    """Its occurrences are in the order of `keys`."""
    knowledge: Knowledge
    alternatives: Alternatives
    definitions: list[Definition]
    is_english: bool
    terseness: float
    left_out: int
    """How many frequent terms were found past the limit. Rarer ones were not looked for."""
    copies: int
    """How many sentences did not count, for being copied forward."""


def find_terms(
    shards: Shards,
    vocabularies: Sequence[Vocabulary],
    given: Iterable[str] = (),
    min_notes: int | None = None,
    max_terms: int | None = None,
    earlier: Counts | None = None,
) -> FoundTerms:
    """Find and count the terms to index: frequent phrases, vocabulary names and rare variants.

    The keys that are `given` are always among them. A limit that the user sets holds for all the
    others. By default, the room for frequent terms grows with the text, and rare ones have theirs.
    An `earlier` build's counts save time.
    """
    words = Words(shards)
    knowledge, names = gather_knowledge(vocabularies, words)
    is_safe = partial(_identifies_nobody, words.names, knowledge)
    usual = np.clip(words.occurrences.sum() // _TOKENS_FOR_A_TERM, _FEWEST_TERMS, _MOST_TERMS)
    room = max_terms or int(usual)
    mined = Mined(words, min_notes or FREQUENT_NOTES, int(_SPARE * room))
    frequent = list(islice(filter(is_safe, mined), room))
    alternatives = find_alternatives(words.lemma_notes, knowledge)
    common = frequent[: len(frequent) // 2]  # a rare phrase's variants are mostly chance
    known = [*common, *names, *given, *(each.long_form for each in words.definitions)]
    variants = _variants(words, known, knowledge, alternatives)
    rare = (word for word, count in words.singles.most_common() if count >= (min_notes or 1))
    ranked = dict.fromkeys(frequent)
    for key in chain(names, variants, rare):
        if len(ranked) >= (max_terms or len(frequent) + _RARE_TERMS):
            break
        if key not in ranked and is_safe(key):
            ranked[key] = None
    counted = count_terms(shards, keys := sorted({*ranked, *given}), earlier)
    if not any(len(each.note_ids) >= (min_notes or 1) for each in counted.occurrences):
        raise too_few_notes(min_notes)
    return FoundTerms(
        shards=shards,
        keys=keys,
        counted=counted,
        knowledge=knowledge,
        alternatives=alternatives,
        definitions=words.definitions,
        is_english=words.is_english,
        terseness=words.terseness,
        left_out=len(mined) - room if len(frequent) == room else 0,
        copies=words.copies,
    )


def _variants(
    words: Words, known: Iterable[str], knowledge: Knowledge, alternatives: Alternatives
) -> Iterator[str]:
    """Yield the notes' phrases that are at most one word from a known term or a concept's name."""
    names = (
        text
        for concept in knowledge.concepts
        for text, scope in (concept.names if concept.type != "drug" else ())
        if scope != "close"
    )
    bags = list({content_words(lemma_words(text)) for text in {*known, *names}})
    hashes = np.concatenate([np.empty(0, np.int64), *(h for _, h in nearby(bags, alternatives))])
    yield from (key for key, _ in find_bags(words, hashes, "Finding rare wordings"))


def _identifies_nobody(people: set[str], knowledge: Knowledge, term: str) -> bool:
    """Return whether a term is safe to index: it is no person's name or id, or a vocabulary has it.

    A single word must be spelled as the vocabulary lists it.
    """
    if not identifies(term, people):
        return True
    concepts = knowledge.concepts_named(bag_of(term))
    return any(" " in term or term == text.casefold() for c in concepts for text, _ in c.names)


def too_few_notes(min_notes: int | None) -> UserError:
    """Return the UserError for notes in which no term is frequent enough to index."""
    if min_notes == 1:
        return UserError("The notes have no words. Check them with `medsyn inspect`.")
    least = min_notes or FREQUENT_NOTES
    return UserError(f"No term is in {least} notes. Add notes, or lower --min-notes.")
