"""The notes behind a pool: what each defines, and how alike two are in their rare words."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from medsyn.data.records import Note
from medsyn.models.hybrid.word_stats import WordStats
from medsyn.text.abbreviations.definitions import Definition, definitions_in
from medsyn.text.tokeniser import chunk_words, sentence_chunks
from medsyn.text.words import Phrase, plain_words

_COMMONPLACE_RARITY = 6.0
_CACHED_NOTES = 64


class NoteContent(NamedTuple):
    """A note's words, and the abbreviations that it defines."""

    counts: Counter[str]
    wording: str
    """The plain words, with a space before and after each."""
    definitions: dict[str, Phrase]

    def has(self, phrase: Phrase) -> bool:
        """Return whether the note contains the phrase, word for word."""
        return phrase[-1] in self.counts and f" {' '.join(phrase)} " in self.wording


@lru_cache(maxsize=_CACHED_NOTES)
def content_of(text: str) -> NoteContent:
    """Tokenise a note into its word counts, its normalised text and its defined abbreviations."""
    sentences = [
        [word for chunk in chunks for word in chunk_words(chunk)]
        for chunks in sentence_chunks(text)
    ]
    words = plain_words(word for sentence in sentences for word in sentence)
    return NoteContent(Counter(words), f" {' '.join(words)} ", definitions_in(sentences))


class NoteTfidf:
    """TF-IDF vectors of notes, to compare the topics of two mentions' notes."""

    def __init__(self, notes: Iterable[Note], stats: WordStats) -> None:
        """Number the pool's notes, compute their TF-IDF vectors, and collect their definitions."""
        self._stats = stats
        ordered = sorted(set(notes), key=lambda note: (note.id, note.text))
        self.ids = {note: index for index, note in enumerate(ordered)}
        self._word_ids: dict[str, int] = {}
        self.definitions: list[Definition] = []
        self._by_word = self._tfidf_matrix(ordered, is_pool=True).T.tocsr()  # (words, notes)
        self.similarities = lru_cache(maxsize=_CACHED_NOTES)(self._similarities)

    def _similarities(self, note: Note) -> NDArray[np.float64]:
        """Return the TF-IDF cosine of `note` with each of the pool's notes, and 0 with itself."""
        own = self._tfidf_matrix([note])
        row: NDArray[np.float64] = self._by_word[own.indices].T @ own.data
        if note in self.ids:
            row[self.ids[note]] = 0
        return row

    def _tfidf_matrix(self, notes: Sequence[Note], is_pool: bool = False) -> csr_array:
        """Return the notes' normalised TF-IDF vectors as a sparse matrix, (notes, words).

        With `is_pool`, their words join the vocabulary and their definitions are recorded.
        """
        ids, values = [np.empty(0, np.int32)], [np.empty(0)]
        for note in notes:
            weights = self._word_weights(note)
            if is_pool:
                self.definitions += content_of(note.text).definitions.items()
                for word in weights:
                    self._word_ids.setdefault(word, len(self._word_ids))
            known = [word for word in weights if word in self._word_ids]
            ids.append(np.array([self._word_ids[word] for word in known], dtype=np.int32))
            norm = math.hypot(*weights.values())
            values.append(np.array([weights[word] for word in known]) / norm)
        return csr_array(
            (np.concatenate(values), np.concatenate(ids), np.cumsum(list(map(len, ids)))),
            shape=(len(notes), len(self._word_ids)),
        )

    def _word_weights(self, note: Note) -> dict[str, float]:
        """Return the TF-IDF weight of each word in the note, leaving out the common words."""
        return {
            word: (1 + math.log(count)) * excess
            for word, count in content_of(note.text).counts.items()
            if (excess := self._stats.rarity(word) - _COMMONPLACE_RARITY) > 0
        }
