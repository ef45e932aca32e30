"""The first stage of a build: finds the terms of some notes, and counts them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from medsyn.data.records import Note
from medsyn.lexicon.knowledge.alternatives import Alternatives, find_alternatives
from medsyn.lexicon.knowledge.gather import gather_knowledge
from medsyn.lexicon.knowledge.records import Knowledge
from medsyn.lexicon.scoring.lemmas import FREQUENT_NOTES
from medsyn.lexicon.terms.mining import mine_terms, single_words
from medsyn.lexicon.terms.occurrences import Counted, find_occurrences
from medsyn.lexicon.terms.people import identifies
from medsyn.lexicon.terms.sample import Definition, Sample
from medsyn.lexicon.terms.variants import find_variants
from medsyn.support.errors import UserError
from medsyn.terminology.records import Vocabulary
from medsyn.text.lemmas import bag_of, content_words, lemma_words

MAX_TERMS = 60_000

Notes = Callable[[], Iterable[Note]]
"""Starts another pass over the notes."""


class FoundTerms(NamedTuple):
    """The terms of some notes, with all that is known about them before any model is asked."""

    keys: list[str]
    counted: Counted
    """Its occurrences are in the order of `keys`."""
    knowledge: Knowledge
    alternatives: Alternatives
    definitions: list[Definition]
    is_english: bool
    terseness: float
    left_out: int
    """How many frequent terms were past the limit."""


def find_terms(
    notes: Notes,
    vocabularies: Sequence[Vocabulary],
    given: Iterable[str] = (),
    min_notes: int | None = None,
    max_terms: int | None = None,
) -> FoundTerms:
    """Frequent phrases, vocabulary names, and rare words and wordings that may be variants.

    The keys that are `given` are always among them. A limit that the user sets holds for all the
    others; by default, there is as much room again for the rare ones as for the frequent.
    """
    sample = Sample.of(notes())
    knowledge, names = gather_knowledge(vocabularies, sample)
    is_safe = partial(_identifies_nobody, sample.names, knowledge)
    mined = list(filter(is_safe, mine_terms(sample, min_notes or FREQUENT_NOTES)))
    frequent = mined[: max_terms or MAX_TERMS]
    written, words = single_words(sample), Counter[str]()
    for text, count in written.items():
        words.update(dict.fromkeys(lemma_words(text), count))
    alternatives = find_alternatives(words, knowledge)
    common = frequent[: len(frequent) // 2]  # a rare phrase's variants are mostly chance
    known = [*common, *names, *given, *(each.long_form for each in sample.definitions)]
    bags = {content_words(lemma_words(text)) for text in known}
    bags |= {
        content_words(lemma_words(text))
        for concept in knowledge.concepts
        for text, scope in (concept.names if concept.type != "drug" else ())
        if scope != "close"
    }
    variants = find_variants(sample, bags, alternatives)
    rare = (word for word, count in written.most_common() if count >= (min_notes or 1))
    ranked = list(dict.fromkeys([*frequent, *filter(is_safe, [*names, *variants, *rare])]))
    keys = sorted({*ranked[: max_terms or len(frequent) + MAX_TERMS], *given})
    counted = find_occurrences(notes(), keys)
    if not any(len(each.note_ids) >= (min_notes or 1) for each in counted.occurrences):
        raise too_few_notes(min_notes)
    return FoundTerms(
        keys,
        counted,
        knowledge,
        alternatives,
        sample.definitions,
        sample.is_english,
        sample.terseness,
        len(mined) - len(frequent),
    )


def _identifies_nobody(people: set[str], knowledge: Knowledge, term: str) -> bool:
    """A vocabulary's name is safe. If it is one word, it must be spelled as it is listed."""
    if not identifies(term, people):
        return True
    concepts = knowledge.concepts_named(bag_of(term))
    return any(" " in term or term == text.casefold() for c in concepts for text, _ in c.names)


def too_few_notes(min_notes: int | None) -> UserError:
    if min_notes == 1:
        return UserError("The notes have no words. Check them with `medsyn inspect`.")
    least = min_notes or FREQUENT_NOTES
    return UserError(f"No term is in {least} notes. Add notes, or lower --min-notes.")
