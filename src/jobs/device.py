"""The one device on which a job embeds and ranks: the first that its trainer names."""

from typing import Any

from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from lightning_fabric.utilities.exceptions import MisconfigurationException
from pytorch_lightning import Trainer

from medsyn.jobs import launchers
from medsyn.jobs.quiet import quiet_lightning
from medsyn.support.errors import Setting, UserError


def trainer_on(device: str) -> dict[str, Any]:
    """Return the Trainer's arguments for a name such as "auto", "cpu" or "cuda:1"."""
    accelerator, _, index = device.lower().partition(":")
    return {
        "accelerator": accelerator,
        "devices": [int(index)] if index.isdecimal() else index or 1,
    }


@quiet_lightning()
def device_of(trainer: dict[str, Any]) -> str:
    """Return a name such as "cpu" or "cuda:1", for the config's `trainer`."""
    if trainer["accelerator"] == "cpu" or launchers.is_without_gpu():
        return "cpu"
    try:
        named = Trainer(
            accelerator=trainer["accelerator"],
            devices=trainer["devices"],
            strategy="auto",
            plugins=[LightningEnvironment()],
            barebones=True,
        )
    except (MisconfigurationException, ImportError, TypeError, ValueError) as error:
        raise UserError("Change ", Setting("trainer.accelerator"), f": {error}") from None
    return str(named.strategy.root_device)
