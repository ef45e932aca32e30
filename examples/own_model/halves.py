"""A model of one's own: it learns that the two halves of a sentence belong together."""

import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from medsyn import Mention
from medsyn.models.api import Corpus, Loader, NeuralModel, NeuralSettings, TrainingData, View


class HalvesSettings(NeuralSettings):
    """The keys of model/halves.yaml."""

    dim: int
    buckets: int
    batch_sentences: int


class Sentences(NamedTuple):
    """A batch: each sentence's words, and the number of sentences."""

    words: list[list[str]]
    size: int


class SentenceLoader(Loader[Sentences]):
    """Shuffles sentences by the seed and the epoch alone, so that a training can resume."""

    def __init__(self, corpus: Corpus, size: int, seed: int) -> None:
        self.corpus, self.size, self.seed = corpus, size, seed

    def __len__(self) -> int:
        return -(-len(self.corpus) // self.size)

    def batches(self, epoch: int, start: int = 0, stride: int = 1) -> Iterator[Sentences]:
        """Yield every `stride`-th batch of the epoch's shuffled sentences, from batch `start`."""
        order = np.random.default_rng([self.seed, epoch]).permutation(len(self.corpus))
        for rows in np.array_split(order, len(self))[start::stride]:
            yield Sentences([self.corpus[row] for row in rows], len(rows))


class Halves(NeuralModel):
    """Embeds a phrase as the mean of its hashed character trigrams."""

    name = "halves"
    label = "Halves"
    settings: HalvesSettings

    def __init__(self, **settings: object) -> None:
        super().__init__()
        self.settings = HalvesSettings.parse(settings, "model")

    @property
    def views(self) -> Sequence[View]:
        """The model's one pair of a layer and a pooling."""
        return [View(0, "avg")]

    def prepare(self, data: TrainingData) -> None:
        """Build the layers before training."""
        self.build({})  # hashing needs no vocabulary

    def build(self, vocabularies: dict[str, list[str]]) -> None:
        """Create the table of trigram vectors."""
        super().build(vocabularies)
        self.trigrams = nn.EmbeddingBag(self.settings.buckets, self.settings.dim)

    def loader(self, data: TrainingData, seed: int) -> SentenceLoader:
        """Return the loader of training batches."""
        return SentenceLoader(data.corpus, self.settings.batch_sentences, seed)

    def loss(self, batch: Sentences) -> Tensor:
        """Return the loss of matching each sentence's first half to its second in the batch."""
        first = self([" ".join(words[: len(words) // 2]) for words in batch.words])
        second = self([" ".join(words[len(words) // 2 :]) for words in batch.words])
        own = torch.arange(batch.size, device=self.device)
        return functional.cross_entropy(10 * first @ second.T, own)

    def embed(self, mentions: Sequence[Mention], view: View) -> np.ndarray:
        """Return a vector for each mention's string."""
        with self.inference():
            return np.asarray(self([mention.text for mention in mentions]).cpu())

    def forward(self, texts: list[str]) -> Tensor:
        """Embed texts as unit vectors, (texts, dim)."""
        padded = [f"<{text.casefold()}>" for text in texts]
        hashes = [zlib.crc32(t[at : at + 3].encode()) for t in padded for at in range(len(t) - 2)]
        ids = torch.tensor(hashes, dtype=torch.int64, device=self.device) % self.settings.buckets
        starts = torch.tensor([0, *(len(text) - 2 for text in padded)], device=self.device)
        return functional.normalize(self.trigrams(ids, starts.cumsum(0)[:-1]))
