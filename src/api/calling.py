"""Runs a Hydra command from Python, and leaves the caller's process as it was."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from unittest.mock import patch

from hydra import version
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.global_hydra import GlobalHydra
from hydra.types import RunMode
from omegaconf import DictConfig
from pytorch_lightning.utilities.seed import isolate_rng

from medsyn.jobs import out_folder
from medsyn.jobs.command import Command, job_folder
from medsyn.jobs.overrides import (
    CONFIGS,
    HYDRA_VERSION,
    parse_overrides,
    plain_hydra_errors,
    quoted,
)
from medsyn.support.errors import UserError, message_of

_DEFAULTS = (
    "out=outputs/${now:%Y-%m-%d_%H-%M-%S_%f}",  # two calls can fall within one second
    "++hydra.callbacks.sweep_table.prints=false",
    # Hydra's logging config would close the caller's handlers, and replace them.
    "hydra.hydra_logging.root=null",
    "hydra.job_logging.root=null",
)


def call(command: Command, overrides: Sequence[str]) -> tuple[Path, bool]:
    """Run a command with Hydra overrides, and return its `out` folder and whether it was a sweep.

    No -m is needed: several values for a key make a sweep.
    """
    name, overrides = command.config_name, [*_DEFAULTS, *overrides]
    with _own_hydra(name) as hydra, isolate_rng(include_cuda=False), command.launching():
        is_sweep = hydra.get_mode(name, overrides) == RunMode.MULTIRUN
        is_sweep |= any(each.is_sweep_override() for each in parse_overrides(overrides))
        task = partial(_run_job_with_log_file, command)
        if is_sweep:
            hydra.multirun(name, task, [*overrides, "hydra.mode=MULTIRUN"])
        else:
            hydra.run(name, task, overrides)
        return out_folder.claims.folder, is_sweep


def cache_folder(command: Command, overrides: Sequence[str]) -> Path:
    """Return the `cache` folder that a command would use with these overrides."""
    with _own_hydra(command.config_name) as hydra:
        config = hydra.compose_config(command.config_name, list(overrides), RunMode.MULTIRUN)
        return Path(str(config.cache)).expanduser()


def in_hydra_syntax(value: object) -> str:
    """Write a Python value as the right-hand side of an override."""
    match value:
        case None:
            return "null"
        case str() | PathLike():
            return quoted(fspath(value).replace("${", r"\${"))  # text, not an interpolation
        case Mapping():
            return "{" + ",".join(f"{k}:{in_hydra_syntax(v)}" for k, v in value.items()) + "}"
        case list() | tuple():
            return "[" + ",".join(map(in_hydra_syntax, value)) + "]"
        case _:
            return str(value)


@contextmanager
def _own_hydra(job_name: str) -> Iterator[Hydra]:
    """Yield a Hydra for medsyn's configs, and then put back any that the caller had set up.

    What would end the command with a message is raised as a UserError.
    """
    with (
        patch.object(GlobalHydra.instance(), "hydra", None),
        patch.object(version.VersionBase.instance(), "version_base"),
        _exits_as_errors(),
        plain_hydra_errors(),
    ):
        version.setbase(HYDRA_VERSION)
        yield Hydra.create_main_hydra2(job_name, create_config_search_path(CONFIGS))


@contextmanager
def _exits_as_errors() -> Iterator[None]:
    """Raise a UserError in place of an OSError, or of an exit with a message.

    Jobs and callbacks have to exit, since Hydra would turn a callback's exception into a warning.
    """
    try:
        yield
    except OSError as error:
        raise UserError(message_of(error)) from None
    except SystemExit as stop:
        # Lightning, too, exits on an interrupt.
        if isinstance(stop.__context__, UserError | KeyboardInterrupt):
            raise stop.__context__ from None
        if not isinstance(stop.code, str):
            raise
        lines = (line.removeprefix("error: ") for line in stop.code.splitlines())
        raise UserError("\n".join(lines)) from None


class _ToRootLogger(logging.Handler):
    """Passes records on as propagation would, but only from this handler's own level up."""

    def emit(self, record: logging.LogRecord) -> None:
        """Hand a record to the root logger's handlers, or to stderr if it has none."""
        logging.root.handle(record)


def _run_job_with_log_file(command: Command, config: DictConfig) -> float | None:
    """Run one job, and write medsyn's log messages to a file in its folder, as the command does.

    The caller's own handlers get only the messages that their logging config asks for.
    """
    logger = logging.getLogger("medsyn")
    file = logging.FileHandler(job_folder() / f"{command.config_name}.log", encoding="utf-8")
    file.setFormatter(logging.Formatter("[%(asctime)s][%(name)s][%(levelname)s] - %(message)s"))
    level = logger.getEffectiveLevel()
    onward = [_ToRootLogger(level)] if logger.propagate else []
    with closing(file), ExitStack() as undo:
        undo.enter_context(patch.object(logger, "handlers", [*logger.handlers, *onward, file]))
        undo.enter_context(patch.object(logger, "propagate", False))
        undo.callback(logger.setLevel, logger.level)
        logger.setLevel(min(level, logging.INFO))
        return command.run_job(config)
