"""Finds the words that only removed patients' notes had, in models and in review decisions."""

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
    """The words that occur in removed patients' notes and in nobody else's."""

    def __init__(self, is_removed: IsRemoved) -> None:
        """Start with no words, and keep the test for whether a note is a removed patient's."""
        self._is_removed, self._words = is_removed, set[str]()

    def watch(self, notes: Iterable[Note]) -> Iterator[Note]:
        """Yield the notes unchanged, while collecting the words of those of removed patients."""
        for note in notes:
            if self._is_removed(note.patient, record_hash(note)):
                self._words |= _words_of(clean(note.text).text)
            yield note

    def narrow(self, earlier: Shards, remaining: Shards) -> None:
        """Reduce the collected words to those that only removed patients' notes have.

        First add the words of their notes in the `earlier` shards, and then drop every word that
        the `remaining` shards have.
        """
        for name, each in zip(earlier.names, earlier.catalogues, strict=True):
            if any(is_removed := list(map(self._is_removed, each.patients, each.hashes.tolist()))):
                [texts] = earlier.store.load(name, Texts)
                self._words |= _words_of(" ".join(compress(texts, is_removed)))
        for name in remaining.names:
            if self._words:
                self._words -= _words_of(" ".join(remaining.store.load(name, Texts).texts))

    def are_in(self, text: str) -> bool:
        """Return whether a text has a word that only removed patients' notes had."""
        return not self._words.isdisjoint(_words_of(text))

    def are_in_model(self, model: Path) -> bool:
        """Return whether a model's vocabulary has a word that only removed patients' notes had.

        A pretrained encoder's vocabulary is not from the notes, and is not checked.
        """
        lists = (each for path in _vocabulary_files(model) for each in read_json(path).values())
        return any(self.are_in(json.dumps(each, ensure_ascii=False)) for each in lists)

    def in_decisions(self, index: Path) -> list[str]:
        """Return the reviewed terms and concept names with a word of only removed patients."""
        return sorted(filter(self.are_in, Decisions(index).wordings()))


def vocabulary_hash(model: Path) -> str:
    """Return one hash of all the vocabulary files in a model's folder."""
    return fingerprint(list(map(file_sha256, _vocabulary_files(model))))


def _vocabulary_files(model: Path) -> list[Path]:
    """List the vocabulary.json files under a model's folder, in sorted order."""
    return sorted(model.rglob("vocabulary.json"))


def _words_of(text: str) -> set[str]:
    """Return the set of a text's case-folded words of two or more letters."""
    return set(_WORD.findall(text.casefold()))
