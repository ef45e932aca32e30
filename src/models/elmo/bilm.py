"""ELMo's network: one word encoder under a forward and a backward LSTM stack."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from medsyn.models.elmo.lstm import LstmState, ProjectedLstm
from medsyn.models.elmo.settings import Architecture
from medsyn.models.elmo.word_encoder import WordEncoder


class BiLmOutput(NamedTuple):
    layers: list[Tensor]
    """Layer 0 upwards, each (sentences, positions, 2 * projection_dim) in reading order.

    The forward direction's features come first, and the directions never mix.
    """
    state: list[LstmState] | None


class BiLm(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.word_encoder = WordEncoder(architecture)
        self.lstms = nn.ModuleList(
            ProjectedLstm(architecture.projection_dim, architecture)
            for _ in range(architecture.num_layers)
        )
        self.dropout = nn.Dropout(architecture.dropout)
        self._skip_connections = architecture.skip_connections

    def zero_state(self, sentences: int) -> list[LstmState]:
        return [
            lstm.zero_state(sentences) for lstm in self.lstms if isinstance(lstm, ProjectedLstm)
        ]

    def forward(
        self,
        words: Tensor,
        lengths: Tensor,
        depth: int | None = None,
        state: Sequence[LstmState] | None = None,
    ) -> BiLmOutput:
        """Read encoded `words`, (sentences, positions, projection_dim), up to layer `depth`.

        Every sentence starts from zeros, unless `state` carries one over from earlier sentences,
        as weights from the reference implementation expect.
        """
        layers = [torch.cat([words, words], dim=-1)]
        final_state = []
        # (2, positions, sentences, projection_dim), each direction in the order that it reads
        outputs = torch.stack([words, _reverse(words, lengths)]).transpose(1, 2)
        for index, lstm in enumerate(self.lstms[:depth]):
            inputs = self.dropout(outputs)
            outputs, lstm_state = lstm(inputs, lengths, state[index] if state else None)
            if index > 0 and self._skip_connections:
                outputs = outputs + inputs
            forward, backward = outputs.transpose(1, 2)
            layers.append(torch.cat([forward, _reverse(backward, lengths)], dim=-1))
            final_state.append(lstm_state)
        return BiLmOutput(layers, final_state if state else None)


def _reverse(features: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each sentence of (sentences, positions, features), leaving its padding last."""
    positions = torch.arange(features.shape[1], device=features.device)
    mirrored = torch.where(
        positions < lengths[:, None], lengths[:, None] - 1 - positions, positions
    )
    return features.gather(1, mirrored[..., None].expand_as(features))
