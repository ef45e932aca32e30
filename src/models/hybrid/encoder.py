"""The hybrid's trained encoder, which embeds words, phrases and their contexts in one space."""

from collections.abc import Sequence
from itertools import compress, count

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from medsyn.models.hybrid.pair_batches import PairBatch
from medsyn.models.hybrid.word_stats import WordStats
from medsyn.models.neural_settings import Vocabularies
from medsyn.models.subwords import HALF_WEIGHT_FREQUENCY, gram_hashes
from medsyn.text.words import Phrase

_MAX_NEIGHBOURS = 20_000
TEMPERATURE = 0.1
BLOCK = 512  # pairs that serve as each other's in-batch negatives
_INITIAL_SCALE = 0.2


class WordNetwork(nn.Module):
    """Embeds a word as the sum of its hashed character n-grams' vectors, as fastText does."""

    def __init__(self, buckets: int, neighbours: int, dim: int) -> None:
        """Create random vectors for the hashed n-grams, and for frequent words as contexts."""
        super().__init__()
        self.grams = nn.Parameter(_INITIAL_SCALE * torch.randn(buckets, dim))
        self.neighbours = nn.Parameter(_INITIAL_SCALE * torch.randn(neighbours, dim))
        """A second vector for each frequent word, close to those of the words that it is near."""

    def forward(self, words: Sequence[str]) -> Tensor:
        """Embed each word as the normalised sum of its character n-grams' vectors, (words, dim)."""
        hashes = list(map(gram_hashes, words))
        rows = np.concatenate([np.empty(0, np.int64), *hashes]) % len(self.grams)
        starts = np.cumsum([0, *map(len, hashes)])[:-1]
        ids, offsets = (torch.from_numpy(each).to(self.grams.device) for each in (rows, starts))
        return functional.normalize(functional.embedding_bag(ids, self.grams, offsets, mode="sum"))


def info_nce_loss(left: Tensor, right: Tensor) -> Tensor:
    """Return the mean InfoNCE loss for positive pairs of unit vectors, each side (pairs, dim).

    The in-batch negatives for a row of `left` are the other rows of `right` in its block.
    """
    total = left.sum() * 0  # still part of the graph when there is no pair
    for rows, positives in zip(left.split(BLOCK), right.split(BLOCK), strict=True):
        targets = torch.arange(len(rows), device=rows.device)
        logits = rows @ positives.T / TEMPERATURE  # (block, block)
        total = total + functional.cross_entropy(logits, targets, reduction="sum")
    return total / max(1, len(left))


class Encoder(nn.Module):
    """Embeds a sequence of words as a sum of word vectors, with frequent words weighted down.

    Every vector has unit length, or is zero for a phrase without words.
    """

    def __init__(self, vocabularies: Vocabularies, buckets: int, dim: int) -> None:
        """Create the word statistics and the n-gram network for the given vocabularies."""
        super().__init__()
        self.usage = WordStats(vocabularies)
        self.network = WordNetwork(buckets, min(_MAX_NEIGHBOURS, len(self.usage.ids)), dim)

    def loss(self, batch: PairBatch, gloss_weight: float) -> Tensor:
        """Return the contrastive loss of words with neighbours, and phrases with glosses."""
        known = list(compress(count(), self._have_context_vectors(batch.neighbours)))
        neighbours = self.context_vectors([batch.neighbours[index] for index in known])
        # One pass for all three, since each pass has a gradient as large as the whole table.
        singles = [(batch.words[index],) for index in known]
        vectors = self.embed_phrases([*singles, *batch.phrases, *batch.parentheticals])
        words, before, inside = vectors.split([len(known), *[len(batch.phrases)] * 2])
        phrase_loss = (info_nce_loss(before, inside) + info_nce_loss(inside, before)) / 2
        return info_nce_loss(words, neighbours) + gloss_weight * phrase_loss

    def embed_phrases(self, phrases: Sequence[Phrase]) -> Tensor:
        """Embed phrases from their words' character n-grams: (phrases, dim)."""
        words = sorted({word for phrase in phrases for word in phrase})
        return self._pool(phrases, words, self.network(words))

    def embed_contexts(self, sentences: Sequence[Phrase]) -> Tensor:
        """Embed each sentence as a weighted sum of its words' context vectors, (sentences, dim).

        The result lies close to the phrases that could occur in the sentence.
        """
        known = [tuple(filter(self.has_context_vector, sentence)) for sentence in sentences]
        words = sorted({word for sentence in known for word in sentence})
        return self._pool(known, words, self.context_vectors(words))

    def context_vectors(self, words: Sequence[str]) -> Tensor:
        """Look up the unit context vectors of words that have one, (words, dim)."""
        ids = self._tensor(list(map(self.usage.ids.__getitem__, words)), torch.int64)
        return functional.normalize(functional.embedding(ids, self.network.neighbours))

    def has_context_vector(self, word: str) -> bool:
        """Whether the word is frequent enough to have a context vector."""
        return self._have_context_vectors([word])[0]

    def _have_context_vectors(self, words: Sequence[str]) -> list[bool]:
        """Return `has_context_vector` for many words, without a module's slow look-up for each."""
        ids = self.usage.ids
        return [ids.get(word, _MAX_NEIGHBOURS) < _MAX_NEIGHBOURS for word in words]

    def _pool(self, phrases: Sequence[Phrase], words: list[str], vectors: Tensor) -> Tensor:
        """Sum each phrase's word vectors, with frequent words weighted down, into a unit vector.

        `vectors` has a row for each of `words`.
        """
        rows = {word: row for row, word in enumerate(words)}
        ids = self._tensor([rows[word] for phrase in phrases for word in phrase], torch.int64)
        starts = self._tensor(np.cumsum([0, *map(len, phrases)])[:-1].tolist(), torch.int64)
        frequencies = self._tensor(list(map(self.usage.frequency, words)), vectors.dtype)
        weighted = vectors / (1 + frequencies / HALF_WEIGHT_FREQUENCY)[:, None]
        return functional.normalize(functional.embedding_bag(ids, weighted, starts, mode="sum"))

    def _tensor(self, values: Sequence[float], dtype: torch.dtype) -> Tensor:
        """Make a tensor of `values` on the network's device."""
        return torch.tensor(values, dtype=dtype, device=self.network.grams.device)
