"""The part of figures.py that times the laptop ELMo's training until it ranks well."""

import csv
import shutil
import subprocess
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypedDict

from bench import Bench, Table
from builds import OURS, command_of
from measuring import COMMAND, run

from medsyn.support.storage import read_json

EARLIER = "5b1edb5"
"""The last commit whose laptop ELMo had an unbounded Word2vec, and trained in float32 alone."""
_LEAST_UNLIKE, _STEPS_BETWEEN_SCORES, _SECONDS_BETWEEN_POLLS = 0.25, 300, 0.2
_VIEW = "tune/L0_avg/"


class Reached(TypedDict):
    """A score on the tuning split, and how long after the command's start it was logged."""

    seconds: float
    step: int
    mrr: float
    unlike: float


def laptop_elmo(bench: Bench) -> Table:
    """Time `medsyn train` from the raw notes, beside the earlier code."""
    bar = bench.step("trigrams", partial(_trigrams_mrr, bench))
    ours, earlier = (
        bench.step(f"laptop-elmo-{side}", partial(_train, bench, side, bar), side == OURS)
        for side in (OURS, EARLIER)
    )
    return [
        ["", OURS, f"Commit {EARLIER}", "Ratio"],
        [
            "minutes",
            *(f"{each['seconds'] / 60:.1f}" for each in (ours, earlier)),
            f"{ours['seconds'] / earlier['seconds']:.2f}",
        ],
        ["steps of the language model", str(ours["step"]), str(earlier["step"]), ""],
        [f"MRR, where trigrams have {bar:.3f}", f"{ours['mrr']:.3f}", f"{earlier['mrr']:.3f}", ""],
        ["`mrr_unlike`", f"{ours['unlike']:.3f}", f"{earlier['unlike']:.3f}", ""],
    ]


def data_settings(bench: Bench) -> list[str]:
    """Return the settings that train on VAERS and score on its tuning split."""
    if bench.tiny:
        return ["data=demo", "data.source.patients=30"]
    coded = bench.corpora.parent / "coded"
    files = {"notes": "rest", "tune": "tune", "test": "test"}
    return ["data=files", *(f"data.{k}={coded}/vaers-{name}.jsonl.gz" for k, name in files.items())]


def _trigrams_mrr(bench: Bench) -> float:
    """Return the score to pass."""
    out = _emptied(bench.work / "trigrams")
    run([COMMAND, "evaluate", "model=ngram", *data_settings(bench), f"out={out}"])
    return float(read_json(out / "metrics.json")["mrr"])


def _train(bench: Bench, side: str, bar: float) -> Reached:
    """Train until a score passes, and return it. If none does, return the best."""
    out, cache = (_emptied(bench.work / "laptop-elmo" / name) for name in ("out", "cache"))
    command = [*command_of(bench, side), "train", "model=elmo", *data_settings(bench)]
    command += [f"trainer.val_check_interval={_STEPS_BETWEEN_SCORES}", f"cache={cache}"]
    command += [f"out={out}", *["trainer.max_steps=2"] * bench.tiny]
    scores: list[Reached] = []
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as training:
        try:
            while training.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    training.wait(_SECONDS_BETWEEN_POLLS)
                scores += _scores(out, time.perf_counter() - start)[len(scores) :]
                for score in scores:
                    if score["mrr"] > bar and score["unlike"] >= _LEAST_UNLIKE:
                        return score
        finally:
            training.kill()
    if training.returncode:
        raise subprocess.CalledProcessError(training.returncode, command)
    return max(scores, key=lambda score: score["mrr"])


def _scores(out: Path, seconds: float) -> list[Reached]:
    """Read layer 0's scores from the language model's log, as far as that is written."""
    logs = out.glob("training/elmo-*/logs/version_0/metrics.csv")
    whole_lines = "".join(log.read_text("utf-8") for log in logs).split("\n")[:-1]
    return [
        Reached(
            seconds=seconds,
            step=int(row["step"]) + 1,
            mrr=float(row[_VIEW + "mrr"]),
            unlike=float(row[_VIEW + "mrr_unlike"]),
        )
        for row in csv.DictReader(whole_lines)
        if row.get(_VIEW + "mrr")
    ]


def _emptied(folder: Path) -> Path:
    """Return a folder's path, after deleting whatever an earlier run left there."""
    shutil.rmtree(folder, ignore_errors=True)
    return folder
