"""Finds the keys that a user set and a job does not read."""

import re
from collections.abc import Iterable

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf


def unread_keys(config: DictConfig, known: Iterable[str], idle: Iterable[str]) -> list[str]:
    """Return the top-level keys that are not `known`, and the overrides of `idle` ones.

    A key that another one refers to is read.
    """
    hydra = HydraConfig.get()
    text = OmegaConf.to_yaml(config) + OmegaConf.to_yaml(hydra)
    referred = set(re.findall(r"\$\{(?:oc\.select:)?([\w.]+)", text))
    parsed = OverridesParser.create().parse_overrides(list(hydra.overrides.task))
    typed = {override.key_or_group for override in parsed}
    unread = {str(key) for key in config} - set(known)
    unread |= {key for key in typed for each in idle if f"{key}.".startswith(f"{each}.")}
    return sorted(key for key in unread if not any(f"{r}.".startswith(f"{key}.") for r in referred))


def warning_about(keys: Iterable[str]) -> str:
    return f"Warning: no job of this run reads {', '.join(keys)}. Check the spelling and the model."
