"""Weighs the evidence for each sense of an occurrence of an abbreviation, and chooses one.

A build, the cohort and a query's context all use `SenseScorer` and `choose_sense`. They differ only
in the prior: a build estimates how common each sense is, and the others read that from the index.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from medsyn.lexicon.abbreviations.profiles import Profiler
from medsyn.lexicon.table.lemmas import Lemma
from medsyn.lexicon.terms.cooccurrence import neighbour_column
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
from medsyn.text.abbreviations.short_forms import has_vowel
from medsyn.text.lemmas import bag_of
from medsyn.text.sentences import TITLES

NO_SENSE = -1
DEFINED = 12.0
"""The log odds that a definition in the same note adds to its sense, and takes from others."""
SURE = 0.75  # the probability from which a sense is chosen
_LETTER = r"[^\W\d]"
_TITLE_REACH = 8  # characters


class ShortForm(NamedTuple):
    """A term whose senses are to be told apart."""

    key: str
    lemma: Lemma
    senses: Sequence[Sequence[int]]
    """Each is the table's rows of its long forms."""


class SenseScorer:
    """Scores the senses of some short forms. It keeps no table, so it can be sent to a worker."""

    def __init__(self, profiler: Profiler, shorts: Sequence[ShortForm]) -> None:
        """Build a matcher for the short forms, a profile of each sense, and a long-form trie."""
        self.matcher, self._words = Matcher([each.key for each in shorts]), profiler.words
        self._letters = [each.lemma.key for each in shorts]
        self._own_vectors = profiler.words.vectors[profiler.words.rows_of(self._letters)]
        self._is_word = np.array(list(map(_is_plural_word, shorts)))
        self._sizes = np.array([len(each.senses) for each in shorts], dtype=np.int64)
        senses = [rows for each in shorts for rows in each.senses]
        self._profiles, lemmas = profiler.profiles(senses), profiler.table.lemmas
        self._bags = [{lemmas.bags[row] for row in rows} for rows in senses]
        phrases = [{lemmas.rows[row].words for row in rows} for rows in senses]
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
        contexts = self._context_vectors(lemmas, found)
        neighbours = found.map_neighbours(neighbour_column, np.int32)
        odds = self._profiles.log_odds(occurrence, sense, contexts, neighbours, is_spelled_out)
        odds += DEFINED * self._definition_signs(definitions, found, occurrence, sense)
        evidence = np.full((len(sizes), self._sizes.max()), -np.inf, dtype=np.float32)
        evidence[np.arange(self._sizes.max()) < sizes[:, None]] = odds
        evidence[_are_titles_or_fragments(found)] = -np.inf
        is_lower_case = found.test_pieces(lambda piece: piece.islower())[found.first]
        evidence[self._is_word[found.term] & is_lower_case] = -np.inf
        return evidence

    def _context_vectors(self, lemmas: LemmaTokens, found: Matches) -> tuple[Vectors, Vectors]:
        """Sum the vectors of the other words in each occurrence's sentence, and in its note."""
        vectors, ids = self._words.vectors, self._words.rows_of(lemmas.types)[lemmas.ids]
        sentences, ids = group_numbers(lemmas.sentence_ends)[ids >= 0], ids[ids >= 0]
        notes, own = found.note_of[sentences], self._own_vectors[found.term]
        in_sentence = counted(sentences, ids, (len(found.note_of), len(vectors))).sign()
        in_note = counted(notes, ids, (len(found.pieces.note_ends), len(vectors))).sign()
        return in_sentence[found.sentence] @ vectors - own, (in_note @ vectors)[found.note] - own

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
        for at in np.flatnonzero(is_defined & np.isin(notes, [note for note, _ in defined])):
            if bag := defined.get((notes[at], self._letters[terms[at]])):
                signs[at] = _agreement(bag, self._bags[sense[at]])
        return signs


def choose_sense(
    evidence: Vectors, log_prior: NDArray[np.floating], least: float = SURE
) -> tuple[Integers, Vectors]:
    """Choose each occurrence's likeliest sense, or `NO_SENSE` if its probability is under `least`.

    `evidence` is (occurrences, senses), and `log_prior` has a last column for "none of these".
    Return the number of each choice, and the probability of the likeliest sense.
    """
    probabilities = softmax(np.pad(evidence, ((0, 0), (0, 1))) + log_prior, axis=1)[:, :-1]
    best = probabilities.max(axis=1)
    return np.where(best >= least, probabilities.argmax(axis=1), NO_SENSE), best


def _agreement(defined: str, long_forms: set[str]) -> int:
    """Return 1 if a defined long form is one of a sense's, 0 if it is worded much alike, else -1.

    Each is a bag of words. "Deep vein thrombus (DVT)" must not rule out "deep vein thrombosis" in a
    note that the index has not seen.
    """
    if defined in long_forms:
        return 1
    words = set(defined.split())
    return 0 if any(2 * len(words & set(bag.split())) > len(words) for bag in long_forms) else -1


def _is_plural_word(short: ShortForm) -> bool:
    """Return whether a term in lower case is a word and not an acronym's plural: "odds", "ODD"."""
    letters = short.lemma.key
    return short.key == f"{letters}s" and has_vowel(letters) and short.lemma.capitals > 0


def _are_titles_or_fragments(found: Matches) -> Flags:
    """Return for each occurrence whether it is a title, a name or a fragment, and no abbreviation.

    Only an occurrence beside a joining mark or a title needs a look at its text.
    """
    text, is_title = found.pieces.text(), found.test_pieces(lambda piece: piece.lstrip() in TITLES)
    is_joined = found.map_neighbours(lambda word: word in "./&')").any(axis=0)
    doubtful = np.flatnonzero(is_joined | is_title[found.first] | is_title[found.first - 1])
    flags = np.zeros(len(found.term), dtype=bool)
    for at, (left, start, end, right) in zip(
        doubtful, found.places[doubtful].tolist(), strict=True
    ):
        before = text[max(left, start - _TITLE_REACH) : start]
        flags[at] = _is_title_or_fragment(before, text[start:end], text[end:right])
    return flags


def _is_title_or_fragment(before: str, written: str, after: str) -> bool:
    """Return whether a short form is a title or name ("Ms. A"), part of "O&P", or a list's "a)"."""
    joint = "[.&/]" if len(written) == 1 else "[.]"
    is_part = re.search(f"{_LETTER}({joint}|')$", before) or re.match(joint + _LETTER, after)
    is_name = before.rstrip(". ").rpartition(" ")[2] in TITLES
    is_list_mark = len(written) == 1 and not before and after[:1] in (".", ")")
    return bool(is_part) or is_name or is_list_mark or written in TITLES
