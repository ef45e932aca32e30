"""The words that only removed patients had, and what outside the shards may still hold them."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import compress
from pathlib import Path

from medsyn.data.records import Note
from medsyn.data.versions.records import record_hash
from medsyn.lexicon.decisions import Decisions
from medsyn.lexicon.shards.cleaned import Texts
from medsyn.lexicon.shards.intake import IsRemoved
from medsyn.lexicon.shards.notes import Shards
from medsyn.support.storage import file_sha256, fingerprint, read_json
from medsyn.text.cleaning.cleaner import clean

_WORD = re.compile(r"[^\W\d_]{2,}")


class OwnWords:
    """Gathers the words of removed patients' notes, and then takes away those of all the others."""

    def __init__(self, is_removed: IsRemoved) -> None:
        self._is_removed, self._words = is_removed, set[str]()

    def watch(self, notes: Iterable[Note]) -> Iterator[Note]:
        """Pass on notes that are being read."""
        for note in notes:
            if self._is_removed(note.patient, record_hash(note)):
                self._words |= _words_of(clean(note.text).text)
            yield note

    def narrow(self, earlier: Shards, remaining: Shards) -> None:
        """Add the words of the shards as they were, and keep those that `remaining` lacks."""
        for name, each in zip(earlier.names, earlier.catalogues, strict=True):
            if any(theirs := list(map(self._is_removed, each.patients, each.hashes.tolist()))):
                [texts] = earlier.shelf.load(name, Texts)
                self._words |= _words_of(" ".join(compress(texts, theirs)))
        for name in remaining.names:
            if self._words:
                self._words -= _words_of(" ".join(remaining.shelf.load(name, Texts).texts))

    def are_in(self, text: str) -> bool:
        return not self._words.isdisjoint(_words_of(text))

    def are_in_model(self, model: Path) -> bool:
        """Whether a model's vocabulary has one. A pretrained encoder's is not from the notes."""
        lists = (each for path in _vocabularies(model) for each in read_json(path).values())
        return any(self.are_in(json.dumps(each, ensure_ascii=False)) for each in lists)

    def in_decisions(self, index: Path) -> list[str]:
        """The terms and names of concepts in the review's log that have one."""
        return sorted(filter(self.are_in, Decisions(index).wordings()))


def vocabulary_hash(model: Path) -> str:
    return fingerprint(list(map(file_sha256, _vocabularies(model))))


def _vocabularies(model: Path) -> list[Path]:
    return sorted(model.rglob("vocabulary.json"))


def _words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))
