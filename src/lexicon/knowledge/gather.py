"""Goes over vocabularies twice: to find the concepts that the notes name, and to keep those."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from medsyn.lexicon.counting.variants import find_bags
from medsyn.lexicon.counting.words import Words
from medsyn.lexicon.knowledge.hashed import (
    HashedNames,
    concept_hash,
    concept_key,
    read_through_cache,
)
from medsyn.lexicon.knowledge.records import Concept, Knowledge, Listing
from medsyn.lexicon.knowledge.swaps import SwapCounter
from medsyn.lexicon.terms.bags import Hashes, bag_hash
from medsyn.support.progress import progress
from medsyn.terminology.records import Abbreviation, Entry, Name, Parent, Vocabulary
from medsyn.text.abbreviations.alignment import alignment_cost
from medsyn.text.lemmas import content_words, lemma_words, short_key

_ENTRIES_KEPT = 400_000  # in memory between the passes; a larger vocabulary is read again
_LOCAL_ENTRIES = 1500
_LONGEST_ACRONYM, _ACRONYM_COST = 5, 1.0

_Select = Callable[[Hashes], Iterable[Entry]]
"""Gives a vocabulary's names and parent links for the concepts that have some hashes."""


def gather_knowledge(
    vocabularies: Sequence[Vocabulary], words: Words
) -> tuple[Knowledge, list[str]]:
    """Extract from the vocabularies the concepts, abbreviations and word swaps that the notes need.

    Return those, and the keys of the vocabularies' names that occur in the notes.
    """
    shorts = set(map(short_key, words.singles))
    swaps = SwapCounter(chain.from_iterable(map(words.bags.__getitem__, words.singles)))
    bags, owners = [np.empty(0, np.int64)], [np.empty(0, np.int64)]  # of names, and their concepts
    listings: list[Listing] = []
    second_pass: list[tuple[str, _Select]] = []
    local: list[str] = []
    # Hash every name, and keep every abbreviation.
    for vocabulary in vocabularies:
        (parts, select), size = _read(vocabulary), 0
        second_pass.append((vocabulary.name, select))
        for part in parts:
            size += part.size
            listings += [Listing(*each, vocabulary.name) for each in part.abbreviations]
            bags.append(part.bags)
            owners.append(part.owners)
            swaps.add(part.slots)
        if size <= _LOCAL_ENTRIES:
            local.append(vocabulary.name)

    # Find which of them the notes have.
    wanted = [_text_hash(text) for each in listings for text in (each.long, each.short)]
    hashes = np.concatenate([*bags, np.array(wanted, dtype=np.int64)])
    found = dict(find_bags(words, hashes, "Finding the vocabularies' names"))
    present = set(found.values())
    listings = [
        each
        for each in listings
        if short_key(each.short) in shorts or _text_hash(each.long) in present
    ]
    present.update(_text_hash(each.long) for each in listings if short_key(each.short) in shorts)
    named = np.concatenate(owners)[np.isin(np.concatenate(bags), np.fromiter(present, np.int64))]
    del bags, owners

    # Keep those concepts whole, and list their acronyms as abbreviations.
    concepts = []
    for concept in _select_concepts(second_pass, named):
        acronyms = dict(_find_acronyms(concept))
        listings += [Listing(*pair, None, concept.vocabulary) for pair in acronyms.items()]
        concepts.append(concept._replace(names=[n for n in concept.names if n[0] not in acronyms]))
    return Knowledge(concepts, listings, swaps.finish(), local), list(found)


def _read(vocabulary: Vocabulary) -> tuple[Iterable[HashedNames], _Select]:
    """Return a vocabulary's hashed names in parts, and what gives some concepts' entries later.

    One that the cache does not take is streamed, and if it is large, streamed a second time.
    """
    if cached := read_through_cache(vocabulary):
        return [cached[0]], cached[1].about
    name = vocabulary.name
    stream = iter(progress(vocabulary.entries(), f"Reading {name}", "entries"))
    first = list(islice(stream, _ENTRIES_KEPT))
    again = first if len(first) < _ENTRIES_KEPT else vocabulary.entries()

    def select(concepts: Hashes) -> Iterator[Entry]:
        """Go over the entries again, and yield those of the concepts that have these hashes."""
        wanted = set(concepts.tolist())
        for entry in progress(again, f"Selecting from {name}", "entries"):
            if not isinstance(entry, Abbreviation) and concept_hash(entry.concept, name) in wanted:
                yield entry

    return _hash_in_parts(chain(first, stream), name), select


def _hash_in_parts(entries: Iterator[Entry], vocabulary: str) -> Iterator[HashedNames]:
    """Yield the hashed names of a vocabulary's entries, a bounded number at a time."""
    while (part := HashedNames.of(islice(entries, _ENTRIES_KEPT), vocabulary)).size:
        yield part


def _select_concepts(sources: Iterable[tuple[str, _Select]], named: Hashes) -> Iterator[Concept]:
    """Yield each wanted concept with all its names and parents, from all the vocabularies.

    `named` has the hashes of the concepts that the notes name.
    """
    names: dict[str, list[tuple[Name, str]]] = defaultdict(list)
    parents: dict[str, set[str]] = defaultdict(set)
    for vocabulary, select in sources:
        for entry in select(named):
            if isinstance(entry, Parent):
                parents[concept_key(entry.concept, vocabulary)].add(entry.parent)
            elif isinstance(entry, Name):
                names[concept_key(entry.concept, vocabulary)].append((entry, vocabulary))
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


def _text_hash(text: str) -> int:
    """Hash a text's lemmatised content words, whatever their order."""
    return bag_hash(content_words(lemma_words(text)))
