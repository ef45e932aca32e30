"""Finds a concept of some vocabularies with everything below it, such as all statins."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from medsyn.support.errors import UserError
from medsyn.support.progress import progress
from medsyn.terminology.hierarchy import descendants
from medsyn.terminology.records import Name, Parent, Vocabulary
from medsyn.text.lemmas import lemma_words
from medsyn.text.semantic_tags import without_tag

MAX_MEMBERS = 5000
_ENTRIES_KEPT = 400_000


class Class(NamedTuple):
    """A concept's own names, and those of all the concepts below it."""

    names: list[Name]
    """The one that was asked for comes first."""
    members: list[list[Name]]
    """The exact names of each concept below it."""


def find_class(vocabularies: Sequence[Vocabulary], wanted: str) -> Class:
    """Find a concept by its code or name, and return its names and those of all concepts below it.

    A drug also gets the brands that another vocabulary lists. Raise a UserError if no vocabulary
    has the concept, or if too many are below it.
    """
    vocabularies = list(map(_cache_if_small, vocabularies))
    words, code = lemma_words(without_tag(wanted)), wanted.casefold()
    stem = max(words, key=len, default="")[:3]  # spares most names the reduction to lemmas
    roots = {
        name.concept
        for name in _exact_names(vocabularies)
        if code in (name.concept.casefold(), name.concept.casefold().partition(":")[2])
        or code == name.code.casefold()
        or (stem in name.text.casefold() and lemma_words(name.text) == words)
    }
    if not roots:
        raise UserError(f"No vocabulary has the name or code {wanted!r}. Give a FILE that has it.")
    below = descendants(_parent_links(vocabularies, roots), roots) - roots
    if len(below) > MAX_MEMBERS:
        raise UserError(f"Over {MAX_MEMBERS:,} concepts are below {wanted!r}. Name a narrower one.")
    found = _names_by_concept(vocabularies, roots | below)
    drugs = {name.text.casefold() for c in below for name in found[c][:1] if name.type == "drug"}
    labels = (
        name for name in (_exact_names(vocabularies) if drugs else ()) if name.scope == "label"
    )
    same = {name.concept for name in labels if name.text.casefold() in drugs} - found.keys()
    found |= _names_by_concept(vocabularies, same)
    members = [found[concept] for concept in sorted(below | same) if found[concept]]
    names = [name for concept in sorted(roots) for name in found[concept]]
    asked = [name._replace(scope="label") for name in names if lemma_words(name.text) == words]
    return Class(asked[:1] + names, members)


def _cache_if_small(vocabulary: Vocabulary) -> Vocabulary:
    """Return the vocabulary with its entries held in memory, unless it has too many.

    They are read several times.
    """
    first = list(islice(vocabulary.entries(), _ENTRIES_KEPT))
    return replace(vocabulary, entries=first.__iter__) if len(first) < _ENTRIES_KEPT else vocabulary


def _exact_names(vocabularies: Sequence[Vocabulary]) -> Iterator[Name]:
    """Yield every name in some vocabularies, except those that are only close to their concept."""
    for vocabulary in vocabularies:
        for entry in progress(vocabulary.entries(), f"Reading {vocabulary.name}", "entries"):
            if isinstance(entry, Name) and entry.scope != "close":
                yield entry


def _names_by_concept(
    vocabularies: Sequence[Vocabulary], concepts: Collection[str]
) -> dict[str, list[Name]]:
    """Map each given concept to its exact names in the vocabularies, with its label first."""
    found = defaultdict[str, list[Name]](list)
    for name in _exact_names(vocabularies) if concepts else ():
        if name.concept in concepts:
            found[name.concept].insert(0 if name.scope == "label" else MAX_MEMBERS, name)
    return found


def _parent_links(vocabularies: Sequence[Vocabulary], roots: set[str]) -> Iterator[Parent]:
    """Yield the vocabularies' (concept, parent) links that may lead down from the root concepts."""
    for vocabulary in vocabularies:
        entries = chain(vocabulary.entries(), vocabulary.classes())
        for entry in progress(entries, f"Reading {vocabulary.name}", "entries"):
            # OMOP lists every ancestor, so the rows of the roots themselves are enough.
            if isinstance(entry, Parent) and (entry.parent in roots or "OMOP:" not in entry.parent):
                yield entry
