"""The hybrid as a LightningModule."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from medsyn.data.corpus.loader import TrainingData
from medsyn.data.records import Mention
from medsyn.models.embeddings import PhraseVectors
from medsyn.models.hybrid.backbone import Backbone
from medsyn.models.hybrid.encoder import Encoder, info_nce_loss
from medsyn.models.hybrid.expander import AbbreviationExpander
from medsyn.models.hybrid.note_tfidf import NoteTfidf
from medsyn.models.hybrid.pair_batches import PairBatch, PairLoader
from medsyn.models.hybrid.plain_text import PlainText
from medsyn.models.hybrid.scorer import HybridScorer
from medsyn.models.hybrid.settings import HybridSettings
from medsyn.models.hybrid.word_stats import WordStats
from medsyn.models.interface import Scorer, View
from medsyn.models.neural import NeuralModel, Vocabularies
from medsyn.support.arrays import Vectors
from medsyn.text.words import Phrase


class Hybrid(NeuralModel):
    """Trains a subword encoder contrastively, and scores with it and the other signals.

    `HybridScorer` combines the signals, and docs/hybrid.md describes each.
    """

    name = "hybrid"
    label = "Hybrid"
    settings: HybridSettings
    starts_trained = False
    training_settings = frozenset(HybridSettings.model_fields) - {"backbone", "dim", "buckets"}

    def __init__(self, **settings: object) -> None:
        super().__init__()
        self.settings = HybridSettings.parse(settings, "model")
        self._backbone = Backbone(self.settings.backbone) if self.settings.backbone else None
        self._texts: dict[Path, PlainText] = {}

    @property
    def title(self) -> str:
        return self.label if self.settings.backbone else f"{self.label}, no backbone"

    @property
    def views(self) -> Sequence[View]:
        return [View(0, "avg")]

    def origin(self) -> str | None:
        return self._backbone.fingerprint if self._backbone else None

    def use_device(self, device: str) -> None:
        super().use_device(device)
        if self._backbone:
            self._backbone.use_device(device)

    def prepare(self, data: TrainingData) -> None:
        if self._backbone:
            self._backbone.vectors([("trial",)])  # so that it fails before the training
        text = self._text_of(data)
        self.build(WordStats.vocabularies_of(text))
        self.encoder.usage.count(text)

    def build(self, vocabularies: Vocabularies) -> None:
        super().build(vocabularies)
        self.encoder = Encoder(vocabularies, self.settings.buckets, self.settings.dim)

    def loader(self, data: TrainingData, seed: int) -> PairLoader:
        settings = self.settings
        return PairLoader(self._text_of(data), settings.window, settings.batch_pairs, seed)

    def transfer_batch_to_device(
        self, batch: Any, device: torch.device, dataloader_idx: int
    ) -> Any:
        """A batch holds only strings, each of which Lightning would inspect for tensors."""
        return batch

    def loss(self, batch: PairBatch) -> Tensor:
        encoder = self.encoder
        known = [i for i, word in enumerate(batch.neighbours) if encoder.is_neighbour(word)]
        neighbours = encoder.neighbours([batch.neighbours[index] for index in known])
        # One pass for all three, since each pass has a gradient as large as the whole table.
        singles = [(batch.words[index],) for index in known]
        vectors = encoder.phrases([*singles, *batch.phrases, *batch.parentheticals])
        words, before, inside = vectors.split([len(known), *[len(batch.phrases)] * 2])
        phrase_loss = (info_nce_loss(before, inside) + info_nce_loss(inside, before)) / 2
        return info_nce_loss(words, neighbours) + self.settings.gloss_weight * phrase_loss

    def embed(self, mentions: Sequence[Mention], view: View) -> Vectors:
        """Embed each mention's phrase, with abbreviations expanded without evidence from a pool."""
        self.view(*view)
        with self.inference():
            no_notes = NoteTfidf([], self.encoder.usage)
            expander = AbbreviationExpander(
                self.encoder, [], no_notes, self.settings.expand_abbreviations
            )
            phrases = expander.of(mentions)
        rows = {phrase: row for row, phrase in enumerate(sorted(set(phrases)))}
        vectors: Vectors = self._joined(list(rows))[[rows[phrase] for phrase in phrases]]
        return vectors

    def scorer(self, view: View, pool: Sequence[Mention]) -> Scorer:
        return HybridScorer(pool, self.encoder, self._joined, self.settings)

    def scorers(self, views: Sequence[View], pool: Sequence[Mention]) -> Iterator[Scorer]:
        return (self.scorer(view, pool) for view in views)

    def save_state(self, folder: Path) -> None:
        super().save_state(folder)
        if self._backbone:
            self._backbone.save(folder / "backbone")

    def load_state(self, folder: Path) -> None:
        super().load_state(folder)
        if self._backbone:
            self._backbone = Backbone(str(folder.absolute() / "backbone"))

    def embed_phrases(self, phrases: Sequence[Phrase]) -> PhraseVectors:
        with self.inference():
            learned: Vectors = self.encoder.phrases(phrases).float().numpy(force=True)
        return PhraseVectors(
            learned, self._backbone.vectors(phrases) if self._backbone else learned
        )

    def _joined(self, phrases: Sequence[Phrase]) -> Vectors:
        """Join learned and backbone vectors, scaled so that a dot product weights the two."""
        weights, (learned, pretrained) = self.settings.weights, self.embed_phrases(phrases)
        if not self._backbone:  # its weight passes on, so that scores keep their scale
            return learned * math.sqrt(weights.learned and weights.learned + weights.backbone)
        return np.hstack(
            [learned * math.sqrt(weights.learned), pretrained * math.sqrt(weights.backbone)]
        )

    def _text_of(self, data: TrainingData) -> PlainText:
        corpus = data.corpus
        if corpus.folder not in self._texts:
            self._texts[corpus.folder] = PlainText.sample(corpus, self.settings.max_tokens)
        return self._texts[corpus.folder]
