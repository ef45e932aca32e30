"""What an index holds, and what it answers with."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from medsyn.lexicon.terms.examples import Example
from medsyn.models.match_flags import MatchFlags
from medsyn.terminology.records import TermType

LIKELY = 0.5
"""From this probability up, a candidate is offered as a synonym."""
_USUAL_SENSE = 0.75


class Term(NamedTuple):
    """A word or phrase of the notes, with its counts."""

    key: str
    text: str
    """As the notes mostly write it."""
    notes: int
    patients: int
    added: str
    """When a build first found it."""
    unithood: float
    """From 0 for a modifier to 1 for a phrase that always stands alone."""


class Sense(NamedTuple):
    """A term in one meaning. Only an abbreviation can have several."""

    id: int
    term: Term
    long_form: str | None
    examples: list[Example]
    penalty: float
    """In format 1, what is taken off its scores where the long form is a guess."""
    text: str
    """As the notes mostly write the term in this sense."""
    notes: int
    patients: int
    type: TermType | None = None
    codes: Sequence[str] = ()
    lemma: int = -1
    """The row of the judge's table for the term, and below for the long form."""
    long_lemma: int = -1

    @property
    def is_usual(self) -> bool:
        return self.notes >= _USUAL_SENSE * self.term.notes


class Link(NamedTuple):
    """A scored edge to the sense `target`, from a sense or an out-of-vocabulary query."""

    target: int
    score: float
    why: MatchFlags
    evidence: Sequence[str] = ()


SenseLinks = tuple[str | None, list[Link]]
"""A long form of a query, if it has one, and the candidates."""


class Candidate(NamedTuple):
    """A link with its target looked up."""

    sense: Sense
    score: float
    why: MatchFlags
    query_sense: str | None
    """The long form of the query that it is a candidate for."""
    evidence: Sequence[str] = ()


class FoundGroup(NamedTuple):
    """Synonyms that were found with no seed."""

    head: Sense
    members: list[tuple[Sense, float]]
    """Each with its score for the head."""


@dataclass(frozen=True)
class Synonym:
    """A candidate for a query. docs/lexicon.md explains the fields."""

    term: str
    score: float
    relation: str
    reasons: list[str]
    sense: str | None
    notes: int
    patients: int
    more_notes: int
    example: str | None
    negated: bool
    evidence: list[str] = field(default_factory=list)
    codes: list[str] = field(default_factory=list)
    type: str | None = None
    calibrated: bool = False


def is_ambiguous(senses: Sequence[Sense]) -> bool:
    """Whether a term has two long forms, or one that many of its notes do not mean."""
    spelled = [each for each in senses if each.long_form]
    return len(spelled) > 1 or any(len(senses) > 1 and not each.is_usual for each in spelled)
