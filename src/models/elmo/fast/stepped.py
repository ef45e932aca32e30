"""A weight that every step of a recurrence multiplies by, on any device."""

from typing import Any

import torch
from torch import Tensor


class SteppedWeight:
    """Each call gives the next step's `offsets + rows @ weight`, in the offsets' precision.

    Autograd would cast the weight, keep that copy and make its gradient at every step. Here it
    is cast once, and its gradient is one product once the offsets' is known.
    """

    def __init__(self, weight: Tensor, offsets: Tensor, sizes: list[int]) -> None:
        """`weight` is (2, inputs, outputs), and `offsets` (2, all steps' rows, outputs)."""
        self._weight = weight.detach().to(offsets.dtype)
        self._rows: list[Tensor] = []
        offsets = _Gradient.apply(offsets, weight, self._rows)  # type: ignore[no-untyped-call]
        self._offsets = iter(offsets.split(sizes, dim=1))

    def __call__(self, rows: Tensor) -> Tensor:
        rows = rows.to(self._weight.dtype)
        if torch.is_grad_enabled():
            self._rows.append(rows.detach())
        return torch.baddbmm(next(self._offsets), rows, self._weight)


class _Gradient(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, offsets: Tensor, weight: Tensor, rows: list[Tensor]) -> Tensor:
        context.rows = rows
        return offsets

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        return gradient, torch.cat(context.rows, dim=1).mT @ gradient, None
