"""Run with `pytest -m gpu`."""

import pytest
import torch

from helpers import NEURAL, SMALL_DEMO, logged, medsyn, metrics_in, moments, require, train
from medsyn.data.corpus.batches import SentenceBatch
from medsyn.models.store import load_model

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


@pytest.mark.parametrize("name", ["elmo", "elmo_med2vec_in", "elmo_med2vec_out"])
def test_an_elmo_step_gives_the_cpus_loss_without_waiting_for_the_gpu(name, trained):
    require_gpus(1)
    model = load_model(trained(name) / "model").eval()
    batch = SentenceBatch.of([["no", "chest", "pain"], ["fever"]], [("4280",), ()])
    expected = model.loss(batch)
    torch.testing.assert_close(model.cuda().loss(batch).cpu(), expected, rtol=1e-3, atol=1e-3)
    for mode in ("default", "error"):  # the first pass compiles
        torch.cuda.set_sync_debug_mode(mode)
        try:
            with torch.autocast("cuda", torch.bfloat16):
                loss = model.train().loss(batch)
            loss.backward()
        finally:
            torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize("name", NEURAL)
def test_two_gpus_get_the_gradients_of_one(name, tmp_path):
    require_gpus(2)
    settings = ["trainer=gpu", "trainer.precision=32-true", "trainer.max_steps=1", "data.tune=null"]
    two = train(name, tmp_path / "two", *settings, "trainer.devices=2")
    one = train(name, tmp_path / "one", *settings, "trainer.accumulate_grad_batches=2")
    torch.testing.assert_close(moments(two, name), moments(one, name), rtol=1e-2, atol=1e-5)


@pytest.mark.parametrize("name", ["bert", "sentence_transformer", "hybrid", "word2vec"])
def test_evaluation_uses_the_trainers_gpu_and_agrees_with_the_cpu(name, trained, tmp_path):
    require_gpus(1)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.max_memory_allocated()
    for trainer in ("cpu", "gpu"):
        settings = [f"checkpoint={trained(name)}/model", f"trainer={trainer}", *SMALL_DEMO]
        medsyn("evaluate", *settings, f"out={tmp_path / trainer}")
    assert torch.cuda.max_memory_allocated() > before
    on_cpu, on_gpu = (metrics_in(tmp_path / trainer)["mrr"] for trainer in ("cpu", "gpu"))
    assert on_gpu == pytest.approx(on_cpu, abs=0.01)
