"""A Hydra for medsyn's configs that leaves the caller's own alone. It imports no torch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from unittest.mock import patch

from hydra import version
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.global_hydra import GlobalHydra
from hydra.types import RunMode
from omegaconf import DictConfig

from medsyn.jobs.overrides import CONFIGS, HYDRA_VERSION, plain_hydra_errors
from medsyn.support.errors import UserError, message_of


def compose(config_name: str, overrides: Sequence[str]) -> DictConfig:
    """Return the config that the `train` or `evaluate` command would have with these overrides."""
    with own_hydra(config_name) as hydra:
        return hydra.compose_config(config_name, list(overrides), RunMode.MULTIRUN)


@contextmanager
def own_hydra(job_name: str) -> Iterator[Hydra]:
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
