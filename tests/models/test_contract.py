"""What every model promises."""

import shutil
from importlib import resources

import numpy as np
import pytest

from helpers import MODELS, NEURAL, logged, marked, tiny_model, train
from medsyn.data.corpus.datamodule import NotesDataModule
from medsyn.data.files import DataFiles
from medsyn.models.api import check_model
from medsyn.models.neural import NeuralModel
from medsyn.models.store import load_model, save_model
from medsyn.training.cache import TrainingCache


@pytest.fixture(params=MODELS)
def model(request, trained):
    return load_model(trained(request.param) / "model")


def scores(model, view, pool, queries=None):
    """(queries, pool)"""
    scorer = model.scorer(view, pool)
    return scorer.score(pool if queries is None else queries)[:, scorer.columns]


def test_no_model_is_left_out_of_these_tests():
    configs = (resources.files("medsyn.conf") / "model").iterdir()
    assert sorted(file.name.removesuffix(".yaml") for file in configs if file.is_file()) == MODELS
    assert [name for name in MODELS if isinstance(tiny_model(name), NeuralModel)] == NEURAL


@pytest.mark.parametrize("name", NEURAL)
def test_the_loss_falls(name, tmp_path):
    out = train(name, tmp_path, "data.tune=null", "model.epochs=6", "trainer.log_every_n_steps=1")
    losses = [float(row["train/loss"]) for row in logged(out, name) if row["train/loss"]]
    quarter = len(losses) // 4
    assert np.mean(losses[-quarter:]) < 0.95 * np.mean(losses[:quarter])


@pytest.mark.parametrize("name", NEURAL)
def test_every_parameter_gets_a_gradient(name, trained, demo, tmp_path):
    model = load_model(trained(name) / "model").train()
    data = NotesDataModule(DataFiles(notes=demo / "mimic"), [], [], tmp_path)
    data.synsets = [["fever", "pyrexia"], ["fewer", "less"]]
    model.loss(next(iter(model.loader(data, seed=0)))).backward()
    parameters = model.named_parameters()
    assert [name for name, p in parameters if p.grad is None or not p.grad.any()] == []


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_and_moved_model_scores_as_it_did_in_memory(name, demo_gold, tmp_path, monkeypatch):
    in_memory, once = [], TrainingCache.once
    monkeypatch.setattr(
        TrainingCache, "once", lambda *args: in_memory.append(args[1]) or once(*args)
    )
    out = train(name, tmp_path / "out", "data.tune=null", "trainer.max_steps=3")
    model, moved = in_memory[0], load_model(shutil.move(out / "model", tmp_path / "moved"))
    shutil.rmtree(out)
    for view in model.views:
        expected = scores(model, view, demo_gold.mentions)
        assert expected.std() > 0
        np.testing.assert_array_equal(scores(moved, view, demo_gold.mentions), expected)


@pytest.mark.parametrize("name", ["word2vec", "med2vec", "context2vec", "elmo", "hybrid"])
def test_an_untrained_control_has_random_vectors_in_every_view(name, demo_gold, tmp_path):
    control = load_model(train(name, tmp_path, "model.epochs=0", "data.tune=null") / "model")
    assert all(scores(control, view, demo_gold.mentions).std() > 0 for view in control.views)


def test_a_model_folder_holds_no_pickle(model, tmp_path):
    save_model(model, tmp_path)
    assert {file.suffix for file in tmp_path.rglob("*.*")} <= {".json", ".safetensors"}


def test_a_second_call_gives_exactly_the_same_scores(model, demo_gold):
    for view in model.views:
        first, second = (scores(model, view, demo_gold.mentions) for _ in range(2))
        np.testing.assert_array_equal(second, first)


def test_the_published_contract_holds(model, demo_gold):
    # The hybrid takes long forms and hubness from the pool.
    check_model(model, demo_gold.mentions, reads_pool=model.name == "hybrid")


@pytest.mark.parametrize("name", sorted(set(MODELS) - {"ngram"}))
def test_strings_are_embedded_as_mentions_without_a_sentence(name, trained):
    model = load_model(trained(name) / "model")
    expected = model.embed([marked("«dyspnea»"), marked("«chest pain»", "m")], model.view())
    np.testing.assert_allclose(model.embed(["dyspnea", "chest pain"]), expected, atol=1e-6)
