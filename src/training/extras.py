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
    """Keys of train.yaml. They are for the job's own model, not for its prerequisites."""

    callbacks: dict[str, _Target | None] = {}  # noqa: RUF012 (pydantic copies defaults)
    optimizer: _Target | None = None
    scheduler: _Target | None = None
    ckpt_path: Path | None = None

    @field_validator("ckpt_path")
    @classmethod
    def _expand(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @property
    def choices(self) -> dict[str, Any]:
        """Those that are set, with a checkpoint's hash in place of its path."""
        chosen = self.model_dump(exclude_defaults=True)
        return chosen | ({"ckpt_path": file_sha256(self.ckpt_path)} if self.ckpt_path else {})

    @property
    def optimisation(self) -> dict[str, Any]:
        """The choices whose state a checkpoint holds."""
        return self.model_dump(include={"optimizer", "scheduler"})

    @property
    def fixes_length(self) -> bool:
        """Whether the scheduler's state holds the number of steps, which then cannot grow."""
        return ALL_STEPS in (self.scheduler or {}).values()

    def attach(self, model: NeuralModel) -> None:
        model.optimizer_factory = self._optimizer if self.optimizer else None
        model.scheduler_factory = self._scheduler if self.scheduler else None

    def build_callbacks(self) -> list[Callback]:
        chosen = {name: each for name, each in self.callbacks.items() if each}
        return [build(chosen[name], f"callbacks.{name}") for name in chosen]

    def _optimizer(self, groups: list[dict[str, Any]]) -> Optimizer:
        optimizer: Optimizer = build(self.optimizer or {}, "optimizer", params=groups)
        return optimizer

    def _scheduler(self, optimizer: Optimizer, steps: int) -> LRSchedulerConfigType:
        given = (self.scheduler or {}).items()
        arguments = {key: steps if value == ALL_STEPS else value for key, value in given}
        timing = {key: arguments.pop(key) for key in _FOR_LIGHTNING if key in arguments}
        scheduler = build(arguments, "scheduler", optimizer=optimizer)
        return cast(LRSchedulerConfigType, {"scheduler": scheduler, "interval": "step", **timing})
