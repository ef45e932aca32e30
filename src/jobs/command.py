"""Wraps a task as a Hydra command. A failed job of a sweep is recorded, and the others go on."""

import logging
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig
from submitit.core.utils import FailedJobError

from medsyn.eval.failures import write_failure
from medsyn.eval.files import ERROR
from medsyn.jobs import launchers, out_folder, ranks, visible_gpus
from medsyn.support.errors import UserError, exit_on_user_error, message_of
from medsyn.support.permissions import private

log = logging.getLogger(__name__)

_Task = Callable[[DictConfig], float | None]

_UNFINISHED = UserError("It was killed, or it is still running.")


def command(config_name: str, gpu_work: launchers.GpuWork) -> Callable[[_Task], Callable[[], None]]:
    """Like `hydra.main` for a packaged config, with support for several ranks and plain errors."""

    def decorate(task: _Task) -> Callable[[], None]:
        @wraps(task)
        def run(config: DictConfig) -> float | None:
            visible_gpus.restore()
            import_beside_configs(HydraConfig.get())
            _say_counts_once()
            accelerator = "cpu" if launchers.is_without_gpu() else config.trainer.accelerator
            # The outer one speaks before Hydra adds a line of its own.
            with exit_on_user_error(), ranks.join(accelerator) as is_first:
                if not is_first:
                    return None
                return _record_failure(task, config) if in_sweep() else task(config)

        def main() -> None:
            visible_gpus.remember()
            try:
                with private(), out_folder.claims, launchers.mended(gpu_work):
                    hydra.main("pkg://medsyn.conf", config_name, "1.3")(run)()
            except FailedJobError as error:
                raise UserError(
                    f"{str(error).strip()}\n\nA job was refused. Any others that were "
                    "submitted go on: `medsyn report` shows their results, and this command "
                    "resumes the rest."
                ) from None
            except MissingConfigException as error:
                if error.missing_cfg_file != "hydra/sweeper/optuna":
                    raise
                raise UserError(
                    "A search needs medsyn's optuna extra: pip install '.[optuna]'."
                ) from None
            except ValueError as error:
                if str(error) != "No trials are completed yet.":  # Optuna's
                    raise
                raise UserError(
                    "No trial gave a tuning MRR. Each job's error.txt says why."
                ) from None

        return main

    return decorate


def in_sweep() -> bool:
    """Whether this job is part of a Hydra multirun."""
    return HydraConfig.get().mode == RunMode.MULTIRUN


def in_search() -> bool:
    """Whether this job is a trial of a hyperparameter search, such as Optuna's."""
    return in_sweep() and "direction" in HydraConfig.get().sweeper


def job_folder() -> Path:
    """Return the output folder that Hydra gave this job."""
    return Path(HydraConfig.get().runtime.output_dir)


def _say_counts_once() -> None:
    """The jobs of a sweep read the same files. After the first, only their logs have the counts."""
    if in_sweep() and HydraConfig.get().job.num:
        for handler in logging.getLogger().handlers:
            if not isinstance(handler, logging.FileHandler):
                handler.addFilter(_is_no_count)


def _is_no_count(record: logging.LogRecord) -> bool:
    return record.levelno > logging.INFO or not record.name.startswith("medsyn.data.")


def import_beside_configs(hydra_config: Any) -> None:
    """Let a `_target_` name a module in a folder of Hydra's search path, as from --config-dir."""
    for source in hydra_config.runtime.config_sources:
        if source.schema == "file" and source.path not in sys.path:
            sys.path.append(source.path)


def _record_failure(task: _Task, config: DictConfig) -> float | None:
    """Run a sweep's job, and write any failure to error.txt instead of raising it.

    Hydra would hide the exception until the sweep's end, and then skip the table and the report.
    """
    write_failure(_UNFINISHED, job_folder())  # a killed job gets no chance to say so
    try:
        result = task(config)
    except Exception as error:
        is_bug = not isinstance(error, UserError | OSError)
        log.error("This job failed: %s", message_of(error), exc_info=is_bug)
        write_failure(error, job_folder())
        return None
    (job_folder() / ERROR).unlink()
    return result
