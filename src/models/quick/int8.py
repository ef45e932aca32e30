"""A transformer's linear layers with a byte for each input and weight, through oneDNN.

The range of each input is fixed beforehand, on a sample. So a text's vector does not depend on its
batch, and the feed-forward network's hidden layer never needs to be in floats.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from medsyn.models.ops.matmul import product

Step = Callable[[Tensor], Tensor]

_MARGIN = 1.2  # of a range, beyond what the sample has
_SMOOTHING = 0.75  # how far an input's step follows its own range, and not its weights'
_LOUD_SHARE = 1 / 96  # of the feed-forward network's neurons
_LEAST_GELU = -0.17
_TINY = 1e-6

# Parts of oneDNN's lists of arguments.
_AS_IS = 1.0, 0  # a step and a zero
_FLOATS = *_AS_IS, torch.float32
_LINEAR: tuple[Any, ...] = "none", [], ""
_GELU: tuple[Any, ...] = "gelu", [], "none"


def has_quick_int8() -> bool:
    """Return whether the processor multiplies bytes more quickly than floats, through oneDNN."""
    return bool(torch.cpu.get_capabilities().get("avx2") and torch.backends.mkldnn.is_available())


def _largest_weight() -> int:
    """Return the largest code of a weight. Without VNNI, two products must fit in 16 bits."""
    found = torch.cpu.get_capabilities()
    return 127 if found.get("avx512_vnni") or found.get("avx_vnni") else 63


@dataclass
class Dense:
    """A linear layer in float32."""

    weight: Tensor
    """(outputs, inputs)"""
    bias: Tensor

    def __call__(self, rows: Tensor) -> Tensor:
        """Apply the layer to (rows, inputs)."""
        return product(rows, self.weight.T, self.bias)

    def in_bytes(self, sample: Tensor) -> Step:
        """Return the same layer in bytes, for rows like those of `sample`."""
        grid = _Grid.for_inputs(sample, self.weight)
        layer, to_codes = _ByteLayer(self, grid, sample), grid.coder()
        return lambda rows: layer(to_codes(rows))


@dataclass
class FeedForward:
    """Two linear layers in float32, with a GELU between them and a residual around them."""

    widen: Dense
    narrow: Dense

    def __call__(self, rows: Tensor) -> Tensor:
        """Return (rows, features) plus what the network makes of them."""
        return self.narrow(functional.gelu(self.widen(rows))).add_(rows)

    def in_bytes(self, sample: Tensor) -> Step:
        """Return the same network in bytes, for rows like those of `sample`, which it overwrites.

        oneDNN gives all of a layer's outputs one grid. A few neurons are many times louder than
        the others, so they form a network of their own.
        """
        grid = _Grid.for_inputs(sample, self.widen.weight)
        hidden = functional.gelu(self.widen(sample))
        by_loudness = hidden.amax(dim=0).argsort(descending=True, stable=True)

        def network(neurons: Tensor, bias: Tensor) -> Callable[[Tensor, Tensor], Tensor]:
            """Return a function that adds some neurons' output to the rows, given their codes."""
            own = hidden.index_select(1, neurons)
            between = _Grid.for_gelu(own)
            some = Dense(self.widen.weight[neurons], self.widen.bias[neurons])
            widen = _ByteLayer(some, grid, sample)
            weight = self.narrow.weight.index_select(1, neurons)
            narrow = _ByteLayer(Dense(weight, bias), between, own)
            return lambda rows, codes: narrow.add_to(rows, widen.with_gelu(codes, between))

        loud = math.ceil(_LOUD_SHARE * len(by_loudness))
        add_loud = network(by_loudness[:loud], torch.zeros_like(self.narrow.bias))
        add_quiet = network(by_loudness[loud:], self.narrow.bias)
        to_codes = grid.coder()

        def feed_forward(rows: Tensor) -> Tensor:
            """Add both networks' outputs to the rows."""
            codes = to_codes(rows)
            return add_quiet(add_loud(rows, codes), codes)

        return feed_forward


class _Grid(NamedTuple):
    """The 256 values that a feature may take: `(code - zero) * step`. Each is (features,) or ()."""

    step: Tensor
    zero: Tensor

    @classmethod
    def for_inputs(cls, sample: Tensor, weight: Tensor) -> "_Grid":
        """Give each input a step of its own, as SmoothQuant does (Xiao et al. 2023).

        The weights make up for the steps, so steps that differ much would leave them few bits.
        """
        centre = sample.mean(dim=0)
        reach = (sample - centre).abs_().amax(dim=0).clamp(min=_TINY)
        largest = weight.abs().amax(dim=0).clamp(min=_TINY)
        step = reach**_SMOOTHING / largest ** (1 - _SMOOTHING)
        step *= _MARGIN * (reach / step).max() / 127
        return cls(step, 128 - centre / step)

    @classmethod
    def for_gelu(cls, sample: Tensor) -> "_Grid":
        """Return one grid for all the outputs of a GELU, on which 0 is exact."""
        step = (_MARGIN * sample.max().clamp(min=0) - _LEAST_GELU) / 254
        return cls(step, (-_LEAST_GELU / step).ceil())

    def coder(self) -> Step:
        """Return a function that gives each feature of some rows the code of its nearest value."""
        shift, scale = self.zero + 0.5, 1 / self.step

        def to_codes(rows: Tensor) -> Tensor:
            """Round down with NumPy, whose cast is several times quicker than torch's."""
            places = torch.addcmul(shift, rows, scale).clamp_(0, 255)
            return torch.from_numpy(places.numpy().astype(np.uint8))

        return to_codes


class _ByteLayer:
    """A linear layer with weights in bytes, which takes the codes of its inputs on a grid."""

    def __init__(self, layer: Dense, grid: _Grid, sample: Tensor) -> None:
        """Round the weights, and choose the bias that keeps the sample's mean output."""
        weight, mean = layer.weight * grid.step, sample.mean(dim=0)
        scales = weight.abs().amax(dim=1).clamp(min=_TINY**2) / _largest_weight()
        codes = weight.div_(scales[:, None]).round_()
        unbiased = scales * (codes @ (mean / grid.step + grid.zero))
        self._bias = layer.bias + layer.weight @ mean - unbiased
        packed = torch.ops.onednn.qlinear_prepack(codes.to(torch.int8), list(sample.shape))
        self._weight = packed, scales, torch.zeros(len(codes), dtype=torch.int64)

    def __call__(self, codes: Tensor) -> Tensor:
        """Return the layer's outputs in float32."""
        product = torch.ops.onednn.qlinear_pointwise.default
        return cast(Tensor, product(codes, *_AS_IS, *self._weight, self._bias, *_FLOATS, *_LINEAR))

    def with_gelu(self, codes: Tensor, grid: _Grid) -> Tensor:
        """Return the GELU of the layer's outputs, as codes on a grid."""
        product = torch.ops.onednn.qlinear_pointwise.default
        output = float(grid.step), int(grid.zero), torch.uint8
        return cast(Tensor, product(codes, *_AS_IS, *self._weight, self._bias, *output, *_GELU))

    def add_to(self, rows: Tensor, codes: Tensor) -> Tensor:
        """Add the layer's outputs to some rows, in place."""
        product = torch.ops.onednn.qlinear_pointwise.binary
        adding = rows, self._bias, *_FLOATS, *_AS_IS, "sum", 1.0
        return cast(Tensor, product(codes, *_AS_IS, *self._weight, *adding, *_LINEAR))
