"""Batches of positive pairs: words with their neighbours, phrases with their parentheticals."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from medsyn.data.corpus.loader import Loader
from medsyn.models.hybrid.plain_text import PlainText
from medsyn.support.arrays import Integers
from medsyn.text.words import Phrase

_SUBSAMPLING = 1e-4  # words above this frequency are thinned out, as in word2vec
_WORDS_PER_PHRASE_PAIR = 8


@dataclass
class PairBatch:
    """Positive pairs for the two contrastive losses."""

    words: list[str]
    neighbours: list[str]
    """For each of `words`, a word from its context window."""
    phrases: list[Phrase]
    parentheticals: list[Phrase]
    """For each of `phrases`, the text that followed it in brackets, or its long form."""

    @property
    def size(self) -> int:
        """The number of pairs of a word and a neighbour."""
        return len(self.words)


class NumberedPairs(NamedTuple):
    """A `PairBatch` as positions in the text's words, and in the loader's bracketed pairs."""

    words: Integers
    neighbours: Integers
    bracketed: Integers


class PairLoader(Loader[PairBatch]):
    """Each epoch subsamples frequent words, and pairs each kept word with a random neighbour."""

    def __init__(self, text: PlainText, window: int, batch_pairs: int, seed: int) -> None:
        """Compute each word's probability of surviving subsampling, and list bracketed pairs."""
        self._text, self._window, self._batch_pairs, self._seed = text, window, batch_pairs, seed
        frequencies = np.bincount(text.tokens) / max(1, len(text.tokens))
        self._survival = np.minimum(1, np.sqrt(_SUBSAMPLING / frequencies), dtype=np.float32)
        self._survivors = float(self._survival @ frequencies) * len(text.tokens)
        defined = sorted(((letters,), phrase) for letters, phrase in text.definitions)
        self.bracketed = text.parentheticals + defined

    def __len__(self) -> int:
        """Return the number of batches in an epoch, from the words expected to be kept."""
        return int(np.ceil(self._survivors / self._batch_pairs))

    def batches(self, epoch: int, start: int = 0, stride: int = 1) -> Iterator[PairBatch]:
        """Yield an epoch's batches of word and neighbour pairs, and of bracketed phrases."""
        words = self._text.words
        for batch in self.numbered(epoch, start, stride):
            drawn = [self.bracketed[at] for at in batch.bracketed]
            yield PairBatch(
                [words[word] for word in batch.words],
                [words[word] for word in batch.neighbours],
                [phrase for phrase, _ in drawn],
                [parenthetical for _, parenthetical in drawn],
            )

    def numbered(self, epoch: int, start: int = 0, stride: int = 1) -> Iterator[NumberedPairs]:
        """Yield the same batches as `batches`, in numbers."""
        pairs = self._draw_pairs(np.random.default_rng([self._seed, epoch]))
        count = min(len(self.bracketed), self._batch_pairs // _WORDS_PER_PHRASE_PAIR)
        for index in range(start, len(self), stride):
            random = np.random.default_rng([self._seed, epoch, index + 1])
            rows = np.arange(index * self._batch_pairs, (index + 1) * self._batch_pairs)
            centres, neighbours = pairs.take(rows, axis=1, mode="wrap") if pairs.size else pairs
            drawn = random.choice(len(self.bracketed), count, replace=False)
            yield NumberedPairs(centres, neighbours, drawn)

    def _draw_pairs(self, random: np.random.Generator) -> np.ndarray:
        """Subsample the text, and pair each kept word with a random one near it in its sentence.

        Returns the word ids in shuffled order, (2, pairs).
        """
        text = self._text
        kept = random.random(len(text.tokens), np.float32) < self._survival[text.tokens]
        tokens, sentences = text.tokens[kept], text.sentences[kept]
        centres = random.permutation(len(tokens))
        first = np.searchsorted(sentences, sentences)[centres].clip(min=centres - self._window)
        end = np.searchsorted(sentences, sentences, "right")[centres]
        others = end.clip(max=centres + self._window + 1) - first - 1
        neighbours = first + (random.random(len(centres)) * others).astype(np.int64)
        neighbours += neighbours >= centres
        return np.stack([tokens[centres[others > 0]], tokens[neighbours[others > 0]]])
