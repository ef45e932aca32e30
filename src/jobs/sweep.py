"""Hydra callbacks that end a sweep: with a table of its results, or with the whole report."""

from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from medsyn.eval.display import FIGURE_HEADINGS, figure_cells, print_table
from medsyn.eval.files import METRICS
from medsyn.eval.report.page import write_report
from medsyn.support.errors import exit_on_user_error
from medsyn.support.storage import read_json


class SweepTable(Callback):
    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        sweep = Path(str(config.hydra.sweep.dir))
        jobs = [path.parent for path in sweep.glob(f"*/{METRICS}")]
        jobs.sort(key=lambda job: (len(job.name), job.name))
        overrides = {job: list(OmegaConf.load(job / ".hydra" / "overrides.yaml")) for job in jobs}
        rows = []
        for job in jobs:
            varied = [
                item for item in overrides[job] if any(item not in o for o in overrides.values())
            ]
            rows.append([job.name, " ".join(varied), *figure_cells(read_json(job / METRICS))])
        if rows:
            print_table(f"Results in {sweep}", ["job", "settings", *FIGURE_HEADINGS], rows)


class SweepReport(Callback):
    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        with exit_on_user_error():
            print(f"Wrote {write_report(Path(str(config.hydra.sweep.dir)))}")
