"""`medsyn.train` and `medsyn.evaluate`."""

import logging
import os
import random
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hydra import compose, initialize_config_dir

import helpers
import medsyn
from helpers import TINY, gold_note, metrics_in, weights, write_jsonl
from medsyn import UserError
from medsyn.training.callbacks import Throughput

pytestmark = pytest.mark.slow

SMALL = ["data.source.patients=30"]
GOLD = [
    gold_note(f"g{number}", f"Has «{text}».", concept)
    for number, (text, concept) in enumerate(
        [("anemia", "A"), ("anaemia", "A"), ("low blood", "A"), ("gout", "B"), ("podagra", "B")]
    )
]
NOTES = [{"key": n, "text": f"Has gout and anemia, not podagra, on day {n}."} for n in range(9)]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_python_and_the_commands_give_the_same_weights_and_metrics(trained, tmp_path, capsys):
    by_command = trained("elmo")
    settings = ["split=test", "layer=1", *SMALL, "out=test"]
    helpers.medsyn("evaluate", f"checkpoint={by_command / 'model'}", *settings)
    capsys.readouterr()
    logging.root.handlers.clear()  # the command's

    run = medsyn.train("elmo", overrides=[*TINY["elmo"], *SMALL], out="run")
    assert run.metrics == metrics_in(by_command)
    assert all(weights(by_command)[key].equal(own) for key, own in weights(run.folder).items())
    assert medsyn.evaluate(run, split="test", layer=1).metrics == metrics_in(tmp_path / "test")
    assert capsys.readouterr().out == ""

    assert run.model_path == tmp_path / "run/model"
    assert run.load_model().view() == (run.metrics["layer"], run.metrics["pooling"])
    assert run.to_frame().equals(medsyn.load_results(run.folder))
    first_hits = run.rankings().query("hit").groupby("query_id")["rank"].min()
    assert (1 / first_hits).sum() / run.metrics["n"] == pytest.approx(run.metrics["mrr"])
    assert "Training elmo in" in (run.folder / "train.log").read_text()
    assert "synthetic" in repr(run)


def test_dataframes_give_what_their_files_give_and_stay_private(tmp_path):
    odd = tmp_path / 'Ménière\'s, "notes" ${x}'
    notes, gold = write_jsonl(odd / "n.jsonl", NOTES), write_jsonl(odd / "g.jsonl", GOLD)
    settings = {"model.dim": 8, "model.min_count": 1, "cache": tmp_path / "cache"}
    columns = {"id": "key"}
    from_files, from_frames = (
        medsyn.train("word2vec", notes, tune={"own": gold}, overrides=settings, out=out)
        for notes, gold, out in [(notes, gold, "a"), (pd.DataFrame(NOTES), pd.DataFrame(GOLD), "b")]
    )
    assert from_files.metrics == from_frames.metrics
    assert list(from_frames.metrics["parts"]) == ["own"]
    assert medsyn.evaluate(from_frames).metrics == from_frames.metrics
    assert medsyn.evaluate(from_files).metrics == from_files.metrics
    from_frames.report()
    written = [path for name in ("b", "cache", "outputs") for path in (tmp_path / name).rglob("*")]
    assert any(path.suffix == ".dataframe" for path in written)
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in written} == {0}

    unscored = medsyn.train("word2vec", pd.DataFrame(NOTES), columns=columns, overrides=settings)
    assert (unscored.metrics, unscored.to_frame()["model"].tolist()) == ({}, ["word2vec"])
    assert unscored.load_model().embed(["gout"]).shape == (1, 8)
    with pytest.raises(UserError, match="no rankings"):
        unscored.rankings()


def test_lists_make_a_sweep_that_trains_each_model_once(capsys):
    sweep = medsyn.train(
        ["elmo", "word2vec"], layer=[0, 1], pooling="avg", overrides=[*SMALL, "model.epochs=0"]
    )
    table = sweep.to_frame()
    assert table[["model", "layer"]].to_numpy().tolist() == [
        ["elmo", 0],
        ["elmo", 1],
        ["word2vec", 0],
    ]
    assert len(list(sweep.folder.glob("training/[!.]*"))) == 2
    assert sweep.best.metrics["mrr"] == table["mrr"].max()
    assert capsys.readouterr().out == ""
    with pytest.raises(UserError, match="Pick one job"):
        sweep.load_model()


def test_a_sweep_runs_through_a_launcher(tmp_path):
    gold = pd.DataFrame(GOLD)
    sweep = medsyn.evaluate(model="ngram", test=gold, overrides=["model.n=2,3", "launcher=local"])
    assert sweep.to_frame()[["model.n", "split"]].to_numpy().tolist() == [[2, "test"], [3, "test"]]
    with pytest.raises(UserError, match="No job ranked a tuning split"):
        _ = sweep.best


def test_a_call_leaves_the_callers_process_as_it_was(tmp_path, monkeypatch):
    def state():
        loggers = [
            logging.root,
            logging.getLogger("medsyn"),
            logging.getLogger("pytorch_lightning"),
        ]
        logs = [(each.level, each.handlers[:], each.propagate) for each in loggers]
        return logs, sys.argv[:], Path.cwd(), os.umask(0o022), random.getstate()

    own_log = logging.FileHandler("own.log", "w")
    monkeypatch.setattr(logging.root, "handlers", [own_log])
    monkeypatch.setattr(logging.getLogger("medsyn"), "level", logging.WARNING)
    logging.getLogger("medsyn").setLevel(logging.WARNING)
    (tmp_path / "own.yaml").write_text("mine: 1")
    os.umask(0o022)
    with initialize_config_dir(str(tmp_path), version_base="1.3"):
        before = state()
        medsyn.train("word2vec", overrides=[*SMALL, *TINY["word2vec"], "+misspelt=1"])
        medsyn.evaluate(model="ngram", tune=pd.DataFrame(GOLD), overrides="model.n=2,3")
        with pytest.raises(UserError):
            medsyn.train("word2vec", "absent.jsonl")
        assert state() == before
        assert compose("own").mine == 1
    logging.warning("Still open.")
    own_log.close()
    assert not own_log.filters
    [warning, last] = Path("own.log").read_text().splitlines()
    assert ("misspelt" in warning, last) == (True, "Still open.")


def test_an_interrupted_training_raises_as_python_does_and_can_be_run_again(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    settings = [*TINY["elmo"], *SMALL, "trainer.max_steps=2"]
    handler = signal.getsignal(signal.SIGINT)
    with monkeypatch.context() as patch:
        patch.setattr(Throughput, "on_train_batch_end", interrupt)
        with pytest.raises(KeyboardInterrupt):
            medsyn.train(overrides=settings, out="run")
    assert signal.getsignal(signal.SIGINT) == handler
    assert medsyn.train(overrides=settings, out="run").metrics


def test_results_outlive_a_later_job_in_their_folder_or_say_that_they_did_not():
    gold = pd.DataFrame(GOLD)
    first, second = (
        medsyn.evaluate(model="ngram", tune=gold, overrides={"model.n": n}, out="x") for n in (2, 3)
    )
    assert [each.to_frame()["model.n"].item() for each in (first, second)] == [2, 3]
    with pytest.raises(UserError, match="A later job"):
        first.rankings()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "elmoo"}, "elmoo"),
        ({"model": []}, "`model` is empty"),
        ({"notes": "absent.jsonl"}, "absent.jsonl does not exist"),
        ({"notes": 7}, "no existing path, and no DataFrame"),
        ({"notes": pd.DataFrame()}, "The DataFrame is empty"),
        ({"layer": 3}, "elmo has no view layer=3"),
        ({"overrides": ["model.dropuot=0"]}, "model.dropuot"),
        ({"overrides": ["-m"]}, "-m|EOF"),
        ({"overrides": [("seed", 1)]}, "Give `overrides` strings"),
        ({"out": "."}, "holds other things than a run"),
        ({"out": "mine.txt"}, "mine.txt"),
        ({"model": ["ngram"], "tune": "absent.jsonl"}, "^Job 0 failed: .*absent.jsonl"),
    ],
)
def test_a_mistake_raises_a_user_error(arguments, message):
    Path("mine.txt").touch()
    with pytest.raises(UserError, match=message):
        medsyn.train(**arguments)


def test_a_script_trains_on_two_ranks_without_lightnings_banners():
    settings = [*TINY["elmo"], *SMALL, "trainer=ddp_cpu", "trainer.max_steps=2"]
    script = f"import medsyn\nif __name__ == '__main__':\n    medsyn.train(overrides={settings})"
    Path("script.py").write_text(script)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    lines = (done.stdout + done.stderr).splitlines()
    assert [line for line in lines if not line.startswith("Training")] == []
