import pytest
import torch
from torch.nn import functional

from medsyn.models.ops.matmul import TILE, TiledMatrix, linear


@pytest.mark.parametrize("rows", [0, 1, 37, 41 * 23, 809])
@pytest.mark.parametrize("has_bias", [True, False])
def test_linear_has_torchs_values_and_gradients(rows, has_bias):
    torch.manual_seed(0)
    shapes = [(rows, 260), (300, 260), (300,)][: 2 + has_bias]
    arguments = [torch.randn(shape, requires_grad=True) for shape in shapes]
    weights = torch.randn(rows, 300)
    found, expected = (
        (outputs, torch.autograd.grad(outputs, arguments, weights))
        for outputs in (linear(*arguments), functional.linear(*arguments))
    )
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("shape", [(20, 30), (128, 300), (300, 2000)])
def test_a_tiled_matrix_takes_whole_tiles_and_others(shape):
    torch.manual_seed(0)
    matrix, bias = torch.randn(shape) / 9, torch.randn(shape[1])
    tiled = TiledMatrix(matrix)
    for rows in torch.randn(2 * TILE + 5, shape[0]).split(TILE):
        torch.testing.assert_close(tiled(rows), rows @ matrix, rtol=1e-4, atol=1e-4)
        torch.testing.assert_close(
            tiled(rows, bias, sigmoid=True), (rows @ matrix + bias).sigmoid()
        )
