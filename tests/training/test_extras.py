"""Lightning and Hydra as their users know them."""

import csv
import json

import pytest
import torch

from helpers import (
    SMALL_DEMO,
    checkpoint,
    logged,
    medsyn,
    refusal,
    train,
    training,
    training_folder,
    weights,
)
from medsyn import load_model

QUICK = ["model.schedule=constant", "model.epochs=9", "data.tune=null"]


@pytest.mark.parametrize(
    ("short", "long"),
    [
        (["trainer.max_steps=3"], ["trainer.max_steps=20"]),
        (["model.epochs=1"], ["model.epochs=2"]),
        (["model.max_steps=16"], ["model.epochs=2"]),
        (["model.max_steps=13"], ["model.epochs=1"]),
        (["model.epochs=1"], ["model.max_steps=20"]),
    ],
)
def test_a_longer_run_goes_on_and_ends_as_if_it_had_been_long(short, long, tmp_path, capsys):
    train("context2vec", tmp_path / "a", *QUICK, *short)
    step = checkpoint(tmp_path / "a", "last", "context2vec")["global_step"]
    continued = train("context2vec", tmp_path / "a", *QUICK, *long)
    assert f"Going on from step {step} " in capsys.readouterr().out
    whole = train("context2vec", tmp_path / "b", *QUICK, *long)
    torch.testing.assert_close(weights(continued), weights(whole), rtol=0, atol=0)


def test_a_run_that_goes_on_is_still_scored_at_each_epoch(tmp_path):
    for steps in (4, 30):
        train("context2vec", tmp_path, "model.epochs=9", f"model.max_steps={steps}")
    logs = [csv.DictReader(log.read_text().splitlines()) for log in tmp_path.rglob("metrics.csv")]
    scored = sorted(int(row["step"]) + 1 for log in logs for row in log if row["tune/mrr"])
    assert scored == [4, 11, 22, 30]


def test_a_shorter_run_another_seed_and_a_sweep_over_lengths_start_anew(tmp_path, capsys):
    train("context2vec", tmp_path, *QUICK, "model.max_steps=3")
    train("context2vec", tmp_path, *QUICK, "model.max_steps=2")
    train("context2vec", tmp_path, *QUICK, "model.max_steps=4", "seed=1")
    medsyn(*training("context2vec", tmp_path, *QUICK, "model.max_steps=5,6"), "-m")
    assert "Going on" not in capsys.readouterr().out
    train("context2vec", tmp_path, *QUICK, "model.max_steps=7")
    assert len(list(tmp_path.rglob("went_on_from.json"))) == 1
    medsyn(*training("context2vec", tmp_path, *QUICK, "model.max_steps=6,7"), "-m")
    assert not list(tmp_path.rglob("went_on_from.json"))


def test_ckpt_path_resumes_the_optimiser_and_the_step(tmp_path):
    first = train("context2vec", tmp_path / "a", *QUICK, "model.max_steps=3")
    given = f"ckpt_path={training_folder(first, 'context2vec')}/checkpoints/last.ckpt"
    resumed = train("context2vec", tmp_path / "b", *QUICK, "model.max_steps=6", given)
    whole = train("context2vec", tmp_path / "c", *QUICK, "model.max_steps=6")
    torch.testing.assert_close(weights(resumed), weights(whole), rtol=0, atol=0)
    assert "Set model=context2vec" in refusal(*training("elmo", tmp_path / "d", given))
    changes = ["model.dim=4", "model.learning_rate=0.5", "optimizer=sgd"]
    message = refusal(*training("context2vec", tmp_path / "d", *QUICK, given, *changes))
    assert "another model.dim, model.learning_rate, optimizer." in message
    sweep = training("context2vec", first, *QUICK, given, "retrain=true")
    assert "would discard ckpt_path" in refusal(*sweep, "-m")


def test_a_checkpoint_from_float32_resumes_with_bfloat16(tmp_path):
    first = train("elmo", tmp_path / "a", "data.tune=null", "model.max_steps=1")
    given = f"ckpt_path={training_folder(first, 'elmo')}/checkpoints/last.ckpt"
    longer = ["data.tune=null", "model.max_steps=2", "model.bfloat16=true"]
    assert load_model(train("elmo", tmp_path / "b", *longer, given) / "model").settings.bfloat16


def test_a_resumed_model_holds_out_only_what_its_checkpoint_did_too(tmp_path):
    first = train("context2vec", tmp_path / "a", *QUICK, "model.max_steps=1")
    last = training_folder(first, "context2vec") / "checkpoints/last.ckpt"
    resumed = train(
        "context2vec", tmp_path / "b", *QUICK[:2], "model.max_steps=2", f"ckpt_path={last}"
    )
    held_out = [load_model(path).held_out for path in (first / "model", last, resumed / "model")]
    assert held_out[0]
    assert held_out == [held_out[0]] * 3, "the first training read what is now the tuning split"


@pytest.mark.parametrize("key", ["start_from", "model.med2vec", "model.warm_start.word2vec"])
def test_retrain_discards_no_model_that_any_job_of_its_sweep_names(key, tmp_path):
    sweep = ["model=ngram,elmo_med2vec_in", f"{key}=elsewhere,{tmp_path}/training/x/model"]
    message = refusal("train", "-m", *sweep, "retrain=true", f"out={tmp_path}")
    assert f"would discard {key}." in message


def test_callbacks_loggers_an_optimiser_a_scheduler_and_tags(tmp_path):
    chosen = ["callbacks=[learning_rate,every_epoch,model_summary]", "logger=tensorboard"]
    chosen += ["optimizer=sgd", "scheduler=cosine", "scheduler.num_warmup_steps=2", "tags=[a,2]"]
    profiler = "+trainer.profiler={_target_:pytorch_lightning.profilers.SimpleProfiler,filename:p}"
    train("elmo_med2vec_in", tmp_path, *chosen, profiler, "trainer.log_every_n_steps=1")
    rates = [float(row["lr-SGD"]) for row in logged(tmp_path, "elmo_med2vec_in") if row["lr-SGD"]]
    assert rates[:3] == pytest.approx([0, 0.01, 0.02])
    assert rates[-1] < 0.001
    assert "lr-SGD" not in logged(tmp_path, "med2vec")[0]
    folder = training_folder(tmp_path, "elmo_med2vec_in")
    assert len(list(folder.glob("logs/*/checkpoints/epoch=*.ckpt"))) == 2
    assert b"tune/mrr" in next(folder.rglob("events.out.*")).read_bytes()
    assert list(folder.rglob("fit-p.txt"))
    record = json.loads((tmp_path / "job.json").read_bytes())
    assert (record["tags"], record["choices"]["optimizer.momentum"]) == (["a", "2"], 0.9)


def test_early_stopping_and_a_plateau_watch_the_tuning_mrr(tmp_path):
    flat = ["optimizer=adamw", "optimizer.lr=0", "scheduler=plateau", "model.epochs=99"]
    train("med2vec", tmp_path, *flat, "callbacks=early_stopping")
    assert sum(bool(row["tune/mrr"]) for row in logged(tmp_path, "med2vec")) == 4


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (
            ["model=ngram", "+max_stesp=3", "seed=1", "trainer.max_steps=2"],
            "max_stesp, seed, trainer.max_steps",
        ),
        (["model=ngram", "+gpus=1", "+cpus=2", "+size=4", "model.n=${size}", "trainer=cpu"], None),
        (["-m", "model=ngram,word2vec", "seed=1", "callbacks=early_stopping"], "callbacks"),
    ],
)
def test_a_key_that_no_job_reads_is_named(arguments, named, tmp_path, capsys):
    medsyn("train", *arguments, *SMALL_DEMO, f"out={tmp_path}")
    warnings = [line for line in capsys.readouterr().out.splitlines() if "no job" in line]
    assert [line.split("reads ")[1].split(". Check")[0] for line in warnings] == [named] * bool(
        named
    )


def test_a_device_that_is_not_there_is_refused_by_every_command(tmp_path):
    assert "trainer.accelerator" in refusal(*training("ngram", tmp_path, "trainer.accelerator=tpu"))
    assert "trainer.accelerator" in refusal(
        "evaluate", "model=ngram", "trainer.accelerator=tpu", *SMALL_DEMO, f"out={tmp_path}"
    )
    assert "--device" in refusal("build", tmp_path, "--out", tmp_path / "i", "--device", "tpu")


def test_a_split_batch_is_the_total_of_a_step(tmp_path):
    common = ["data.tune=null", "model.epochs=1", "trainer.accumulate_grad_batches=2"]
    halves = train("elmo", tmp_path / "halves", *common, "model.batch_tokens=256")
    split = train("elmo", tmp_path / "split", *common, "split_batches=true")
    torch.testing.assert_close(weights(split), weights(halves), rtol=0, atol=0)
