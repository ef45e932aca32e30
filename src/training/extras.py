"""What a config adds to a training: callbacks, an optimiser, a scheduler and a state to resume."""

from pathlib import Path
from typing import Any, cast

from pydantic import field_validator
from pytorch_lightning import Callback
from pytorch_lightning.utilities.types import LRSchedulerConfigType
from torch.optim import Optimizer

from medsyn.jobs.config import build
from medsyn.models.neural import NeuralModel
from medsyn.support.settings import Settings
from medsyn.support.storage import file_sha256

ALL_STEPS = "all_steps"
"""As an argument of a scheduler, it stands for the training's number of steps."""
_FOR_LIGHTNING = ("interval", "frequency", "monitor")

_Target = dict[str, Any]
"""A `_target_` with its arguments."""


class Extras(Settings):
    """The keys of train.yaml that add callbacks, an optimiser, a scheduler or a state to resume.

    They are for the job's own model, not for its prerequisites.
    """

    callbacks: dict[str, _Target | None] = {}  # noqa: RUF012 (pydantic copies defaults)
    optimizer: _Target | None = None
    scheduler: _Target | None = None
    ckpt_path: Path | None = None

    @field_validator("ckpt_path")
    @classmethod
    def _expand(cls, path: Path | None) -> Path | None:
        """Make `ckpt_path` absolute, with `~` expanded."""
        return path and path.expanduser().absolute()

    @property
    def choices(self) -> dict[str, Any]:
        """Return the extra settings that are set, with a checkpoint's hash in place of its path."""
        chosen = self.model_dump(exclude_defaults=True)
        return chosen | ({"ckpt_path": file_sha256(self.ckpt_path)} if self.ckpt_path else {})

    @property
    def optimisation(self) -> dict[str, Any]:
        """Return the optimiser's and the scheduler's settings, whose state a checkpoint holds."""
        return self.model_dump(include={"optimizer", "scheduler"})

    @property
    def fixes_length(self) -> bool:
        """Return whether the scheduler is given the number of steps, which then cannot grow."""
        return ALL_STEPS in (self.scheduler or {}).values()

    def attach(self, model: NeuralModel) -> None:
        """Make the model use the config's optimiser and scheduler, where set, and not its own."""
        model.optimizer_factory = self._optimizer if self.optimizer else None
        model.scheduler_factory = self._scheduler if self.scheduler else None

    def build_callbacks(self) -> list[Callback]:
        """Instantiate the Lightning callbacks that the config names, except null ones."""
        return [build(own, f"callbacks.{name}") for name, own in self.callbacks.items() if own]

    def _optimizer(self, groups: list[dict[str, Any]]) -> Optimizer:
        """Instantiate the config's optimiser for the model's parameter groups."""
        optimizer: Optimizer = build(self.optimizer or {}, "optimizer", params=groups)
        return optimizer

    def _scheduler(self, optimizer: Optimizer, steps: int) -> LRSchedulerConfigType:
        """Instantiate the config's learning-rate scheduler, in the dict that Lightning takes.

        An argument "all_steps" becomes the number of training steps.
        """
        given = (self.scheduler or {}).items()
        arguments = {key: steps if value == ALL_STEPS else value for key, value in given}
        timing = {key: arguments.pop(key) for key in _FOR_LIGHTNING if key in arguments}
        scheduler = build(arguments, "scheduler", optimizer=optimizer)
        return cast(LRSchedulerConfigType, {"scheduler": scheduler, "interval": "step", **timing})
