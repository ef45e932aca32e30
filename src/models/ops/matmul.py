"""Matrix products on the CPU, through oneDNN.

torch's default library is up to 2.4 times slower on AMD processors, and slow on any for the few
rows of a recurrent step. Everything here falls back to plain torch for other devices and types.

With AVX2, oneDNN's 1x1 convolution is a quarter quicker than its matrix product. But it picks a
kernel by the number of rows, and past 100 some are three times slower. So it gets them in tiles.
"""

import platform
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

_HAS_ONEDNN = torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")
_LEAST_WEIGHTS = 2**15  # below this, oneDNN's time to set up a new shape is not won back

TILE, _LEAST_TILE = 96, 40
_HAS_AVX2_AT_MOST = torch.backends.cpu.get_cpu_capability() == "AVX2"
_LEAST_DEPTH = 256  # of a matrix that the convolution is quicker with
_LEAST_ROWS = 8 * TILE  # to repay laying that out for one product
_LEAST_KERNEL = 2**19  # weights, to repay the cost of a call for one tile
_PLAIN_1X1 = [0, 0], [1, 1], [1, 1], 1  # padding, stride, dilation and groups


def is_plain_cpu(tensor: Tensor) -> bool:
    """Whether the tensor's matrix products run in float32 on the CPU, without autocast."""
    return tensor.is_cpu and tensor.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")


def product_dtype(tensor: Tensor) -> torch.dtype:
    """Return the type of a tensor's matrix products: that of mixed precision, or else its own."""
    kind = tensor.device.type
    is_mixed = torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind)
    return torch.get_autocast_dtype(kind) if is_mixed else tensor.dtype


def product(rows: Tensor, matrix: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `rows @ matrix + bias` without a gradient, through oneDNN where that is faster."""
    if not (_suits_onednn(matrix) and len(rows)):
        return functional.linear(rows, matrix.T, bias)
    if _suits_tiles(matrix) and len(rows) >= _LEAST_ROWS and matrix.T.is_contiguous():
        for tile in range(TILE, _LEAST_TILE - 1, -1):
            if len(rows) % tile == 0:
                return _product_by_conv(rows, tile, matrix.T[..., None, None], bias, "none")
    result: Tensor = torch.ops.mkldnn._linear_pointwise(rows, matrix.T, bias, "none", [], "")
    return result


def product_into(rows: Tensor, matrix: Tensor, out: Tensor) -> None:
    """Write `rows @ matrix` into `out`, for large float32 matrices on the CPU.

    On one thread NumPy's BLAS is the quickest. On more, its threads and torch's would spin against
    each other.
    """
    if torch.get_num_threads() == 1:
        np.matmul(rows.detach().numpy(), matrix.detach().numpy(), out=out.numpy())
    else:
        out.copy_(product(rows, matrix))


class TiledMatrix:
    """A matrix for many products without a gradient, of which most have `TILE` rows."""

    def __init__(self, matrix: Tensor) -> None:
        """Keep the matrix, and decide whether its products should run as 1x1 convolutions."""
        self._matrix = matrix
        self._has_kernel = _suits_tiles(matrix) and matrix.numel() >= _LEAST_KERNEL

    def __call__(self, rows: Tensor, bias: Tensor | None = None, sigmoid: bool = False) -> Tensor:
        """Return `rows @ matrix + bias`, or its sigmoid, by the fastest kernel for the shape."""
        matrix, activation = self._matrix, "sigmoid" if sigmoid else "none"
        if not _suits_onednn(matrix):
            result = functional.linear(rows, matrix.T, bias)
            return result.sigmoid_() if sigmoid else result
        if self._has_kernel and len(rows) == TILE:
            return _product_by_conv(rows, TILE, self._packed_weight, bias, activation)
        weight = matrix.T if self._has_kernel else self._packed_weight
        other: Tensor = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, activation, [], "")
        return other

    @cached_property
    def _packed_weight(self) -> Tensor:
        """A cached copy of the matrix in oneDNN's layout, to save making one per product."""
        weight, onednn = self._matrix.T, torch.ops.mkldnn
        if self._has_kernel:
            kernel, shape = weight.contiguous()[..., None, None], [1, weight.shape[1], 1, TILE]
            return cast(Tensor, onednn._reorder_convolution_weight(kernel, *_PLAIN_1X1, shape))
        return cast(Tensor, onednn._reorder_linear_weight(weight, TILE))


def has_quick_bfloat16() -> bool:
    """Return whether the processor multiplies bfloat16 itself. Emulating that would be slower."""
    has_instructions = _HAS_ONEDNN and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return bool(has_instructions and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def bfloat16_if_quick(is_allowed: bool) -> AbstractContextManager[object]:
    """Return a block in which the CPU multiplies in bfloat16, if that is allowed and quicker."""
    is_used = is_allowed and has_quick_bfloat16()
    return torch.autocast("cpu", torch.bfloat16, cache_enabled=False) if is_used else nullcontext()


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Apply `functional.linear` to (rows, features), through oneDNN where that is faster."""
    if not _suits_onednn(weight):
        return functional.linear(inputs, weight, bias)
    result: Tensor = _LinearFunction.apply(inputs, weight, bias)  # type: ignore[no-untyped-call]
    return result


class Linear(nn.Linear):
    """An `nn.Linear` that uses oneDNN where that is faster."""

    def forward(self, input: Tensor) -> Tensor:
        """Apply the linear layer to the last axis, through oneDNN where that is faster."""
        rows = linear(input.reshape(-1, self.in_features), self.weight, self.bias)
        return rows.view(*input.shape[:-1], self.out_features)


class _LinearFunction(torch.autograd.Function):
    """The autograd function of a linear layer whose products go through oneDNN."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        """Return `inputs @ weight.T + bias` through oneDNN, saving both for the gradient."""
        context.save_for_backward(inputs, weight)
        return product(inputs, weight.T, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        """Return the gradients of a linear layer's inputs, weight and bias, through oneDNN."""
        inputs, weight = context.saved_tensors
        gradient = gradient.contiguous()
        for_bias = gradient.sum(dim=0) if context.needs_input_grad[2] else None
        return product(gradient, weight), product(inputs.T, gradient).T, for_bias


def _suits_onednn(matrix: Tensor) -> bool:
    """Return whether oneDNN should multiply by the matrix: large, float32, on an x86 CPU."""
    return _HAS_ONEDNN and is_plain_cpu(matrix) and matrix.numel() >= _LEAST_WEIGHTS


def _suits_tiles(matrix: Tensor) -> bool:
    """Return whether a product is faster as a tiled convolution: on AVX2, for a tall matrix."""
    return _HAS_AVX2_AT_MOST and len(matrix) >= _LEAST_DEPTH


def _product_by_conv(
    rows: Tensor, tile: int, kernel: Tensor, bias: Tensor | None, activation: str
) -> Tensor:
    """Compute a matrix product, with bias and activation, as oneDNN's 1x1 convolution.

    Each tile of rows is given as an image of one line, with its channels last.
    """
    images = rows.contiguous().view(-1, 1, tile, rows.shape[1]).permute(0, 3, 1, 2)
    result: Tensor = torch.ops.mkldnn._convolution_pointwise(
        images, kernel, bias, *_PLAIN_1X1, activation, [], ""
    )
    return result.permute(0, 2, 3, 1).reshape(len(rows), -1)
