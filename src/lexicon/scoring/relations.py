"""From a pair's probability and features to its relation and reasons.

The probability decides what is a synonym. For the rest, the features say what else it is.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.records import LIKELY
from medsyn.lexicon.scoring.lemmas import Rows
from medsyn.models.match_flags import NOT_SYNONYM, MatchFlags
from medsyn.models.vectors import Vectors

# Below these probabilities a pair is no synonym: if its letters or a vocabulary tie it together,
# if nothing does, if anything speaks for another relation, and if it looks like two siblings.
_TIED, _POSSIBLE, _DOUBTFUL, _SIBLING = 0.002, 0.004, 0.02, 0.15
_COMMON = math.log1p(4.5)  # notes
_ALIKE_SPELLING, _ALIKE_MEANING, _ALIKE_CONTEXT = 0.75, 0.55, 0.5
_NESTED = MatchFlags.NARROWER.value | MatchFlags.BROADER.value

Signs = NDArray[np.void]
"""(pairs,), what the features say of a pair whatever its probability."""
_SIGNS = np.dtype(
    [
        ("why", np.uint16),
        ("other_relation", np.uint16),
        ("other_until", np.float16),  # the probability from which it is a synonym all the same
        ("is_short_form", np.bool_),
        ("closeness", np.float16),
    ]
)


class Verdicts(NamedTuple):
    """Judged pairs. Each array is (pairs, ...)."""

    pairs: Rows
    chances: Vectors
    flags: NDArray[np.uint16]
    """`MatchFlags`, for the second lemma as a candidate of the first."""
    is_short_form: NDArray[np.bool_]
    """Whether the first lemma can be read as an abbreviation of the second."""
    closeness: NDArray[np.float16]
    """What orders the pairs that are no synonyms."""

    @property
    def is_synonym(self) -> NDArray[np.bool_]:
        return np.asarray(self.flags & NOT_SYNONYM.value == 0)


def signs_of(features: Mapping[str, Vectors]) -> Signs:
    has = {name: values > 0 for name, values in features.items()}
    is_whole = ~has["shared_words"]
    is_abbreviated = has["listed"] | has["defined"] | has["same_long_form"]
    is_abbreviated |= has["aligned"] & ~has["two_edits"] & (features["spelling"] < _ALIKE_SPELLING)
    why = (
        MatchFlags.ABBREVIATION * is_abbreviated
        + MatchFlags.SPELLING * (features["spelling"] >= _ALIKE_SPELLING)
        + MatchFlags.CONTEXT * (features["slots"] + features["sentences"] >= 2 * _ALIKE_CONTEXT)
        + MatchFlags.VOCABULARY * (has["same_concept"] | has["listed"] & is_whole)
        + MatchFlags.DEFINITION * (has["defined"] & is_whole)
    )
    why += MatchFlags.MEANING * ((features["meaning"] >= _ALIKE_MEANING) | (why == 0))
    is_nested = ~has["short_words"] & has["long_words"]
    are_apart = has["different_concepts"] & ~has["same_concept_loosely"]
    are_apart |= has["part_different_concepts"] & ~has["part_same_concept"] & ~is_nested
    are_apart |= features["swap_different"] > features["swap_same"]
    # Common terms that have only their use in common fill one slot, as "supine" and "prone" do.
    is_tied = ~is_whole | has["same_start"] | is_abbreviated | has["same_concept_loosely"]
    is_tied |= has["parent_and_child"]
    is_common = np.minimum(features["first_notes"], features["second_notes"]) > _COMMON
    is_sibling = has["part_listed"] & ~is_nested
    are_apart |= is_common & ~is_tied & has["has_vocabulary"]
    # A lookup ignores word order, so it cannot speak for "left to right" and "right to left".
    is_listed = has["same_concept"] & has["long_words"]
    is_contrast = has["contrast"] & ~is_abbreviated & ~is_listed
    rules = [
        (is_contrast & ~is_whole, MatchFlags.CONTRAST, 2),  # "left ear" and "right ear"
        (is_contrast | has["opposite"] & ~has["same_concept"], MatchFlags.CONTRAST, LIKELY),
        (is_nested, MatchFlags.NARROWER, _DOUBTFUL),
        (has["different_drugs"], MatchFlags.RELATED, LIKELY),
        (is_sibling & ~has["same_concept"] & ~is_abbreviated, MatchFlags.RELATED, _SIBLING),
        (are_apart & ~has["same_concept"] & ~is_abbreviated, MatchFlags.RELATED, _DOUBTFUL),
        (is_abbreviated | has["same_concept_loosely"] | has["prefix"], MatchFlags.RELATED, _TIED),
    ]
    conditions, relations, limits = zip(*rules, strict=True)
    signs = np.empty(len(why), _SIGNS)
    signs["why"], signs["closeness"] = why, features["joined"]
    signs["other_relation"] = np.select(conditions, relations, MatchFlags.RELATED)
    signs["other_until"] = np.select(conditions, limits, _POSSIBLE)
    signs["is_short_form"] = is_abbreviated & is_whole & ~has["same_long_form"]
    return signs


def verdicts_of(pairs: Rows, chances: Vectors, signs: Signs) -> Verdicts:
    is_vetoed = signs["other_until"] > 1
    chances = np.where(is_vetoed, np.minimum(chances, _DOUBTFUL), chances)
    flags = signs["why"] | signs["other_relation"] * (chances < signs["other_until"])
    return Verdicts(pairs, chances, flags, signs["is_short_form"], signs["closeness"])


def turned(flags: int) -> int:
    """The flags for the first lemma as a candidate of the second."""
    return flags ^ _NESTED if flags & _NESTED else flags
