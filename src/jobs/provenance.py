"""run.json: all that is needed to tell what a job did, and to do it again."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from medsyn.jobs.tracking import Shareable
from medsyn.support.storage import write_json

RUN = "run.json"
_RUN_FORMAT = 1
_PACKAGES = (
    "medsyn",
    "torch",
    "pytorch-lightning",
    "hydra-core",
    "transformers",
    "gensim",
    "numpy",
)


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def write_run(
    folder: Path, config: dict[str, Any], data: dict[str, str], shared: Shareable
) -> None:
    record = {"config": config, "seed": config.get("seed"), "versions": versions(), "data": data}
    write_json(folder / RUN, {"format": _RUN_FORMAT, **record, "shareable": shared})
