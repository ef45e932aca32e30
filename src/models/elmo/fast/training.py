"""An LSTM layer in float32 on the CPU, with a hand-written backward pass.

It equals the plain recurrence in lstm.py. Autograd would compute the gradient of each whole weight
at every time step; here that is one large product at the end, and each step works in place.
"""

from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import torch
from torch import Tensor

from medsyn.models.elmo.fast.direction import Clips, Direction
from medsyn.models.ops.matmul import product, product_into
from medsyn.models.ops.memory import large_empty
from medsyn.models.ops.threads import run_in_parallel

aten = torch.ops.aten


def run_for_training(stacked: Direction, clips: Clips, sizes: list[int], inputs: Tensor) -> Tensor:
    """Run both directions of an LSTM layer on the CPU, with a hand-written backward pass.

    (2, rows, input_dim) -> (2, rows, projection_dim). The backward pass overwrites the saved gates,
    so it can run only once.
    """
    outputs: Tensor = _LstmFunction.apply(clips, sizes, inputs, *stacked)  # type: ignore[no-untyped-call]
    return outputs


class _Trace(NamedTuple):
    """The values of each row that the forward pass saves for the backward pass."""

    inputs: Tensor
    gates: Tensor
    cells: Tensor
    gated: Tensor
    """The outputs before their projection."""
    hidden: Tensor


class _LstmFunction(torch.autograd.Function):
    """The autograd function for both directions of an LSTM layer."""

    @staticmethod
    def forward(
        context: Any, clips: Clips, sizes: list[int], inputs: Tensor, *fields: Tensor
    ) -> Tensor:
        """Run both LSTM directions in parallel, save their activations, and return the outputs."""
        stacked, rows = Direction(*fields), inputs.shape[:2]
        cell_dim, projection_dim = stacked.projection.shape[1:]
        buffers = (large_empty(inputs, *rows, each * cell_dim) for each in (4, 1, 1))
        trace = [inputs, *buffers, inputs.new_empty(*rows, projection_dim)]
        parts = zip(
            stacked.unstack(),
            map(_Trace, *(each.detach() for each in trace)),
            strict=True,
        )
        run_in_parallel([partial(_forward, clips, sizes, *each) for each in parts])
        context.clips, context.sizes = clips, sizes
        context.save_for_backward(*trace, *fields)
        return trace[-1]

    @staticmethod
    def backward(context: Any, d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        """Return the gradients of the LSTM's inputs and weights, for both directions."""
        saved, size = context.saved_tensors, len(_Trace._fields)
        trace, stacked = [each.detach() for each in saved[:size]], Direction(*saved[size:])
        gradients = [large_empty(each, *each.shape) for each in (trace[0], *stacked[:4])]
        parts = zip(stacked.unstack(), map(_Trace, *trace), d_outputs, *gradients, strict=True)
        run_in_parallel([partial(_backward, context.clips, context.sizes, *each) for each in parts])
        return None, None, *gradients, None, None


def _forward(clips: Clips, sizes: list[int], direction: Direction, trace: _Trace) -> None:
    """Run one LSTM direction step by step, writing its gates, cells and outputs in place."""
    hidden, previous = direction.start_hidden, direction.start_cell
    for step in map(_Trace, *(each.split(sizes) for each in trace)):
        size = len(step.inputs)
        logits = product(step.inputs, direction.input_weight, direction.bias)
        logits += product(hidden[:size], direction.hidden_weight)
        logits.chunk(4, dim=1)[1].mul_(2)  # so that the sigmoid gives the candidate's tanh
        input_gate, candidate, forget_gate, output_gate = step.gates.chunk(4, dim=1)
        torch.sigmoid(logits, out=step.gates)
        cell = torch.mul(forget_gate, previous[:size], out=step.cells)
        cell.addcmul_(input_gate, candidate.mul_(2).sub_(1)).clamp_(-clips.cell, clips.cell)
        projected = product(_tanh(cell, out=step.gated).mul_(output_gate), direction.projection)
        hidden = torch.clamp(projected, -clips.projection, clips.projection, out=step.hidden)
        previous = cell


def _backward(
    clips: Clips,
    sizes: list[int],
    direction: Direction,
    trace: _Trace,
    d_outputs: Tensor,
    *gradients: Tensor,
) -> None:
    """Backpropagate one direction through time, filling in the input and weight `gradients`.

    `d_x` is the gradient of the loss with respect to `x`. The gates' gradients overwrite the gates.
    """
    inputs, gates, cells, gated, hidden = trace
    d_hidden, d_cell = d_outputs.clone(memory_format=torch.contiguous_format), cells[:0]
    rows = [slice(end - size, end) for size, end in zip(sizes, accumulate(sizes), strict=True)]
    for step, own in reversed(list(enumerate(rows))):
        d_hidden[own] *= hidden[own].abs() < clips.projection
        d_gated = product(d_hidden[own], direction.projection.T)
        before = slice(rows[step - 1].start, rows[step - 1].start + sizes[step])
        previous = cells[before] if step else direction.start_cell
        d_cell = _cell_backward(gates[own], previous, cells[own], d_gated, d_cell, clips.cell)
        if step:
            d_hidden[before] += product(gates[own], direction.hidden_weight.T)
    earlier = [hidden[own][:size] for own, size in zip(rows, sizes[1:], strict=False)]
    hidden_before = torch.cat([direction.start_hidden.expand(sizes[0], -1), *earlier])
    d_inputs, d_input_weight, d_hidden_weight, d_projection, d_bias = gradients
    product_into(gates, direction.input_weight.T, d_inputs)
    product_into(inputs.T, gates, d_input_weight)
    product_into(hidden_before.T, gates, d_hidden_weight)
    product_into(gated.T, d_hidden, d_projection)
    torch.sum(gates, dim=0, out=d_bias)


def _cell_backward(
    gates: Tensor, previous: Tensor, cell: Tensor, d_gated: Tensor, d_later: Tensor, clip: float
) -> Tensor:
    """Backpropagate one step, and return the gradient of the `previous` cell state.

    `d_later` is the gradient that reaches `cell` from the next step.
    """
    input_gate, candidate, forget_gate, output_gate = gates.chunk(4, dim=1)
    squashed = _tanh(cell)
    d_cell = aten.tanh_backward(d_gated * output_gate, squashed)
    d_cell[: len(d_later)] += d_later
    d_cell = aten.hardtanh_backward(d_cell, cell, -clip, clip)
    d_previous: Tensor = d_cell * forget_gate
    d_input = d_cell * candidate
    aten.sigmoid_backward(d_gated.mul_(squashed), output_gate, grad_input=output_gate)
    aten.sigmoid_backward(d_cell * previous, forget_gate, grad_input=forget_gate)
    aten.tanh_backward(d_cell.mul_(input_gate), candidate, grad_input=candidate)
    aten.sigmoid_backward(d_input, input_gate, grad_input=input_gate)
    return d_previous


def _tanh(values: Tensor, out: Tensor | None = None) -> Tensor:
    """Compute tanh as 2 sigmoid(2x) - 1, which takes half the time of torch's."""
    return torch.mul(values, 2, out=out).sigmoid_().mul_(2).sub_(1)
