"""Trains one neural model with Lightning, resuming from its last checkpoint if there is one."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from lightning_fabric.utilities.exceptions import MisconfigurationException
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import ProgressBar
from pytorch_lightning.loggers import Logger

from medsyn.data.corpus.datamodule import NotesDataModule
from medsyn.data.gold.part import GoldPart
from medsyn.eval.record import LENGTH_OF_TRAINING
from medsyn.jobs import ranks
from medsyn.jobs.config import build, settings_of
from medsyn.jobs.quiet import quiet_lightning
from medsyn.models.neural import NeuralModel
from medsyn.models.store import read_checkpoint
from medsyn.support.errors import UserError
from medsyn.support.storage import NewerFormatError
from medsyn.training.callbacks import ProcessSetup, Throughput, TrainingProgress, TuningCallback
from medsyn.training.checkpoints import OPTIMISATION, AtomicCheckpointIO, Checkpoints
from medsyn.training.extras import Extras
from medsyn.training.strategy import (
    count_ranks,
    plain_rank_errors,
    strategy_and_plugins,
    within_allocation,
)

log = logging.getLogger(__name__)

_DISPLAY = ("enable_model_summary", "enable_progress_bar", "log_every_n_steps")


def without_display(trainer_options: dict[str, Any]) -> dict[str, Any]:
    """Return a Trainer's options, less those that only change what is shown and logged."""
    return {key: value for key, value in trainer_options.items() if key not in _DISPLAY}


@dataclass
class TrainingRun:
    """The data and settings with which a model is trained."""

    data: NotesDataModule
    tune: Sequence[GoldPart]
    trainer_options: dict[str, Any]
    checkpoint_minutes: float
    seed: int
    extras: Extras = field(default_factory=Extras)
    split_batches: bool = False
    """Whether a model's batch size is that of a whole optimiser step, and not of one device's."""

    @property
    def choices(self) -> dict[str, Any]:
        """Return the settings beside the model's and the Trainer's that shape the weights."""
        return self.extras.choices | ({"split_batches": True} if self.split_batches else {})

    @property
    def options_that_matter(self) -> dict[str, Any]:
        """Return the Trainer's options that can change the weights: all but those for display."""
        return without_display(self.trainer_options)

    def fit(self, model: NeuralModel, folder: Path, loggers: list[Logger]) -> None:
        """Train `model`, and leave it with the weights of the best tuning MRR, or else the last."""
        with settings_of("trainer"):
            world_size = count_ranks(self._allowed(model))
        self._prepare(model)
        batches_a_step = world_size * self.trainer_options["accumulate_grad_batches"]
        with model.batches_split(batches_a_step if self.split_batches else 1):
            self.data.serve(model.loader, self.seed, world_size)
        checkpoints = Checkpoints(
            folder / "checkpoints", self.checkpoint_minutes, self.extras.optimisation
        )
        resume = checkpoints.last if checkpoints.last.exists() else self.extras.ckpt_path
        if resume:
            _require_readable(resume)
            log.info("Resuming from %s", resume)
        arguments = (model, checkpoints, resume, world_size)
        own_part = partial(self._fit_rank, *arguments, loggers)
        if ranks.joined():
            without_gold = replace(self, tune=[])  # only rank 0 ranks the tuning split, and logs
            ranks.together(own_part, partial(without_gold._fit_rank, *arguments, []))
        else:
            with plain_rank_errors():
                own_part()
        path = checkpoints.best if checkpoints.best.exists() else checkpoints.last
        model.use_device("cpu")
        model.float().load_state_dict(read_checkpoint(path)["state_dict"])

    def _allowed(self, model: NeuralModel) -> dict[str, Any]:
        """Return the Trainer's options, within the model's limits and the job's allocation."""
        options = self.trainer_options
        return within_allocation(options | model.limits(options), model.takes_no_step(options))

    def _prepare(self, model: NeuralModel) -> None:
        """Build the model's vocabulary and weights, from the data or from `ckpt_path`.

        A model that is continued keeps its own. It also gets the config's optimiser and scheduler.
        """
        if path := self.extras.ckpt_path:
            checkpoint = read_checkpoint(path)
            if (name := checkpoint["medsyn"]["model"]) != model.name:
                raise UserError(f"ckpt_path holds a {name} model. Set model={name}.")
            stored = checkpoint["medsyn"]["settings"]
            adopted = {key: stored[key] for key in model.adopted_settings}
            model.settings = model.settings.model_copy(update=adopted)
            if changed := self._changed_keys(checkpoint, model):
                raise UserError(
                    f"{path} was trained with another {', '.join(changed)}. Give the settings "
                    "that it was trained with, or use start_from, to begin another training."
                )
            model.build(checkpoint["medsyn"]["vocabularies"])
            model.load_state_dict(checkpoint["state_dict"])
            model.held_out = self.data.held_out & set(checkpoint["medsyn"].get("held_out") or ())
        if path or model.started_from:
            model.check_fit_for(self.data)
        else:
            model.prepare(self.data)
        self.extras.attach(model)

    def _changed_keys(self, checkpoint: dict[str, Any], model: NeuralModel) -> list[str]:
        """Return the model, optimiser and scheduler settings that differ from a checkpoint's.

        Resuming would silently overrule them. The length of the training may differ, and so
        may bfloat16, which depends on the processor anyway.
        """
        stored = type(model.settings).parse(checkpoint["medsyn"]["settings"])
        keys = {f"model.{key}" for key, value in model.settings if value != getattr(stored, key)}
        earlier = checkpoint.get(OPTIMISATION, {})
        keys |= {key for key, own in self.extras.optimisation.items() if own != earlier.get(key)}
        return sorted(keys - LENGTH_OF_TRAINING - {"model.bfloat16"})

    def _fit_rank(
        self,
        model: NeuralModel,
        checkpoints: Checkpoints,
        resume: Path | None,
        world_size: int,
        loggers: list[Logger],
    ) -> None:
        """Build Lightning's Trainer with its strategy and callbacks, and fit in this process."""
        options = self._options(model)
        options.setdefault("default_root_dir", checkpoints.last.parent)
        options["strategy"], plugins = strategy_and_plugins(world_size, options["strategy"])
        callbacks = [*self._callbacks(model), *_as_list(options.pop("callbacks", None))]
        plugins += _as_list(options.pop("plugins", None))
        with quiet_lightning():
            with settings_of("trainer"):
                trainer = Trainer(
                    **options,
                    logger=loggers or False,
                    callbacks=[*callbacks, checkpoints],
                    plugins=[AtomicCheckpointIO(), *plugins],
                    use_distributed_sampler=False,
                )
            with settings_of("trainer", MisconfigurationException):
                trainer.fit(model, datamodule=self.data, ckpt_path=resume, weights_only=True)

    def _options(self, model: NeuralModel) -> dict[str, Any]:
        """Return the Trainer's arguments: the config's, with the model's limits applied.

        A `val_check_interval` in batches is capped at an epoch. No tuning split means no
        validation.
        """
        options = {key: _instantiated(value, key) for key, value in self._allowed(model).items()}
        if isinstance(interval := options.get("val_check_interval"), int):
            # One value serves a sweep's models and their prerequisites, whose epochs differ.
            options["val_check_interval"] = min(interval, len(self.data.train_dataloader()))
        if not self.data.validates:
            options["limit_val_batches"] = 0
        return options

    def _callbacks(self, model: NeuralModel) -> list[Callback]:
        """Return the callbacks for set-up, throughput, tuning and progress, with the user's own."""
        callbacks = [ProcessSetup(), Throughput(self.trainer_options["log_every_n_steps"])]
        if self.data.validates:
            callbacks.append(TuningCallback(self.tune))
        callbacks += self.extras.build_callbacks()
        has_bar = any(isinstance(callback, ProgressBar) for callback in callbacks)
        if self.trainer_options.get("enable_progress_bar", True) and not has_bar:
            callbacks.append(TrainingProgress())
        return callbacks


def _require_readable(path: Path) -> None:
    """Raise a UserError that says how to start again if a checkpoint file is damaged."""
    try:
        read_checkpoint(path)
    except NewerFormatError:
        raise
    except UserError:
        raise UserError(
            f"{path} is damaged. Delete it, or start again with retrain=true."
        ) from None


def _instantiated(value: Any, key: str) -> Any:
    """Return a Trainer's argument with each `_target_` config built into its object."""
    if isinstance(value, list):
        return [_instantiated(each, key) for each in value]
    is_target = isinstance(value, dict) and "_target_" in value
    return build(value, f"trainer.{key}") if is_target else value


def _as_list(value: Any) -> list[Any]:
    """Return a list as it is, None as an empty list, and anything else in a list of one."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
