"""Named conditions on a pair's features, which decide its reasons, its relation and its rules."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from medsyn.support.arrays import Flags, Vectors

# The features of counts are logarithms.
_EIGHT_LETTERS = math.log1p(7.5)
_FOUR_LETTERS = math.log1p(3.5)  # two edits make anything of fewer, as "MRI" of "CT"
_FIVE_NOTES = math.log1p(4.5)
_ALIKE_SPELLING, _ALIKE_MEANING, _ALIKE_CONTEXT = 0.75, 0.55, 0.5


class Conditions:
    """What holds of a block of pairs. Each condition is an array of booleans, one for a pair.

    Most features describe only the words in which the two lemmas differ.
    """

    def __init__(self, features: Mapping[str, Vectors]) -> None:
        """Work out the simple conditions that the others build on, such as a shared word."""
        self.features = features
        self.has = has = {name: values > 0 for name, values in features.items()}
        self.share_no_word = ~has["shared_words"]
        self.is_rare = has["first_rare"] | has["second_rare"]
        self.are_common = (
            np.minimum(features["first_notes"], features["second_notes"]) > _FIVE_NOTES
        )
        self.only_adds_words = ~has["short_words"] & has["long_words"]
        self.are_spelled_alike = features["spelling"] >= _ALIKE_SPELLING
        self.mean_alike = features["meaning"] >= _ALIKE_MEANING
        self.are_used_alike = features["slots"] + features["sentences"] >= 2 * _ALIKE_CONTEXT

    @cached_property
    def is_abbreviated(self) -> Flags:
        """Whether one lemma abbreviates the other, by a list, a definition or its letters."""
        has = self.has
        by_letters = has["aligned"] & ~has["two_edits"] & ~self.are_spelled_alike
        return has["listed"] | has["defined"] | has["same_long_form"] | by_letters

    @property
    def is_short_form(self) -> Flags:
        """Whether the whole first lemma can be read as a short form of the whole second."""
        return self.is_abbreviated & self.share_no_word & ~self.has["same_long_form"]

    @cached_property
    def is_connected(self) -> Flags:
        """Whether a shared word, their letters or a vocabulary connects the two lemmas."""
        by_vocabulary = self.has["same_concept_loosely"] | self.has["parent_and_child"]
        return ~self.share_no_word | self.has["same_start"] | self.is_abbreviated | by_vocabulary

    @cached_property
    def is_attested(self) -> Flags:
        """Whether an abbreviation or a vocabulary speaks for the pair or its differing words."""
        has = self.has
        return (
            self.is_abbreviated | has["same_concept"] | has["part_same_concept"] | has["swap_same"]
        )

    @cached_property
    def is_contrast(self) -> Flags:
        """Whether the two differ in side, direction, organ, number or negation."""
        # A lookup ignores word order, so it cannot speak for "left to right" and "right to left".
        is_listed = self.has["same_concept"] & self.has["long_words"]
        return self.has["contrast"] & ~self.is_abbreviated & ~is_listed

    @cached_property
    def are_lookalikes(self) -> Flags:
        """Whether two common vocabulary words only look alike, as "perineal" and "peroneal" do."""
        has = self.has
        are_real_words = self.are_common & has["first_named_word"] & has["second_named_word"]
        is_near = has["two_edits"] & ~has["prefix"]
        return self.share_no_word & are_real_words & is_near & ~self.is_attested

    @cached_property
    def name_other_concepts(self) -> Flags:
        """Whether a vocabulary files the two under different concepts, and never under one."""
        return self.has["different_concepts"] & ~self.has["same_concept_loosely"]

    @property
    def are_siblings(self) -> Flags:
        """Whether notes list the differing words together, or similar phrases name two concepts."""
        are_rival_phrases = self.name_other_concepts & ~self.share_no_word
        return (self.has["part_listed"] | are_rival_phrases) & ~self.only_adds_words

    @property
    def are_distinct(self) -> Flags:
        """Whether vocabularies tell the two or their words apart, or they are only used alike."""
        has = self.has
        by_words = (
            has["part_different_concepts"] & ~has["part_same_concept"] & ~self.only_adds_words
        )
        by_swaps = self.features["swap_different"] > self.features["swap_same"]
        # Common terms that have only their use in common fill one slot, as "supine" and "prone" do.
        fill_one_slot = self.are_common & ~self.is_connected & has["has_vocabulary"]
        return self.name_other_concepts | by_words | by_swaps | fill_one_slot

    @property
    def is_unproven(self) -> Flags:
        """Whether a mistake would be costly, and no vocabulary or spelling supports the pair."""
        has, features = self.has, self.features
        is_drug = has["different_drugs"] | (has["one_drug"] & self.share_no_word)
        swaps_a_word = ~self.share_no_word & has["short_words"] & has["has_vocabulary"]
        swaps_a_word &= ~has["same_concept_loosely"]
        is_guess = has["few_notes"] & ~self.is_connected
        is_respelt = self.are_spelled_alike | (features["same_start"] >= _ALIKE_SPELLING)
        is_respelt |= has["two_edits"] & (features["short_letters"] > _FOUR_LETTERS)
        is_unsupported = (is_drug | swaps_a_word | is_guess) & ~self.is_attested & ~is_respelt
        return is_unsupported | self.are_lookalikes | self.is_contrast

    @property
    def have_same_words(self) -> Flags:
        """Whether the two have the same words in the same order, as "type 1" and "type I" do."""
        has = self.has
        return ~(has["short_words"] | has["long_words"] | has["reordered"] | has["has_filler"])

    @property
    def is_typo(self) -> Flags:
        """Whether a rare word of no vocabulary may be a long, common word misspelt or cut short."""
        has, features = self.has, self.features
        first_is_odd, second_is_odd = (
            has[f"{one}_rare"]
            & ~has[f"{one}_named_word"]
            & (features[f"{other}_notes"] > _FIVE_NOTES)
            for one, other in (("first", "second"), ("second", "first"))
        )
        is_misspelt = (first_is_odd | second_is_odd) & has["two_edits"]
        is_cut = first_is_odd & has["prefix"] & (features["short_letters"] > _FOUR_LETTERS)
        are_words = (features["first_words"] + features["second_words"] == 2) & ~has["has_digit"]
        is_long = features["long_letters"] > _EIGHT_LETTERS
        is_other_word = self.is_contrast | has["opposite"] | has["different_concepts"]
        return np.asarray(are_words & is_long & (is_misspelt | is_cut) & ~is_other_word)
