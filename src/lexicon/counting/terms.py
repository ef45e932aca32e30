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
from medsyn.lexicon.counting.surroundings import Incidence, Surroundings
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.terms.cooccurrence import Cooccurrence
from medsyn.lexicon.terms.matching import Matcher, Matches
from medsyn.lexicon.terms.pieces import Pieces
from medsyn.support.arrays import Integers, counted
from medsyn.support.spool import Spool


class Counted(NamedTuple):
    """Where some terms occur, and beside which words and other terms."""

    occurrences: list[Occurrences]
    beside: Merger[Beside]
    shards: Shards
    spool: Spool
    """The `Incidence` of each shard."""

    def patients_in(self, found: Occurrences) -> int:
        """Count the distinct patients among the notes of a term or a sense."""
        return len(np.unique(self.shards.patients[found.note_ids]))

    def pooled(self, lemma_of: Integers, lemmas: int) -> tuple[Cooccurrence, Surroundings]:
        """Add up the co-occurrence counts of the terms that share a lemma, for each lemma.

        Return them with a reader of the lemmas' contexts. This uses up `beside`, which is large,
        and so can be called only once.
        """
        pool = counted(lemma_of, np.arange(len(lemma_of)), (lemmas, len(lemma_of)))
        by_term, pairs = list(self.beside.finish()), []
        words = pool @ by_term.pop(0)
        while by_term:
            one_way = pool @ by_term.pop(0) @ pool.T
            pairs.append((one_way + one_way.T).tocsr())
        for each in (words, *pairs):
            each.sort_indices()
        surroundings = Surroundings(self.shards, self.spool, lemma_of, lemmas)
        return Cooccurrence(*surroundings.sample(), words, *pairs), surroundings


def count_terms(shards: Shards, keys: Sequence[str]) -> Counted:
    """Count the occurrences and neighbours of each term in all notes, and keep examples."""
    counter, spool = OccurrenceCounter(shards, len(keys)), Spool(shards.store.folder)
    beside = Merger[Beside](Beside.joined, lambda each: int(each.words.nnz))
    step = partial(_count_shard, Matcher(keys), len(keys))
    items = zip(shards.first_notes, shards.each(Pieces), strict=False)
    for summed, near, incidence in shards.workers.map(step, items, "Counting terms", len(shards)):
        counter.add(summed)
        beside.add(near)
        spool.add(*incidence)
    return Counted(counter.finish(), beside, shards, spool)


def _count_shard(
    matcher: Matcher, terms: int, shard: tuple[int, Pieces]
) -> tuple[Summed, Beside, Incidence]:
    """Find the terms in one shard, and return their sums, neighbours and sentences."""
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
