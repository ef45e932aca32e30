"""The first step on a shard: cleans its notes, and lists what must be known of each."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from medsyn.data.records import FileName, Note, Place
from medsyn.lexicon.shards.copies import sentence_keys, stable_hash
from medsyn.support.arrays import owners
from medsyn.support.storage import fingerprint
from medsyn.text.cleaning.cleaner import clean

SHARD_CHARACTERS = 4_000_000


class Identity(NamedTuple):
    """Hashes of a note as it was read. Two notes that share any of them are versions of one."""

    whole: int
    with_patient: int
    with_text: int
    """Each of these two is of its id and that field. A file goes by its path instead."""

    @classmethod
    def of(cls, note: Note) -> Self:
        """A place such as a row's number says nothing: tomorrow's file has the same ones."""
        text = str(stable_hash(note.text))
        if isinstance(note.id, Place):
            return cls(*[stable_hash(text, note.patient)] * 3)
        if isinstance(note.id, FileName):
            whole = stable_hash(note.id.path.name, text, note.patient)
            return cls(whole, stable_hash(str(note.id.path.resolve())), whole)
        whole = stable_hash(note.id, text, note.patient, note.date)
        return cls(whole, stable_hash(note.id, note.patient), stable_hash(note.id, text))


class Catalogue(NamedTuple):
    """A shard's notes without their text."""

    ids: list[str]
    patients: list[str | None]
    dates: list[str | None]
    identities: NDArray[np.int64]
    """(notes, 3), an `Identity` each."""
    lengths: NDArray[np.int64]
    """(notes,), in characters."""
    cleaned_of: list[list[str]]
    """What the cleaner found in each, such as "HTML"."""


class Texts(NamedTuple):
    texts: list[str]


class Sentences(NamedTuple):
    """The distinct sentences of each note that names its patient."""

    keys: NDArray[np.int64]
    notes: NDArray[np.int32]


class Cleaned(NamedTuple):
    """What is stored of a shard for good. All else is derived from it."""

    catalogue: Catalogue
    texts: Texts
    sentences: Sentences

    def only(self, is_kept: NDArray[np.bool_]) -> "Cleaned":
        rows = np.flatnonzero(is_kept).tolist()
        catalogue = Catalogue._make(
            each[rows] if isinstance(each, np.ndarray) else [each[row] for row in rows]
            for each in self.catalogue
        )
        (keys, notes), stays = self.sentences, is_kept[self.sentences.notes]
        sentences = Sentences(keys[stays], (is_kept.cumsum(dtype=np.int32) - 1)[notes[stays]])
        return Cleaned(catalogue, Texts([self.texts.texts[row] for row in rows]), sentences)


class Batch(NamedTuple):
    """The notes of one shard, as they were read."""

    notes: list[Note]
    identities: list[Identity]


def in_batches(notes: Iterable[tuple[Note, Identity]]) -> Iterator[Batch]:
    batch, characters = Batch([], []), 0
    for note, identity in notes:
        batch.notes.append(note)
        batch.identities.append(identity)
        if (characters := characters + len(note.text)) >= SHARD_CHARACTERS:
            yield batch
            batch, characters = Batch([], []), 0
    if batch.notes:
        yield batch


def name_of(identities: Sequence[Identity] | NDArray[np.int64], cleaner: str) -> str:
    """A shard is named by its notes and the code that cleaned them, so a rerun finds it."""
    return fingerprint([cleaner, np.asarray(identities)[:, 0].tolist()])


def clean_batch(batch: Batch) -> Cleaned:
    texts, found, keys = [], [], []
    for note in batch.notes:
        cleaned = None if note.is_clean else clean(note.text)
        texts.append(text := cleaned.text if cleaned else note.text)
        found.append(sorted(cleaned.found) if cleaned else [])
        keys.append(sorted(set(sentence_keys(text, note.patient).values())))
    catalogue = Catalogue(
        [note.id for note in batch.notes],
        [note.patient for note in batch.notes],
        [note.date for note in batch.notes],
        np.array(batch.identities, dtype=np.int64),
        np.array(list(map(len, texts)), dtype=np.int64),
        found,
    )
    flat = np.array([key for some in keys for key in some], dtype=np.int64)
    return Cleaned(catalogue, Texts(texts), Sentences(flat, owners(list(map(len, keys)))))


def markup_counts(catalogues: Iterable[Catalogue]) -> Counter[str]:
    found = (kind for each in catalogues for kinds in each.cleaned_of for kind in kinds)
    return Counter(f"note(s) of {kind}" for kind in found)
