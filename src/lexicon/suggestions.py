"""The candidates that await review in a concept: those of its name and each accepted term."""

from typing import NamedTuple

from medsyn.lexicon.concepts import Group
from medsyn.lexicon.index import Index
from medsyn.lexicon.records import Candidate
from medsyn.text.term_keys import term_key

_INDIRECT_WEIGHT = 0.9  # a synonym's synonym is less sure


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
    """Return the undecided candidates of a concept's name and accepted terms, best first.

    Those of an accepted term score a little lower. The model is asked only about a name that the
    index lacks, and only if `ask_model` is set.
    """
    members = set(map(term_key, group.synonyms))
    best: dict[str, Suggestion] = {}
    for text in group.synonyms:
        via = None if text == group.head else text
        if not (index.store.find(text) or (ask_model and via is None)):
            continue
        meant = {each.long_form for each in index.senses_in(group, text)} or {
            group.sense_of(text)
        } - {None}
        rankings = list(filter(None, index.candidates(text)))
        rankings = [each for each in rankings if each[0].query_sense in meant] or rankings
        for ranking in rankings:
            for candidate in ranking:
                term = candidate.sense.term
                if via:
                    lowered = round(candidate.score * _INDIRECT_WEIGHT, 3)
                    candidate = candidate._replace(score=lowered)
                if term.key not in best or _outranks(candidate, best[term.key].candidate):
                    is_new = group.started is not None and term.added > group.started
                    best[term.key] = Suggestion(candidate, via, is_new, len(rankings) > 1)
    decided = members | group.verdicts.keys()
    undecided = (each for key, each in best.items() if key not in decided)
    return sorted(undecided, key=lambda each: -each.candidate.score)


def likely_synonyms(
    index: Index, group: Group, min_score: float, ask_model: bool
) -> list[Candidate]:
    """Return a concept's undecided synonyms that reach a score and come from no ambiguous sense."""
    sure = (each.candidate for each in suggest(index, group, ask_model) if not each.is_ambiguous)
    return [each for each in sure if each.why.is_synonym and each.score >= min_score]


def _outranks(new: Candidate, old: Candidate) -> bool:
    """Return whether a new candidate for a term replaces the old one, by scoring higher.

    A synonym never replaces a non-synonym: what is narrower than one of a concept's synonyms, or
    opposed to it, is so for them all.
    """
    if new.why.is_synonym and not old.why.is_synonym:
        return False
    return new.score > old.score
