"""One direction of an LSTM layer in float32 on the CPU, for inference.

It equals the plain recurrence in lstm.py, in fewer passes over the gates. Since tanh(x) is
2 sigmoid(2x) - 1, the candidate's weights and the cell state are kept doubled, and all four gates
then take the sigmoid that oneDNN applies as part of a product.
"""

import torch
from torch import Tensor

from medsyn.models.elmo.fast.direction import Clips, Direction
from medsyn.models.elmo.fast.prefix_tree import PrefixTree
from medsyn.models.ops.matmul import TILE, TiledMatrix
from medsyn.models.ops.memory import large_empty


class InferenceLstm:
    """One LSTM direction for inference. With `by_word`, each word's gates are computed once."""

    def __init__(self, direction: Direction, clips: Clips, by_word: bool) -> None:
        """Copy one direction's weights, rescaled so that every gate needs only a sigmoid."""
        doubling = torch.tensor([1.0, 2, 1, 1]).repeat_interleave(len(direction.projection))
        weights = [direction.input_weight, direction.hidden_weight]
        self._word_weights = TiledMatrix(weights.pop(0) * doubling) if by_word else None
        self._gates = TiledMatrix(torch.cat(weights).mul_(doubling))
        self._bias = direction.bias * doubling
        self._projection = TiledMatrix(2 * direction.projection)
        self._clips = clips
        self._start = direction.start_hidden, 2 * direction.start_cell

    def __call__(self, sizes: list[int], inputs: Tensor, words: Tensor) -> Tensor:
        """Run one LSTM direction over a packed batch, computing each shared sentence prefix once.

        Returns (rows, projection_dim). The arguments are those of `ProjectedLstm.forward`.
        """
        tree = PrefixTree.of(words, sizes)
        given = self._word_gates(self._word_weights, inputs) if self._word_weights else inputs
        rows = words[tree.rows] if self._word_weights else tree.rows
        # A prefix's parent is less than two steps' prefixes before it, so the cells go in a ring.
        hidden, cell = self._start
        hiddens = inputs.new_empty(len(rows) + 1, hidden.shape[1])
        cells = large_empty(inputs, ring := 2 * sizes[0] + TILE, cell.shape[1])
        hiddens[-1:], cells[-1:] = hidden, cell
        for tile in tree.tiles(TILE):
            parents = tree.parents[tile]
            cell = cells.index_select(0, parents % ring)
            hidden = self._step(given.index_select(0, rows[tile]), hiddens[parents], cell)
            cells.index_copy_(0, torch.arange(tile.start, tile.stop) % ring, cell)
            torch.clamp(hidden, -self._clips.projection, self._clips.projection, out=hiddens[tile])
        return hiddens.index_select(0, tree.of_row)

    def _step(self, given: Tensor, hidden: Tensor, cell: Tensor) -> Tensor:
        """Run one LSTM step: update `cell` in place, and return the unclipped hidden state."""
        if self._word_weights:
            gates = self._gates(hidden).add_(given).sigmoid_()
        else:
            gates = self._gates(torch.cat([given, hidden], 1), self._bias, sigmoid=True)
        input_gate, candidate, forget_gate, output_gate = gates.chunk(4, dim=1)
        cell.mul_(forget_gate).addcmul_(input_gate, candidate.sub_(0.5), value=4)
        cell.clamp_(-2 * self._clips.cell, 2 * self._clips.cell)
        return self._projection(cell.sigmoid().sub_(0.5).mul_(output_gate))

    def _word_gates(self, weights: TiledMatrix, inputs: Tensor) -> Tensor:
        """Compute each distinct word's contribution to the gates, with the bias: (words, gates)."""
        table = large_empty(inputs, len(inputs), len(self._bias))
        for part, own in zip(inputs.split(TILE), table.split(TILE), strict=True):
            own.copy_(weights(part, self._bias))
        return table
