"""Runs a task under Hydra. A failed job of a sweep is recorded, and the others go on."""

import logging
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from medsyn.eval.failures import write_failure
from medsyn.eval.files import ERROR
from medsyn.jobs import launchers, out_folder, ranks
from medsyn.jobs.config import build
from medsyn.jobs.overrides import CONFIGS, HYDRA_VERSION
from medsyn.models.interface import UnknownViewError
from medsyn.models.vectors import VectorModel
from medsyn.support.errors import UserError, exit_on_user_error, message_of
from medsyn.support.permissions import private

log = logging.getLogger(__name__)

_UNFINISHED = UserError("It was killed, or it is still running.")


@dataclass(frozen=True)
class Command:
    """A task and its packaged config, which the command line and the Python API both run."""

    config_name: str
    task: Callable[[DictConfig], float | None]
    share_gpu_work: Collection[str] = ()
    """Jobs that differ only in these keys do the same work on a GPU, so only the first gets one."""

    def main(self) -> None:
        """Let Hydra run the task once, or as a sweep, with the overrides in `sys.argv`."""
        with self.launching():
            hydra.main(CONFIGS, self.config_name, HYDRA_VERSION)(self.run_job)()

    @contextmanager
    def launching(self) -> Iterator[None]:
        """Within the block, keep new files private and patch the launchers. Then release `out`."""
        with private(), out_folder.claims, launchers.patched(self._gpu_work):
            yield

    def run_job(self, config: DictConfig) -> float | None:
        """Run the task for one Hydra job and return its score. Ranks above 0 only help to train."""
        launchers.restore_visible_gpus()
        _add_config_folders_to_path(HydraConfig.get())
        _print_data_counts_once()
        accelerator = "cpu" if launchers.is_without_gpu() else config.trainer.accelerator
        # Exit here, before Hydra adds a line of its own to the message.
        with exit_on_user_error(), ranks.join(accelerator) as is_first:
            if not is_first:
                return None
            return self._run_recording_failure(config) if in_sweep() else self.task(config)

    def _run_recording_failure(self, config: DictConfig) -> float | None:
        """Run a sweep's job, and write any failure to error.txt instead of raising it.

        Hydra would hide the exception until the sweep's end, and then skip the table and report.
        """
        write_failure(_UNFINISHED, job_folder())  # a killed job gets no chance to say so
        try:
            result = self.task(config)
        except Exception as error:
            is_bug = not isinstance(error, UserError | OSError)
            log.error("This job failed: %s", message_of(error), exc_info=is_bug)
            write_failure(error, job_folder())
            return None
        (job_folder() / ERROR).unlink()
        return result

    def _gpu_work(self, config: DictConfig) -> str | None:
        """Return a key that is equal for jobs with the same GPU work, or None if a job has none."""
        _add_config_folders_to_path(config.hydra)
        if config.get("model"):
            with suppress(UserError):  # which the job will report
                model = build(config.model, "model")
                try:
                    model.view(config.layer, config.pooling)
                except UnknownViewError:
                    return None
                if not isinstance(model, VectorModel):
                    return None
        keys = [str(key) for key in config if key not in {"hydra", *self.share_gpu_work}]
        return OmegaConf.to_yaml(OmegaConf.masked_copy(config, keys))


def in_sweep() -> bool:
    """Return whether the running job is part of a Hydra multirun."""
    return HydraConfig.get().mode == RunMode.MULTIRUN


def in_search() -> bool:
    """Return whether the running job is a trial of a hyperparameter search, such as Optuna's."""
    return in_sweep() and "direction" in HydraConfig.get().sweeper


def job_folder() -> Path:
    """Return the output folder that Hydra gave the running job."""
    return Path(HydraConfig.get().runtime.output_dir)


def _print_data_counts_once() -> None:
    """Keep the counts of the data that was read off the console, after a sweep's first job.

    The jobs read the same files. Each still has the counts in its log file.
    """
    hydra_config = HydraConfig.get()
    # Without Hydra's logging, the root logger's handlers are a Python caller's own.
    if in_sweep() and hydra_config.job.num and hydra_config.job_logging["root"]:
        for handler in logging.getLogger().handlers:
            if not isinstance(handler, logging.FileHandler):
                handler.addFilter(_is_not_a_data_count)


def _is_not_a_data_count(record: logging.LogRecord) -> bool:
    """Return whether a log record is anything other than an INFO message of `medsyn.data`."""
    return record.levelno > logging.INFO or not record.name.startswith("medsyn.data.")


def _add_config_folders_to_path(hydra_config: Any) -> None:
    """Add the folders of Hydra's search path to `sys.path`, so a `_target_` can name their code."""
    for source in hydra_config.runtime.config_sources:
        if source.schema == "file" and source.path not in sys.path:
            sys.path.append(source.path)
