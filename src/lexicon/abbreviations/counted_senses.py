"""The result of telling the senses apart, and how a build keeps it for the next update."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from medsyn.lexicon.abbreviations.meanings import MAX_MEANINGS
from medsyn.lexicon.counting.occurrences import Occurrences, occurrences_in
from medsyn.lexicon.counting.passages import Passages
from medsyn.lexicon.counting.renumbering import Renumbering
from medsyn.lexicon.counting.totals import Totals
from medsyn.lexicon.shards.notes import Shards
from medsyn.support.records_file import UNREADABLE, load_record, save_fields

KEYS_EACH = MAX_MEANINGS + 1
"""A term's keys in the totals: one for `NO_SENSE`, and then one for each meaning."""
_TOTALS, _PASSAGES = "senses.npz", "senses.txt"


class Confidence(NamedTuple):
    """How many occurrences were given one sense, and the sum of their probabilities for it."""

    occurrences: int = 0
    posteriors: float = 0


class Prior(NamedTuple):
    """How common a short form's senses are in one letter case, as fitted to some occurrences."""

    occurrences: int
    log_odds: list[float]
    """(meanings + 1,), with "none of these" last."""


class _Stored(NamedTuple):
    """What the file has beside the totals."""

    shards: list[str]
    terms: list[str]
    confidence: list[tuple[int, int, int, float]]
    priors: list[tuple[int, bool, int, list[float]]]
    of_passages: str


class CountedSenses(NamedTuple):
    """The occurrences of each sense. A sense is the number of a meaning, or `NO_SENSE`."""

    shards: Sequence[str]
    """The names of the token files that were counted."""
    terms: Sequence[str]
    """For each abbreviation, a name that changes with its meanings."""
    totals: Totals
    passages: Passages
    confidence: dict[tuple[int, int], Confidence]
    """By a short form's row and its sense."""
    priors: dict[tuple[int, bool], Prior]
    """By a short form's row, and whether it is in capitals."""

    @classmethod
    def empty(cls, folder: Path) -> Self:
        """Return the counts of no abbreviations, with their scratch file in a folder."""
        return cls([], [], Totals.empty(), Passages(folder), {}, {})

    def occurrences(self) -> Iterator[tuple[int, int, Occurrences]]:
        """Yield the number of the term, the sense and the occurrences of each sense in use."""
        for key, each in enumerate(occurrences_in(self.totals, self.passages)):
            if each.total:
                yield key // KEYS_EACH, key % KEYS_EACH - 1, each

    def moved(self, terms: Renumbering, rows: Collection[int], shards: Shards) -> "CountedSenses":
        """Return the counts of the terms that are kept, whose `rows` are given, in their new order.

        `shards` must start with those that were counted, so that the notes keep their numbers.
        """
        sources = terms.sources[:, None] * KEYS_EACH + np.arange(KEYS_EACH)
        keys = Renumbering.of(sources.ravel().clip(min=-1), len(self.totals.sums))
        notes = Renumbering.of(np.arange(len(shards.lengths)), len(shards.lengths))
        passages = Passages(shards.store.folder)
        return self._replace(
            totals=self.totals.moved(keys, notes, self.passages, passages),
            passages=passages,
            confidence={key: each for key, each in self.confidence.items() if key[0] in rows},
            priors={key: each for key, each in self.priors.items() if key[0] in rows},
        )

    def save(self, folder: Path) -> None:
        """Write the counts into a folder. They hold sentences of the notes."""
        stored = _Stored(
            list(self.shards),
            list(self.terms),
            [(*key, *each) for key, each in self.confidence.items()],
            [(*key, *each) for key, each in self.priors.items()],
            self.passages.save(folder / _PASSAGES),
        )
        save_fields(folder / _TOTALS, stored._asdict() | self.totals._asdict())

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """Open the counts in a folder, or return None if they are missing or damaged."""
        try:
            stored = load_record(folder / _TOTALS, _Stored)
            return cls(
                stored.shards,
                stored.terms,
                load_record(folder / _TOTALS, Totals),
                Passages.load(folder / _PASSAGES, stored.of_passages),
                {(row, at): Confidence(times, sums) for row, at, times, sums in stored.confidence},
                {(row, case): Prior(size, odds) for row, case, size, odds in stored.priors},
            )
        except UNREADABLE:
            return None
