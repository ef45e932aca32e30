"""Counts every term in every note, by changing an earlier count, which at first is empty.

Counts add up over sentences. So those of a shard that is new are added, and those of a shard that
is gone are subtracted. The other shards are searched only for the terms that came or went, and the
sentences of those are subtracted as they were counted and added as they now are.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np

from medsyn.lexicon.counting.counted import Contents, Counted, Counts
from medsyn.lexicon.counting.excerpts import Excerpt, bridged_sentences
from medsyn.lexicon.counting.merging import Merger
from medsyn.lexicon.counting.neighbours import Beside
from medsyn.lexicon.counting.occurrences import (
    Found,
    OccurrenceCounter,
    Summed,
    occurrences_in,
    sum_by_key,
)
from medsyn.lexicon.counting.passages import Passages
from medsyn.lexicon.counting.renumbering import Renumbering
from medsyn.lexicon.counting.surroundings import Incidence
from medsyn.lexicon.counting.totals import Totals
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.terms.matching import Matcher, Matches
from medsyn.lexicon.terms.pieces import Pieces, WordsAbove
from medsyn.support.arrays import Integers, ranges
from medsyn.support.spool import Spool


def count_terms(shards: Shards, keys: Sequence[str], earlier: Counts | None = None) -> Counted:
    """Count the occurrences and neighbours of each term in all notes, and keep examples.

    `earlier` counts, of other terms in other shards, save time and change no count.
    """
    if not (earlier and _is_of_use(earlier.contents, shards)):
        earlier = Counts.empty(shards.store.folder)
    recount = _Recount(shards, keys, earlier)
    totals = recount.earlier_totals().joined(recount.add_new_shards())
    totals = totals.joined(recount.revisit_kept_shards(totals))
    recount.subtract_gone_shards()
    counts = recount.finish(totals)
    return Counted(occurrences_in(counts.totals, counts.passages), shards, counts)


def _is_of_use(earlier: Contents, shards: Shards) -> bool:
    """Return whether most of the earlier shards are kept, and the others can still be read."""
    gone = set(earlier.shards).difference(shards.tokenised)
    are_stored = all(shards.store.has(name, [Pieces]) for name in gone)
    return are_stored and 2 * len(gone) < len(earlier.shards)


class _Counts(NamedTuple):
    """The counts of a shard, or of an excerpt."""

    summed: Summed
    beside: Beside
    incidence: Incidence


class _Counter:
    """Counts some terms in one text at a time."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._matcher, self._terms = Matcher(keys), len(keys)

    def __call__(self, text: tuple[int | Integers, Pieces]) -> _Counts:
        """Count the terms in some pieces, which come with their first note's number, or each's."""
        notes, pieces = text
        found = Matches(self._matcher, pieces)
        left, right = found.runs_on
        longest = np.zeros(len(pieces.ids), dtype=np.int32)
        np.maximum.at(longest, found.first, found.end)
        right = right | (longest[found.first] > found.end)
        open_sides = 1 - 0.25 * left - 0.75 * right  # a noun may well have an adjective
        sides_run_on = left.astype(np.int8) + right  # the best example has the term standing alone
        each = Found.of(found, 0, sides_run_on, open_sides)
        numbers = notes + each.notes if isinstance(notes, int) else notes[each.notes]
        sizes = np.bincount(found.sentence, minlength=len(found.note_of)).astype(np.int32)
        incidence = Incidence(found.term, sizes, found.note_of, bridged_sentences(found))
        summed = sum_by_key(each._replace(notes=numbers))
        return _Counts(summed, Beside.of(found, self._terms), incidence)


class _Revisit(NamedTuple):
    """The sentences of a shard that have a sought term, with their earlier and later counts."""

    excerpt: Excerpt
    before: _Counts
    after: _Counts


def _revisit(
    sought: Matcher, before: _Counter, after: _Counter, shard: tuple[tuple[int, Pieces], Integers]
) -> _Revisit | None:
    """Count a shard's sentences that have a sought term in both ways, if there are any.

    The shard comes with its `Incidence.bridged`.
    """
    (first_note, pieces), bridged = shard
    if not len((found := Matches(sought, pieces)).term):
        return None
    excerpt = Excerpt.around(found, bridged)
    text = first_note + excerpt.notes, excerpt.pieces
    return _Revisit(excerpt, before(text), after(text))


class _Recount:
    """The steps from earlier counts to those of the present terms in the present shards."""

    def __init__(self, shards: Shards, keys: Sequence[str], earlier: Counts) -> None:
        """Work out which terms and shards are new, kept and gone."""
        self._shards, self._keys, self._earlier, was = shards, keys, earlier, earlier.contents
        self._terms = _renumber_terms(was.keys, keys)
        self._parts = Renumbering.between(was.shards, shards.tokenised)
        self._notes = _renumber_notes(self._parts, was.first_notes, shards.first_notes)
        self._before, self._after = _Counter(was.keys), _Counter(keys)
        self._passages, self._spool = Passages(shards.store.folder), Spool(shards.store.folder)
        self._incidence_at = [0] * len(shards)
        self._added, self._lost = _sum_of_beside(len(keys)), _sum_of_beside(len(was.keys))
        self._lost_sums = np.zeros_like(earlier.totals.sums)

    def earlier_totals(self) -> Totals:
        """Return the earlier totals of the terms that are kept, under the present numbers."""
        earlier = self._earlier
        return earlier.totals.moved(self._terms, self._notes, earlier.passages, self._passages)

    def add_new_shards(self) -> Totals:
        """Count the shards that are new, and return their totals."""
        shards, new = self._shards, self._parts.new
        counter = OccurrenceCounter(shards, len(self._keys))
        results = shards.workers.map(self._after, self._read(new), "Counting terms", len(new))
        for at, (summed, beside, incidence) in zip(new, results, strict=True):
            counter.add(summed)
            self._added.add(beside)
            self._incidence_at[at] = self._spool.add(*incidence)
        return counter.totals(self._passages)

    def revisit_kept_shards(self, so_far: Totals) -> Totals:
        """Count again the kept shards' sentences that need it, and return their present totals.

        Those have a term that is new or gone, or one that has lost an example.
        """
        shards, kept, terms, earlier = self._shards, self._parts.kept, self._terms, self._earlier
        needs_examples = (is_new := terms.sources < 0).copy()
        needs_examples[earlier.totals.keys_with_lost_examples(terms, self._notes, so_far)] = True
        sought = list(compress(self._keys, needs_examples)) if kept else []
        sought += [earlier.contents.keys[term] for term in terms.gone]
        step = partial(_revisit, Matcher(sought), self._before, self._after)
        bridged = (earlier.incidence(at).bridged for at in self._parts.sources[kept])
        items = zip(self._read(kept), bridged, strict=True)
        results = shards.workers.map(step, items, "Counting new terms", len(kept))
        counter, excerpts = OccurrenceCounter(shards, len(self._keys)), dict[int, Excerpt]()
        only_new = np.where(is_new, np.arange(len(is_new), dtype=np.int32), -1)
        for at, revisit in zip(kept, results if sought else repeat(None), strict=False):
            incidence = earlier.incidence(self._parts.sources[at]).renumbered(terms.targets)
            if revisit:
                excerpts[at], before, (summed, beside, part) = revisit
                self._subtract(before)
                counter.add(summed.with_examples_of(needs_examples))
                self._added.add(beside)
                incidence = incidence.with_more(part.renumbered(only_new), excerpts[at].sentences)
            self._incidence_at[at] = self._spool.add(*incidence)

        def read_excerpt(at: int) -> tuple[Pieces, WordsAbove]:
            """Return the excerpt of a shard, and what its sentences stand under."""
            [above], (pieces, sentences, _) = shards.each(WordsAbove, [at]), excerpts[at]
            return pieces, above._replace(ids=above.ids[sentences])

        return counter.totals(self._passages, read_excerpt)

    def subtract_gone_shards(self) -> None:
        """Count the shards that are gone as they were counted, to take that off the totals."""
        shards, names = self._shards, self._earlier.contents.shards
        gone = ((0, shards.store.load(names[at], Pieces, True)) for at in self._parts.gone)
        for counts in shards.workers.map(self._before, gone):
            self._subtract(counts)

    def finish(self, totals: Totals) -> Counts:
        """Return all the present counts, given the totals before anything was subtracted."""
        shards, terms = self._shards, self._terms
        stays = Beside(*self._earlier.beside()).less(self._lost.finish()).renumbered(terms)
        beside_at = self._spool.add(*stays.joined(self._added.finish()).arrays())
        return Counts(
            Contents(
                self._keys, shards.tokenised, shards.first_notes, self._incidence_at, beside_at
            ),
            totals._replace(sums=totals.sums - terms.move(self._lost_sums)),
            self._passages,
            self._spool,
        )

    def _read(self, some: Sequence[int]) -> Iterator[tuple[int, Pieces]]:
        """Yield the number of the first note, and the pieces, of some of the present shards."""
        first_notes = self._shards.first_notes[list(some)].tolist()
        return zip(first_notes, self._shards.each(Pieces, some), strict=True)

    def _subtract(self, counts: _Counts) -> None:
        """Set aside some counts of the earlier terms, which `finish` takes off."""
        self._lost_sums[counts.summed.keys] += counts.summed.sums[:, 1:]
        self._lost.add(counts.beside)


def _renumber_terms(earlier: Sequence[str], later: Sequence[str]) -> Renumbering:
    """Match two lists of keys. One whose twin in lower case came or went is taken for another.

    "hepatitis A" is found in "HEPATITIS A" only as long as "hepatitis a" is no term.
    """
    changed = set(map(str.casefold, set(earlier).symmetric_difference(later)))
    return Renumbering.between([None if k.casefold() in changed else k for k in earlier], later)


def _sum_of_beside(terms: int) -> Merger[Beside]:
    """Return a running sum of what stands beside some terms, which starts at zero."""
    merger = Merger[Beside](Beside.joined, lambda each: int(each.words.nnz))
    merger.add(Beside.empty(terms))
    return merger


def _renumber_notes(parts: Renumbering, earlier: Integers, later: Integers) -> Renumbering:
    """Match the notes of the shards that are kept, given each count's `first_notes`."""
    sources = ranges(earlier[parts.sources], sizes := np.diff(later))
    sources[np.repeat(parts.sources < 0, sizes)] = -1
    return Renumbering.of(sources, int(earlier[-1]))
