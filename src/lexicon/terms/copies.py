"""Finds text that was copied forward, so that it counts once for its patient."""

import zlib
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from medsyn.data.dates import parse_dates
from medsyn.data.records import Note
from medsyn.support.errors import UserError
from medsyn.support.progress import progress
from medsyn.text.sentences import Span, sentence_spans

_FEWEST_WORDS = 5


class CopiedText:
    """The sentences that a patient has in another note too, and which note keeps each.

    That is the earliest, or else one chosen by its text, so that the order of the rows makes no
    difference. A short sentence such as "No chest pain." is often typed anew, and counts as copied
    only beside another.
    """

    def __init__(self, notes: Iterable[Note]) -> None:
        keys, owners, ranks = array("q"), array("I"), []
        for number, note in enumerate(progress(notes, "Finding copied text", "notes")):
            ranks.append((note.date or "", zlib.crc32(note.text.encode())))
            own = set(_sentences(note).values())
            keys.extend(own)
            owners.extend([number] * len(own))
        with suppress(UserError):  # dates that do not show their order are compared as text
            dates = parse_dates([("", date) for date, _ in ranks])
            ranks = [(str(date or ""), crc) for date, (_, crc) in zip(dates, ranks, strict=True)]
        rank_of = np.argsort(sorted(range(len(ranks)), key=ranks.__getitem__))
        order = np.lexsort((rank_of[np.asarray(owners)], keys))
        repeats = order[1:][np.diff(np.asarray(keys)[order]) == 0]
        repeats.sort()
        self._keys, self._owners = np.asarray(keys)[repeats], np.asarray(owners)[repeats]
        self.sentences = 0
        """How many were left out in the last pass."""

    def removed_from(self, notes: Iterable[Note]) -> Iterator[Note]:
        """`notes` must be the same ones, in the same order."""
        self.sentences = 0
        for number, note in enumerate(notes):
            first, last = np.searchsorted(self._owners, [number, number + 1])
            yield (
                self._without(note, set(self._keys[first:last].tolist())) if last > first else note
            )

    def _without(self, note: Note, copied: set[int]) -> Note:
        sentences = _sentences(note)
        is_copy = [*(key in copied for key in sentences.values()), False]
        pieces = []
        for index, (start, end) in enumerate(sentences):
            text = note.text[start:end]
            is_long = len(text.split()) >= _FEWEST_WORDS
            is_dropped = is_copy[index] and (is_long or is_copy[index - 1] or is_copy[index + 1])
            pieces.append("\n\n" if is_dropped else text)
            self.sentences += is_dropped
        return replace(note, text="".join(pieces))


def _sentences(note: Note) -> dict[Span, int]:
    if note.patient is None:
        return {}
    spans = sentence_spans(note.text)
    return {(a, b): hash((note.patient, *note.text[a:b].casefold().split())) for a, b in spans}
