"""The tuned recurrences against the plain one, and its gradient against finite differences."""

import shutil
from functools import partial

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import require, tiny_model
from medsyn.models.elmo.fast import inference
from medsyn.models.elmo.fast.batched import run_batched
from medsyn.models.elmo.fast.cell import Cell, fused_cell
from medsyn.models.elmo.fast.prefix_tree import PrefixTree
from medsyn.models.elmo.lstm import ProjectedLstm
from medsyn.models.ops.threads import run_in_parallel


def random_lstm(cell_dim, dim):
    sizes = (f"model.cell_dim={cell_dim}", f"model.projection_dim={dim}")
    clips = ("model.cell_clip=0.8", "model.projection_clip=0.3")  # so that both often bind
    lstm = ProjectedLstm(dim, tiny_model("elmo", *sizes, *clips).settings)
    with torch.no_grad():
        for values in (lstm.bias, lstm.start_hidden, lstm.start_cell):
            values.normal_()
    return lstm


def batched(lstm, inputs, sizes, cell):
    return run_batched(lstm._stacked_directions(), lstm._clips, sizes, inputs, cell)


def with_gradients(lstm, inputs, outputs):
    weights = torch.randn(outputs.shape, generator=torch.Generator().manual_seed(1))
    return outputs, torch.autograd.grad(outputs, [inputs, *lstm.parameters()], weights)


@pytest.mark.parametrize(("cell_dim", "dim"), [(5, 3), (512, 64)], ids=["torch", "oneDNN"])
@settings(max_examples=12)
@given(sizes=st.lists(st.integers(1, 9), min_size=2, max_size=7))
def test_the_tuned_recurrences_have_the_plain_ones_outputs_and_gradients(cell_dim, dim, sizes):
    lstm, sizes = random_lstm(cell_dim, dim), sorted(sizes, reverse=True)
    words, lookup = torch.randn(2, 4, dim), torch.randint(4, (2, sum(sizes)))
    inputs = words.take_along_dim(lookup[..., None], dim=1).requires_grad_()
    expected = with_gradients(lstm, inputs, lstm.run_plain(inputs, sizes, lstm.start_state)[0])
    assert 0 < (expected[0].abs() == 0.3).float().mean() < 1
    found = with_gradients(lstm, inputs, batched(lstm, inputs, sizes, Cell()))
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=2e-5)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inference, "TILE", 4)
        found = with_gradients(lstm, inputs, lstm(inputs, sizes))
        torch.testing.assert_close(found, expected, rtol=1e-4, atol=2e-5)
        with torch.no_grad():
            unpacked = lstm(inputs, sizes)
            with lstm.frozen():
                shared = lstm(inputs, sizes, lookup), lstm(words, sizes, lookup, by_word=True)
                for outputs in (unpacked, lstm(inputs, sizes), *shared):
                    torch.testing.assert_close(outputs, expected[0])


def test_two_threads_take_a_direction_each_and_give_the_same():
    lstm, sizes, threads = random_lstm(512, 64), [5, 4, 4, 1], torch.get_num_threads()
    inputs = torch.randn(2, sum(sizes), 64, requires_grad=True)
    expected = with_gradients(lstm, inputs, lstm.run_plain(inputs, sizes, lstm.start_state)[0])
    torch.set_num_threads(2)
    try:
        assert run_in_parallel([torch.get_num_threads] * 2) == [1, 1]
        found = with_gradients(lstm, inputs, lstm(inputs, sizes))
        with torch.inference_mode():
            torch.testing.assert_close(lstm(inputs, sizes), expected[0])
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=2e-5)


def test_the_batched_recurrences_gradient_is_right():
    lstm, sizes = random_lstm(3, 2).double(), [3, 2, 2, 1]
    inputs = torch.randn(2, sum(sizes), 2, dtype=torch.float64, requires_grad=True)
    # gradcheck nudges the parameters in place.
    assert torch.autograd.gradcheck(lambda *_: lstm(inputs, sizes), (inputs, *lstm.parameters()))


def test_sentences_share_rows_only_while_they_agree():
    # 1 2 3, 1 4 3 and 1 2, step by step
    shared = PrefixTree.of(torch.tensor([1, 1, 1, 2, 4, 2, 3, 3]), [3, 3, 2])
    assert shared.parents.tolist() == [-1, 0, 0, 1, 2]
    assert [(each.start, each.stop) for each in shared.tiles(9)] == [(0, 1), (1, 3), (3, 5)]
    assert shared.of_row.tolist() == [0, 0, 0, 1, 2, 1, 3, 4]


def test_where_compiling_fails_the_plain_cell_is_used(monkeypatch, caplog):
    def without_a_compiler(graph, inputs):
        raise OSError("no compiler")

    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=without_a_compiler))
    assert fused_cell.__wrapped__(torch.device("cpu")) == Cell()
    assert "could not be compiled" in caplog.text
    torch.compiler.reset()


def test_the_fused_cell_compiles_once_for_all_sizes_and_agrees_in_bf16():
    require(shutil.which("g++"), "a C++ compiler")
    lstm, fused = random_lstm(16, 8), fused_cell(torch.device("cpu"))

    def run(sizes, cell):
        torch.manual_seed(0)
        inputs = torch.randn(2, sum(sizes), 8, requires_grad=True)
        with torch.autocast("cpu", torch.bfloat16):
            outputs = batched(lstm, inputs, sizes, cell)
        assert outputs.dtype == torch.bfloat16
        return with_gradients(lstm, inputs, outputs.float())

    assert fused != Cell()
    run([5, 5, 3], fused)
    with torch.compiler.set_stance("fail_on_recompile"):
        for sizes in ([9, 8, 4, 2, 1], [1, 1]):
            torch.testing.assert_close(run(sizes, fused), run(sizes, Cell()), rtol=0.02, atol=0.02)
