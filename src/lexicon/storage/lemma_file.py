"""The part of a build's judge/ that every query reads. It needs neither SciPy nor the encoder."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.knowledge.records import Knowledge
from medsyn.lexicon.storage.folder import KNOWLEDGE, damaged, reading
from medsyn.lexicon.storage.lookup_file import LOOKUPS, LemmaCounts, Lookups, lemma_from
from medsyn.lexicon.table.lemmas import Lemmas, Rows
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.spaces import Spaces
from medsyn.lexicon.table.word_facts import WordFacts
from medsyn.support.arrays import Integers, Vectors
from medsyn.support.permissions import private, share_like
from medsyn.support.records_file import load_record
from medsyn.support.storage import atomic_file

LEMMAS, EDGES = "lemmas.npz", "edges.npz"
COLUMNS = ("keys", "bags", "notes", "occurrences", "is_word")


class _Lemmas(NamedTuple):
    """The lemmas in lemmas.npz, with the columns that would take seconds to work out."""

    lines: list[str]
    keys: list[str]
    bags: list[str]
    notes: Rows
    occurrences: Vectors
    is_word: NDArray[np.bool_]


class EdgeRows(NamedTuple):
    """The first stage's probabilities of the likely pairs, as the arrays of a sparse matrix."""

    indptr: Integers
    indices: Integers
    data: Vectors


class StoredLemmas:
    """A build's lemmas, with their vectors and what is known of them. Each part is read on use."""

    def __init__(self, folder: Path, whole: bool = False) -> None:
        """Keep the path of a build's judge/. Work on all its lemmas is quicker with it `whole`."""
        self.folder = folder
        if whole:
            self._lookups = _read_whole(folder)

    @property
    def lemmas(self) -> Lemmas:
        """The lemmas, each of which is read when it is first asked for."""
        return self._lookups.lemmas

    @property
    def knowledge(self) -> Knowledge:
        """What the build keeps of its vocabularies."""
        return self._lookups.knowledge

    @property
    def word_facts(self) -> WordFacts:
        """The stems, phrases and frequencies of the lemmas' words."""
        return self._lookups.word_facts

    @cached_property
    def spaces(self) -> Spaces:
        """The lemmas' vectors, which stay on disk."""
        return Spaces._make(self.vectors(name, len(self.lemmas)) for name in Spaces._fields)

    @cached_property
    def edges(self) -> EdgeRows:
        """The likely pairs of lemmas."""
        with reading(self.folder):
            return load_record(self.folder / EDGES, EdgeRows)

    def senses_with_wording(self, wording: str) -> Sequence[int]:
        """Return the ids of the build's senses that have a `wording_key`."""
        return self._lookups.by_wording.get(wording, ())

    def vectors(self, name: str, size: int) -> QuantisedVectors:
        """Memory-map one file of vectors, and call it damaged unless it has `size` of them."""
        with reading(self.folder):
            records = np.load(self.folder / f"{name}.npy", mmap_mode="r")
            vectors = QuantisedVectors(np.asarray(records))
        if len(vectors) != size:
            raise damaged(self.folder)
        return vectors

    @cached_property
    def _lookups(self) -> Lookups:
        """The stored lookups. If the build lacks them, or they are outdated, they are made once."""
        with reading(self.folder):
            counts = load_record(self.folder / LEMMAS, LemmaCounts)
        if stored := Lookups.open(self.folder, counts):
            return stored
        whole = _read_whole(self.folder)
        with suppress(OSError, sqlite3.OperationalError):  # then each is worked out on use
            self._complete(whole)
        return whole

    def _complete(self, lookups: Lookups) -> None:
        """Add the lookups to the build, for whoever may read its lemmas."""
        if self.folder.is_dir():  # a build that was replaced must not come back
            with private(), atomic_file(self.folder / LOOKUPS) as partial:
                lookups.save(partial)
                share_like(partial, self.folder / LEMMAS)


def _read_whole(folder: Path) -> Lookups:
    """Read all the lemmas and the knowledge of a build's judge/."""
    with reading(folder):
        stored = load_record(folder / LEMMAS, _Lemmas)
        knowledge = Knowledge.load(folder / KNOWLEDGE)
        lemmas = Lemmas(list(map(lemma_from, json.loads(f"[{','.join(stored.lines)}]"))))
    vars(lemmas).update({name: getattr(stored, name) for name in COLUMNS})
    return Lookups(folder, lemmas, knowledge)
