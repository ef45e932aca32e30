"""Scored pairs, with the reasons for each and its relation.

The score decides what is a synonym. For the rest, the features say what else it is.
"""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.records import LIKELY
from medsyn.lexicon.scoring.conditions import Conditions
from medsyn.lexicon.table.lemmas import Rows
from medsyn.models.match_flags import NOT_SYNONYM, MatchFlags
from medsyn.support.arrays import Flags, Integers, Vectors

# Below these scores a pair is no synonym: if its letters or a vocabulary tie it together, if
# nothing does, if anything speaks for another relation, and if it looks like two siblings.
_TIED, _POSSIBLE, _DOUBTFUL, _SIBLING = 0.002, 0.004, 0.02, 0.15
_NESTED = MatchFlags.NARROWER.value | MatchFlags.BROADER.value

Bits = TypeVar("Bits", int, Rows)
Trace = NDArray[np.float16]
"""(pairs, steps), a pair's score after each stage of the judge and after each rule."""


class ScoredPairs(NamedTuple):
    """Pairs of lemmas with their final scores. Each array is (pairs, ...)."""

    pairs: Rows
    scores: Vectors
    flags: NDArray[np.uint16]
    """`MatchFlags`, for the second lemma as a candidate of the first."""
    is_short_form: Flags
    """Whether the first lemma can be read as an abbreviation of the second."""
    closeness: NDArray[np.float16]
    """The cosine in the joined space, which orders the pairs that are no synonyms."""
    trace: Trace

    @property
    def is_synonym(self) -> Flags:
        """Whether each pair's relation is "synonym", however low its score."""
        return np.asarray(self.flags & NOT_SYNONYM.value == 0)

    def only(self, some: Flags | Integers) -> "ScoredPairs":
        """Return the pairs that a mask or an array of positions selects."""
        places = np.flatnonzero(some) if some.dtype == bool else some
        return ScoredPairs._make(each.take(places, axis=0) for each in self)

    def followed_by(self, more: "ScoredPairs") -> "ScoredPairs":
        """Return these pairs and then those of `more`, concatenated."""
        return ScoredPairs._make(np.concatenate([self[at], more[at]]) for at in range(len(self)))


def reasons_for(pairs: Conditions) -> NDArray[np.uint16]:
    """Return each pair's reasons for being offered, such as spelling or context, as flags."""
    has, flags = pairs.has, np.zeros(len(pairs.is_rare), dtype=np.uint16)
    reasons = {
        MatchFlags.ABBREVIATION: pairs.is_abbreviated,
        MatchFlags.SPELLING: pairs.are_spelled_alike,
        MatchFlags.CONTEXT: pairs.are_used_alike,
        MatchFlags.VOCABULARY: has["same_concept"] | (has["listed"] & pairs.share_no_word),
        MatchFlags.DEFINITION: has["defined"] & pairs.share_no_word,
    }
    for flag, holds in reasons.items():
        flags[holds] |= flag.value
    flags[pairs.mean_alike | (flags == 0)] |= MatchFlags.MEANING.value
    return flags


def other_relations(pairs: Conditions) -> tuple[NDArray[np.uint16], NDArray[np.float16]]:
    """Return the relation that each pair has if it is no synonym, and the score below which it is.

    The first line of the table that fits a pair decides.
    """
    has, is_other = pairs.has, ~pairs.has["same_concept"] & ~pairs.is_abbreviated
    table = [
        (pairs.is_contrast | (has["opposite"] & ~has["same_concept"]), MatchFlags.CONTRAST, LIKELY),
        (pairs.only_adds_words, MatchFlags.NARROWER, _DOUBTFUL),
        (has["different_drugs"] | pairs.are_lookalikes, MatchFlags.RELATED, LIKELY),
        (pairs.are_siblings & is_other, MatchFlags.RELATED, _SIBLING),
        (pairs.are_distinct & is_other, MatchFlags.RELATED, _DOUBTFUL),
        (
            pairs.is_abbreviated | has["same_concept_loosely"] | has["prefix"],
            MatchFlags.RELATED,
            _TIED,
        ),
    ]
    conditions, relations, limits = zip(*table, strict=True)
    relation = np.select(conditions, relations, MatchFlags.RELATED).astype(np.uint16)
    return relation, np.select(conditions, limits, _POSSIBLE).astype(np.float16)


def turned(flags: Bits) -> Bits:
    """Return a pair's flags as seen from its other lemma: "narrower" and "broader" swap."""
    is_nested = flags & _NESTED > 0
    return flags ^ (_NESTED * is_nested)
