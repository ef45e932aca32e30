"""Loggers. wandb gets numbers and an allow-list of settings, never text, ids or paths."""

import os
from pathlib import Path
from typing import Literal, get_origin

from pytorch_lightning.loggers import Logger, WandbLogger

from medsyn.models.interface import Model


def wandb_logger(
    save_dir: Path, project: str, entity: str | None, group: str | None, offline: bool
) -> WandbLogger:
    """By default wandb records the console, the command line, the host and the git state."""
    os.environ["WANDB_ERROR_REPORTING"] = "false"  # read on import
    import wandb

    private = wandb.Settings(
        console="off",
        host="medsyn",
        disable_code=True,
        disable_git=True,
        save_code=False,
        x_disable_machine_info=True,
        x_disable_meta=True,
        x_disable_stats=True,
        x_save_requirements=False,
    )
    return WandbLogger(
        name=save_dir.name,  # the model's name and a hash
        save_dir=save_dir,
        project=project,
        entity=entity,
        group=group,
        mode="offline" if offline else None,  # None leaves it to WANDB_MODE
        log_model=False,
        settings=private,
    )


def shareable_settings(model: Model, seed: int) -> dict[str, object]:
    """Numbers, switches and fixed choices. Free text could be a path, so it stays home."""
    shared: dict[str, object] = {"model": model.name, "seed": seed}
    for key, field in type(model.settings).model_fields.items():
        value = getattr(model.settings, key)
        if isinstance(value, int | float) or get_origin(field.annotation) is Literal:
            shared[f"model/{key}"] = value
    return shared


def close(logger: Logger, succeeded: bool) -> None:
    logger.finalize("success" if succeeded else "failed")
    # `finalize` leaves a wandb run open, and the sweep's next job would log into it.
    if isinstance(logger, WandbLogger):
        logger.experiment.finish(exit_code=0 if succeeded else 1)
