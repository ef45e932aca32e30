"""Counts every term in every note, and keeps a few sentences for each."""

import zlib
from array import array
from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.data.records import Note
from medsyn.lexicon.terms.cooccurrence import CooccurrenceCounter
from medsyn.lexicon.terms.examples import REACH, Example
from medsyn.lexicon.terms.matching import Match, Matcher, as_matched, is_written_as_acronym, runs_on
from medsyn.support.progress import progress

EXAMPLES_KEPT = 8


@dataclass(slots=True)
class Occurrences:
    """The counts and example sentences of a term, or of one of its senses."""

    note_ids: "array[int]" = field(default_factory=lambda: array("I"))
    total: int = 0
    open_sides: float = 0
    in_capitals: int = 0
    """How often it is written as an acronym is, in a sentence that is no heading."""
    _sample: list[tuple[int, str, int, int]] = field(default_factory=list)
    """Each example's rank, sentence and offsets. A sentence is shared by the terms in it."""

    @property
    def unithood(self) -> float:
        """From 0 for a modifier such as "renal" to 1 for a phrase that always stands alone."""
        return (self.open_sides + 0.5) / (self.total + 1)

    @property
    def examples(self) -> list[Example]:
        return [Example.cut(text, start, end) for _, text, start, end in self._sample]

    @property
    def spelling(self) -> str:
        """The commonest spelling. A capital that only opens a sentence does not count."""
        spellings = Counter(
            term if before or not term[1:].islower() else term.lower()
            for before, term, _ in self.examples
        )
        return max(sorted(spellings, reverse=True), key=spellings.__getitem__)

    def add(self, note_id: int, rank: int, sentence: str, match: Match) -> None:
        """Count a note. Its sentence becomes an example if its `rank` is among the lowest."""
        if not self.note_ids or self.note_ids[-1] != note_id:
            self.note_ids.append(note_id)
        sample = self._sample
        is_wanted = len(sample) < EXAMPLES_KEPT or rank < sample[-1][0]
        if is_wanted and all(rank != other[0] for other in sample):  # equal in copied text
            left = max(0, match.start - REACH - 1)
            near = sentence[left : match.end + REACH + 1]
            insort(sample, (rank, near, match.start - left, match.end - left))
            del sample[EXAMPLES_KEPT:]


class Counted(NamedTuple):
    """The result of one pass over all notes."""

    occurrences: list[Occurrences]
    cooccurrence: CooccurrenceCounter
    patients: NDArray[np.uint32]
    """(notes,), a number for each patient. A note without one has a number of its own."""
    without_patient: int

    def patients_in(self, found: Occurrences) -> int:
        return len(set(self.patients[np.asarray(found.note_ids)].tolist()))


def find_occurrences(notes: Iterable[Note], keys: Sequence[str]) -> Counted:
    """Count each of `keys`, as a search for whole words would."""
    found, matcher, counter = [Occurrences() for _ in keys], Matcher(keys), CooccurrenceCounter()
    patient_ids: dict[str | int, int] = defaultdict(count().__next__)
    patient_of = array("I")
    for note_id, note in enumerate(progress(notes, "Counting terms", "notes")):
        patient_of.append(patient_ids[note_id if note.patient is None else note.patient])
        sentences = matcher.sentences(as_matched(note.text))
        matches = list(map(matcher.matches, sentences))
        counter.add_note(sentences, matches)
        for term, example in _best(sentences, matches, found).items():
            found[term].add(note_id, *example)
    return Counted(
        found, counter, np.asarray(patient_of), sum(isinstance(each, int) for each in patient_ids)
    )


def example_rank(sentence: str) -> int:
    """A random but repeatable order for example sentences."""
    return zlib.crc32(sentence.encode(errors="replace"))


def _best(
    sentences: list[str], matches: list[list[Match]], found: list[Occurrences]
) -> dict[int, tuple[int, str, Match]]:
    """Each term's example in a note, standing alone if it can."""
    best: dict[int, tuple[int, str, Match]] = {}
    for sentence, some in zip(sentences, matches, strict=True):
        chance = example_rank(sentence)
        ends = dict(sorted(match[1:3] for match in some))  # of the longest term from each start
        for match in some:
            left, counts = runs_on(match.before), found[match.term]
            right = runs_on(match.after) or ends[match.start] > match.end
            counts.total += 1
            counts.open_sides += 1 - 0.25 * left - 0.75 * right  # a noun may well have an adjective
            counts.in_capitals += is_written_as_acronym(sentence, match)
            rank = (left + right << 32) + chance
            if match.term not in best or rank < best[match.term][0]:
                best[match.term] = rank, sentence, match
    return best
