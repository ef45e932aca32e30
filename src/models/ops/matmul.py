"""Matrix products on the CPU, through oneDNN.

torch's default library is up to 2.4 times slower on AMD processors, and slow on any for the few
rows of a recurrent step. Everything here falls back to plain torch for other devices and types.
"""

import platform
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_HAS_ONEDNN = torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")
_LEAST_WEIGHTS = 2**15  # below this, oneDNN's time to set up a new shape is not won back
_TYPICAL_ROWS = 128


def is_plain_cpu(tensor: Tensor) -> bool:
    """Whether the tensor's matrix products run in float32 on the CPU, without autocast."""
    return tensor.is_cpu and tensor.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")


def product(rows: Tensor, matrix: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `rows @ matrix + bias`, without a gradient. `matrix` may come from `packed`."""
    if matrix.is_mkldnn or (_suits_onednn(matrix) and len(rows)):
        weight = matrix if matrix.is_mkldnn else matrix.T
        result: Tensor = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
        return result
    return functional.linear(rows, matrix.T, bias)


def packed(matrix: Tensor) -> Tensor:
    """Copy a matrix into oneDNN's layout once, which `product` would otherwise do on each call."""
    if not _suits_onednn(matrix):
        return matrix
    copy: Tensor = torch.ops.mkldnn._reorder_linear_weight(matrix.T, _TYPICAL_ROWS)
    return copy


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Apply `functional.linear` to (rows, features), through oneDNN where that is faster."""
    if not _suits_onednn(weight):
        return functional.linear(inputs, weight, bias)
    result: Tensor = _Linear.apply(inputs, weight, bias)  # type: ignore[no-untyped-call]
    return result


class Linear(nn.Linear):
    """An `nn.Linear` that uses oneDNN where that is faster."""

    def forward(self, input: Tensor) -> Tensor:
        rows = linear(input.reshape(-1, self.in_features), self.weight, self.bias)
        return rows.view(*input.shape[:-1], self.out_features)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs, weight)
        return product(inputs, weight.T, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        inputs, weight = context.saved_tensors
        gradient = gradient.contiguous()
        for_bias = gradient.sum(dim=0) if context.needs_input_grad[2] else None
        return product(gradient, weight), product(inputs.T, gradient).T, for_bias


def _suits_onednn(matrix: Tensor) -> bool:
    return _HAS_ONEDNN and is_plain_cpu(matrix) and matrix.numel() >= _LEAST_WEIGHTS
