"""Sums up occurrences by term or by sense, and keeps a few sentences for each."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.counting.merging import Merger
from medsyn.lexicon.counting.passages import Passages
from medsyn.lexicon.counting.totals import RANK_BITS, Totals, best_examples
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.terms.examples import Example
from medsyn.lexicon.terms.matching import Matches
from medsyn.lexicon.terms.pieces import Pieces, WordsAbove
from medsyn.support.arrays import Flags, Integers, firsts, ranges, stable_order
from medsyn.support.progress import progress

_PLACE_BITS = 29

_ReadText = Callable[[int], tuple[Pieces, WordsAbove]]
"""Gives the text that was searched of the shard with some number."""


class Occurrences(NamedTuple):
    """The counts and example sentences of a term, or of one of its senses."""

    note_ids: NDArray[np.uint32]
    total: int
    open_sides: float
    """The sum of how far each occurrence stands alone, from 0 to 1."""
    in_capitals: int
    """How often it is written as an acronym is, in a sentence that is no heading."""
    passages: Passages
    places: NDArray[np.int64]
    """(examples, 4): where its sentence is among `passages`, and its start and end in that."""

    @property
    def unithood(self) -> float:
        """How far the term stands alone: from 0 for a modifier such as "renal", to 1."""
        return (self.open_sides + 0.5) / (self.total + 1)

    @property
    def examples(self) -> list[Example]:
        """The term's example sentences, read from disk, the best first."""
        return [Example.cut(*each) for each in self._read_excerpts()]

    @property
    def spelling(self) -> str:
        """The commonest spelling in the examples, ignoring a capital that opens a sentence."""
        spellings = [
            text[start:end] if start or not text[1:end].islower() else text[:end].lower()
            for text, start, end, _ in self._read_excerpts()
        ]
        return max(sorted(set(spellings), reverse=True), key=spellings.count)

    def _read_excerpts(self) -> Iterator[tuple[str, int, int, str]]:
        """Yield each example's text, the term's start and end in it, and the words above it."""
        for at, size, start, end in self.places.tolist():
            above, _, text = self.passages.read(at, size).rpartition("\n")
            yield text, start, end, above


class _BestExamples(NamedTuple):
    """Where the best examples of each term or sense are, sorted by key and then by rank."""

    order: NDArray[np.int64]
    """(examples,): the key in the high bits, and the rank in the low."""
    places: NDArray[np.int32]
    """(examples, 5): the number of its note, and `Matches.places`."""

    @classmethod
    def of(cls, order: NDArray[np.int64], places: NDArray[np.int32]) -> "_BestExamples":
        """Sort candidate examples, drop repeated sentences, and keep each key's best eight."""
        kept = best_examples(order)
        return cls(order[kept], places.take(kept, 0))

    def joined(self, other: "_BestExamples") -> "_BestExamples":
        """Merge these examples with another shard's, and keep each key's best eight."""
        return self.of(np.append(self.order, other.order), np.vstack([self.places, other.places]))


class Found(NamedTuple):
    """Single occurrences, in the order of their notes. Each array is (occurrences, ...)."""

    keys: Integers
    """The term or the sense that each is counted for."""
    notes: Integers
    ranks: Integers
    """The lowest make the best examples."""
    places: Integers
    """As in `Matches`."""
    open_sides: NDArray[np.floating]
    in_capitals: Flags

    @classmethod
    def of(
        cls,
        matches: Matches,
        first_note: int,
        flaws: NDArray[Any],
        open_sides: NDArray[np.floating],
    ) -> "Found":
        """Take what is counted from a shard's matches, and rank them as examples.

        Those with the fewest `flaws` come first, and ties go by their sentence's sampling key.
        """
        ranks = (flaws.astype(np.int64) << 32) + matches.pieces.chances[matches.sentence]
        notes = first_note + matches.note
        return cls(matches.term, notes, ranks, matches.places, open_sides, matches.is_acronym)


class Summed(NamedTuple):
    """The occurrences in a run of notes, summed by key."""

    keys: Integers
    sums: NDArray[np.float64]
    """(keys, 4): the notes, and then `total`, `open_sides` and `in_capitals` of `Occurrences`."""
    note_ids: NDArray[np.uint32]
    """Those of one key after another."""
    best: _BestExamples

    def with_examples_of(self, is_wanted: Flags) -> "Summed":
        """Return the sums with only the examples of the flagged keys."""
        order, places = self.best
        is_kept = is_wanted[order >> RANK_BITS]
        return self._replace(best=_BestExamples(order[is_kept], places[is_kept]))


def sum_by_key(found: Found) -> Summed:
    """Sum occurrences by term or sense, and keep each one's best examples, at most one a note."""
    order = stable_order(found.keys)
    keys, notes = found.keys[order].astype(np.int64), found.notes[order]
    starts, in_note = firsts(keys), firsts(keys, notes)
    columns = np.ones(len(keys)), found.open_sides[order], found.in_capitals[order]
    sums = [np.diff(firsts(keys[in_note]), append=len(in_note))]
    sums += [np.add.reduceat(each, starts, dtype=np.float64) for each in columns]
    # With the position in its low bits, a note's lowest rank also says which occurrence has it.
    lowest = np.minimum.reduceat(found.ranks[order] << _PLACE_BITS | order, in_note)
    ranks, positions = np.divmod(lowest, 2**_PLACE_BITS)
    places = np.column_stack([notes[in_note], found.places.take(positions, 0)])
    best = _BestExamples.of(keys[in_note] << RANK_BITS | ranks, places.astype(np.int32))
    return Summed(keys[starts], np.stack(sums, axis=1), notes[in_note].astype(np.uint32), best)


class OccurrenceCounter:
    """Adds up the shards' sums, in their order, for keys from 0 to `size`."""

    def __init__(self, shards: Shards, size: int) -> None:
        """Start with zero counts and no examples for each of `size` terms or senses."""
        self._shards, self._sums = shards, np.zeros((size, 4))
        self._notes: list[tuple[Integers, Integers, Integers]] = []
        self._best = Merger[_BestExamples](_BestExamples.joined, lambda best: len(best.order))
        self._best.add(_BestExamples(np.empty(0, np.int64), np.empty((0, 5), np.int32)))

    def add(self, summed: Summed) -> None:
        """Add the counts, note numbers and examples of the next run of notes."""
        keys, sums, note_ids, best = summed
        self._sums[keys] += sums
        self._notes.append((keys.astype(np.int32), sums[:, 0].astype(np.int32), note_ids))
        self._best.add(best)

    def totals(self, passages: Passages, read: _ReadText | None = None) -> Totals:
        """Return the totals, and write the examples to `passages`.

        They are cut out of the shards, or out of what `read` gives if only excerpts were searched.
        """
        bounds = np.append(0, self._sums[:, 0].cumsum()).astype(np.int64)
        note_ids, filled = np.empty(bounds[-1], dtype=np.uint32), bounds[1:].copy()
        while self._notes:
            keys, counts, some = self._notes.pop()
            filled[keys] -= counts
            note_ids[ranges(filled[keys], counts)] = some
        order, places = self._best.finish()
        spans = self._save_excerpts(places, passages, read or self._read_shard)
        located = np.c_[spans, places[:, 2:4] - places[:, 1:2]]
        return Totals(self._sums[:, 1:], note_ids, bounds, order, places[:, 0].copy(), located)

    def _read_shard(self, at: int) -> tuple[Pieces, WordsAbove]:
        """Load a shard's pieces, and what its sentences stand under."""
        return next(self._shards.each(Pieces, [at])), next(self._shards.each(WordsAbove, [at]))

    def _save_excerpts(
        self, places: NDArray[np.int32], passages: Passages, read: _ReadText
    ) -> NDArray[np.int64]:
        """Cut out the examples' text, write it to the file of passages, and return their spans.

        Each follows the words that it stands under, and a line break.
        """
        shard_of = self._shards.first_notes.searchsorted(places[:, 0], "right") - 1
        order, found = stable_order(shard_of), np.empty((len(places), 2), dtype=np.int64)
        parts = np.split(order, firsts(shard_of[order]))[1:]
        for some in progress(parts, "Choosing examples", "shards", len(parts)):
            pieces, above = read(int(shard_of[some[0]]))
            # A start and an end are packed into one number, so that each excerpt is saved once.
            spans = places[some, 1].astype(np.int64) << 32 | places[some, 4]
            spans, span_of = np.unique(spans, return_inverse=True)
            sentences = pieces.offsets()[pieces.sentence_ends].searchsorted(spans >> 32, "right")
            words = (above.types[at] for at in above.ids[sentences].tolist())
            cut = [f"{next(words)}\n{text}" for text in pieces.cut(spans >> 32, spans & 2**32 - 1)]
            found[some] = passages.add(cut)[span_of]
        return found


def occurrences_in(totals: Totals, passages: Passages) -> list[Occurrences]:
    """Return the counts, the notes and the examples of each key of some totals."""
    note_ids, places = totals.note_ids, totals.places
    bounds, cuts = totals.bounds.tolist(), totals.example_bounds.tolist()
    columns = bounds, bounds[1:], *totals.sums.T.tolist(), cuts, cuts[1:]
    return [
        Occurrences(note_ids[a:b], int(total), sides, int(capitals), passages, places[c:d])
        for a, b, total, sides, capitals, c, d in zip(*columns, strict=False)
    ]
