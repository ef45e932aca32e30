"""The result of counting the terms, and how a build keeps it for the next update."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from medsyn.lexicon.counting.neighbours import Beside
from medsyn.lexicon.counting.occurrences import Occurrences
from medsyn.lexicon.counting.passages import Passages
from medsyn.lexicon.counting.surroundings import Incidence, Surroundings
from medsyn.lexicon.counting.totals import Totals
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.terms.cooccurrence import Cooccurrence
from medsyn.support.arrays import Integers, counted
from medsyn.support.records_file import UNREADABLE, load_record, save_fields
from medsyn.support.spool import Spool

_TOTALS, _PASSAGES, _SPOOL = "totals.npz", "passages.txt", "arrays.bin"


class Contents(NamedTuple):
    """What was counted, and where a spool has the results."""

    keys: Sequence[str] = ()
    shards: Sequence[str] = ()
    """The names of their token files."""
    first_notes: Integers = np.zeros(1, np.int64)
    incidence_at: Sequence[int] = ()
    """For each shard."""
    beside_at: int = 0


class _Checksums(NamedTuple):
    """Those of the files beside totals.npz."""

    of_passages: str
    of_spool: str


class Counts(NamedTuple):
    """All the counts of some terms in some shards. The large ones stay on disk."""

    contents: Contents
    totals: Totals
    passages: Passages
    spool: Spool

    @classmethod
    def empty(cls, folder: Path) -> Self:
        """Return the counts of no terms in no shards, with their scratch files in a folder."""
        (spool := Spool(folder)).add(*Beside.empty(0).arrays())
        return cls(Contents(), Totals.empty(), Passages(folder), spool)

    def incidence(self, shard: int) -> Incidence:
        """Read the terms in one shard's sentences."""
        arrays = self.spool.read(self.contents.incidence_at[shard])
        return Incidence._make(islice(arrays, len(Incidence._fields)))

    def beside(self) -> Iterator[csr_array]:
        """Read the matrices of `Beside`, one at a time."""
        return Beside.matrices(self.spool.read(self.contents.beside_at))

    def save(self, folder: Path) -> None:
        """Write the counts into a folder. They hold sentences of the notes."""
        sums = _Checksums(self.passages.save(folder / _PASSAGES), self.spool.save(folder / _SPOOL))
        fields = self.contents._asdict() | self.totals._asdict() | sums._asdict()
        save_fields(folder / _TOTALS, fields)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """Open the counts in a folder, or return None if they are missing or damaged."""
        try:
            of_passages, of_spool = load_record(path := folder / _TOTALS, _Checksums)
            passages = Passages.load(folder / _PASSAGES, of_passages)
            spool = Spool.load(folder / _SPOOL, of_spool)
            return cls(load_record(path, Contents), load_record(path, Totals), passages, spool)
        except UNREADABLE:
            return None


class Counted(NamedTuple):
    """Where some terms occur, and beside which words and other terms."""

    occurrences: list[Occurrences]
    shards: Shards
    counts: Counts

    def patients_in(self, found: Occurrences) -> int:
        """Count the distinct patients among the notes of a term or a sense."""
        return len(set(self.shards.patients.take(found.note_ids).tolist()))

    def pooled(self, lemma_of: Integers, lemmas: int) -> tuple[Cooccurrence, Surroundings]:
        """Add up the co-occurrence counts of the terms that share a lemma, for each lemma.

        Return them with a reader of the lemmas' contexts.
        """
        pool = counted(lemma_of, np.arange(len(lemma_of)), (lemmas, len(lemma_of)))
        by_term, to_lemmas, pairs = self.counts.beside(), pool.T.tocsr(), []
        (words := pool @ next(by_term)).sort_indices()
        for each in by_term:
            backwards = (pool @ each @ to_lemmas).T.tocsr()  # a transposition sorts the indices
            pairs.append(backwards + backwards.T.tocsr())
        surroundings = Surroundings(self.shards, self.counts.incidence, lemma_of, lemmas)
        return Cooccurrence(*surroundings.sample(), words, *pairs), surroundings
