"""Hydra callbacks around a sweep. It ends with a table of its results, or with the whole report."""

import sys
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from medsyn.eval.display import FIGURE_HEADINGS, figure_cells
from medsyn.eval.files import ERROR, METRICS, jobs_with, read_failures, remove_result
from medsyn.eval.report.page import write_report
from medsyn.support.errors import exit_on_user_error
from medsyn.support.storage import read_json
from medsyn.support.terminal import print_table


class SweepTable(Callback):
    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        """An earlier sweep's jobs would pass for this one's. Its trainings stay, for reuse."""
        sweep = _folder(config)
        for job in jobs_with(METRICS, sweep) + jobs_with(ERROR, sweep):
            remove_result(job)
        for failure in sweep.glob(f"training/*/{ERROR}"):
            failure.unlink()

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        sweep = _folder(config)
        jobs = jobs_with(METRICS, sweep)
        overrides = {job: list(OmegaConf.load(job / ".hydra" / "overrides.yaml")) for job in jobs}
        rows = []
        for job in jobs:
            varied = [
                item for item in overrides[job] if any(item not in o for o in overrides.values())
            ]
            rows.append([job.name, " ".join(varied), *figure_cells(read_json(job / METRICS))])
        if rows:
            print_table(f"Results in {sweep}", ["job", "settings", *FIGURE_HEADINGS], rows)
        if failures := read_failures(sweep):
            sys.exit("\n".join(f"error: {failure}" for failure in failures))


class SweepReport(Callback):
    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        if jobs_with(METRICS, _folder(config)):
            with exit_on_user_error():
                print(f"Wrote {write_report(_folder(config))}")


def _folder(config: DictConfig) -> Path:
    return Path(str(config.hydra.sweep.dir))
