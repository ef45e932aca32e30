"""What the commands leave in a log: no banner, tip or warning of Lightning's, and no redraw."""

import re
import subprocess

import pytest

from helpers import COMMAND, SMALL_DEMO, train, training, write_jsonl

NOISE = re.compile(r"\r|\x1b|[GT]PU available|Tip:|barebones|Trainer|\wWarning|distributed")


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        training("elmo", "out", "trainer.max_steps=3"),
        training("elmo", "out", "trainer.max_steps=3", "trainer=ddp_cpu"),
        ["evaluate", "model=ngram", *SMALL_DEMO],
        ["build", "notes.jsonl", "--out", "index", "--backbone", "none", "--vocabulary", "none"],
    ],
    ids=["train", "ranks", "evaluate", "build"],
)
def test_a_command_writes_only_its_own_plain_lines(arguments, tmp_path):
    texts = (f"Chest pain and a dry cough for {days} days." for days in range(30))
    write_jsonl(tmp_path / "notes.jsonl", [{"id": text, "text": text} for text in texts])
    done = subprocess.run([COMMAND, *arguments], cwd=tmp_path, capture_output=True, check=True)
    assert not NOISE.search(log := (done.stdout + done.stderr).decode()), log


def test_a_long_training_reports_its_step_and_loss_in_lines(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("medsyn.support.progress.SECONDS_BETWEEN_LINES", 0)
    train("elmo", tmp_path, "trainer.max_steps=3", "trainer.log_every_n_steps=1")
    out, err = capsys.readouterr()
    assert re.search(r"^Training: 2 of 3 steps, \d\d:\d\d left, train/loss \d\.\d{3}$", err, re.M)
    assert "\r" not in out + err
