"""ELMo's network: one word encoder under a forward and a backward LSTM stack."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from medsyn.data.batches import SentenceBatch
from medsyn.models.elmo.lstm import LstmState, ProjectedLstm
from medsyn.models.elmo.settings import Architecture
from medsyn.models.sequences import reverse_sentences


class BiLmOutput(NamedTuple):
    layers: list[Tensor]
    """Layer 0 upwards, each (sentences, positions, features) in reading order.

    The forward direction's features come first, and the directions never mix.
    """
    state: list[LstmState] | None


class BiLm(nn.Module):
    def __init__(
        self, architecture: Architecture, word_encoder: nn.Module, code_dim: int = 0
    ) -> None:
        super().__init__()
        self.word_encoder = word_encoder
        self._projection_dim, self._code_dim = architecture.projection_dim, code_dim
        self.lstms = nn.ModuleList(
            ProjectedLstm(self.dim(layer) // 2, architecture)
            for layer in range(architecture.num_layers)
        )
        self.dropout = nn.Dropout(architecture.dropout)
        self._skip_connections = architecture.skip_connections

    def dim(self, layer: int) -> int:
        return 2 * (self._projection_dim + (self._code_dim if layer == 0 else 0))

    def start_state(self, sentences: int) -> list[LstmState]:
        return [lstm.start_state(sentences) for lstm in self._layers]

    @torch.no_grad()
    def warm_up(self, sentences: Sequence[Sequence[str]]) -> None:
        """Read `sentences` as one stream, and start every later sentence from where it ends."""
        was_training, state = self.training, self.start_state(1)
        self.eval()
        for sentence in sentences:
            batch = SentenceBatch.of([sentence])
            words = self.word_encoder(batch.words)[batch.tokens]
            codes = words.new_zeros(1, self._code_dim)
            state = self(words, batch.lengths, codes, state=state).state
        self.train(was_training)
        for lstm, (hidden, cell) in zip(self._layers, state, strict=True):
            lstm.start_hidden, lstm.start_cell = hidden, cell

    def forward(
        self,
        words: Tensor,
        lengths: Tensor,
        codes: Tensor | None = None,
        depth: int | None = None,
        state: Sequence[LstmState] | None = None,
    ) -> BiLmOutput:
        """Read encoded `words`, (sentences, positions, projection_dim), up to layer `depth`.

        `codes`, (sentences, code_dim), are read beside every word. Every sentence starts from the
        same state, unless `state` carries one over from earlier sentences.
        """
        if codes is not None:
            words = torch.cat([words, codes[:, None].expand(-1, words.shape[1], -1)], dim=-1)
        layers = [torch.cat([words, words], dim=-1)]
        final_state = []
        # (2, positions, sentences, features), each direction in the order that it reads
        outputs = torch.stack([words, reverse_sentences(words, lengths)]).transpose(1, 2)
        for index, lstm in enumerate(self._layers[:depth]):
            inputs = self.dropout(outputs)
            outputs, lstm_state = lstm(inputs, lengths, state[index] if state else None)
            if index > 0 and self._skip_connections:
                outputs = outputs + inputs
            forward, backward = outputs.transpose(1, 2)
            layers.append(torch.cat([forward, reverse_sentences(backward, lengths)], dim=-1))
            final_state.append(lstm_state)
        return BiLmOutput(layers, final_state if state else None)

    @property
    def _layers(self) -> list[ProjectedLstm]:
        return [lstm for lstm in self.lstms if isinstance(lstm, ProjectedLstm)]
