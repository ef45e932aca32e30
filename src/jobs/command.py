"""Turns a task into a Hydra command, and decides what a failure of it ends."""

import logging
from collections.abc import Callable
from functools import wraps
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from medsyn.eval.files import write_failure
from medsyn.support.errors import UserError, exit_on_user_error, message_of

log = logging.getLogger(__name__)

_Task = Callable[[DictConfig], float | None]


def command(config_name: str) -> Callable[[_Task], Callable[[], None]]:
    """`hydra.main` for one of our configs."""

    def decorate(task: _Task) -> Callable[[], None]:
        @wraps(task)
        def run(config: DictConfig) -> float | None:
            if in_sweep():
                return _record_failure(task, config)
            with exit_on_user_error():  # before Hydra adds a line of its own
                return task(config)

        main: Callable[[], None] = hydra.main("pkg://medsyn.conf", config_name, "1.3")(run)
        return main

    return decorate


def in_sweep() -> bool:
    return HydraConfig.get().mode == RunMode.MULTIRUN


def job_folder() -> Path:
    return Path(HydraConfig.get().runtime.output_dir)


def _record_failure(task: _Task, config: DictConfig) -> float | None:
    """Hydra would keep quiet until the sweep's end, then skip its table and its report."""
    try:
        return task(config)
    except Exception as error:
        is_bug = not isinstance(error, UserError | OSError)
        log.error("This job failed: %s", message_of(error), exc_info=is_bug)
        write_failure(error, job_folder())
        return None
