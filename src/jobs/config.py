"""From a Hydra config to plain values and objects, with a library's complaints as messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from lightning_fabric.utilities.exceptions import MisconfigurationException
from omegaconf import DictConfig, OmegaConf

from medsyn.support.errors import UserError


def plain(config: DictConfig) -> dict[str, Any]:
    """Convert a config to plain Python values, with its interpolations resolved."""
    values = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    assert isinstance(values, dict)
    return {str(key): value for key, value in values.items()}


def build(config: DictConfig | dict[str, Any], key: str, **extras: object) -> Any:
    """Instantiate the `_target_` of a config, and raise a UserError if it refuses its arguments.

    It gets plain values, never a `DictConfig`.
    """
    with settings_of(key):
        factory = instantiate(config, _convert_="all", _partial_=True)
        return factory(**extras)


@contextmanager
def settings_of(key: str, *only: type[Exception]) -> Iterator[None]:
    """Turn a library's rejection of its arguments into a `UserError` about the group `key`.

    `only` replaces the exception types that are caught.
    """
    complaints = only or (InstantiationException, MisconfigurationException, TypeError, ValueError)
    try:
        yield
    except complaints as error:
        raise UserError(f"Change the settings of {key}: {error}") from None
