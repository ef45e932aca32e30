"""All the notes of a build, as shards that any step can go through."""

import shutil
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path
from tempfile import mkdtemp
from typing import Self

import numpy as np
from numpy.typing import NDArray

from medsyn.data.patients import Patients
from medsyn.data.records import Note
from medsyn.lexicon.shards.cleaned import Catalogue, Sentences, Texts, in_batches
from medsyn.lexicon.shards.copies import find_copies
from medsyn.lexicon.shards.shard_store import ShardStore
from medsyn.lexicon.shards.tokens import Stated, WordTokens, WordTypes, tokenise_shard
from medsyn.lexicon.terms.pieces import LemmaTokens, Pieces, WordsAbove
from medsyn.support.arrays import places_within
from medsyn.support.records_file import Record
from medsyn.support.storage import fingerprint, source_hash
from medsyn.support.workers import Workers

_TOKENISED = (WordTokens, WordTypes, Stated, Pieces, LemmaTokens, WordsAbove)


class Shards:
    """The notes of a build, on disk. They are numbered through the shards, in their order."""

    def __init__(self, store: ShardStore, names: Sequence[str]) -> None:
        """Load the catalogue of each named shard, and number the notes through them."""
        self.store, self.names, self.workers = store, names, store.workers
        self.catalogues = [store.load(name, Catalogue) for name in names]
        self.first_notes = np.cumsum([0, *(len(each.ids) for each in self.catalogues)])
        """(shards + 1,), the number of each shard's first note."""
        self.lengths = np.concatenate([np.empty(0, int), *(e.lengths for e in self.catalogues)])

    @classmethod
    def of(cls, notes: Iterable[Note], workers: Workers | None = None) -> Self:
        """Store notes that are clean already as shards, in a folder that is deleted with them."""
        store = ShardStore(Path(mkdtemp()), workers or Workers())
        weakref.finalize(store, shutil.rmtree, store.folder, ignore_errors=True)
        known = (replace(note, is_clean=True) for note in notes)
        return cls(store, store.clean(in_batches(known)))

    def __len__(self) -> int:
        return len(self.names)

    def each(self, kind: type[Record], only: Iterable[int] | None = None) -> Iterator[Record]:
        """Load one kind of token record for each shard or `only` some, tokenising if need be."""
        names = self.tokenised if only is None else [self.tokenised[at] for at in only]
        return (self.store.load(name, kind, can_be_remade=True) for name in names)

    @cached_property
    def patients(self) -> NDArray[np.uint32]:
        """The number of each note's patient. A note without one has a number of its own."""
        numbers: dict[str | int, int] = defaultdict(count().__next__)
        named = [patient for each in self.catalogues for patient in each.patients]
        person = Patients(set(filter(None, named))).person
        found = [numbers[person(each) if each else note] for note, each in enumerate(named)]
        return np.array(found, dtype=np.uint32)

    @property
    def without_patient(self) -> int:
        """How many notes name no patient."""
        return sum(each.patients.count(None) for each in self.catalogues)

    def even_sample(self, characters: int) -> NDArray[np.bool_]:
        """Flag a sample of notes with about this many characters, spread evenly over the patients.

        It takes one note of each patient, then a second of each, and so on. Hashes choose them, so
        that the order of the notes makes no difference.
        """
        by_patient, turns = np.lexsort((self.hashes, self.patients)), np.empty_like(self.hashes)
        turns[by_patient] = places_within(self.patients[by_patient])
        order, is_chosen = np.lexsort((self.hashes, turns)), np.zeros(len(turns), dtype=bool)
        is_chosen[order] = self.lengths[order].cumsum() - self.lengths[order] < characters
        return is_chosen

    def notes(self, is_chosen: NDArray[np.bool_]) -> list[Note]:
        """Load the flagged notes with their cleaned text, in the order of their hashes."""
        found = []
        parts = np.split(is_chosen, self.first_notes[1:-1])
        for name, (ids, patients, *_), part in zip(self.names, self.catalogues, parts, strict=True):
            if part.any():
                [texts], rows = self.store.load(name, Texts), np.flatnonzero(part)
                found += [Note(ids[row], texts[row], patients[row], is_clean=True) for row in rows]
        return [found[place] for place in np.argsort(self.hashes[is_chosen], kind="stable")]

    @cached_property
    def tokenised(self) -> list[str]:
        """The names of the shards' token files, which are first made where they are missing.

        A shard is tokenised again if the code changes, or which of its sentences are copies.
        """
        code = source_hash(
            "text/**/*.py", "text/layout/*.toml", "lexicon/shards/*.py", "lexicon/terms/*.py"
        )
        copied = list(self._copied_sentences())
        names = [
            fingerprint([code, name, *(each.tolist() for each in some)])
            for name, some in zip(self.names, copied, strict=True)
        ]
        missing = [at for at, name in enumerate(names) if not self.store.has(name, _TOKENISED)]
        sources = ((names[at], self._load_texts(at, copied[at])) for at in missing)
        self.store.make(tokenise_shard, sources, _TOKENISED, "Tokenising", len(missing))
        self.workers.end_processes()  # since the later steps are in NumPy
        return names

    def discard_others(self) -> None:
        """Delete the files in the shard folder that belong to none of these shards."""
        self.store.keep_only({*self.names, *self.tokenised})

    @cached_property
    def hashes(self) -> NDArray[np.int64]:
        """The hash of each note's record, which identifies it whatever its position."""
        return np.concatenate([each.hashes for each in self.catalogues])

    def _copied_sentences(self) -> Iterator[Sentences]:
        """Yield for each shard the sentences that the same patient has in an earlier note."""
        shards = [self.store.load(name, Sentences) for name in self.names]
        keys = np.concatenate([each.keys for each in shards])
        starts = self.first_notes.astype(np.int32)
        notes = np.concatenate([each.notes + starts[at] for at, each in enumerate(shards)])
        dates = [date for each in self.catalogues for date in each.dates]
        is_copy = find_copies(keys, notes, dates, self.hashes)
        for each in shards:
            own, is_copy = np.split(is_copy, [len(each.keys)])
            yield Sentences(each.keys[own], each.notes[own])

    def _load_texts(self, shard: int, copied: Sentences) -> list[tuple[str, str | None, set[int]]]:
        """Load each note of a shard as its text, its patient and its copied sentences' keys."""
        [texts] = self.store.load(self.names[shard], Texts)
        keys: list[set[int]] = [set() for _ in texts]
        for key, note in zip(copied.keys.tolist(), copied.notes.tolist(), strict=True):
            keys[note].add(key)
        return list(zip(texts, self.catalogues[shard].patients, keys, strict=True))
