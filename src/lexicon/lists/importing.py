"""Turns listed concepts into review decisions, without overruling any that was made."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from medsyn.lexicon.concepts import Group
from medsyn.lexicon.decisions import Change, Decisions
from medsyn.lexicon.index import Index
from medsyn.lexicon.lists.listed import Listed
from medsyn.lexicon.lists.reading import of_names, texts_of, warn_of_lost_codes
from medsyn.terminology.classes import Class
from medsyn.text.term_keys import term_key


class Imported(NamedTuple):
    concepts: int
    terms: int
    """Those that are new, names included."""
    kept: list[str]
    """The terms on which the review differs from the list."""


def of_class(index: Index, found: Class) -> Listed:
    """A member brings its label, its brands, and those of its other names that the notes use."""
    warn_of_lost_codes({name.concept: None for name in found.names})
    concept = of_names(found.names)
    for names in found.members:
        used = (n for n in names if n.scope in ("label", "brand") or index.store.find(n.text))
        concept.add(texts_of(used), "narrower")
    return concept


def import_concepts(index: Index, concepts: Sequence[Listed], reviewer: str) -> Imported:
    """One action, so that it can be undone in one step. A second import adds only what is new."""
    decisions, changes, kept = Decisions(index.path), list[Change](), list[str]()
    review = decisions.review()
    for concept in concepts:
        group = review.named(concept.name)
        changes += _changes(group, concept)
        verdicts = group.verdicts
        kept += (
            t
            for t, v in concept.terms.items()
            if (own := verdicts.get(term_key(t))) and own.kind != v
        )
    if changes:
        decisions.write(changes, reviewer)
    terms = sum(change.kind != "coded" for change in changes)
    return Imported(len({change.group.id for change in changes}), terms, kept)


def _changes(group: Group, concept: Listed) -> Iterator[Change]:
    if not group.started:
        yield Change(group, "named", concept.name)
    for text, verdict in concept.terms.items():
        if ("term", term_key(text)) not in group.votes:
            yield Change(group, verdict, text)
    yield from (Change(group, "coded", c) for c in concept.codes if ("code", c) not in group.votes)
