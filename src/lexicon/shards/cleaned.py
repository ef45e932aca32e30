"""The first step on a shard: cleans its notes, and lists what must be known of each."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.data.records import Note
from medsyn.data.versions.records import record_hash
from medsyn.lexicon.shards.copies import sentence_keys
from medsyn.support.arrays import owners
from medsyn.support.storage import fingerprint
from medsyn.text.cleaning.cleaner import clean

SHARD_CHARACTERS = 4_000_000


class Catalogue(NamedTuple):
    """A shard's notes without their text."""

    ids: list[str]
    patients: list[str | None]
    dates: list[str | None]
    """As ISO text, where they could be read."""
    hashes: NDArray[np.int64]
    """(notes,), the `record_hash` of each."""
    lengths: NDArray[np.int64]
    """(notes,), in characters."""
    cleaned_of: list[list[str]]
    """What the cleaner found in each, such as "HTML"."""


class Texts(NamedTuple):
    """The cleaned text of each of a shard's notes."""

    texts: list[str]


class Sentences(NamedTuple):
    """A hash of each distinct sentence in the notes that name a patient, and its note's number."""

    keys: NDArray[np.int64]
    notes: NDArray[np.int32]


class Cleaned(NamedTuple):
    """What is stored of a shard for good. All else is derived from it."""

    catalogue: Catalogue
    texts: Texts
    sentences: Sentences

    def only(self, is_kept: NDArray[np.bool_]) -> "Cleaned":
        """Return the shard with only the flagged notes, which are numbered anew."""
        rows = np.flatnonzero(is_kept).tolist()
        catalogue = Catalogue._make(
            each[rows] if isinstance(each, np.ndarray) else [each[row] for row in rows]
            for each in self.catalogue
        )
        stays, new_number = is_kept[self.sentences.notes], is_kept.cumsum(dtype=np.int32) - 1
        sentences = Sentences(self.sentences.keys[stays], new_number[self.sentences.notes[stays]])
        return Cleaned(catalogue, Texts([self.texts.texts[row] for row in rows]), sentences)


def in_batches(notes: Iterable[Note], size: int | None = None) -> Iterator[list[Note]]:
    """Group notes, in order, into lists of about `size` characters: by default, a shard's."""
    batch, characters = list[Note](), 0
    for note in notes:
        batch.append(note)
        if (characters := characters + len(note.text)) >= (size or SHARD_CHARACTERS):
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def shard_name(notes: Sequence[Note], cleaner: str) -> str:
    """Name a shard by a hash of its notes and of the cleaning code, so that a rerun finds it."""
    return fingerprint([cleaner, [(record_hash(n), n.patient, n.iso_date) for n in notes]])


def clean_batch(batch: Sequence[Note]) -> Cleaned:
    """Clean a shard's notes, and list their ids, patients, dates and sentence hashes."""
    texts, found, keys = [], [], []
    for note in batch:
        cleaned = None if note.is_clean else clean(note.text)
        texts.append(text := cleaned.text if cleaned else note.text)
        found.append(sorted(cleaned.found) if cleaned else [])
        keys.append(sorted(set(sentence_keys(text, note.patient).values())))
    catalogue = Catalogue(
        [note.id for note in batch],
        [note.patient for note in batch],
        [note.iso_date or note.date for note in batch],
        np.array(list(map(record_hash, batch)), dtype=np.int64),
        np.array(list(map(len, texts)), dtype=np.int64),
        found,
    )
    flat = np.array([key for some in keys for key in some], dtype=np.int64)
    return Cleaned(catalogue, Texts(texts), Sentences(flat, owners(list(map(len, keys)))))


def markup_counts(catalogues: Iterable[Catalogue]) -> Counter[str]:
    """Count the notes from which each kind of markup was cleaned, for a build's summary."""
    found = (kind for each in catalogues for kinds in each.cleaned_of for kind in kinds)
    return Counter(f"note(s) of {kind}" for kind in found)
