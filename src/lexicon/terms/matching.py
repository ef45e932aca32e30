"""The one matcher: finds given terms in texts, as a search for whole words would.

A build's counts, the cohort and a query's context all go through `Matches`.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.terms.examples import REACH, Example
from medsyn.lexicon.terms.picked import Picked
from medsyn.lexicon.terms.pieces import PIECE, STOP, Batch, Pieces, group_numbers, has_space
from medsyn.lexicon.terms.trie import NOTHING, Trie
from medsyn.support.arrays import Flags, Integers, firsts, stable_order
from medsyn.text.abbreviations.definitions import find_all_definitions
from medsyn.text.function_words import GRAMMAR
from medsyn.text.term_keys import term_key, with_plain_hyphens
from medsyn.text.tokeniser import REDACTED, mask_redactions, sentence_words

_LONE_CAPITAL = re.compile(r"\b[AI]\b")
_MARK, _OR = re.compile(r"[(\[=:]"), re.compile(r"or\b(?<!\wor)")
_CAPITALS = re.compile(r"[A-Z](?<=\w.)")
_OPEN_ENDS = frozenset([STOP, ",", "of", "or", "and", "for", "with", "without"])
"""A term may go on past what was taken for a sentence's end, if that is one of these: in
"Staph. aureus", or where a short line ends with "shortness of".
It may also before a word in small letters, and where only spaces were taken for the end."""


class Match(NamedTuple):
    """An occurrence of the term with number `term`, as character offsets into its text."""

    term: int
    start: int
    end: int


class Definition(NamedTuple):
    """A short form that the notes spell out."""

    letters: str
    long_form: str
    note: str
    """The id of a note that does so."""
    times: int


class Matcher:
    """Finds terms, which are given by their keys and numbered in that order."""

    def __init__(self, keys: Sequence[str]) -> None:
        """Put the keys into a trie, and also each with a lone "A" or "I" in lower case.

        So "hepatitis A" is found in "HEPATITIS A", where the capital says nothing.
        """
        spellings = {key: term for term, key in enumerate(keys)}
        for term, key in enumerate(keys):
            spellings.setdefault(_LONE_CAPITAL.sub(lambda match: match[0].lower(), key), term)
        self.trie = Trie((PIECE.findall(text), term) for text, term in spellings.items())

    def find(self, batch: Batch) -> list[list[Match]]:
        """Return the occurrences of the terms in each text of a batch, overlapping ones too."""
        return Matches(self, batch.pieces).in_texts(batch.texts)


class Matches:
    """Every occurrence of a matcher's terms, overlapping ones included, in the order of the text.

    `term`, `first`, `end`, `sentence` and `note` are each (occurrences,). `first` and `end` count
    pieces.
    """

    def __init__(self, matcher: Matcher, pieces: Pieces) -> None:
        """Case-fold the pieces, search them, and note each occurrence's sentence and neighbours."""
        self.pieces, self._sentence_starts = pieces, np.append(0, pieces.sentence_ends[:-1])
        self.sentence_of = group_numbers(pieces.sentence_ends)
        """(pieces,)"""
        self.note_of = group_numbers(pieces.note_ends)
        """(sentences,)"""
        # Folding is done for each type, so a piece that keeps its capitals becomes another type.
        kept, as_new = np.unique(pieces.ids[pieces.in_capitals], return_inverse=True)
        self._spaced = [*map(str.casefold, pieces.types), *(pieces.types[at] for at in kept), STOP]
        self._words = list(map(str.lstrip, self._spaced))
        ids = np.append(pieces.ids.astype(np.int32), len(self._words) - 1)  # the stop is at -1
        ids[pieces.in_capitals] = len(pieces.types) + as_new
        self.term, self.first, self.end = self._search(matcher.trie, ids[:-1])
        self.sentence = self.sentence_of[self.first]
        self.note, self._last_sentence = self.note_of[self.sentence], self.sentence_of[self.end - 1]
        is_first = self.first == self._sentence_starts[self.sentence]
        is_last = self.end == pieces.sentence_ends[self._last_sentence]
        neighbours = np.where([is_first, is_last], -1, [self.first - 1, self.end])
        self._neighbour_ids: Integers = ids[neighbours]

    def in_texts(self, texts: Sequence[str]) -> list[list[Match]]:
        """Return the occurrences in each of the searched texts, with offsets into that text."""
        # The pieces have all the characters but white space, so those are counted on both sides.
        visible = np.flatnonzero(~np.strings.isspace(np.array(["".join(texts)]).view("U1")))
        before = self.pieces.offsets(lambda piece: len(piece.lstrip()))
        text_starts = np.cumsum([0, *map(len, texts)])[self.note]
        starts = visible[before[self.first]] - text_starts
        ends = visible[before[self.end] - 1] + 1 - text_starts
        found: list[list[Match]] = [[] for _ in texts]
        for note, *match in np.column_stack([self.note, self.term, starts, ends]).tolist():
            found[note].append(Match(*match))
        return found

    @cached_property
    def neighbours(self) -> Picked:
        """The case-folded piece before each occurrence, and the one after, as (2, occurrences).

        At the edge of a sentence, the neighbour is a full stop.
        """
        return Picked.of(self._words, self._neighbour_ids)

    @cached_property
    def openings(self) -> Picked:
        """The first piece of each occurrence, as written and with its space."""
        return self.written_at(self.first)

    def written_at(self, positions: Integers) -> Picked:
        """Return the pieces at some positions, as written and with their spaces.

        One outside the text is empty, so that callers may look ahead and back.
        """
        types, ids = self.pieces.types, self.pieces.ids
        is_inside = (positions >= 0) & (positions < len(ids))
        picked = np.where(is_inside, ids.take(positions, mode="clip"), np.int32(len(types)))
        return Picked.of([*types, ""], picked)

    @property
    def runs_on(self) -> Flags:
        """Whether the word before each occurrence, and the one after, make it a longer phrase.

        The result is (2, occurrences). Hyphens do, and all words but function words.
        """
        return self.neighbours.map(lambda w: w not in GRAMMAR and (w[0].isalpha() or w == "-"))

    @property
    def is_acronym(self) -> Flags:
        """Whether each occurrence starts with two capitals, outside headings and all-caps text."""
        is_marked = self.openings.map(lambda piece: piece.lstrip()[:2].isupper())
        has_sign = self.openings.map(lambda piece: not piece[-1].isalnum())  # "#NOF"
        has_sign &= self.end > self.first + 1
        after_sign = self.written_at(self.first[has_sign] + 1)
        is_marked[has_sign] |= after_sign.map(lambda piece: piece[0].isupper())
        _, is_heading = self.neighbours.map(":".__eq__)
        return np.asarray(is_marked & ~is_heading & ~self.pieces.is_shouted[self.sentence])

    @cached_property
    def places(self) -> NDArray[np.int32]:
        """The offsets of each occurrence and of its excerpt in the single-spaced `Pieces.text`.

        The result is (occurrences, 4): the excerpt's start, the term's start and end, and the
        excerpt's end. The excerpt is as much of the sentence as an example shows.
        """
        offsets = self.pieces.offsets()
        start = offsets[self.first] + self.openings.map(has_space)
        left = np.maximum(offsets[self._sentence_starts[self.sentence]] + 1, start - REACH - 1)
        end, right = offsets[self.end], offsets[self.pieces.sentence_ends[self._last_sentence]]
        return np.stack([left, start, end, np.minimum(right, end + REACH + 1)], 1).astype(np.int32)

    def _search(self, trie: Trie, ids: Integers) -> NDArray[np.int32]:
        """Return the term, first piece and end of each occurrence, by start and then by length.

        Text with capitals such as "ALL" is searched both with them and folded, since the key of
        "ALL-related" is in lower case. The result is (3, occurrences).
        """
        opening, following = trie.encode(self._words), trie.encode(self._spaced)
        starts = self._sentence_starts[1:]
        is_open_end = Picked.of(self._words, ids[starts - 1]).map(_OPEN_ENDS.__contains__)
        is_small = self.written_at(starts).map(str.islower)
        may_run_on = is_open_end | is_small | self.pieces.follows_spaces[1:]
        barriers = starts[~may_run_on | (self.note_of[1:] != self.note_of[:-1])]

        def walk_trie(types: Integers, may_open: Flags) -> NDArray[np.int32]:
            """Find the terms that start at an allowed piece and cross no sentence boundary."""
            inside = following[types]
            inside[barriers] = NOTHING
            return trie.search(np.where(may_open, opening[types], NOTHING), inside)

        has_capitals = np.zeros(len(self.note_of), dtype=bool)
        has_capitals[self.sentence_of[self.pieces.in_capitals]] = True
        found = walk_trie(ids, np.ones(len(ids), dtype=bool))
        _, starts, ends = folded = walk_trie(self.pieces.ids, has_capitals[self.sentence_of])
        capitals_before = np.cumsum(np.append(0, ids != self.pieces.ids))
        found = np.hstack([found, folded[:, capitals_before[ends] > capitals_before[starts]]])
        terms, starts, ends = found.astype(np.int64)
        longest = (ends - starts).max(initial=0) + 1
        order = stable_order(keys := starts * longest + ends - starts)
        return found.take(order[firsts(keys[order], terms[order])], axis=1)


def locate(term: str, context: str) -> Example:
    """Find a term in a sentence that a user gave, and split the sentence around it.

    An occurrence that is spelled exactly as `term` is preferred, which tells "MS" from "Ms". If
    there is none at all, the term is put before the sentence, which then still serves as context.
    """
    text = " ".join(as_matched(context).split())
    [matches] = Matcher([term_key(with_plain_hyphens(term))]).find(Batch([text]))
    if not matches:
        return Example("", term, f", {text}")
    _, start, end = max(matches, key=lambda match: text[match.start : match.end] == term)
    return Example(text[:start], text[start:end], text[end:])


def as_matched(text: str) -> str:
    """Normalise the hyphens, apostrophes, accents and redaction marks of a text to be searched."""
    return re.sub("____+", REDACTED, mask_redactions(with_plain_hyphens(text)))


def definitions_stated(sentence: str) -> list[tuple[str, str]]:
    """Return the letters and the long form of each abbreviation that a sentence defines."""
    if not (_CAPITALS.search(sentence) and (_MARK.search(sentence) or _OR.search(sentence))):
        return []
    words = sentence_words(sentence)
    return [(letters, " ".join(phrase)) for letters, phrase in find_all_definitions(words)]
