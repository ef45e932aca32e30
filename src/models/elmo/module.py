"""ELMo as a LightningModule.

It trains on whole sentences from a fixed state, with both directions on one batch. The reference
carries state along two separately shuffled streams; docs/models.md gives the reasons.
"""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

import torch
from torch import Tensor

from medsyn.data.corpus.batches import SentenceBatch, casefolded
from medsyn.data.corpus.loader import StepBatch
from medsyn.data.corpus.prepared import Corpus
from medsyn.data.corpus.vocabulary import Vocabulary
from medsyn.data.records import Mention
from medsyn.models.common.codes import CodeSets
from medsyn.models.common.language import LanguageModel
from medsyn.models.elmo.bilm import BiLm, PackedBatch
from medsyn.models.elmo.embedding import MentionEmbedder
from medsyn.models.elmo.reference import ReferenceFiles
from medsyn.models.elmo.settings import ElmoSettings
from medsyn.models.elmo.softmax import Perplexity, SampledSoftmax
from medsyn.models.elmo.word_encoder import WordEncoder, WordTable
from medsyn.models.interface import POOLINGS, View
from medsyn.models.neural import Vocabularies
from medsyn.models.ops.memory import send
from medsyn.models.vectors import Inputs, Vectors
from medsyn.support.errors import UserError

log = logging.getLogger(__name__)

_Location = Literal["input", "output"]


class Elmo(LanguageModel):
    """Embeds a mention by pooling one layer of a bidirectional language model.

    `options` and `weights` name pretrained files in the reference implementation's format.
    """

    name = "elmo"
    label = "ELMo"
    code_pooling = "max"
    codes_enter: ClassVar[_Location | None] = None
    """Where a fusion model concatenates the note's code vector. None without fusion."""
    settings: ElmoSettings
    training_settings = LanguageModel.training_settings | {"dropout", "loss_scale"}

    def __init__(
        self, options: str | None = None, weights: str | None = None, **settings: object
    ) -> None:
        super().__init__()
        self._reference = ReferenceFiles.named(options, weights)
        if self._reference:
            settings |= self._reference.architecture().model_dump() | {"lowercase": False}
        self.settings = ElmoSettings.parse(settings, "model")
        self.perplexity = Perplexity()
        if self._reference and self.settings.inputs == "words":
            raise UserError("Imported weights read characters. Set model.inputs=characters.")
        # Imported weights have none for the codes, so a fusion model still trains.
        self.needs_training = self._reference is None or self.reads_codes
        if not self.needs_training:
            self.build({"words": Vocabulary.from_counts({}, 1, None).words})

    @property
    def title(self) -> str:
        return self.label + (", word inputs" if self.settings.inputs == "words" else "")

    @property
    def views(self) -> Sequence[View]:
        layers = range(self.settings.num_layers + 1)
        return [View(layer, pooling) for layer in layers for pooling in POOLINGS]

    def origin(self) -> str | None:
        return self._reference.fingerprint if self._reference else None

    def word_counts(self, corpus: Corpus) -> Mapping[str, int]:
        return corpus.folded_word_counts() if self.settings.lowercase else corpus.word_counts

    def build(self, vocabularies: Vocabularies) -> None:
        super().build(vocabularies)
        settings, dim = self.settings, self.settings.projection_dim
        reads_words = settings.inputs == "words"
        encoder = (
            WordTable(len(self.vocabulary), dim, self._ids)
            if reads_words
            else WordEncoder(settings, settings.lowercase)
        )
        self.bilm = BiLm(settings, encoder, self._code_dim("input"))
        self.softmax = SampledSoftmax(
            len(self.vocabulary), dim + self._code_dim("output"), settings.negatives
        )
        if self._reference:
            self._reference.load_into(self.bilm, settings)

    def export(self, folder: Path) -> None:
        """Write options.json and weights.hdf5, for allennlp and bilm-tf."""
        if self.settings.inputs == "words" or self.codes_enter == "input":
            raise UserError(
                f"The reference format cannot hold {self.title}: its LSTMs read characters' "
                "encodings only. Export elmo or elmo_med2vec_out."
            )
        files = ReferenceFiles(folder / "options.json", folder / "weights.hdf5")
        if isinstance(self.bilm.word_encoder, WordEncoder):
            self.bilm.word_encoder.tie_capitals()
        files.write(self.bilm, self.settings)

    def loss(self, batch: SentenceBatch) -> Tensor:
        return self._losses(batch, PackedBatch.of(batch)).mean()

    def token_losses(self, batch: SentenceBatch) -> Tensor:
        """Return (2, pairs): the forward and the backward loss for each pair of adjacent tokens."""
        packed = PackedBatch.of(batch)
        order = (packed.sentences * batch.tokens.shape[1] + packed.positions).argsort(dim=1)
        return self._losses(batch, packed).gather(1, send(order, self.device))

    def transfer_batch_to_device(
        self, batch: Any, device: torch.device, dataloader_idx: int
    ) -> Any:
        """Keep the batch on the host, which can then pack it without waiting for the device."""
        return batch

    def on_fit_start(self) -> None:
        if not self.softmax.samples:
            log.info(
                "Using the full softmax: %d negatives would cover all %d words.",
                self.settings.negatives,
                len(self.vocabulary),
            )

    def training_step(self, step_batch: StepBatch) -> Tensor:
        return super().training_step(step_batch) * self.settings.loss_scale

    def validation_step(self, batch: SentenceBatch) -> None:
        losses = self.token_losses(batch)
        self.perplexity.update(losses)
        self.log("tune/loss", losses.mean(), batch_size=losses.shape[1])
        self.log("tune/perplexity", self.perplexity, prog_bar=True, batch_size=losses.shape[1])

    def inputs_of(self, view: View) -> Inputs:
        if view.layer > 0:
            return "anything"
        return "words and codes" if self.codes_enter == "input" else "words"

    def embed(self, mentions: Sequence[Mention], view: View) -> Vectors:
        return self.embed_views(mentions, [view])[0]

    def embed_views(self, mentions: Sequence[Mention], views: Sequence[View]) -> list[Vectors]:
        codes = self.note_codes if self.codes_enter == "input" else None
        with self.inference():
            embedder = MentionEmbedder(self.bilm, codes, self.settings.batch_tokens)
            return embedder.embed(mentions, [self.view(*view) for view in views])

    def _losses(self, batch: SentenceBatch, packed: PackedBatch) -> Tensor:
        """Return each direction's loss for each packed row, (2, rows)."""
        # Each distinct word is encoded once. That is exact, as the encoder has no dropout.
        words = self.bilm.word_encoder(batch.words)
        top = self.bilm.dropout(self.bilm(words, packed, self._codes("input", batch.codes))[-1])
        codes = self._codes("output", batch.codes).index_select(
            0, send(packed.sentences, self.device)
        )
        targets = torch.tensor(self._ids(batch.words))[packed.next_words(batch)]
        directions = zip(top, targets, strict=True)
        return torch.stack(
            [self.softmax(torch.cat([hidden, codes], dim=1), own) for hidden, own in directions]
        )

    def _ids(self, words: Sequence[str]) -> list[int]:
        return self.vocabulary.ids(casefolded(words) if self.settings.lowercase else words)

    def _code_dim(self, location: _Location) -> int:
        return self.settings.code_dim if self.codes_enter == location else 0

    def _codes(self, location: _Location, code_sets: CodeSets) -> Tensor:
        """Return (sentences, code_dim) if the codes enter at `location`, else (sentences, 0)."""
        codes: Tensor = self.note_codes(code_sets)
        return codes[:, : self._code_dim(location)]
