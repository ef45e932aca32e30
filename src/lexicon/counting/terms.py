"""Counts every term in every note, in one pass over the shards."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from medsyn.lexicon.counting.merging import Merger
from medsyn.lexicon.counting.neighbours import Beside
from medsyn.lexicon.counting.occurrences import (
    Found,
    OccurrenceCounter,
    Occurrences,
    Summed,
    sum_by_key,
)
from medsyn.lexicon.counting.surroundings import Incidence, Incidences, Surroundings
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.terms.cooccurrence import Cooccurrence
from medsyn.lexicon.terms.matching import Matcher, Matches
from medsyn.lexicon.terms.pieces import Pieces
from medsyn.support.arrays import Integers, counted


class Counted(NamedTuple):
    """Where some terms occur."""

    occurrences: list[Occurrences]
    beside: Merger[Beside]
    spool: Incidences

    def patients_in(self, found: Occurrences) -> int:
        return len(np.unique(self.spool.shards.patients[found.note_ids]))

    def pooled(self, lemma_of: Integers, lemmas: int) -> tuple[Cooccurrence, Surroundings]:
        """Pool the terms that share a lemma. This uses up `beside`, which is large."""
        pool = counted(lemma_of, np.arange(len(lemma_of)), (lemmas, len(lemma_of)))
        by_term, pairs = list(self.beside.finish()), []
        slots = pool @ by_term.pop(0)
        while by_term:
            one_way = pool @ by_term.pop(0) @ pool.T
            pairs.append((one_way + one_way.T).tocsr())
        for each in (slots, *pairs):
            each.sort_indices()
        surroundings = Surroundings(self.spool, lemma_of, lemmas)
        return Cooccurrence(*surroundings.sample(), slots, *pairs), surroundings


def count_terms(shards: Shards, keys: Sequence[str]) -> Counted:
    """Count each of `keys`, as a search for whole words would."""
    counter, spool = OccurrenceCounter(shards, len(keys)), Incidences(shards)
    beside = Merger[Beside](Beside.joined, lambda each: int(each.slots.nnz))
    step = partial(_count, Matcher(keys), len(keys))
    items = zip(shards.first_notes, shards.each(Pieces), strict=False)
    for summed, near, incidence in shards.workers.map(step, items, "Counting terms", len(shards)):
        counter.add(summed)
        beside.add(near)
        spool.add(incidence)
    return Counted(counter.finish(), beside, spool)


def _count(
    matcher: Matcher, terms: int, shard: tuple[int, Pieces]
) -> tuple[Summed, Beside, Incidence]:
    first_note, pieces = shard
    found = Matches(matcher, pieces)
    left, right = found.runs_on
    longest = np.zeros(len(pieces.ids), dtype=np.int32)
    np.maximum.at(longest, found.first, found.end)
    right = right | (longest[found.first] > found.end)
    open_sides = 1 - 0.25 * left - 0.75 * right  # a noun may well have an adjective
    sides_run_on = left.astype(np.int8) + right  # the best example has the term standing alone
    summed = sum_by_key(Found.of(found, first_note, sides_run_on, open_sides))
    sizes = np.bincount(found.sentence, minlength=len(found.note_of)).astype(np.int32)
    return summed, Beside.of(found, terms), Incidence(found.term, sizes, found.note_of)
