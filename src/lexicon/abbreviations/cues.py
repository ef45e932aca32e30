"""The words that tell an abbreviation's senses apart, with their weights.

A cohort chooses senses by these alone. They need no index and hold no rare word, so a definition
can carry them to another site, and choose there exactly as at home.
"""

from collections.abc import Mapping, Sequence
from math import fsum
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from medsyn.lexicon.records import USUAL_SENSE
from medsyn.lexicon.terms.matching import Matches
from medsyn.lexicon.terms.pieces import LemmaTokens, group_numbers
from medsyn.support.arrays import Integers, Vectors
from medsyn.support.settings import Settings
from medsyn.text.lemmas import lemma_words

if TYPE_CHECKING:
    from medsyn.lexicon.abbreviations.chooser import SenseChooser

SENTENCE_POWER, NOTE_POWER = 0.65, 0.75
"""A sum of weights is divided by this power of the number of distinct words, as a cosine is."""
NUMBER = "0"
"""What every number is as a neighbour."""

Weights = dict[str, float]


class SenseCues(Settings):
    """One sense. Each number is in log odds, against the term's having none of its senses."""

    long_forms: tuple[str, ...] = ()
    """The first names the sense. One that only rare phrases spell out has none."""
    in_lower_case: float = 0
    in_capitals: float = 0
    before: Weights = Field(default_factory=dict)
    after: Weights = Field(default_factory=dict)
    """These two are for the word or the mark next to the term."""
    sentence: Weights = Field(default_factory=dict)
    note: Weights = Field(default_factory=dict)
    is_rival: bool = False
    """Whether a vocabulary only lists it. It then takes mentions from the others, unnamed."""
    marked: tuple[str, ...] = ()
    marked_as_not: tuple[str, ...] = ()
    """The `short_hash` of each sentence that a reviewer marked, which no weight overrules."""

    @property
    def names(self) -> tuple[str, ...]:
        """The long forms by which a concept can mean it."""
        return () if self.is_rival else self.long_forms


class TermCues(Settings):
    """The senses of one term."""

    letters: str
    """As a note's definition of it would give them."""
    is_plural_word: bool = False
    senses: Annotated[tuple[SenseCues, ...], Field(min_length=1)]

    @property
    def has_marks(self) -> bool:
        """Whether a reviewer has marked any sentence with the term."""
        return any(each.marked or each.marked_as_not for each in self.senses)

    @property
    def usual(self) -> SenseCues | None:
        """The sense that the term has in capitals at least three times in four, if there is one."""
        odds = np.exp([each.in_capitals for each in self.senses])
        return self.senses[odds.argmax()] if odds.max() >= USUAL_SENSE * (1 + odds.sum()) else None

    def as_marked(self, sentence: str, chosen: SenseCues | None) -> SenseCues | None:
        """Return the sense of a sentence, given its hash and the sense that the weights chose."""
        key = short_hash(sentence)
        sense = next((each for each in self.senses if key in each.marked), chosen)
        return None if sense and key in sense.marked_as_not else sense


def short_hash(key: str) -> str:
    """Cut a sentence's hash to 20 bits, which are too few to confirm a guess at its text."""
    return key[:5]


def chooser_for(cues: Mapping[str, TermCues]) -> "SenseChooser":
    """Make a chooser for some terms, which are given by their keys."""
    from medsyn.lexicon.abbreviations.chooser import SenseChooser  # these wait for SciPy
    from medsyn.lexicon.abbreviations.sense_evidence import SenseScorer, SpelledOut

    shorts, priors = [], []
    for key, term in cues.items():
        phrases = [list(map(lemma_words, each.long_forms)) for each in term.senses]
        shorts.append(SpelledOut(key, term.letters, term.is_plural_word, phrases))
        by_case = [(each.in_lower_case, each.in_capitals) for each in term.senses]
        priors.append(np.array([*by_case, (0, 0)]).T)
    senses = [each for term in cues.values() for each in term.senses]
    return SenseChooser(SenseScorer(shorts, _CueFit(senses)), priors)


def as_neighbour(piece: str) -> str:
    """Return the cue that a case-folded word or mark is, when it stands next to a term."""
    return NUMBER if piece.isdigit() else piece


class _CueFit:
    """Sums the weights of the cues around occurrences."""

    def __init__(self, senses: Sequence[SenseCues]) -> None:
        self._senses = senses

    def log_odds(
        self, found: Matches, lemmas: LemmaTokens, occurrence: Integers, sense: Integers
    ) -> Vectors:
        """Return how well each listed occurrence fits the sense that it is paired with."""
        sentence_of = group_numbers(lemmas.sentence_ends)
        sentences = _words_by_group(lemmas, sentence_of, found.sentence)
        notes = _words_by_group(lemmas, found.note_of[sentence_of], found.note)
        before, after = found.neighbours.map(as_neighbour, object)
        in_note: dict[tuple[int, int], float] = {}
        odds = []
        for at, number in zip(occurrence.tolist(), sense.tolist(), strict=True):
            cues, note = self._senses[number], int(found.note[at])
            if (note, number) not in in_note:
                in_note[note, number] = _weighed(notes[note], cues.note, NOTE_POWER)
            beside = cues.before.get(before[at], 0) + cues.after.get(after[at], 0)
            around = _weighed(sentences[int(found.sentence[at])], cues.sentence, SENTENCE_POWER)
            odds.append(beside + around + in_note[note, number])
        return np.array(odds, dtype=np.float32)


def _words_by_group(
    lemmas: LemmaTokens, group_of: Integers, wanted: Integers
) -> dict[int, frozenset[str]]:
    """Return the distinct words of some sentences or notes, given that of each token."""
    groups = np.unique(wanted)
    bounds = zip(group_of.searchsorted(groups), group_of.searchsorted(groups, "right"), strict=True)
    words = (map(lemmas.types.__getitem__, lemmas.ids[start:end].tolist()) for start, end in bounds)
    return dict(zip(groups.tolist(), map(frozenset, words), strict=True))


def _weighed(words: frozenset[str], weights: Weights, power: float) -> float:
    """Return the sum of some words' weights, scaled down by their number."""
    total = fsum(weights[each] for each in weights.keys() & words)  # the same in any order
    return float(total / (len(words) or 1) ** power)
