"""The fine-tuned encoder as a LightningModule."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field, PositiveFloat
from torch import Tensor, nn

from medsyn.data.corpus.batches import group_by_length
from medsyn.data.corpus.loader import TrainingData
from medsyn.data.records import Mention
from medsyn.models.bert.pretrained import Pretrained
from medsyn.models.bert.strings import encode, wordpieces
from medsyn.models.common.pairs import PairSources
from medsyn.models.contrastive.batches import NameBatch, NameLoader
from medsyn.models.contrastive.loss import Pairs
from medsyn.models.interface import View
from medsyn.models.neural import NeuralModel, NeuralSettings, Vocabularies
from medsyn.models.vectors import Vectors

_PIECES_AT_ONCE_ON_CPU = 768  # names of like length go together, since padding costs as much


class ContrastiveSettings(NeuralSettings):
    """The keys of conf/model/contrastive.yaml."""

    pretrained: str
    pairs: PairSources
    loss: Literal["info_nce", "multi_similarity"]
    temperature: PositiveFloat
    dropout: float = Field(ge=0, lt=1)
    embedding_rate: PositiveFloat
    batch_pairs: int = Field(ge=2)


class Contrastive(NeuralModel):
    """Embeds a mention's string alone, with an encoder that learns to bring synonyms together."""

    name = "contrastive"
    label = "Fine-tuned"
    settings: ContrastiveSettings
    training_settings = frozenset(ContrastiveSettings.model_fields) - {"pretrained"}

    def __init__(self, **settings: object) -> None:
        super().__init__()
        self.settings = ContrastiveSettings.parse(settings, "model")
        self.pair_sources = pairs = self.settings.pairs
        self.is_supervised = pairs.has_vocabularies or bool(pairs.gold)
        self._encoder = Pretrained(self.settings.pretrained, lowercase=None)

    @property
    def title(self) -> str:
        pairs = self.settings.pairs
        used = {
            "vocabularies": pairs.has_vocabularies,
            "definitions": pairs.definitions,
            "gold": pairs.gold,
        }
        sources = " and ".join(source for source, is_used in used.items() if is_used)
        title = f"{Path(self.settings.pretrained).name} fine-tuned on {sources}"
        return title + ", concepts withheld" * pairs.withhold + ", supervised" * self.is_supervised

    @property
    def views(self) -> Sequence[View]:
        """One, which stands for the last layer under the encoder's own pooling."""
        return [View(0, "avg")]

    def origin(self) -> str:
        return f"{self._encoder.fingerprint} {self._encoder.pooling}"

    def prepare(self, data: TrainingData) -> None:
        self.build({})

    def build(self, vocabularies: Vocabularies) -> None:
        super().build(vocabularies)
        self.network = self._encoder.network.train(self.training)
        if hasattr(self.network, "pooler"):  # it gets no gradient, which DDP would wait for
            self.network.pooler = None
        for module in self.network.modules():
            if isinstance(module, nn.Dropout):
                module.p = self.settings.dropout

    def on_fit_start(self) -> None:
        if self.device.type == "cpu":  # whose fused attention is slow in the backward pass
            self._attention = self.network.config._attn_implementation
            self.network.set_attn_implementation("eager")

    def on_fit_end(self) -> None:
        if self.device.type == "cpu":  # so that it embeds exactly as it will once saved
            self.network.set_attn_implementation(self._attention)

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Most of a vocabulary is facts about single words, whose rows are seldom updated."""
        table = self.network.get_input_embeddings().weight
        others = [weight for weight in self.parameters() if weight is not table]
        rate = self.settings.learning_rate * self.settings.embedding_rate
        return [{"params": others}, {"params": [table], "lr": rate}]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Another rank's `Pretrained` would otherwise open a second network."""
        vars(self).update(state)
        if hasattr(self, "network"):
            self._encoder.network = self.network

    def loader(self, data: TrainingData, seed: int) -> NameLoader:
        return NameLoader(data.synsets, self.settings.batch_pairs, seed)

    def transfer_batch_to_device(
        self, batch: Any, device: torch.device, dataloader_idx: int
    ) -> Any:
        """A batch holds no tensors."""
        return batch

    def loss(self, batch: NameBatch) -> Tensor:
        strings = np.unique([name.casefold() for name in batch.names], return_inverse=True)[1]
        pieces = wordpieces(self._encoder, batch.names)
        budget = _PIECES_AT_ONCE_ON_CPU if self.device.type == "cpu" else 2**31
        groups = group_by_length(np.array(list(map(len, pieces))), budget)
        vectors = [self._encoder.pooled([pieces[index] for index in group]) for group in groups]
        labels = np.array([batch.concepts, strings])[:, np.concatenate(groups)]
        pairs = Pairs.of(torch.cat(vectors), *torch.tensor(labels, device=self.device))
        if self.settings.loss == "multi_similarity":
            return pairs.multi_similarity()
        return pairs.info_nce(self.settings.temperature)

    def validation_step(self, batch: NameBatch) -> None:
        """The tuning split gives no pairs to take a loss on. It is ranked."""

    def embed(self, mentions: Sequence[Mention], view: View) -> Vectors:
        self.view(*view)
        texts = [mention.text for mention in mentions]
        rows = {text: row for row, text in enumerate(sorted(set(texts)))}
        with self.inference():
            return encode(self._encoder, list(rows))[[rows[text] for text in texts]]

    def save_state(self, folder: Path) -> None:
        """In transformers' own layout, so that `encoder` can be a backbone or go to the hub."""
        self._encoder.save(folder / "encoder")
        self._encoder.save_pooling(folder / "encoder")

    def load_state(self, folder: Path) -> None:
        self._encoder = Pretrained(str(folder.absolute() / "encoder"), lowercase=None)
        self.build({})
