"""Trains one neural model with Lightning, going on from its last checkpoint if there is one."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lightning_fabric.utilities.exceptions import MisconfigurationException
from lightning_fabric.utilities.warnings import PossibleUserWarning
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.loggers import Logger

from medsyn.data.datamodule import NotesDataModule
from medsyn.data.gold import GoldPart
from medsyn.eval.callback import TuningCallback
from medsyn.jobs import checkpoints
from medsyn.jobs.job import settings_of
from medsyn.jobs.progress_bar import TrainingProgress
from medsyn.models.interface import Model
from medsyn.models.neural import NeuralModel
from medsyn.models.store import load_model
from medsyn.support.errors import UserError

log = logging.getLogger(__name__)

_DISPLAY = ("enable_model_summary", "enable_progress_bar", "log_every_n_steps")


@dataclass
class Fitting:
    data: NotesDataModule
    tune: Sequence[GoldPart]
    trainer_options: dict[str, Any]
    checkpoint_minutes: float
    seed: int

    @property
    def options_that_matter(self) -> dict[str, Any]:
        """Those of the trainer that can change the weights."""
        return {key: value for key, value in self.trainer_options.items() if key not in _DISPLAY}

    def fit(self, model: NeuralModel, folder: Path, logger: Logger) -> tuple[Model, int]:
        """Returns the checkpoint with the best tuning MRR, or else the last, and the step count."""
        best, last = (
            folder / "checkpoints" / name for name in (checkpoints.BEST, checkpoints.LAST)
        )
        model.prepare(self.data)
        self.data.serve(model.loader, self.seed)
        trainer = self._trainer(model, folder, logger)
        if last.exists():
            log.info("Resuming from %s", last)
        with warnings.catch_warnings(), settings_of("trainer", MisconfigurationException):
            _silence_lightning_advice()
            trainer.fit(
                model,
                datamodule=self.data,
                ckpt_path=last if last.exists() else None,
                weights_only=True,
            )
        trainer.save_checkpoint(last, weights_only=False)
        return load_model(best if best.exists() else last), trainer.global_step

    def _trainer(self, model: NeuralModel, folder: Path, logger: Logger) -> Trainer:
        options = dict(self.trainer_options)
        limits = {"max_epochs": model.settings.epochs, "max_steps": model.settings.max_steps}
        with settings_of("trainer"):
            options |= {key: _tighter(limit, options.get(key)) for key, limit in limits.items()}
        if isinstance(interval := options.get("val_check_interval"), int):
            # One value serves a sweep's models and their prerequisites, whose epochs differ.
            options["val_check_interval"] = min(interval, len(self.data.train_dataloader()))
        kept_in = folder / "checkpoints"
        callbacks: list[Callback] = [checkpoints.keep_last(kept_in, self.checkpoint_minutes)]
        if self.data.validates:
            callbacks += [TuningCallback(self.tune), checkpoints.keep_best(kept_in)]
        else:
            options["limit_val_batches"] = 0
        if options.get("enable_progress_bar", True):
            callbacks.append(TrainingProgress())
        with settings_of("trainer"):
            trainer = Trainer(
                **options,
                default_root_dir=folder,
                logger=logger,
                callbacks=callbacks,
                plugins=[checkpoints.AtomicCheckpointIO()],
            )
        if trainer.world_size > 1:
            raise UserError("Training runs on one device. Set trainer.devices=1.")
        return trainer


def _tighter(*limits: int | None) -> int:
    """-1 and None are no limit."""
    return min((limit for limit in limits if limit is not None and limit >= 0), default=-1)


def _silence_lightning_advice() -> None:
    """It is meant for authors of training code, and users cannot act on it."""
    warnings.filterwarnings("ignore", category=PossibleUserWarning)
    warnings.filterwarnings("ignore", "Checkpoint directory .* exists and is not empty")
    warnings.filterwarnings("ignore", "Be aware that when using `ckpt_path`")
    warnings.filterwarnings("ignore", ".*LeafSpec.* is deprecated")
