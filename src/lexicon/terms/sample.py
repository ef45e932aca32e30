"""A sample of the notes as an array of word ids, from which terms are mined."""

import heapq
import re
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from medsyn.data.records import Note
from medsyn.lexicon.terms.matching import as_matched, definitions_stated
from medsyn.lexicon.terms.people import People
from medsyn.support.progress import progress
from medsyn.text.function_words import DETERMINERS, ENGLISH, GRAMMAR, PROSE, SPANISH, SUBJECTS
from medsyn.text.sentences import bounded_spans
from medsyn.text.term_keys import fold

SAMPLE_CHARACTERS = 100_000_000
_FUNCTION_WORD_SHARE = 0.02  # from here on, the notes are taken to be in a language
_PROSE_SHARE = 0.1
_VERB_SHARE, _VERB_EVIDENCE = 0.25, 3

# A compound with its signs ("a-fib", "#NOF", "HER2+", "Crohn's"), or any other character.
_WORD = re.compile(r"[#\u2191\u2193]?[^\W_]+(?:[-'/.&][^\W_]+)*(?:\++(?!\w)|(?<=\d)-(?=[ ,.]))?|\S")


class Definition(NamedTuple):
    """A short form that the notes spell out."""

    letters: str
    long_form: str
    note: str
    """The id of a note that does so."""
    times: int


@dataclass
class Sample:
    """Up to 100M characters of notes, with a stop around each sentence."""

    words: list[str]
    tokens: NDArray[np.int32]
    """(tokens,), indices into `words`."""
    note_ids: NDArray[np.int32]
    """(tokens,)"""
    definitions: list[Definition]
    names: set[str]
    """Words that name people or places."""

    @classmethod
    def of(cls, notes: Iterable[Note]) -> Self:
        ids: dict[str, int] = defaultdict(count().__next__)
        tokens, ends = array("i", [ids["."]]), [0]
        defined: dict[tuple[str, str], list[str]] = defaultdict(list)
        people = People()
        for note in progress(sampled(notes), "Mining terms", "notes"):
            text = people.masked(as_matched(note.text))
            for start, end in bounded_spans(text):
                tokens.extend(map(ids.__getitem__, fold(_WORD.findall(text, start, end))))
                tokens.append(ids["."])
                for definition in definitions_stated(text[start:end]):
                    defined[definition].append(note.id)
            ends.append(len(tokens))
        names = people.names(dict(zip(ids, np.bincount(tokens).tolist(), strict=True)))
        return cls(
            list(ids),
            np.frombuffer(tokens, np.int32),
            np.repeat(np.arange(len(ends) - 1, dtype=np.int32), np.diff(ends)),
            [Definition(*pair, min(where), len(where)) for pair, where in sorted(defined.items())],
            names - {letters for letters, _ in defined},
        )

    @cached_property
    def notes_with(self) -> Counter[str]:
        """How many notes have each word."""
        counts = count_notes(self.tokens.astype(np.int64), self.note_ids).tolist()
        return Counter(dict(zip(self.words, counts, strict=False)))

    @cached_property
    def is_english(self) -> bool:
        return self._share_of(ENGLISH - {"a", "no", "me"}) >= _FUNCTION_WORD_SHARE

    @cached_property
    def terseness(self) -> float:
        """From 0 for prose to 1 for telegraphic notes, where shorthand is far commoner."""
        return max(0, 1 - self._share_of(PROSE) / _PROSE_SHARE) * self.is_english

    @cached_property
    def function_words(self) -> frozenset[str]:
        """Spanish ones count only in Spanish notes, so that "hay fever" is a term elsewhere."""
        return GRAMMAR if self._share_of(SPANISH - {"e", "o"}) >= _FUNCTION_WORD_SHARE else ENGLISH

    @cached_property
    def verbs(self) -> frozenset[str]:
        """Words that take a subject or an object in these notes, such as "revealed"."""
        is_marked = np.roll(self.flags(DETERMINERS), -1) | np.roll(self.flags(SUBJECTS), 1)
        marked = np.bincount(self.tokens[is_marked], minlength=len(self.words))
        is_verb = marked >= np.maximum(_VERB_EVIDENCE, _VERB_SHARE * np.bincount(self.tokens))
        return frozenset(self.words[index] for index in np.flatnonzero(is_verb))

    def is_content(self, word: str) -> bool:
        return word not in self.function_words and any(map(str.isalpha, word))

    def flags(self, some: Iterable[str]) -> NDArray[np.bool_]:
        """(tokens,), whether each is one of `some`."""
        wanted = set(some)
        return np.array([word in wanted for word in self.words])[self.tokens]

    def _share_of(self, some: frozenset[str]) -> float:
        return float(self.flags(some).mean())


def count_notes(ids: NDArray[np.int64], note_ids: NDArray[np.int32]) -> NDArray[np.int64]:
    """For each id, the number of distinct notes in which it occurs."""
    notes = int(note_ids.max(initial=0)) + 1
    pairs = np.sort(ids * notes + note_ids)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // notes)


def sampled(notes: Iterable[Note], characters: int = SAMPLE_CHARACTERS) -> list[Note]:
    """Notes chosen by a hash of their text, so that their order makes no difference."""
    kept: list[tuple[int, str, str]] = []
    for note in progress(notes, "Sampling", "notes"):
        heapq.heappush(kept, (zlib.crc32(note.text.encode(errors="replace")), note.text, note.id))
        characters -= len(note.text)
        while characters < 0:
            characters += len(heapq.heappop(kept)[1])
    return [Note(note_id, text) for _, text, note_id in sorted(kept)]
