import pytest
import torch
from torch.nn import functional

from medsyn.models.ops.matmul import linear


@pytest.mark.parametrize("rows", [0, 1, 37])
@pytest.mark.parametrize("has_bias", [True, False])
def test_linear_has_torchs_values_and_gradients(rows, has_bias):
    torch.manual_seed(0)
    shapes = [(rows, 200), (300, 200), (300,)][: 2 + has_bias]
    arguments = [torch.randn(shape, requires_grad=True) for shape in shapes]
    weights = torch.randn(rows, 300)
    found, expected = (
        (outputs, torch.autograd.grad(outputs, arguments, weights))
        for outputs in (linear(*arguments), functional.linear(*arguments))
    )
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)
