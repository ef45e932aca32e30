"""Chooses what leaves the index: reviewed groups, and others only if asked. No rare terms."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from medsyn.data.terms.keys import term_key
from medsyn.lexicon.decisions import Decision, Decisions, Group
from medsyn.lexicon.groups import find_groups
from medsyn.lexicon.index import Index
from medsyn.lexicon.suggestions import suggest
from medsyn.support.storage import fingerprint


class Entry(NamedTuple):
    text: str
    notes: int
    patients: int
    is_narrower: bool = False
    decision: Decision | None = None
    score: float | None = None
    """Only of a term that nobody has reviewed."""


@dataclass(frozen=True)
class Concept:
    code: str
    entries: list[Entry]
    """The first is a synonym, and names the concept."""
    id: str = ""

    @property
    def label(self) -> str:
        return self.entries[0].text

    @property
    def synonyms(self) -> list[str]:
        return [entry.text for entry in self.entries if not entry.is_narrower]

    @property
    def narrower(self) -> list[str]:
        return [entry.text for entry in self.entries if entry.is_narrower]


def term_id(text: str) -> str:
    return f"c{fingerprint(term_key(text))}"


def select(index: Index, unreviewed: float | None) -> Iterator[Concept]:
    """`unreviewed` is the least score of a term that nobody has judged."""

    def entry(text: str, decision: Decision | None = None, score: float | None = None) -> Entry:
        term = index.store.find(text)
        counts = (term.notes, term.patients) if term else (0, 0)
        return Entry(text, *counts, bool(decision and decision.kind == "narrower"), decision, score)

    groups = Decisions(index.path).groups().values()
    for group in groups:
        judged = [each for each in group.verdicts.values() if each.kind != "rejected"]
        entries = [entry(group.head), *(entry(each.value, each) for each in judged)]
        entries += [entry(text, score=score) for text, score in _likely(index, group, unreviewed)]
        if len(entries) > 1 or group.code:
            yield Concept(group.code, sorted(entries, key=lambda each: each.is_narrower))
    if unreviewed is not None:
        reviewed = {term_key(text) for group in groups for text in group.synonyms}
        for head, members in find_groups(index.store, unreviewed):
            if reviewed.isdisjoint([head.key, *(term.key for term, _ in members)]):
                rest = (entry(term.text, score=score) for term, score in members)
                yield Concept("", [entry(head.text, score=1.0), *rest])


def _likely(index: Index, group: Group, least: float | None) -> Iterator[tuple[str, float]]:
    if least is not None:
        for candidate, _, _ in suggest(index, group, ask_model=False):
            if candidate.why.is_synonym and candidate.score >= least:
                yield candidate.sense.term.text, candidate.score
