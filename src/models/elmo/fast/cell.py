"""One LSTM step between its matrix products, and the gradient of that step.

The gates are in the order input, candidate, forget, output. Under mixed precision, the cell state
keeps its own dtype.
"""

import logging
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

log = logging.getLogger(__name__)


def cell_forward(gates: Tensor, previous: Tensor, clip: float) -> tuple[Tensor, Tensor]:
    """Return the output before its projection, and the new cell state."""
    input_gate, candidate, forget_gate, output_gate = _activate(gates, previous.dtype)
    cell = (forget_gate * previous + input_gate * candidate).clamp(-clip, clip)
    return (output_gate * cell.tanh()).to(gates.dtype), cell


def cell_backward(
    gates: Tensor, previous: Tensor, d_gated: Tensor, d_cell: Tensor, clip: float
) -> tuple[Tensor, Tensor]:
    """Return the gradients of `cell_forward`'s gates and previous state, given its results'."""
    input_gate, candidate, forget_gate, output_gate = _activate(gates, previous.dtype)
    unclipped = forget_gate * previous + input_gate * candidate
    squashed = unclipped.clamp(-clip, clip).tanh()
    d_cell = (d_cell + d_gated * output_gate * (1 - squashed**2)) * (unclipped.abs() <= clip)
    d_gates = [
        d_cell * candidate * input_gate * (1 - input_gate),
        d_cell * input_gate * (1 - candidate**2),
        d_cell * previous * forget_gate * (1 - forget_gate),
        d_gated * squashed * output_gate * (1 - output_gate),
    ]
    return torch.cat([each.to(gates.dtype) for each in d_gates], dim=-1), d_cell * forget_gate


def _activate(gates: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Split the gates' logits, and give each part its sigmoid or tanh."""
    input_gate, candidate, forget_gate, output_gate = gates.to(dtype).chunk(4, dim=-1)
    return input_gate.sigmoid(), candidate.tanh(), forget_gate.sigmoid(), output_gate.sigmoid()


class Cell(NamedTuple):
    """The two functions of a step, as they are written or compiled."""

    forward: Callable[[Tensor, Tensor, float], tuple[Tensor, Tensor]] = cell_forward
    backward: Callable[[Tensor, Tensor, Tensor, Tensor, float], tuple[Tensor, Tensor]] = (
        cell_backward
    )


@cache
def fused_cell(device: torch.device) -> Cell:
    """Compile each function of a step into one kernel, in place of a dozen or more.

    Where that fails, as on an old GPU or without a C compiler, they stay as they are.
    """
    try:
        fused = Cell(*(torch.compile(each, dynamic=True) for each in Cell()))
        gates, state = (torch.zeros(6, width, device=device) for width in (20, 5))
        fused.backward(gates, state, *fused.forward(gates, state, 1.0), 1.0)
    except RuntimeError as error:
        cause = str(error).strip().splitlines()[0]
        log.warning(f"Warning: the LSTM is slower, since it could not be compiled: {cause}")
        return Cell()
    return fused
