"""Batches of whole sentences under a token budget."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from medsyn.data.corpus.loader import Loader
from medsyn.data.corpus.prepared import Corpus
from medsyn.text.tokeniser import MAX_SENTENCE_WORDS

SENTENCE_START, SENTENCE_END = "<S>", "</S>"
"""The tokeniser splits at angle brackets, so no text can produce these words."""

MIN_BATCH_TOKENS = MAX_SENTENCE_WORDS + 2
_SHARD_SENTENCES, _RUNS_PER_SHARD = 2**18, 256


def casefolded(words: Iterable[str]) -> list[str]:
    """Return the words in lower case, leaving the sentence boundary tokens as they are."""
    return [word if word in (SENTENCE_START, SENTENCE_END) else word.casefold() for word in words]


@dataclass
class SentenceBatch:
    """A padded batch of sentences with boundary tokens, independent of any model's vocabulary."""

    words: list[str]
    """Each distinct word of the batch once, so that a model need encode it only once."""
    tokens: Tensor  # (sentences, positions), indices into `words`; padded on the right
    lengths: Tensor  # (sentences,), boundaries included
    codes: list[tuple[str, ...]]
    """The codes of each sentence's note."""

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]], codes: Sequence[tuple[str, ...]] = ()) -> Self:
        """Build a batch from tokenised sentences and the codes of their notes."""
        ids: dict[str, int] = {}
        lengths = [len(sentence) + 2 for sentence in sentences]
        tokens = np.zeros((len(sentences), max(lengths)), dtype=np.int64)
        for row, sentence in zip(tokens, sentences, strict=True):
            wrapped = (SENTENCE_START, *sentence, SENTENCE_END)
            row[: len(wrapped)] = [ids.setdefault(word, len(ids)) for word in wrapped]
        note_codes = list(codes) or [()] * len(sentences)
        return cls(list(ids), torch.from_numpy(tokens), torch.tensor(lengths), note_codes)

    @property
    def size(self) -> int:
        """Count the words in the batch, without boundary tokens."""
        return int(self.lengths.sum()) - 2 * len(self.lengths)

    def to(self, device: torch.device, non_blocking: bool = False) -> Self:
        """Return a copy of the batch with its tensors on the given device."""
        return replace(
            self,
            tokens=self.tokens.to(device, non_blocking=non_blocking),
            lengths=self.lengths.to(device, non_blocking=non_blocking),
        )


def group_by_length(
    lengths: NDArray[np.int64], batch_tokens: int, rng: np.random.Generator | None = None
) -> list[NDArray[np.int64]]:
    """Group sentence indices so that no batch exceeds the budget, boundaries and padding included.

    `rng` shuffles the batches, and sentences of one length among them; their number stays the
    same. A sentence that exceeds the budget by itself gets a batch of its own.
    """
    indices = np.arange(len(lengths)) if rng is None else rng.permutation(len(lengths))
    longest_first = indices[np.argsort(-lengths[indices], kind="stable")]
    cuts = [0]
    while cuts[-1] < len(lengths):
        width = int(lengths[longest_first[cuts[-1]]]) + 2
        cuts.append(cuts[-1] + max(1, batch_tokens // width))
    groups = [longest_first[start:end] for start, end in pairwise(cuts)]
    return groups if rng is None else [groups[index] for index in rng.permutation(len(groups))]


class SentenceLoader(Loader[SentenceBatch]):
    """Loads shuffled batches of sentences, one shard at a time to bound memory.

    Each shard holds short runs of sentences from across the corpus. Every epoch shuffles the order
    of the shards, and the batches within each.
    """

    def __init__(
        self, corpus: Corpus, batch_tokens: int, seed: int, shard_sentences: int = _SHARD_SENTENCES
    ) -> None:
        """Divide the corpus into shards, and count the batches of each."""
        self._corpus, self._batch_tokens, self._seed = corpus, batch_tokens, seed
        self._run = max(1, shard_sentences // _RUNS_PER_SHARD)
        self._shards = math.ceil(len(corpus) / shard_sentences)
        self._sizes = [len(self._groups(shard, None)) for shard in range(self._shards)]

    def __len__(self) -> int:
        """Return the number of batches in an epoch."""
        return sum(self._sizes)

    def batches(self, epoch: int, start: int = 0, stride: int = 1) -> Iterator[SentenceBatch]:
        """Yield every `stride`-th batch of sentences in an epoch's shuffled order, beginning with
        batch `start`.
        """
        for shard in np.random.default_rng([self._seed, epoch]).permutation(self._shards).tolist():
            size = self._sizes[shard]
            if start < size:
                groups = self._groups(shard, np.random.default_rng([self._seed, epoch, shard]))
                for group in groups[start::stride]:
                    sentences = [self._corpus[index] for index in group.tolist()]
                    yield SentenceBatch.of(sentences, self._corpus.codes_of(group))
            start = start - size if start >= size else (start - size) % stride

    def _groups(self, shard: int, rng: np.random.Generator | None) -> list[NDArray[np.int64]]:
        """Group one shard's sentences into batches of similar length, and return the sentence
        indices of each.

        `rng` shuffles them.
        """
        self._corpus.release()
        firsts = np.arange(shard * self._run, len(self._corpus), self._shards * self._run)
        sentences = (firsts[:, None] + np.arange(self._run)).ravel()
        sentences = sentences[sentences < len(self._corpus)]
        groups = group_by_length(self._corpus.lengths_of(sentences), self._batch_tokens, rng)
        return [sentences[group] for group in groups]
