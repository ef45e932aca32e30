"""What is left to judge in a group: the candidates of its head and of each accepted term."""

from typing import NamedTuple

from medsyn.lexicon.concepts import Group
from medsyn.lexicon.index import Index
from medsyn.lexicon.records import Candidate
from medsyn.text.term_keys import term_key

_SECOND_HAND = 0.9  # a synonym's synonym is less sure


class Suggestion(NamedTuple):
    """A candidate that awaits a reviewer's decision."""

    candidate: Candidate
    via: str | None
    """The accepted term that brought it."""
    is_new: bool
    """Whether a build found it after the group's review began."""
    is_ambiguous: bool
    """Whether it comes from one of an abbreviation's senses, and the group may mean another."""


def suggest(index: Index, group: Group, ask_model: bool = True) -> list[Suggestion]:
    """The undecided candidates, best first. Only a head that the index lacks needs the model."""
    members = set(map(term_key, group.synonyms))
    best: dict[str, Suggestion] = {}
    for text in group.synonyms:
        via = None if text == group.head else text
        if not (index.store.find(text) or (ask_model and via is None)):
            continue
        rankings = index.candidates(text)
        chosen = [r for r in rankings if r and r[0].query_sense == (group.sense_of(text) or "")]
        for ranking in (rankings := chosen or _closest_senses(rankings, members)):
            for candidate in ranking:
                term = candidate.sense.term
                if via:
                    candidate = candidate._replace(score=round(candidate.score * _SECOND_HAND, 3))
                if term.key not in best or _outranks(candidate, best[term.key].candidate):
                    is_new = group.started is not None and term.added > group.started
                    best[term.key] = Suggestion(candidate, via, is_new, len(rankings) > 1)
    decided = members | group.verdicts.keys()
    undecided = (each for key, each in best.items() if key not in decided)
    return sorted(undecided, key=lambda each: -each.candidate.score)


def _closest_senses(rankings: list[list[Candidate]], members: set[str]) -> list[list[Candidate]]:
    """Of an abbreviation's senses, the one closest to the group's other terms, if any is."""
    closeness = [
        max((each.score for each in ranking if each.sense.term.key in members), default=0)
        for ranking in rankings
    ]
    return [
        each for each, close in zip(rankings, closeness, strict=True) if close == max(closeness)
    ]


def _outranks(new: Candidate, old: Candidate) -> bool:
    """What is narrower than one of the synonyms, or opposed to it, is so for them all."""
    if new.why.is_synonym != old.why.is_synonym:
        return old.why.is_synonym and new.score > old.score
    return new.score > old.score
