"""Sweeps through submitit's local launcher and through Optuna."""

import json
import os
import signal
import subprocess

import yaml

from helpers import (
    COMMAND,
    SMALL_DEMO,
    children_of,
    medsyn,
    metrics_in,
    refusal,
    started,
    training,
    wait_for,
)

NOTE_GPUS = "+gpus_seen=${oc.env:CUDA_VISIBLE_DEVICES,all}"


def config_of(job):
    return json.loads((job / "run.json").read_bytes())["config"]


def report_of(sweep):
    medsyn("report", sweep)
    [page] = sweep.rglob("*.html")
    return page.read_text()


def test_parallel_jobs_share_each_training_and_outlive_one_that_fails(tmp_path):
    grid = ["model=elmo,word2vec", "layer=0,1", "pooling=avg,max", "model.epochs=1", *SMALL_DEMO]
    (tmp_path / "1/model").mkdir(parents=True)
    (tmp_path / "1/model/someone else's").touch()
    command = [COMMAND, "train", "launcher=local", "jobs=4", *grid, f"out={tmp_path}", "force=true"]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "3"}
    done = subprocess.run([*command, NOTE_GPUS], capture_output=True, text=True, env=environment)
    assert config_of(tmp_path / "0")["gpus_seen"] == "3"
    assert done.returncode == 1
    assert "error: Job 1 failed" in done.stderr

    logs = "".join(log.read_text() for log in tmp_path.glob(".submitit/*/*.out"))
    assert (logs.count("Training elmo in"), logs.count("Training word2vec in")) == (1, 1)
    assert logs.count("Skipped: word2vec has no view") == 2
    assert sorted(file.parent.name for file in tmp_path.glob("*/metrics.json")) == list("02345")
    assert "Job 1 failed" in report_of(tmp_path)


def test_a_killed_job_is_named_and_the_later_ones_still_run(tmp_path):
    settings = ["launcher=local", "jobs=1", "model.epochs=9999,1", NOTE_GPUS]
    with started(training("word2vec", tmp_path, *settings)) as process:
        wait_for(lambda: (tmp_path / "0/run.json").exists(), process)
        # submitit names a local job after the process that watches it.
        [watcher] = (int(folder.name) for folder in tmp_path.glob(".submitit/[0-9]*"))
        [job] = children_of(watcher)
        os.kill(job, signal.SIGKILL)
        errors = process.communicate()[1]
    assert process.returncode == 1
    assert "Job 0 failed: It was killed" in errors
    assert "Job 0 failed: It was killed" in report_of(tmp_path)
    assert config_of(tmp_path / "1")["gpus_seen"] == os.environ.get("CUDA_VISIBLE_DEVICES", "all")


def test_slurm_is_asked_for_gpus_only_by_the_cells_that_train(tmp_path, monkeypatch):
    """`sbatch` here keeps each script, and refuses the second."""
    sbatch = f'cd {tmp_path}; [ -e first ] && cp "$1" second && exit 1; cp "$1" first; echo job 7'
    for name, text in {"sbatch": sbatch, "srun": ""}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    grid = ["model=elmo,ngram,context2vec", "layer=0,1,2", "launcher=slurm", "trainer=multi_gpu"]
    command = [COMMAND, "train", *grid, f"out={tmp_path / 'out'}"]
    assert b"A job was refused" in subprocess.run(command, capture_output=True, timeout=120).stderr
    first, second = ((tmp_path / name).read_text() for name in ("first", "second"))
    for wanted in ("--array=0-1%", "--gpus-per-node=4", "--ntasks-per-node=4", "SRUN_CPUS_PER"):
        assert wanted in first
    for wanted in ("--array=0-6%", "--dependency=afterany:7", "--ntasks-per-node=1"):
        assert wanted in second
    assert "--gpus" not in second


def test_folders_that_would_hide_a_failure_are_refused(tmp_path):
    named = ("hydra.sweep.subdir=w${model.window}", "-m")
    assert "Leave hydra.sweep.subdir" in refusal(*training("word2vec", tmp_path), *named)


def test_a_search_finds_the_trial_with_the_highest_tuning_mrr(tmp_path):
    space = ["experiment=search", "hydra.sweeper.n_trials=4", "model.window=range(1,9)"]
    space += [f"hydra.sweeper.storage=sqlite:///{tmp_path}/trials.db"]
    medsyn(*training("word2vec", tmp_path, *space))
    found = yaml.safe_load((tmp_path / "optimization_results.yaml").read_bytes())
    mrr = {tmp_path / str(job): metrics_in(tmp_path / str(job))["mrr"] for job in range(4)}
    assert min(mrr.values()) < max(mrr.values()) == found["best_value"]
    best = config_of(max(mrr, key=mrr.get))
    assert found["best_params"] == {"model.window": best["model"]["window"]}


def test_a_search_with_nothing_to_maximise_says_so(tmp_path):
    space = ["experiment=search", "hydra.sweeper.n_trials=1", "model.window=range(1,9)"]
    assert "No trial" in refusal(*training("word2vec", tmp_path, *space, "data.tune=null"))
    assert "Set data.tune" in (tmp_path / "0/error.txt").read_text()
