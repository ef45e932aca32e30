"""ELMo's LSTM layer, with a projection and clipping, which `nn.LSTM` lacks.

The two directions have separate weights, stacked on a first axis of size 2, so that one batched
product serves both. The caller reverses the backward direction's input.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from medsyn.models.elmo.settings import Architecture


class LstmState(NamedTuple):
    hidden: Tensor  # (2, sentences, projection_dim)
    cell: Tensor  # (2, sentences, cell_dim)


class ProjectedLstm(nn.Module):
    """Weights keep the reference's layout: row vectors; gates input, candidate, forget, output."""

    start_hidden: Tensor
    start_cell: Tensor

    def __init__(self, input_dim: int, architecture: Architecture) -> None:
        super().__init__()
        cell_dim, projection_dim = architecture.cell_dim, architecture.projection_dim
        self._cell_clip = architecture.cell_clip
        self._projection_clip = architecture.projection_clip
        # The reference draws the input and hidden weights as one matrix.
        gate_fans = input_dim + projection_dim + 4 * cell_dim
        self.input_weight = _glorot(input_dim, 4 * cell_dim, gate_fans)
        self.hidden_weight = _glorot(projection_dim, 4 * cell_dim, gate_fans)
        self.bias = nn.Parameter(torch.zeros(2, 1, 4 * cell_dim))
        self.projection = _glorot(cell_dim, projection_dim, cell_dim + projection_dim)
        # Zeros, except with imported weights.
        self.register_buffer("start_hidden", torch.zeros(2, 1, projection_dim))
        self.register_buffer("start_cell", torch.zeros(2, 1, cell_dim))

    def start_state(self, sentences: int) -> LstmState:
        shape = (-1, sentences, -1)
        return LstmState(self.start_hidden.expand(shape), self.start_cell.expand(shape))

    def forward(
        self, inputs: Tensor, lengths: Tensor, state: LstmState | None = None
    ) -> tuple[Tensor, LstmState | None]:
        """(2, positions, sentences, input_dim) -> (2, positions, sentences, projection_dim)

        Given a `state`, starts from it and also returns the state at each sentence's end.
        Otherwise starts from `start_state`. Outputs past a sentence's end mean nothing.
        """
        _, positions, sentences, _ = inputs.shape
        # All positions in one large product, outside the loop.
        from_inputs = torch.baddbmm(self.bias, inputs.flatten(1, 2), self.input_weight)
        current = state or self.start_state(sentences)
        outputs = []
        for position, gates in enumerate(
            from_inputs.unflatten(1, (positions, sentences)).unbind(1)
        ):
            current = self._step(gates, current)
            outputs.append(current.hidden)
            if state is not None:
                unfinished = (position < lengths)[:, None]  # (sentences, 1)
                state = LstmState(
                    current.hidden.where(unfinished, state.hidden),
                    current.cell.where(unfinished, state.cell),
                )
        return torch.stack(outputs, dim=1), state

    def _step(self, from_input: Tensor, state: LstmState) -> LstmState:
        gates = torch.baddbmm(from_input, state.hidden, self.hidden_weight)
        input_gate, candidate, forget_gate, output_gate = gates.chunk(4, dim=-1)
        # The forget gate's +1 is not part of the stored bias.
        cell = (forget_gate + 1).sigmoid() * state.cell + input_gate.sigmoid() * candidate.tanh()
        cell = cell.clamp(-self._cell_clip, self._cell_clip)
        hidden = torch.bmm(output_gate.sigmoid() * cell.tanh(), self.projection)
        return LstmState(hidden.clamp(-self._projection_clip, self._projection_clip), cell)


def _glorot(rows: int, columns: int, fans: int) -> nn.Parameter:
    bound = math.sqrt(6 / fans)
    return nn.Parameter(torch.empty(2, rows, columns).uniform_(-bound, bound))
