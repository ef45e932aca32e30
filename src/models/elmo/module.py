"""ELMo as a LightningModule.

It trains on whole sentences from a fixed state, with both directions on one batch. The reference
carries state along two separately shuffled streams; docs/models.md gives the reasons.
"""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

import torch
from torch import Tensor

from medsyn.data.corpus.batches import SENTENCE_END, SENTENCE_START, SentenceBatch
from medsyn.data.corpus.loader import StepBatch, TrainingData
from medsyn.data.corpus.vocabulary import Vocabulary
from medsyn.data.records import Mention
from medsyn.models.common.codes import CodeSets
from medsyn.models.common.language import LanguageModel
from medsyn.models.elmo.bilm import BiLm, PackedBatch
from medsyn.models.elmo.embedding import MentionEmbedder
from medsyn.models.elmo.mimick import Mimick
from medsyn.models.elmo.reference import ReferenceFiles
from medsyn.models.elmo.settings import ElmoSettings, EncoderArchitecture
from medsyn.models.elmo.softmax import Perplexity, SampledSoftmax
from medsyn.models.elmo.word_encoder import WordEncoder, WordTable
from medsyn.models.interface import POOLINGS, Model, View
from medsyn.models.neural import RATE_FACTOR, Vocabularies
from medsyn.models.ops.matmul import bfloat16_if_quick
from medsyn.models.ops.memory import to_device
from medsyn.models.vectors import Inputs, Vectors
from medsyn.support.errors import UserError

log = logging.getLogger(__name__)

_Location = Literal["input", "output"]


class Elmo(LanguageModel):
    """Embeds a mention by pooling one layer of a bidirectional language model.

    `options` and `weights` name pretrained files in the reference implementation's format.
    `warm_start` is a trained `Mimick`'s folder, or an untrained one that the job trains first.
    """

    name = "elmo"
    label = "ELMo"
    code_pooling = "max"
    codes_enter: ClassVar[_Location | None] = None
    """Where a fusion model concatenates the note's code vector. None without fusion."""
    settings: ElmoSettings
    moves_batches = False  # the host then packs one without waiting for the device
    training_settings = LanguageModel.training_settings | {
        "bfloat16",
        "dropout",
        "loss_scale",
        "warm_rate",
    }

    def __init__(
        self,
        options: str | None = None,
        weights: str | None = None,
        warm_start: Model | str | None = None,
        **settings: object,
    ) -> None:
        """Parse the settings. With pretrained files, take their architecture and weights.

        A fusion model loads them only when it is built for training. They need no warm start,
        and neither does a table of words. One that takes no step is none.
        """
        super().__init__()
        self._reference = ReferenceFiles.named(options, weights)
        if self._reference:
            settings |= self._reference.architecture().model_dump() | {"lowercase": False}
        self.settings = ElmoSettings.parse(settings, "model")
        self.lowercase = self.settings.lowercase
        self.perplexity = Perplexity()
        if self._reference and self.settings.inputs == "words":
            raise UserError("Imported weights read characters. Set model.inputs=characters.")
        is_random = isinstance(warm_start, Model) and warm_start.takes_no_step()
        if warm_start and not (self._reference or self.settings.inputs == "words" or is_random):
            self.require("warm_start", warm_start)
            self.settings = self.settings.model_copy(update={"is_warm": True})
        # Imported weights have none for the codes, so a fusion model still trains.
        self.needs_training = self._reference is None or self.reads_codes
        if not self.needs_training:
            self.build({"words": Vocabulary.from_counts({}, 1, None).words})

    @property
    def title(self) -> str:
        """The name in tables, which tells of word inputs or a warm start."""
        if self.settings.inputs == "words":
            return f"{self.label}, word inputs"
        return f"{self.label}, warm start" if self.settings.is_warm else self.label

    @property
    def views(self) -> Sequence[View]:
        """Every layer, from the word encoder (0) to the top LSTM, under each pooling."""
        layers = range(self.settings.num_layers + 1)
        return [View(layer, pooling) for layer in layers for pooling in POOLINGS]

    def origin(self) -> str | None:
        """Return the hash of the imported weights file, or None if there is none."""
        return self._reference.fingerprint if self._reference else None

    def become_control(self) -> None:
        """Forgo any warm start, which is the last prerequisite, since it would be a training."""
        super().become_control()
        if self.settings.is_warm:
            self.prerequisites = self.prerequisites[:-1]
            self.settings = self.settings.model_copy(update={"is_warm": False})

    def adopt(self, trained: Sequence[Model]) -> None:
        """Keep a trained word encoder's weights to start from. Refuse one of another shape."""
        [prerequisite] = trained
        if not isinstance(prerequisite, Mimick):
            raise UserError(
                f"model.warm_start holds a {prerequisite.name} model. Name one from model=mimick."
            )
        for key in (*EncoderArchitecture.model_fields, "lowercase"):
            if (theirs := getattr(prerequisite.settings, key)) != getattr(self.settings, key):
                raise UserError(f"model.warm_start has {key}={theirs}. Set model.{key} to match.")
        self._warm_weights = prerequisite.word_encoder.state_dict()

    def prepare(self, data: TrainingData) -> None:
        """Build the layers for the corpus, with any warm start and frequency prior."""
        super().prepare(data)
        if self.settings.is_warm:
            self.bilm.word_encoder.load_state_dict(self._warm_weights)
        if self.settings.frequency_prior:
            counts = self.vocabulary_counts(data.corpus)
            # Each direction ends every sentence on one of these, and both share the softmax.
            counts[self.vocabulary.ids([SENTENCE_START, SENTENCE_END])] = len(data.corpus) / 2
            self.softmax.start_from_counts(torch.from_numpy(counts))

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Return the weights for the optimiser, with a lower rate for a warm word encoder.

        At the full rate, the first gradients from the random LSTMs would undo the warm start.
        """
        if not self.settings.is_warm:
            return super().parameter_groups()
        encoder = list(self.bilm.word_encoder.parameters())
        slow = set(encoder)
        others = [weight for weight in self.parameters() if weight not in slow]
        return [{"params": others}, {"params": encoder, RATE_FACTOR: self.settings.warm_rate}]

    def build(self, vocabularies: Vocabularies) -> None:
        """Create the word encoder, the LSTMs and the softmax, and load any imported weights."""
        super().build(vocabularies)
        settings, dim = self.settings, self.settings.projection_dim
        encoder = (
            WordTable(len(self.vocabulary), dim, self.word_ids)
            if settings.inputs == "words"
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
        """Return the mean loss of predicting the next word, over both directions and all tokens."""
        return self._losses(batch, PackedBatch.of(batch)).mean()

    def token_losses(self, batch: SentenceBatch) -> Tensor:
        """Return the forward and the backward loss for each pair of adjacent tokens, (2, pairs)."""
        packed = PackedBatch.of(batch)
        order = (packed.sentences * batch.tokens.shape[1] + packed.positions).argsort(dim=1)
        return self._losses(batch, packed).gather(1, to_device(order, self.device))

    def on_fit_start(self) -> None:
        """Log a notice if the vocabulary is so small that training uses the full softmax."""
        if not self.softmax.uses_sampling:
            log.info(
                "Using the full softmax: %d negatives would cover all %d words.",
                self.settings.negatives,
                len(self.vocabulary),
            )

    def training_step(self, step_batch: StepBatch) -> Tensor:
        """Return the step's training loss, multiplied by the setting `loss_scale`."""
        with bfloat16_if_quick(self.settings.bfloat16):
            return super().training_step(step_batch) * self.settings.loss_scale

    def validation_step(self, batch: SentenceBatch) -> None:
        """Log the loss and the perplexity of a batch of the tuning split."""
        losses = self.token_losses(batch)
        self.perplexity.update(losses)
        self.log("tune/loss", losses.mean(), batch_size=losses.shape[1])
        self.log("tune/perplexity", self.perplexity, prog_bar=True, batch_size=losses.shape[1])

    def inputs_of(self, view: View) -> Inputs:
        """Say what a mention's vector depends on: at layer 0, only its words and input codes."""
        if view.layer > 0:
            return "anything"
        return "words and codes" if self.codes_enter == "input" else "words"

    def embed(self, mentions: Sequence[Mention], view: View) -> Vectors:
        """Return a vector for each mention, pooled from its words at the view's layer."""
        return self.embed_views(mentions, [view])[0]

    def embed_views(self, mentions: Sequence[Mention], views: Sequence[View]) -> list[Vectors]:
        """Embed the mentions in several views, with one pass of the network over each sentence."""
        codes = self.note_codes if self.codes_enter == "input" else None
        with self.inference():
            embedder = MentionEmbedder(self.bilm, codes, self.settings.batch_tokens)
            return embedder.embed(mentions, [self.view(*view) for view in views])

    def _losses(self, batch: SentenceBatch, packed: PackedBatch) -> Tensor:
        """Return each direction's loss in predicting each packed row's next word, (2, rows)."""
        # Each distinct word is encoded once. That is exact, as the encoder has no dropout.
        words = self.bilm.word_encoder(batch.words)
        top = self.bilm.dropout(self.bilm(words, packed, self._codes("input", batch.codes))[-1])
        sentences = to_device(packed.sentences, self.device)
        codes = self._codes("output", batch.codes).index_select(0, sentences)
        targets = torch.tensor(self.word_ids(batch.words))[packed.next_words(batch)]
        directions = zip(top, targets, strict=True)
        return torch.stack(
            [self.softmax(torch.cat([hidden, codes], dim=1), own) for hidden, own in directions]
        )

    def _code_dim(self, location: _Location) -> int:
        """Return the size of the code vector if it enters at `location`, and else 0."""
        return self.settings.code_dim if self.codes_enter == location else 0

    def _codes(self, location: _Location, code_sets: CodeSets) -> Tensor:
        """Return each sentence's pooled code vector, if the codes enter at `location`.

        That is (sentences, code_dim), and otherwise (sentences, 0).
        """
        codes: Tensor = self.note_codes(code_sets)
        return codes[:, : self._code_dim(location)]
