"""Run with `pytest -m gpu`."""

import pytest
import torch

from helpers import (
    NEURAL,
    SMALL_DEMO,
    TINY_BERT,
    logged,
    medsyn,
    metrics_in,
    moments,
    require,
    tiny_model,
    train,
    with_words,
)
from medsyn import build_index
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


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.05), (torch.float16, 0.02)]
)
def test_elmos_gradients_are_the_cpus(dtype, tolerance):
    require_gpus(1)
    text = "no chest pain or fever since she fell at home"
    settings = "model.cell_dim=64", "model.dropout=0", "model.negatives=6", "model.cell_clip=0.5"
    model = with_words(tiny_model("elmo", *settings), text).train()
    batch = SentenceBatch.of([text.split()[start:] for start in (0, 2, 2, 5, 9)])

    def gradients(device):
        torch.manual_seed(0)  # the negatives are drawn on the host
        with torch.autocast("cuda", dtype, enabled=dtype != torch.float32):
            loss = model.to(device).loss(batch)
        return [each.cpu() for each in torch.autograd.grad(loss, model.bilm.lstms.parameters())]

    for found, expected in zip(gradients("cuda"), gradients("cpu"), strict=True):
        assert (found - expected).norm() < tolerance * expected.norm()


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


def test_a_build_embeds_on_the_gpu_and_agrees_with_the_cpu(demo, tmp_path):
    require_gpus(1)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.max_memory_allocated()
    options = {"backbone": TINY_BERT, "vocabularies": "none"}
    on_cpu = build_index(demo / "mimic", tmp_path / "cpu", device="cpu", **options)
    assert torch.cuda.max_memory_allocated() == before
    on_gpu = build_index(demo / "mimic", tmp_path / "gpu", **options)
    assert torch.cuda.max_memory_allocated() > before
    for query in ("shortness of breath", "short of breth"):
        expected, found = (
            {each.term: each.score for each in index.synonyms(query, top=top)}
            for index, top in ((on_cpu, 3), (on_gpu, 10))
        )
        assert expected
        assert {term: found.get(term) for term in expected} == pytest.approx(expected, abs=0.05)
