import json

import numpy as np
import pytest
import torch
from torch.nn import functional

from helpers import (
    SMALL_DEMO,
    TINY,
    compose_config,
    logged,
    medsyn,
    refusal,
    train,
    training,
    training_folder,
    weights,
)
from medsyn import load_model
from medsyn.jobs.config import build
from medsyn.models.elmo.mimick import WordLoader
from medsyn.models.ops.matmul import has_quick_bfloat16
from medsyn.training.start import settle_start

WARM = [each for each in TINY["elmo"] if "warm_start" not in each]
WARM += ["model.warm_start.word2vec.min_count=1", "model.warm_start.epochs=1"]
WARM += ["data.source.patients=30", "data.tune=null"]


def encoder_weights(folder):
    model = load_model(folder / "model")
    return (model.bilm if hasattr(model, "bilm") else model).word_encoder.state_dict()


def test_the_encoder_learns_word2vecs_vectors(tmp_path):
    wide = ["model.filters=[[2,32],[3,96]]", "model.epochs=12", "model.learning_rate=0.02"]
    model = load_model(train("mimick", tmp_path, *wide, "data.tune=null") / "model")
    words = model.vocabularies["words"]
    encoded = torch.from_numpy(model.embed(words[:100]))
    assert functional.cosine_similarity(encoded, model.targets[:100]).mean() > 0.7
    assert not any(character.isdigit() for word in words for character in word)
    lengths = model.targets.norm(dim=1)
    assert lengths[0] < lengths[-1] / 2


def test_an_epoch_has_each_word_by_the_root_of_its_count_and_resumes_anywhere():
    loader = WordLoader([9, 0, 1, 10**6], batch_words=5, seed=0)
    batches = [batch.rows for batch in loader.batches(epoch=1)]
    assert np.bincount(np.concatenate(batches)).tolist() == [3, 0, 1, 32]
    assert len(batches) == len(loader)
    assert [batch.rows for batch in loader.batches(1, start=3, stride=2)] == batches[3::2]


@pytest.mark.parametrize("name", ["elmo", "elmo_med2vec_out"])
def test_elmo_starts_from_the_warm_encoder_and_says_so(name, tmp_path):
    brief = ["model.max_steps=1", "model.schedule=constant", "model.warm_rate=0.01"]
    # The share holds for a rate from the optimiser's own config too.
    another_optimiser = ["model.learning_rate=1", "optimizer=adamw", "optimizer.lr=0.02"]
    another_optimiser += ["optimizer.weight_decay=0"]
    brief += another_optimiser if name == "elmo" else ["model.med2vec.epochs=1"]
    medsyn("train", f"model={name}", *WARM, *brief, f"out={tmp_path}")
    warm, start = encoder_weights(tmp_path), encoder_weights(training_folder(tmp_path, "mimick"))
    # Adam's first step moves a weight by its rate.
    moved = max(float((warm[key] - start[key]).abs().max()) for key in start)
    assert moved == pytest.approx(0.02 * 0.01, rel=0.01)
    assert load_model(tmp_path / "model").title.endswith(", warm start")


@pytest.mark.parametrize(
    "override",
    [
        *("model.epochs=0", "model.max_steps=0", "trainer.max_epochs=0", "trainer.max_steps=0"),
        *("model.inputs=words", "model.warm_start=null", "model.warm_start.epochs=0"),
        "preset=original",
    ],
)
def test_controls_word_inputs_and_the_papers_setting_start_cold(override):
    config = compose_config("model=elmo", override)
    settle_start(model := build(config.model, "model"), config)
    assert (model.prerequisites, "warm" in model.title) == ((), False)


def trained_in(out):
    return sorted(folder.name.partition("-")[0] for folder in out.glob("training/[!.]*"))


@pytest.mark.slow
def test_a_trainer_that_takes_no_step_gives_the_same_control_as_no_epoch(tmp_path):
    command = ["train", "model=elmo_med2vec_in", *WARM, "model.med2vec.epochs=0"]
    medsyn(*command, "trainer.max_steps=0", f"out={(capped := tmp_path / 'capped')}")
    medsyn(*command, "model.epochs=0", f"out={(control := tmp_path / 'control')}")
    assert trained_in(capped) == ["elmo_med2vec_in", "med2vec"]
    torch.testing.assert_close(weights(capped), weights(control), rtol=0, atol=0)
    medsyn("evaluate", f"checkpoint={capped}/model", *SMALL_DEMO, f"out={tmp_path / 'scored'}")
    record = json.loads((tmp_path / "scored/job.json").read_bytes())
    assert (record["title"], record["untrained"]) == ("ELMo + Med2vec In", True)


@pytest.mark.slow
def test_a_resumed_checkpoint_trains_no_prerequisite_again(tmp_path, capsys):
    command = ["train", "model=elmo_med2vec_in", *WARM, "model.med2vec.epochs=1"]
    command += ["model.schedule=constant"]
    first, resumed, whole = (tmp_path / name for name in ("first", "resumed", "whole"))
    medsyn(*command, "model.max_steps=2", "data.test=null", f"out={first}")
    last = training_folder(first, "elmo_med2vec_in") / "checkpoints/last.ckpt"
    command += ["model.max_steps=4", f"ckpt_path={last}", f"out={resumed}"]
    medsyn(*command, "--dry-run")
    assert "1 training(s)" in capsys.readouterr().out
    medsyn(*command, "data.test=null")
    assert trained_in(resumed) == ["elmo_med2vec_in"]
    assert load_model(resumed / "model").title.endswith(", warm start")
    medsyn(*command[:-2], "data.test=null", f"out={whole}")
    torch.testing.assert_close(weights(resumed), weights(whole), rtol=0, atol=0)


def test_an_error_of_the_warm_start_names_its_setting_in_full(tmp_path):
    too_high = "model.warm_start.word2vec.min_count=100000"
    message = refusal("train", "model=elmo", *WARM, too_high, f"out={tmp_path}")
    assert "lower model.warm_start.word2vec.min_count" in message


def test_a_warm_start_of_another_kind_or_shape_is_refused(trained, tmp_path):
    def message(name, *more):
        folder = f"model.warm_start={trained(name)}/model"
        return refusal(*training("elmo", tmp_path, folder, *more))

    assert "holds a word2vec model" in message("word2vec")
    assert "Set model.character_dim to match" in message("mimick", "model.character_dim=5")


@pytest.mark.parametrize("name", ["mimick", "elmo"])
def test_bfloat16_changes_the_losses_a_little_and_only_where_it_is_quick(name, tmp_path):
    def losses(is_allowed):
        settings = ["model.max_steps=5", "trainer.log_every_n_steps=1", "data.tune=null"]
        out = train(name, tmp_path / is_allowed, f"model.bfloat16={is_allowed}", *settings)
        return [float(row["train/loss"]) for row in logged(out, name) if row["train/loss"]]

    mixed, plain = losses("true"), losses("false")
    assert mixed == pytest.approx(plain, rel=0.02)
    assert (mixed != plain) == has_quick_bfloat16()
