"""Weighs the evidence for each sense of an occurrence of an abbreviation, and chooses one.

A build, the cohort and a query's context all use `SenseScorer` and `choose_sense`. A build
estimates how common each sense is, and the others read that from the index. A build and a query
weigh the context by profiles, and a cohort by the cues that are made from those.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.terms.matching import Matcher, Matches
from medsyn.lexicon.terms.pieces import LemmaTokens, group_numbers
from medsyn.lexicon.terms.trie import NOTHING, Trie
from medsyn.support.arrays import (
    Flags,
    Integers,
    Vectors,
    counted,
    entries,
    incidence,
    owners,
    ranges,
)
from medsyn.support.probabilities import softmax
from medsyn.text.lemmas import bag_of, bag_of_words
from medsyn.text.sentences import TITLES
from medsyn.text.words import Phrase

NO_SENSE = -1
DEFINED = 12.0
"""The log odds that a definition in the same note adds to its sense, and takes from others."""
SURE = 0.75  # the probability from which a sense is chosen
NONE_OF_THESE = 1.2  # the log odds that each sense starts behind
_IN_NOTE = 1.5  # and what it gains if the note spells it out
# What joins a short form to a neighbouring letter, and what joins one of a single letter.
_JOINED = re.compile(r"[^\W\d][.']$"), re.compile(r"[.][^\W\d]")
_JOINED_TO_ONE = re.compile(r"[^\W\d][.&/']$"), re.compile(r"[.&/][^\W\d]")
_TITLE_REACH, _JOINT_REACH = 8, 2  # characters


class SpelledOut(NamedTuple):
    """A term whose senses are to be told apart."""

    key: str
    letters: str
    is_plural_word: bool
    """Whether in lower case it is a word, and not an acronym's plural: "odds", "ODD"."""
    senses: Sequence[Sequence[Phrase]]
    """Each is the lemma words of its long forms."""


class ContextFit(Protocol):
    """Scores the words around occurrences. Senses are numbered through all the short forms."""

    def log_odds(
        self, found: Matches, lemmas: LemmaTokens, occurrence: Integers, sense: Integers
    ) -> Vectors:
        """Return how well each listed occurrence fits the sense that it is paired with."""


class SenseScorer:
    """Scores the senses of some short forms. It keeps no table, so it can be sent to a worker."""

    def __init__(self, shorts: Sequence[SpelledOut], contexts: ContextFit) -> None:
        """Build a matcher for the short forms, and a trie of their long forms."""
        self.keys, self._contexts = [each.key for each in shorts], contexts
        self.matcher = Matcher(self.keys)
        self._letters = [each.letters for each in shorts]
        self._is_word = np.array([each.is_plural_word for each in shorts])
        self._sizes = np.array([len(each.senses) for each in shorts], dtype=np.int64)
        phrases = [set(filter(None, some)) for each in shorts for some in each.senses]
        self._bags = [{bag_of_words(each) for each in some} for some in phrases]
        number = {words: at for at, words in enumerate(sorted(set().union(*phrases)))}
        self._long_forms = Trie(number.items())
        spelled = ([number[words] for words in some] for some in phrases)
        self._senses_of_long_form = incidence(spelled, len(number)).T.tocsr()

    def score(
        self, found: Matches, lemmas: LemmaTokens, definitions: Iterable[tuple[int, str, str]]
    ) -> Vectors:
        """Return the log odds of each sense of each occurrence, against its having none of them.

        `found` are the matches of `self.matcher`. A definition is the number of a note, the letters
        and the long form. The result is (occurrences, most senses). It is minus infinity past a
        term's last sense, and for an occurrence that is no abbreviation, such as a title.
        """
        sizes, first_sense = self._sizes[found.term], self._sizes.cumsum() - self._sizes
        occurrence, sense = owners(sizes), ranges(first_sense[found.term], sizes)
        is_spelled_out = self._are_spelled_out(lemmas, found, found.note[occurrence], sense)
        odds = self._contexts.log_odds(found, lemmas, occurrence, sense)
        odds += _IN_NOTE * is_spelled_out - NONE_OF_THESE
        odds += DEFINED * self._definition_signs(definitions, found, occurrence, sense)
        evidence = np.full((len(sizes), self._sizes.max()), -np.inf, dtype=np.float32)
        evidence[np.arange(self._sizes.max()) < sizes[:, None]] = odds
        evidence[_are_titles_or_fragments(found)] = -np.inf
        is_lower_case = found.openings.map(str.islower)
        evidence[self._is_word[found.term] & is_lower_case] = -np.inf
        return evidence

    def _are_spelled_out(
        self, lemmas: LemmaTokens, found: Matches, notes: Integers, senses: Integers
    ) -> Flags:
        """Return whether each of the given notes has a long form of the sense paired with it."""
        note_of = found.note_of[group_numbers(lemmas.sentence_ends)]
        symbols = self._long_forms.encode(lemmas.types)[lemmas.ids]
        inside = np.where(note_of == np.roll(note_of, 1), symbols, NOTHING)
        long_forms, starts, _ = self._long_forms.search(symbols, inside)
        shape = len(found.pieces.note_ends), self._senses_of_long_form.shape[0]
        senses_in_note = counted(note_of[starts], long_forms, shape) @ self._senses_of_long_form
        return entries(senses_in_note, notes, senses) > 0

    def _definition_signs(
        self,
        definitions: Iterable[tuple[int, str, str]],
        found: Matches,
        occurrence: Integers,
        sense: Integers,
    ) -> NDArray[np.int8]:
        """Return 1 where an occurrence's note defines it in a sense, -1 where in another, else 0.

        `occurrence`, `sense` and the result are (pairs,).
        """
        defined = {(note, letters): bag_of(long) for note, letters, long in definitions}
        notes, terms = found.note[occurrence], found.term[occurrence]
        is_defined = np.isin(self._letters, [letters for _, letters in defined])[terms]
        signs = np.zeros(len(sense), dtype=np.int8)
        some = np.flatnonzero(is_defined & np.isin(notes, [note for note, _ in defined]))
        cases = notes[some].astype(np.int64) << 32 | sense[some]  # each of which has one sign
        _, first, case_of = np.unique(cases, return_index=True, return_inverse=True)
        columns = (each[some[first]].tolist() for each in (notes, terms, sense))
        for at, note, term, number in zip(some[first].tolist(), *columns, strict=True):
            if bag := defined.get((note, self._letters[term])):
                signs[at] = _agreement(bag, self._bags[number])
        signs[some] = signs[some[first]][case_of]
        return signs


def choose_sense(
    evidence: Vectors, log_prior: NDArray[np.floating], least: float = SURE
) -> tuple[Integers, Vectors]:
    """Choose each occurrence's likeliest sense, or `NO_SENSE` if its probability is under `least`.

    `evidence` is (occurrences, senses), and `log_prior` has a last column for "none of these".
    Return the number of each choice, and the probability of the likeliest sense.
    """
    probabilities = softmax(with_none(evidence) + log_prior, axis=1)[:, :-1]
    best = probabilities.max(axis=1)
    return np.where(best >= least, probabilities.argmax(axis=1), NO_SENSE), best


def with_none(evidence: Vectors) -> Vectors:
    """Append the column for "none of these", whose log odds are 0."""
    return np.concatenate([evidence, np.zeros((len(evidence), 1), evidence.dtype)], axis=1)


def _agreement(defined: str, long_forms: set[str]) -> int:
    """Return 1 if a defined long form is one of a sense's, 0 if it is worded much alike, else -1.

    Each is a bag of words. "Deep vein thrombus (DVT)" must not rule out "deep vein thrombosis" in a
    note that the index has not seen.
    """
    if defined in long_forms:
        return 1
    words = set(defined.split())
    return 0 if any(2 * len(words & set(bag.split())) > len(words) for bag in long_forms) else -1


def _are_titles_or_fragments(found: Matches) -> Flags:
    """Return for each occurrence whether it is a title, a name or a fragment, and no abbreviation.

    Only an occurrence beside a joining mark or a title needs a look at its text.
    """
    first_and_before = found.written_at(np.stack([found.first, found.first - 1]))
    is_title = first_and_before.map(lambda piece: piece.lstrip() in TITLES)
    is_joined = found.neighbours.map(lambda word: word in "./&')")
    doubtful = np.flatnonzero((is_joined | is_title).any(axis=0))
    flags = np.zeros(len(found.term), dtype=bool)
    left, start, end, right = found.places[doubtful].T
    left, right = np.maximum(left, start - _TITLE_REACH), np.minimum(right, end + _JOINT_REACH)
    spans = zip(
        found.pieces.cut(left, right), (start - left).tolist(), (end - left).tolist(), strict=True
    )
    flags[doubtful] = [_is_title_or_fragment(text[:a], text[a:b], text[b:]) for text, a, b in spans]
    return flags


def _is_title_or_fragment(before: str, written: str, after: str) -> bool:
    """Return whether a short form is a title or name ("Ms. A"), part of "O&P", or a list's "a)"."""
    ending, opening = _JOINED_TO_ONE if len(written) == 1 else _JOINED
    is_part = ending.search(before) or opening.match(after)
    is_name = before.rstrip(". ").rpartition(" ")[2] in TITLES
    is_list_mark = len(written) == 1 and not before and after[:1] in (".", ")")
    return bool(is_part) or is_name or is_list_mark or written in TITLES
