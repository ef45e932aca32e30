"""`logger=wandb`. It gets numbers and an allow-list of settings, never text, ids or paths.

Only `public_data` sends more: the report, with its tables of results and errors, and its plots.
"""

import logging
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from pytorch_lightning.loggers import Logger, WandbLogger

from medsyn.eval.report.page import write_report
from medsyn.jobs.config import settings_of
from medsyn.jobs.overrides import overridden_keys
from medsyn.jobs.tracking import Shareable, Tracker
from medsyn.support.errors import UserError
from medsyn.support.storage import build_once, fingerprint

log = logging.getLogger(__name__)

_STEP = "trainer/global_step"


@contextmanager
def _tolerate_lost_wandb() -> Iterator[None]:
    """Carry on if wandb's helper process has died, as it does on SLURM's SIGTERM.

    A job that failed for that reason would not be resumed.
    """
    try:
        yield
    except ConnectionError:
        _warn_of_loss()


@cache
def _warn_of_loss() -> None:
    """Warn, once in a process, that wandb's own process has ended and the job goes on."""
    log.warning("Warning: wandb's process has ended. The job goes on without it.")


class _Logger(WandbLogger):
    """Lightning's wandb logger, made to outlive wandb's own process."""

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        """Send training metrics to wandb, and carry on if its process has died."""
        with _tolerate_lost_wandb():
            super().log_metrics(metrics, step)


@dataclass(kw_only=True)
class WandbTracker(Tracker):
    """Logs to Weights & Biases as well as to CSV: one run for each job, and one for the sweep."""

    project: str
    entity: str | None
    group: str | None
    offline: bool
    public_data: bool = False

    @contextmanager
    def run(self, out: Path, job: Path, settings: Shareable, tags: Sequence[str]) -> Iterator[None]:
        """Open a wandb run for one job, for the length of the block.

        A job that is killed leaves its id, and goes on in the same run. A rerun gets a new one.
        """
        attempt = out / "wandb" / "unfinished" / fingerprint([job.name, settings])
        name = _run_name(settings) + ("" if job == out else f" #{job.name}")
        described = {"name": name, "job_type": "job", "config": settings, "tags": tags}
        try:
            with self._open(
                out, _stored_name(attempt, secrets.token_hex(8)), **described
            ) as self._run:
                self._run.define_metric(_STEP)
                self._run.define_metric("*", step_metric=_STEP)
                yield
                if job == out:
                    self._send_report(self._run, out)
        except Exception:
            shutil.rmtree(attempt)
            raise
        shutil.rmtree(attempt)

    def loggers(self, training: Path, prefix: str) -> list[Logger]:
        """Return a training's usual Lightning loggers, and one that writes to the wandb run."""
        logger = _Logger(experiment=self._run, save_dir=training, prefix=prefix)
        return [*super().loggers(training, prefix), logger]

    def log(self, numbers: Mapping[str, float], settings: Shareable | None = None) -> None:
        """Put a job's final metrics in the wandb run's summary, and settings in its config."""
        with _tolerate_lost_wandb():
            self._run.config.update(settings or {}, allow_val_change=True)
            self._run.summary.update(dict(numbers))

    def log_sweep(self, out: Path, rows: Sequence[Shareable], tags: Sequence[str]) -> None:
        """Upload a sweep's table of results as a wandb run of its own, with any public report."""
        with self._open(out, None, name="results", job_type="sweep", tags=tags) as run:
            import wandb

            # A `wandb.Table` is staged outside the run's folder, whose record then holds that path.
            table = pd.DataFrame(rows, dtype=object).to_html(
                index=False, na_rep="", float_format=str
            )
            run.log({"sweep/results": wandb.Html(table, data_is_not_path=True)})
            self._send_report(run, out)

    def _send_report(self, run: Any, out: Path) -> None:
        """Write the report and upload its page and tables, but only if `public_data` is set."""
        if not self.public_data:
            return
        import wandb

        try:
            page = write_report(out)
        except UserError as error:
            log.warning(f"Warning: wandb gets no report. {error}")
            return
        html = wandb.Html(page.read_text("utf-8"), inject=False, data_is_not_path=True)
        report: dict[str, Any] = {"report/page": html}
        for table in sorted(page.parent.glob("*.csv")):
            report[f"report/{table.stem}"] = wandb.Table(dataframe=pd.read_csv(table))
        run.log(report)

    @contextmanager
    def _open(self, out: Path, identity: str | None, **description: Any) -> Iterator[Any]:
        """Yield a wandb run that records no console, code or host details, and then finish it."""
        os.environ["WANDB_ERROR_REPORTING"] = "false"  # read on import
        import wandb

        # By default wandb records the console, the command line, the host and the git state.
        private = wandb.Settings(
            console="off",
            host="medsyn",
            disable_code=True,
            disable_git=True,
            save_code=False,
            quiet=True,
            x_disable_machine_info=True,
            x_disable_meta=True,
            x_disable_stats=True,
            x_save_requirements=False,
        )
        # The name of `out` may be patient data.
        started = f"{datetime.now():%Y-%m-%d %H:%M} {secrets.token_hex(2)}"
        group = self.group or _stored_name(out / "wandb" / "group", started)
        with settings_of("logger", wandb.Error):
            run = wandb.init(
                project=str(self.project),  # Hydra reads 2026 as a number
                entity=self.entity and str(self.entity),
                group=str(group),
                id=identity,
                resume="allow",
                dir=out,
                mode="offline" if self.offline else None,  # None leaves it to WANDB_MODE
                settings=private,
                **description,
            )
        # Not `with run`, which prints the traceback. Left open, a run takes the next job's logs.
        exit_code = 1
        try:
            yield run
            exit_code = 0
        finally:
            with _tolerate_lost_wandb():
                run.finish(exit_code)


def _run_name(settings: Shareable) -> str:
    """Name a wandb run after its model and the uploadable settings that the user overrode."""
    typed = {key.replace(".", "/") for key in overridden_keys()} - {"model"}
    named = [f"{key.rpartition('/')[2]}={settings[key]}" for key in settings if key in typed]
    return " ".join([settings["model"], *named])


def _stored_name(folder: Path, name: str) -> str:
    """Return the name that is stored in `folder`, after storing `name` if there is none yet."""
    kept = build_once(folder, lambda partial: (partial / "name").write_text(name, "ascii"))
    return (kept / "name").read_text("ascii")
