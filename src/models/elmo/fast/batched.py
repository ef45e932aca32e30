"""An LSTM layer for a GPU or for mixed precision, with a hand-written backward pass.

A GPU runs a time step faster than Python can ask for it, so a step makes as few calls as it can:
one product serves both directions, and each weight's gradient is one product over all steps.
Arrays are (rows, 2, features), so that the rows of a step lie together in memory.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from medsyn.models.elmo.fast.cell import Cell
from medsyn.models.elmo.fast.direction import Clips, Direction
from medsyn.models.ops.matmul import product_dtype


def run_batched(
    stacked: Direction, clips: Clips, sizes: list[int], inputs: Tensor, cell: Cell
) -> Tensor:
    """Run both directions of an LSTM layer: (2, rows, input_dim) -> (2, rows, projection_dim)."""
    *multiplied, start_cell = stacked
    cast = [each.to(product_dtype(inputs)) for each in (inputs, *multiplied)]
    outputs: Tensor = _LstmFunction.apply(cell, clips, sizes, *cast, start_cell)  # type: ignore[no-untyped-call]
    return outputs


class _LstmFunction(torch.autograd.Function):
    """The autograd function of `run_batched`. `d_x` is the loss's gradient with respect to `x`."""

    @staticmethod
    def forward(
        context: Any, cell: Cell, clips: Clips, sizes: list[int], inputs: Tensor, *fields: Tensor
    ) -> Tensor:
        """Run the time steps, and save their gates, cell states and outputs."""
        weights = Direction(*fields)
        gates = inputs.new_empty(inputs.shape[1], *weights.bias.shape)
        torch.baddbmm(weights.bias[:, None], inputs, weights.input_weight, out=_by_direction(gates))
        outputs = inputs.new_empty(2, inputs.shape[1], weights.projection.shape[2])
        hidden = weights.start_hidden.expand(-1, sizes[0], -1)
        state = weights.start_cell[:, 0].repeat(sizes[0], 1)  # (rows * 2, cell_dim)
        hiddens, states, gateds = [], [], []
        for size, step_gates, output in zip(
            sizes, gates.split(sizes), outputs.split(sizes, dim=1), strict=True
        ):
            hiddens.append(hidden[:, :size])
            states.append(state[: 2 * size])
            _by_direction(step_gates).baddbmm_(hiddens[-1], weights.hidden_weight)
            gated, state = cell.forward(_flat(step_gates), states[-1].detach(), clips.cell)
            gateds.append(gated.view(size, 2, -1))
            torch.bmm(_by_direction(gateds[-1]), weights.projection, out=output)
            hidden = output.clamp_(-clips.projection, clips.projection)
        context.cell, context.clips, context.sizes = cell, clips, sizes
        if any(context.needs_input_grad):
            read = [inputs, torch.cat(hiddens, dim=1), torch.cat(gateds)]
            context.save_for_backward(*read, gates, outputs, *fields[:3], *states)
        return outputs

    @staticmethod
    def backward(context: Any, d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        """Run the time steps in reverse, and return the gradients of the inputs and weights."""
        inputs, hiddens, gateds, gates, outputs, *others = context.saved_tensors
        input_weight, hidden_weight, projection, *states = others
        cell, clips, sizes = context.cell, context.clips, context.sizes
        d_outputs = d_outputs.clone(memory_format=torch.contiguous_format)
        is_unclipped = (outputs.abs() < clips.projection).split(sizes, dim=1)
        d_hiddens, step_gates = d_outputs.split(sizes, dim=1), gates.split(sizes)
        d_state, d_steps = torch.zeros_like(states[-1]), []
        for step, size in reversed(list(enumerate(sizes))):
            d_gated = gates.new_empty(size, *gateds.shape[1:])
            d_hidden = d_hiddens[step].mul_(is_unclipped[step])
            torch.bmm(d_hidden, projection.mT, out=_by_direction(d_gated))
            if ended := 2 * size - len(d_state):  # sentences that have no later step
                d_state = functional.pad(d_state, (0, 0, 0, ended))
            d_step, d_state = cell.backward(
                _flat(step_gates[step]), states[step].detach(), _flat(d_gated), d_state, clips.cell
            )
            d_steps.append(d_step.view(size, 2, -1))
            if step:
                d_hiddens[step - 1][:, :size].baddbmm_(_by_direction(d_steps[-1]), hidden_weight.mT)
        d_gates = _by_direction(torch.cat(d_steps[::-1]))
        d_weights = inputs.mT @ d_gates, hiddens.mT @ d_gates, _by_direction(gateds).mT @ d_outputs
        d_inputs = d_gates @ input_weight.mT
        return None, None, None, d_inputs, *d_weights, d_gates.sum(dim=1), None, None


def _by_direction(rows: Tensor) -> Tensor:
    """View (rows, 2, features) as (2, rows, features), for a batched product."""
    return rows.transpose(0, 1)


def _flat(rows: Tensor) -> Tensor:
    """View (rows, 2, features) as (rows * 2, features), for the cell.

    The view is detached, so that the compiler does not make a variant for each array that it is of.
    """
    return rows.flatten(0, 1).detach()
