"""From a pair's probability and features to its relation and reasons.

The probability decides what is a synonym. For the rest, the features say what else it is.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.records import LIKELY
from medsyn.lexicon.table.lemmas import Rows
from medsyn.models.match_flags import NOT_SYNONYM, MatchFlags
from medsyn.support.arrays import Vectors

# Below these probabilities a pair is no synonym: if its letters or a vocabulary tie it together,
# if nothing does, if anything speaks for another relation, and if it looks like two siblings.
_TIED, _POSSIBLE, _DOUBTFUL, _SIBLING = 0.002, 0.004, 0.02, 0.15
_UNPROVEN = 0.45  # the most that use alone can give a pair where a mistake is costly
_STATED, _STATED_SENSE = 0.9, 0.6  # the least for what a site's own list says
_SLIP = 0.08  # enough to be kept and listed
_LONG_WORD = math.log1p(7.5)
_FEW_LETTERS = math.log1p(3.5)  # two edits make anything of them, as "MRI" of "CT"
_COMMON = math.log1p(4.5)  # notes
_ALIKE_SPELLING, _ALIKE_MEANING, _ALIKE_CONTEXT = 0.75, 0.55, 0.5
_NESTED = MatchFlags.NARROWER.value | MatchFlags.BROADER.value

Bits = TypeVar("Bits", int, Rows)
Signs = NDArray[np.void]
"""(pairs,), what the features say of a pair whatever its probability."""
_SIGNS = np.dtype(
    [
        ("why", np.uint16),
        ("other_relation", np.uint16),
        ("other_until", np.float16),  # the probability from which it is a synonym all the same
        ("least", np.float32),
        ("most", np.float32),
        ("is_short_form", np.bool_),
        ("closeness", np.float16),
    ]
)


class ScoredPairs(NamedTuple):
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

    def only(self, is_kept: NDArray[np.bool_]) -> "ScoredPairs":
        return ScoredPairs._make(each[is_kept] for each in self)

    def followed_by(self, more: "ScoredPairs") -> "ScoredPairs":
        return ScoredPairs._make(np.concatenate([self[at], more[at]]) for at in range(len(self)))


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
    is_sibling = (has["part_listed"] | are_apart & ~is_whole) & ~is_nested
    are_apart |= has["part_different_concepts"] & ~has["part_same_concept"] & ~is_nested
    are_apart |= features["swap_different"] > features["swap_same"]
    # Common terms that have only their use in common fill one slot, as "supine" and "prone" do.
    is_tied = ~is_whole | has["same_start"] | is_abbreviated | has["same_concept_loosely"]
    is_tied |= has["parent_and_child"]
    is_common = np.minimum(features["first_notes"], features["second_notes"]) > _COMMON
    are_apart |= is_common & ~is_tied & has["has_vocabulary"]
    # A lookup ignores word order, so it cannot speak for "left to right" and "right to left".
    is_listed = has["same_concept"] & has["long_words"]
    is_contrast = has["contrast"] & ~is_abbreviated & ~is_listed
    is_respelt = np.maximum(features["spelling"], features["same_start"]) >= _ALIKE_SPELLING
    is_respelt |= has["two_edits"] & (features["short_letters"] > _FEW_LETTERS)
    is_vouched = is_abbreviated | has["same_concept"] | has["part_same_concept"] | has["swap_same"]
    # "Perineal" is no slip for "peroneal": both are common, and vocabularies use both.
    are_words = is_whole & is_common & has["first_named_word"] & has["second_named_word"]
    are_words &= has["two_edits"] & ~has["prefix"] & ~is_vouched
    is_drug = has["different_drugs"] | has["one_drug"] & is_whole
    is_swapped = (
        ~is_whole & has["short_words"] & has["has_vocabulary"] & ~has["same_concept_loosely"]
    )
    is_guess = has["few_notes"] & ~is_tied
    is_unproven = (is_drug | is_swapped | is_guess) & ~is_vouched & ~is_respelt | are_words
    is_unproven |= is_contrast
    is_opposed = is_contrast & ~is_whole  # "left ear" and "right ear"
    is_same = ~has["short_words"] & ~has["long_words"] & ~has["reordered"] & ~has["has_filler"]
    rules = [
        (is_contrast | has["opposite"] & ~has["same_concept"], MatchFlags.CONTRAST, LIKELY),
        (is_nested, MatchFlags.NARROWER, _DOUBTFUL),
        (has["different_drugs"] | are_words, MatchFlags.RELATED, LIKELY),
        (is_sibling & ~has["same_concept"] & ~is_abbreviated, MatchFlags.RELATED, _SIBLING),
        (are_apart & ~has["same_concept"] & ~is_abbreviated, MatchFlags.RELATED, _DOUBTFUL),
        (is_abbreviated | has["same_concept_loosely"] | has["prefix"], MatchFlags.RELATED, _TIED),
    ]
    conditions, relations, limits = zip(*rules, strict=True)
    signs = np.empty(len(why), _SIGNS)
    signs["why"], signs["closeness"] = why, features["joined"]
    signs["other_relation"] = np.select(conditions, relations, MatchFlags.RELATED)
    signs["other_until"] = np.select(conditions, limits, _POSSIBLE)
    signs["most"] = np.select([is_opposed, is_unproven], [_DOUBTFUL, _UNPROVEN], 1)
    is_stated = has["same_local_concept"] | is_same  # the latter as in "type 1" and "type I"
    stated = [is_stated, has["listed_locally"] & is_whole]
    is_slip = _is_slip(features) & ~is_contrast & ~has["opposite"] & ~has["different_concepts"]
    signs["least"] = np.select([*stated, is_slip], [_STATED, _STATED_SENSE, _SLIP], 0)
    signs["is_short_form"] = is_abbreviated & is_whole & ~has["same_long_form"]
    return signs


def _is_slip(features: Mapping[str, Vectors]) -> NDArray[np.bool_]:
    """Whether a rare word of no vocabulary may be a long, common word misspelt or cut short."""
    first, second = (
        (features[f"{one}_rare"] > features[f"{one}_named_word"])
        & (features[f"{other}_notes"] > _COMMON)
        for one, other in (("first", "second"), ("second", "first"))
    )
    is_cut = first & (features["prefix"] > 0) & (features["short_letters"] > _FEW_LETTERS)
    are_words = (features["first_words"] + features["second_words"] == 2) & ~(
        features["has_digit"] > 0
    )
    is_close = (first | second) & (features["two_edits"] > 0) | is_cut
    return np.asarray(are_words & is_close & (features["long_letters"] > _LONG_WORD))


def verdicts_of(pairs: Rows, chances: Vectors, signs: Signs) -> ScoredPairs:
    chances = np.minimum(np.maximum(chances, signs["least"]), signs["most"])
    flags = signs["why"] | signs["other_relation"] * (chances < signs["other_until"])
    return ScoredPairs(pairs, chances, flags, signs["is_short_form"], signs["closeness"])


def turned(flags: Bits) -> Bits:
    """The flags for the first lemma as a candidate of the second."""
    return flags ^ _NESTED * (flags & _NESTED > 0)
