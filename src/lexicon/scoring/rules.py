"""Every rule that changes a score after the judge. `RULES`, at the end, has them in their order.

A rule is a function from scores and facts to new scores. `medsyn synonyms --explain` shows its name
and the first line of its docstring.
"""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.records import LIKELY
from medsyn.lexicon.scoring.conditions import Conditions
from medsyn.lexicon.scoring.relations import Trace, other_relations, reasons_for
from medsyn.lexicon.table.lemmas import FREQUENT_NOTES, Rows
from medsyn.models.match_flags import MatchFlags
from medsyn.support.arrays import Flags, Integers, Vectors, sorted_distinct

if TYPE_CHECKING:
    from scipy.sparse import csr_array

RARE_LOG_ODDS = -1.0
UNDECIDED = -1
_TRUST_IN_CONTEXTS = 0.85  # scales the mean probability of a sense's occurrences

Facts = TypeVar("Facts")


class PairFacts(NamedTuple):
    """What is kept of some pairs' features, for the rules and the relation. Each is (pairs,)."""

    reasons: NDArray[np.uint16]
    other_relation: NDArray[np.uint16]
    synonym_from: NDArray[np.float16]
    """Below this score, a pair has `other_relation`."""
    closeness: NDArray[np.float16]
    is_short_form: Flags
    is_rare: Flags
    is_site_synonym: Flags
    is_site_abbreviation: Flags
    have_same_words: Flags
    is_typo: Flags
    is_unproven: Flags
    are_opposite_phrases: Flags

    @classmethod
    def of(cls, pairs: Conditions) -> Self:
        """Evaluate, for a block of pairs, the conditions that the rules and the relation need."""
        return cls(
            reasons_for(pairs),
            *other_relations(pairs),
            closeness=pairs.features["joined"].astype(np.float16),
            is_short_form=pairs.is_short_form,
            is_rare=pairs.is_rare,
            is_site_synonym=pairs.has["same_local_concept"],
            is_site_abbreviation=pairs.has["listed_locally"] & pairs.share_no_word,
            have_same_words=pairs.have_same_words,
            is_typo=pairs.is_typo,
            is_unproven=pairs.is_unproven,
            are_opposite_phrases=pairs.is_contrast & ~pairs.share_no_word,
        )


class JudgedPairs(NamedTuple):
    """What a rule on pairs of lemmas may read."""

    rows: Rows
    """(pairs, 2)"""
    facts: PairFacts
    decisions: Integers
    """(pairs,), the relation that a reviewer gave, which is 0 for synonyms, or `UNDECIDED`."""
    misspelt: Collection[int]
    """The rows of the terms asked for that have a word of neither the notes nor a vocabulary."""
    edges: "csr_array"
    """(lemmas, lemmas), the probabilities of the judge's first stage."""


class LinkFacts(NamedTuple):
    """What a rule on links, from one sense to a candidate, may read. Each array is (links,)."""

    sense_score: Vectors
    """For a short form and the long form of that sense, `sense_score`. Otherwise 0."""
    path_score: Vectors
    """For a short form and a synonym of its long form, the product of the two. Otherwise 0."""
    candidate_notes: Rows
    is_from_site: Flags
    """Whether a reviewer or one of the site's own lists gave the pair."""
    is_same_lemma: Flags


def rare_term(scores: Vectors, pairs: JudgedPairs) -> Vectors:
    """Take 1 off the log odds if either term is in only one or two notes.

    The key that calibrates the judge has no such terms.
    """
    odds = np.exp(RARE_LOG_ODDS, dtype=np.float32)
    return np.where(pairs.facts.is_rare, odds * scores / (odds * scores + 1 - scores), scores)


def site_synonym(scores: Vectors, pairs: JudgedPairs) -> Vectors:
    """Raise the score to at least 0.9 if the site's own list has both terms under one concept."""
    return _at_least(0.9, scores, where=pairs.facts.is_site_synonym)


def site_abbreviation(scores: Vectors, pairs: JudgedPairs) -> Vectors:
    """Raise the score to at least 0.6 if the site's own list gives the pair as an abbreviation."""
    return _at_least(0.6, scores, where=pairs.facts.is_site_abbreviation)


def same_words(scores: Vectors, pairs: JudgedPairs) -> Vectors:
    """Raise the score to at least 0.9 if the terms differ only in a preposition or a numeral."""
    return _at_least(0.9, scores, where=pairs.facts.have_same_words)


def typo(scores: Vectors, pairs: JudgedPairs) -> Vectors:
    """Raise the score to at least 0.08 if a rare word may be a long, common one misspelt.

    That is enough for the rare word to be kept in the index, and listed.
    """
    return _at_least(0.08, scores, where=pairs.facts.is_typo)


def unproven(scores: Vectors, pairs: JudgedPairs) -> Vectors:
    """Cap the score at 0.45 if a mistake is costly and no vocabulary or spelling backs the pair."""
    return _at_most(0.45, scores, where=pairs.facts.is_unproven)


def opposite_phrases(scores: Vectors, pairs: JudgedPairs) -> Vectors:
    """Cap the score at 0.02 if the phrases differ by an opposite, as "left ear" and "right ear"."""
    return _at_most(0.02, scores, where=pairs.facts.are_opposite_phrases)


def misspelt_query(scores: Vectors, pairs: JudgedPairs) -> Vectors:
    """Cap a misspelt term's scores at those that it would get through its likeliest correction."""
    scores = scores.copy()
    places, sides = np.nonzero(np.isin(pairs.rows, list(pairs.misspelt)))
    queries, candidates = pairs.rows[places, sides], pairs.rows[places, 1 - sides]
    for query in sorted_distinct(queries):
        own, others = places[queries == query], candidates[queries == query]
        corrections = np.where(pairs.facts.reasons[own] & MatchFlags.SPELLING.value, scores[own], 0)
        if corrections.max() >= LIKELY:
            correction = others[corrections.argmax()]
            onward = pairs.edges[[correction]].toarray()[0, others]
            onward[others == correction] = 1
            scores[own] = np.minimum(scores[own], corrections.max() * onward)
    return scores


def reviewed(scores: Vectors, pairs: JudgedPairs) -> Vectors:
    """Set the score to 1 if a reviewer accepted the pair, and to 0 after any other decision."""
    return np.where(pairs.decisions == UNDECIDED, scores, pairs.decisions == 0)


def sense_in_notes(scores: Vectors, links: LinkFacts) -> Vectors:
    """Raise an abbreviation's score for a long form to how surely the notes mean that by it."""
    return np.maximum(scores, links.sense_score)


def through_long_form(scores: Vectors, links: LinkFacts) -> Vectors:
    """Give an abbreviation its long form's synonyms, at the product of the two steps' scores."""
    return np.maximum(scores, links.path_score)


def rare_candidate(scores: Vectors, links: LinkFacts) -> Vectors:
    """Multiply by 0.7 if the candidate is in under three notes, unless the site gave the pair.

    So a common synonym comes first.
    """
    is_rare = (links.candidate_notes < FREQUENT_NOTES) & ~links.is_from_site
    return np.where(is_rare, 0.7 * scores, scores)


def same_lemma(scores: Vectors, links: LinkFacts) -> Vectors:
    """Set the score to 1 if the terms differ only in plural, hyphens, spaces or UK spelling."""
    return np.where(links.is_same_lemma, 1, scores)


def sense_score(judged: float, mean_probability: float, is_attested: bool) -> float:
    """Return how surely a short form has a sense: by the judge, or by its occurrences' contexts.

    The contexts count only for a sense that a note defines or a vocabulary lists.
    """
    return max(judged, _TRUST_IN_CONTEXTS * mean_probability) if is_attested else judged


def apply_rules(
    rules: Sequence[Callable[[Vectors, Facts], Vectors]],
    scores: Vectors,
    facts: Facts,
    trace: Trace,
) -> tuple[Vectors, Trace]:
    """Apply the rules in turn, and return the scores and the trace with a column for each rule."""
    done = trace.shape[1]
    trace = np.pad(trace, ((0, 0), (0, len(rules))))
    for column, rule in enumerate(rules, start=done):
        trace[:, column] = scores = rule(scores, facts)
    return scores, trace


def _at_least(floor: float, scores: Vectors, where: Flags) -> Vectors:
    """Return the scores with those that the mask selects raised to `floor`, if they are below."""
    return np.where(where, np.maximum(scores, floor), scores)


def _at_most(ceiling: float, scores: Vectors, where: Flags) -> Vectors:
    """Return the scores with those that the mask selects capped at `ceiling`."""
    return np.where(where, np.minimum(scores, ceiling), scores)


PAIR_RULES: list[Callable[..., Vectors]] = [
    rare_term,
    site_synonym,
    site_abbreviation,
    same_words,
    typo,
    unproven,
    opposite_phrases,
    misspelt_query,
    reviewed,
]
LINK_RULES: list[Callable[..., Vectors]] = [
    sense_in_notes,
    through_long_form,
    rare_candidate,
    same_lemma,
]
RULES = (*PAIR_RULES, *LINK_RULES)

STEPS = {
    "first_stage": "The judge weighs the pair by itself.",
    "second_stage": "The judge weighs the pair again, among the other likely pairs.",
    **{rule.__name__: (rule.__doc__ or "").partition("\n")[0] for rule in RULES},
}
"""The columns of a whole trace, each with what it does."""
