"""ELMo's LSTM layer, with a projection and clipping, which `nn.LSTM` lacks.

The two directions have separate weights, stacked on a first axis of size 2, so that one batched
product serves both. Rows are in the order of a `PackedBatch`.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from medsyn.models.elmo.fast.batched import run_batched
from medsyn.models.elmo.fast.cell import Cell, cell_forward, fused_cell
from medsyn.models.elmo.fast.direction import Clips, Direction
from medsyn.models.elmo.fast.inference import InferenceLstm
from medsyn.models.elmo.fast.training import run_for_training
from medsyn.models.elmo.settings import Architecture
from medsyn.models.ops.matmul import is_plain_cpu
from medsyn.models.ops.threads import run_in_parallel


class LstmState(NamedTuple):
    """The hidden and cell states of both directions."""

    hidden: Tensor  # (2, 1, projection_dim)
    cell: Tensor  # (2, 1, cell_dim)


class ProjectedLstm(nn.Module):
    """One LSTM layer for both directions, with a projected output and clipping.

    The weights keep the reference implementation's layout: inputs are row vectors, and the gates
    are in the order input, candidate, forget, output.
    """

    start_hidden: Tensor
    start_cell: Tensor

    def __init__(self, input_dim: int, architecture: Architecture) -> None:
        """Initialise both directions' weights as the reference does, with a zero start state."""
        super().__init__()
        cell_dim, projection_dim = architecture.cell_dim, architecture.projection_dim
        self._clips = Clips(architecture.cell_clip, architecture.projection_clip)
        self._inference_lstms: dict[bool, list[InferenceLstm]] | None = None
        # The reference draws the input and hidden weights as one matrix.
        gate_fans = input_dim + projection_dim + 4 * cell_dim
        self.input_weight = _glorot(input_dim, 4 * cell_dim, gate_fans)
        self.hidden_weight = _glorot(projection_dim, 4 * cell_dim, gate_fans)
        self.bias = nn.Parameter(torch.zeros(2, 1, 4 * cell_dim))
        self.projection = _glorot(cell_dim, projection_dim, cell_dim + projection_dim)
        # Zeros, except with imported weights.
        self.register_buffer("start_hidden", torch.zeros(2, 1, projection_dim))
        self.register_buffer("start_cell", torch.zeros(2, 1, cell_dim))

    @property
    def start_state(self) -> LstmState:
        """The hidden and cell states from which every sentence starts."""
        return LstmState(self.start_hidden, self.start_cell)

    def forward(
        self, inputs: Tensor, sizes: list[int], words: Tensor | None = None, by_word: bool = False
    ) -> Tensor:
        """Run the LSTM over a packed batch, by the fastest code for the device and mode.

        (2, rows, input_dim) -> (2, rows, projection_dim). Pass the word ids `words`, (2, rows), if
        each row's input depends only on the words up to it; shared prefixes can then be computed
        once. With `by_word`, `inputs` is (2, distinct words, input_dim), and `words` index it.
        """
        if is_plain_cpu(inputs) and not torch.is_grad_enabled():
            words = torch.arange(sum(sizes)).expand(2, -1) if words is None else words
            lstms = {} if self._inference_lstms is None else self._inference_lstms
            if by_word not in lstms:
                directions = self._stacked_directions().unstack()
                lstms[by_word] = [InferenceLstm(each, self._clips, by_word) for each in directions]
            parts = zip(lstms[by_word], inputs, words, strict=True)
            tasks = [partial(lstm, sizes, rows, ids) for lstm, rows, ids in parts]
            return torch.stack(run_in_parallel(tasks))
        if by_word and words is not None:
            inputs = inputs.take_along_dim(words[..., None], dim=1)
        if is_plain_cpu(inputs):
            return run_for_training(self._stacked_directions(), self._clips, sizes, inputs)
        is_worth_compiling = inputs.is_cuda and torch.is_grad_enabled()
        cell = fused_cell(inputs.device) if is_worth_compiling else Cell()
        return run_batched(self._stacked_directions(), self._clips, sizes, inputs, cell)

    def run_plain(
        self, inputs: Tensor, sizes: list[int], state: LstmState
    ) -> tuple[Tensor, LstmState]:
        """Run the LSTM step by step in plain torch, and return the outputs and the final state.

        This is the definition, to which the tests hold the faster code.
        """
        from_inputs = torch.baddbmm(self._bias(), inputs, self.input_weight)
        hidden, cell = (each.expand(-1, sizes[0], -1) for each in state)
        outputs = []
        for size, from_input in zip(sizes, from_inputs.split(sizes, dim=1), strict=True):
            gates = torch.baddbmm(from_input, hidden[:, :size], self.hidden_weight)
            gated, cell = cell_forward(gates, cell[:, :size], self._clips.cell)
            hidden = (gated @ self.projection).clamp(
                -self._clips.projection, self._clips.projection
            )
            outputs.append(hidden)
        return torch.cat(outputs, dim=1), LstmState(hidden, cell)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Cache the weights in oneDNN's layout within the block, for faster inference on the CPU.

        The weights must not change within the block.
        """
        self._inference_lstms = {}
        try:
            yield
        finally:
            self._inference_lstms = None

    def _stacked_directions(self) -> Direction:
        """Bundle both directions' weights and start states into one stacked `Direction`."""
        weights = (self.input_weight, self.hidden_weight, self.projection, self._bias()[:, 0])
        return Direction(*weights, *self.start_state)

    def _bias(self) -> Tensor:
        """Return the bias with the forget gate's +1, which the stored bias leaves out."""
        input_gate, candidate, forget_gate, output_gate = self.bias.chunk(4, dim=-1)
        return torch.cat([input_gate, candidate, forget_gate + 1, output_gate], dim=-1)


def _glorot(rows: int, columns: int, fans: int) -> nn.Parameter:
    """Make a Glorot-uniform weight for both directions, (2, rows, columns)."""
    bound = math.sqrt(6 / fans)
    return nn.Parameter(torch.empty(2, rows, columns).uniform_(-bound, bound))
