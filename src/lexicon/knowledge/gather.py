"""Streams vocabularies twice: to find the concepts that the notes name, and then to keep those."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from medsyn.lexicon.counting.variants import find_bags
from medsyn.lexicon.counting.words import Words
from medsyn.lexicon.knowledge.records import Concept, Knowledge, Listing
from medsyn.lexicon.knowledge.swaps import SwapCounter
from medsyn.lexicon.terms.bags import bag_hash, word_hash
from medsyn.support.progress import progress
from medsyn.terminology.records import Abbreviation, Entry, Name, Parent, Vocabulary
from medsyn.text.abbreviations.alignment import alignment_cost
from medsyn.text.lemmas import content_words, lemma_words, short_key

_ENTRIES_KEPT = 400_000  # in memory between the passes; a larger vocabulary is read again
_LOCAL_ENTRIES = 1500
_LONGEST_ACRONYM, _ACRONYM_COST = 5, 1.0


def gather_knowledge(
    vocabularies: Sequence[Vocabulary], words: Words
) -> tuple[Knowledge, list[str]]:
    """Extract from the vocabularies the concepts, abbreviations and word swaps that the notes need.

    Return those, and the keys of the vocabularies' names that occur in the notes.
    """
    shorts = set(map(short_key, words.singles))
    swaps = SwapCounter(w for text in words.singles for w in content_words(words.lemmas[text]))
    bags, owners = array("q"), array("q")  # of each name, and of its concept
    listings: list[Listing] = []
    second_pass: list[Iterable[Entry]] = []
    local: list[str] = []
    # Hash every name, and keep every abbreviation.
    for vocabulary in vocabularies:
        stream = vocabulary.entries()
        first = list(islice(stream, _ENTRIES_KEPT))
        second_pass.append(first if len(first) < _ENTRIES_KEPT else vocabulary.entries())
        if len(first) <= _LOCAL_ENTRIES:
            local.append(vocabulary.name)
        salt = word_hash(vocabulary.name)
        for entry in progress(chain(first, stream), f"Reading {vocabulary.name}", "entries"):
            if isinstance(entry, Abbreviation):
                listings.append(Listing(*entry, vocabulary.name))
            elif isinstance(entry, Name) and (name := content_words(lemma_words(entry.text))):
                bags.append(bag := bag_hash(name))
                owners.append(owner := hash(_concept_key(entry.concept, vocabulary)))
                if entry.scope != "close" and entry.type != "drug":
                    swaps.add(name, bag + salt, owner)

    # Find which of them the notes have.
    wanted = [_text_hash(text) for each in listings for text in (each.long, each.short)]
    hashes = np.concatenate([bags, np.array(wanted, dtype=np.int64)])
    found = dict(find_bags(words, hashes, "Finding the vocabularies' names"))
    present = set(found.values())
    listings = [
        each
        for each in listings
        if short_key(each.short) in shorts or _text_hash(each.long) in present
    ]
    present.update(_text_hash(each.long) for each in listings if short_key(each.short) in shorts)
    named = {owner for bag, owner in zip(bags, owners, strict=True) if bag in present}
    del bags, owners

    # Keep those concepts whole, and list their acronyms as abbreviations.
    concepts = []
    for concept in _select_concepts(zip(vocabularies, second_pass, strict=True), named):
        acronyms = dict(_find_acronyms(concept))
        listings += [Listing(*pair, None, concept.vocabulary) for pair in acronyms.items()]
        concepts.append(concept._replace(names=[n for n in concept.names if n[0] not in acronyms]))
    return Knowledge(concepts, listings, swaps.finish(), local), list(found)


def _select_concepts(
    sources: Iterable[tuple[Vocabulary, Iterable[Entry]]], named: set[int]
) -> Iterator[Concept]:
    """Read the vocabularies again, and yield each wanted concept with all its names and parents.

    `named` has the hashes of the keys of the concepts that the notes name.
    """
    names: dict[str, list[tuple[Name, str]]] = defaultdict(list)
    parents: dict[str, set[str]] = defaultdict(set)
    for vocabulary, entries in sources:
        for entry in progress(entries, f"Selecting from {vocabulary.name}", "entries"):
            if isinstance(entry, Abbreviation):
                continue
            if hash(identity := _concept_key(entry.concept, vocabulary)) in named:
                if isinstance(entry, Parent):
                    parents[identity].add(entry.parent)
                else:
                    names[identity].append((entry, vocabulary.name))
    for identity, some in names.items():
        first, source = some[0]
        kind = next((name.type for name, _ in some if name.type), None)
        distinct = dict.fromkeys((name.text, name.scope) for name, _ in some)
        yield Concept(first.code, source, kind, list(distinct), sorted(parents[identity]))


def _find_acronyms(concept: Concept) -> Iterator[tuple[str, str]]:
    """Yield (acronym, long form) for each short name of a concept that abbreviates another of them.

    Such a name, as "als" is, may mean something else in a note.
    """
    exact = [text for text, scope in concept.names if scope != "close"]
    for text in exact:
        if len(text) <= _LONGEST_ACRONYM and " " not in text and (letters := short_key(text)):
            phrases = ((lemma_words(other), other) for other in exact if " " in other)
            costs = [(alignment_cost(letters, words), long) for words, long in phrases if words]
            if costs and min(costs)[0] <= _ACRONYM_COST:
                yield text, min(costs)[1]


def _concept_key(code: str, vocabulary: Vocabulary) -> str:
    """Return a key for a concept that is unique across vocabularies.

    A code with a prefix means the same in every file, and is the key. A bare id gets its
    vocabulary's name before it.
    """
    return code if ":" in code else f"{vocabulary.name} {code}"


def _text_hash(text: str) -> int:
    """Hash a text's lemmatised content words, whatever their order."""
    return bag_hash(content_words(lemma_words(text)))
