"""A recurrent weight whose gradient is computed once for all time steps, on any device."""

from typing import Any

import torch
from torch import Tensor


class SteppedWeight:
    """Each call returns the next time step's `offsets + rows @ weight`, in the offsets' dtype.

    Autograd would cast the weight, keep that copy and compute its gradient at every step. Here it
    is cast once, and its gradient is one product over all steps.
    """

    def __init__(self, weight: Tensor, offsets: Tensor, sizes: list[int]) -> None:
        """Cast the weight once, and split the offsets by time step.

        `weight` is (2, inputs, outputs), and `offsets` (2, all steps' rows, outputs).
        """
        self._weight = weight.detach().to(offsets.dtype)
        self._rows: list[Tensor] = []
        offsets = _WeightGradient.apply(offsets, weight, self._rows)  # type: ignore[no-untyped-call]
        self._offsets = iter(offsets.split(sizes, dim=1))

    def __call__(self, rows: Tensor) -> Tensor:
        """Return the next time step's `offsets + rows @ weight`, saving `rows` for backward."""
        rows = rows.to(self._weight.dtype)
        if torch.is_grad_enabled():
            self._rows.append(rows.detach())
        return torch.baddbmm(next(self._offsets), rows, self._weight)


class _WeightGradient(torch.autograd.Function):
    """The identity on `offsets`. Its backward pass derives the weight's gradient from theirs."""

    @staticmethod
    def forward(context: Any, offsets: Tensor, weight: Tensor, rows: list[Tensor]) -> Tensor:
        """Return `offsets` unchanged, and keep each step's rows for the backward pass."""
        context.rows = rows
        return offsets

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        """Pass the offsets' gradient on, and compute the weight's in one product over all steps."""
        return gradient, torch.cat(context.rows, dim=1).mT @ gradient, None
