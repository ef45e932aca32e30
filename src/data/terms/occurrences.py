"""Finds every term in every note, as a search would, and keeps a few sentences for each."""

import re
import zlib
from array import array
from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, count
from typing import Any, NamedTuple

import numpy as np

from medsyn.data.abbreviations import find_definitions
from medsyn.data.records import Note
from medsyn.data.sentences import sentence_spans
from medsyn.data.terms.function_words import BREAKS
from medsyn.data.terms.keys import fold, normalised
from medsyn.data.tokeniser import chunk_words, mask_redactions
from medsyn.data.words import Phrase
from medsyn.support.progress import progress

_EXAMPLES_KEPT = 8
_REACH = 160  # characters on each side of an example's term

_PIECE = re.compile(r" ?(?:[^\W_]+|\S)")  # with the space before it
_END = ""


class Example(NamedTuple):
    before: str
    term: str
    after: str

    @property
    def sentence(self) -> str:
        return self.before + self.term + self.after


@dataclass(slots=True)
class Occurrences:
    """Of one term. A meaning is the long form that a note defines it as, or else ()."""

    note_ids: "array[int]" = field(default_factory=lambda: array("I"))
    patients: int = 0
    """A note without a patient counts as one."""
    meanings: Counter[Phrase] = field(default_factory=Counter)
    _samples: dict[Phrase, list[tuple[int, Example]]] = field(default_factory=dict)

    def examples(self, meaning: Phrase) -> list[Example]:
        return [example for _, example in self._samples.get(meaning, [])]

    def add(self, note_id: int, meaning: Phrase, found: "_Found") -> None:
        self.note_ids.append(note_id)
        self.meanings[meaning] += 1
        sample = self._samples.setdefault(meaning, [])
        is_wanted = len(sample) < _EXAMPLES_KEPT or found.rank < sample[-1][0]
        if is_wanted and all(rank != found.rank for rank, _ in sample):  # as in copied text
            insort(sample, (found.rank, _example(found)))
            del sample[_EXAMPLES_KEPT:]


class _Found(NamedTuple):
    rank: int
    """Random but repeatable, and lower where the term is not part of a longer one."""
    sentence: str
    start: int
    end: int


def find_occurrences(notes: Iterable[Note], keys: Iterable[str]) -> dict[str, Occurrences]:
    """Each key has an entry, even if no note has it."""
    found = {key: Occurrences() for key in keys}
    trie = _trie(found)
    patient_ids: dict[str | int, int] = defaultdict(count().__next__)
    patient_of = array("I")
    for note_id, note in enumerate(progress(notes, "Counting terms", "notes")):
        patient_of.append(patient_ids[note_id if note.patient is None else note.patient])
        text = normalised(note.text)
        masked = mask_redactions(text)
        sentences = [" ".join(masked[start:end].split()) for start, end in sentence_spans(masked)]
        defined = _definitions(sentences)
        best: dict[str, _Found] = {}
        for sentence in sentences:
            for key, match in _matches(sentence, trie):
                if key not in best or match.rank < best[key].rank:
                    best[key] = match
        for key, match in best.items():
            is_in_capitals = defined and not match.sentence[match.start + 1 : match.end].islower()
            meaning = defined.get(key.casefold(), ()) if is_in_capitals else ()
            found[key].add(note_id, meaning, match)
    patients = np.frombuffer(patient_of, np.uint32)
    for each in found.values():
        each.patients = len(np.unique(patients[np.frombuffer(each.note_ids, np.uint32)]))
    return found


def _trie(keys: Iterable[str]) -> dict[str, Any]:
    root: dict[str, Any] = {}
    for key in keys:
        node = root
        for piece in _PIECE.findall(key):
            node = node.setdefault(piece, {})
        node[_END] = key
    return root


def _matches(sentence: str, trie: dict[str, Any]) -> Iterator[tuple[str, _Found]]:
    pieces = _PIECE.findall(sentence)
    words = fold([piece.lstrip() for piece in pieces])
    yield from _walk(sentence, pieces, words, trie)
    if (folded := list(map(str.casefold, words))) != words:  # for "ALL-related", which keeps none
        yield from _walk(sentence, pieces, folded, trie)


def _walk(
    sentence: str, pieces: list[str], words: list[str], trie: dict[str, Any]
) -> Iterator[tuple[str, _Found]]:
    spaced = [
        " " + word if piece[0] == " " else word for word, piece in zip(words, pieces, strict=True)
    ]
    offsets = [0, *accumulate(map(len, pieces))]
    # One more, which serves as the neighbour of both the first piece and the last.
    runs_on = [
        *(word not in BREAKS and (word[0].isalpha() or word == "-") for word in words),
        False,
    ]
    chance = zlib.crc32(sentence.encode(errors="replace"))
    for first, word in enumerate(words):
        node, after = trie.get(word), first + 1
        while node:
            if _END in node:
                rank = (runs_on[first - 1] + runs_on[after] << 32) + chance
                start = offsets[first] + (pieces[first][0] == " ")
                yield node[_END], _Found(rank, sentence, start, offsets[after])
            node = node.get(spaced[after]) if after < len(words) else None
            after += 1


def _definitions(sentences: list[str]) -> dict[str, Phrase]:
    bracketed = (sentence for sentence in reversed(sentences) if "(" in sentence)
    tokenised = ([w for chunk in each.split() for w in chunk_words(chunk)] for each in bracketed)
    return dict(found for words in tokenised for found in find_definitions(words))


def _example(found: _Found) -> Example:
    _, sentence, start, end = found
    before, after = sentence[max(0, start - _REACH) : start], sentence[end : end + _REACH]
    if start > _REACH:
        before = "… " + before.partition(" ")[2]
    if end + _REACH < len(sentence):
        after = after.rpartition(" ")[0] + " …"
    return Example(before, sentence[start:end], after)
