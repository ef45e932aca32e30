"""ELMo as a LightningModule.

It trains on whole sentences from a zero state, with both directions on one batch. The reference
carries state along two separately shuffled streams; docs/models.md gives the reasons.
"""

import logging
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from medsyn.data.batches import SentenceBatch
from medsyn.data.contexts import find_contexts
from medsyn.data.corpus import Corpus
from medsyn.data.records import Mention
from medsyn.data.vocabulary import Vocabulary
from medsyn.models.elmo.bilm import BiLm
from medsyn.models.elmo.embedding import embed_contexts
from medsyn.models.elmo.settings import ElmoSettings
from medsyn.models.elmo.softmax import SampledSoftmax
from medsyn.models.interface import POOLINGS, View
from medsyn.models.neural import NeuralModel
from medsyn.models.perplexity import Perplexity
from medsyn.models.vectors import Vectors

log = logging.getLogger(__name__)


class Elmo(NeuralModel):
    name = "elmo"
    settings: ElmoSettings

    def __init__(self, **settings: object) -> None:
        super().__init__()
        self.settings = ElmoSettings.parse(settings, "model")
        self.bilm = BiLm(self.settings)
        self.perplexity = Perplexity()

    @property
    def views(self) -> Sequence[View]:
        layers = range(self.settings.num_layers + 1)
        return [View(layer, pooling) for layer in layers for pooling in POOLINGS]

    def choose_vocabulary(self, corpus: Corpus) -> Vocabulary:
        settings = self.settings
        return Vocabulary.from_counts(
            corpus.word_counts, settings.min_count, settings.max_vocabulary
        )

    def set_vocabulary(self, vocabulary: Vocabulary) -> None:
        super().set_vocabulary(vocabulary)
        settings = self.settings
        self.softmax = SampledSoftmax(len(vocabulary), settings.projection_dim, settings.negatives)

    def token_losses(self, batch: SentenceBatch) -> Tensor:
        """(2, targets): the forward and the backward loss for each word and closing boundary."""
        # Each distinct word is encoded once. That is exact, as the encoder has no dropout.
        words = functional.embedding(batch.tokens, self.bilm.word_encoder(batch.words))
        top = self.bilm.dropout(self.bilm(words, batch.lengths).layers[-1])
        forward, backward = top.chunk(2, dim=-1)  # each (sentences, positions, projection_dim)

        ids = torch.tensor(self.vocabulary.ids(batch.words), device=self.device)[batch.tokens]
        # For each pair of neighbours, the left one predicts the right one, and the reverse.
        pairs = torch.arange(1, ids.shape[1], device=self.device) < batch.lengths[:, None]
        return torch.stack(
            [
                self.softmax(forward[:, :-1][pairs], ids[:, 1:][pairs]),
                self.softmax(backward[:, 1:][pairs], ids[:, :-1][pairs]),
            ]
        )

    def on_fit_start(self) -> None:
        if not self.softmax.samples:
            log.info(
                "Using the full softmax: %d negatives would cover all %d words.",
                self.settings.negatives,
                len(self.vocabulary),
            )

    def training_step(self, batch: SentenceBatch) -> Tensor:
        loss = self.token_losses(batch).mean()
        self.log("train/loss", loss, prog_bar=True)
        return loss * self.settings.loss_scale

    def validation_step(self, batch: SentenceBatch) -> None:
        self.perplexity.update(self.token_losses(batch))
        self.log("tune/perplexity", self.perplexity, prog_bar=True, batch_size=len(batch.lengths))

    def embed(self, mentions: Sequence[Mention], view: View) -> Vectors:
        return self.embed_views(mentions, [view])[0]

    def embed_views(self, mentions: Sequence[Mention], views: Sequence[View]) -> list[Vectors]:
        with self.inference():
            return embed_contexts(
                self.bilm,
                find_contexts(mentions),
                [self.view(*view) for view in views],
                dim=2 * self.settings.projection_dim,
                batch_tokens=self.settings.batch_tokens,
            )
