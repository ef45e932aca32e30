"""Reads and writes Hydra's overrides, and words its errors. Nothing here imports torch."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException

from medsyn.support.errors import UserError

CONFIGS, HYDRA_VERSION = "pkg://medsyn.conf", "1.3"


def parse_overrides(overrides: Iterable[str]) -> list[Override]:
    """Parse strings such as "model.dim=8" with Hydra's grammar."""
    return OverridesParser.create().parse_overrides(list(overrides))


def overridden_keys() -> set[str]:
    """Return the config keys and groups that the user overrode for the running job."""
    return {override.key_or_group for override in parse_overrides(HydraConfig.get().overrides.task)}


def quoted(text: str) -> str:
    """Put text in quotes, escaped so that Hydra reads it as one string."""
    return QuotedString(text, Quote.double).with_quotes()


def quote_if_needed(argument: str) -> str:
    """Quote an override's value if Hydra's grammar rejects it, as for paths with accents."""
    if override := re.fullmatch(r"(\+*[\w.]+)=([^\[{'\"][^,]*)", argument):
        try:
            parse_overrides([argument])
        except HydraException:
            return f"{override[1]}={quoted(override[2])}"
    return argument


@contextmanager
def plain_hydra_errors() -> Iterator[None]:
    """Turn an error that Hydra or its Optuna sweeper raises for a bad setting into a UserError."""
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        if getattr(error, "missing_cfg_file", None) == "hydra/sweeper/optuna":
            raise UserError(
                "A search needs medsyn's optuna extra: pip install '.[optuna]'."
            ) from None
        raise UserError(str(error).split("Config search path:")[0].strip()) from None
    except ValueError as error:
        if str(error).startswith("Config group override"):
            raise UserError("A group such as logger needs a name, not null. See --help.") from None
        if str(error) == "No trials are completed yet.":  # Optuna's
            raise UserError("No trial gave a tuning MRR. Each job's error.txt says why.") from None
        raise
