"""Run with `pytest -m gpu`."""

import pytest
import torch

from helpers import NEURAL, checkpoint, logged, metrics_in, require, train

pytestmark = pytest.mark.gpu


def require_gpus(count):
    require(torch.cuda.device_count() >= count, f"{count} GPU(s)")


@pytest.mark.parametrize("precision", ["bf16-mixed", "16-mixed"])
@pytest.mark.parametrize("name", NEURAL)
def test_the_loss_falls_in_mixed_precision(name, precision, tmp_path):
    require_gpus(1)
    settings = [f"trainer.precision={precision}", "model.epochs=6", "trainer.log_every_n_steps=1"]
    train(name, tmp_path, "trainer=gpu", *settings)
    losses = [float(row["train/loss"]) for row in logged(tmp_path, name) if row["train/loss"]]
    quarter = len(losses) // 4
    assert sum(losses[-quarter:]) < 0.95 * sum(losses[:quarter])
    assert metrics_in(tmp_path)["mrr"] > 0


@pytest.mark.parametrize("name", NEURAL)
def test_two_gpus_get_the_gradients_of_one(name, tmp_path):
    require_gpus(2)
    settings = ["trainer=gpu", "trainer.precision=32-true", "trainer.max_steps=1", "data.tune=null"]
    two = train(name, tmp_path / "two", *settings, "trainer.devices=2")
    one = train(name, tmp_path / "one", *settings, "trainer.accumulate_grad_batches=2")
    states = [checkpoint(out, "last", name)["optimizer_states"][0]["state"] for out in (two, one)]
    torch.testing.assert_close(*states, rtol=1e-2, atol=1e-5)
