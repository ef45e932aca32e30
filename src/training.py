"""`medsyn train`: train a model, save it, and score it on the tuning split."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from lightning_fabric.utilities.warnings import PossibleUserWarning
from omegaconf import DictConfig
from pydantic import Field, PositiveFloat
from pytorch_lightning import Callback, Trainer, seed_everything
from pytorch_lightning.loggers import Logger

from medsyn.data.datamodule import NotesDataModule
from medsyn.data.gold import GoldPart, read_split, read_split_notes
from medsyn.eval.callback import TuningCallback
from medsyn.eval.display import print_views
from medsyn.eval.files import remove_result
from medsyn.eval.scoring import best_result, score_views, tuning_metrics
from medsyn.jobs import checkpoints, tracking
from medsyn.jobs.job import Job, build, command, plain, settings_of
from medsyn.jobs.progress_bar import TrainingProgress
from medsyn.models.interface import Model, SelfTrainingModel
from medsyn.models.neural import NeuralModel
from medsyn.models.store import load_model, require_replaceable, save_model
from medsyn.support.errors import UserError
from medsyn.support.storage import fingerprint, lock

log = logging.getLogger(__name__)


class TrainingJob(Job):
    seed: int = Field(ge=0, lt=2**32)
    checkpoint_minutes: PositiveFloat


@command("train")
def main(config: DictConfig) -> float | None:
    """Returns the tuning MRR, for sweepers that optimise."""
    job = TrainingJob.start(config)
    seed_everything(job.seed, verbose=False)
    model: Model = build(config.model, "model")
    if job.skips(model):
        return None
    require_replaceable(job.folder / "model")
    files = job.data_files(config.data)
    tune = read_split(files, "tune")

    if isinstance(model, NeuralModel | SelfTrainingModel):
        data = NotesDataModule(
            files.notes,
            tuning_notes=[note for part in tune for note in part.notes],
            test_notes=read_split_notes(files, "test"),
            cache=job.cache,
            seed=job.seed,
        )
        log.info("Training text: %s", data.describe())
        model = _Training(config, job, model, data, tune).once()

    model.tuned_view = model.view(job.layer, job.pooling)
    remove_result(job.folder)  # it would describe the model that is about to be replaced
    save_model(model, job.folder / "model")
    log.info("Saved the model to %s", job.folder / "model")
    if not tune:
        return None
    [result] = score_views(model, [model.tuned_view], tune)
    job.report(result, model, "tune")
    return float(result.figures["mrr"])


@dataclass
class _Training:
    config: DictConfig
    job: TrainingJob
    model: NeuralModel | SelfTrainingModel
    data: NotesDataModule
    tune: Sequence[GoldPart]

    def __post_init__(self) -> None:
        # Everything that shapes the weights, and so not the layer or the pooling.
        inputs = [
            version("medsyn"),
            self.model.settings.model_dump(mode="json"),
            self.data.fingerprint,
            [part.fingerprint for part in self.tune],
            plain(self.config.trainer) if isinstance(self.model, NeuralModel) else None,
            self.job.seed,
        ]
        self.folder = self.job.out / "training" / f"{self.model.name}-{fingerprint(inputs)}"

    def once(self) -> Model:
        """Train, unless this or another job of the sweep already has."""
        with lock(self.folder):
            if (self.folder / "model").exists():
                log.info("Reusing the finished training in %s", self.folder)
            else:
                log.info("Training %s in %s", self.model.name, self.folder)
                self._train_with_logger()
        return load_model(self.folder / "model")

    def _train_with_logger(self) -> None:
        self.folder.mkdir(exist_ok=True)
        logger: Logger = build(self.config.logger, "logger", save_dir=self.folder)
        logger.log_hyperparams(tracking.shareable_settings(self.model, self.job.seed))
        try:
            save_model(self._train(logger), self.folder / "model")
        finally:
            tracking.close(logger, succeeded=(self.folder / "model").exists())

    def _train(self, logger: Logger) -> Model:
        trained: Model = self.model
        steps = 0
        if isinstance(self.model, NeuralModel):
            trained, steps = self._fit_with_lightning(self.model, logger)
        else:
            self.model.fit(self.data.corpus, self.job.seed)
        if self.tune:
            results = score_views(trained, trained.views, self.tune)
            trained.tuned_view = best_result(results).view
            print_views(results, trained.name)
            logger.log_metrics(tuning_metrics(results, prefix="best"), steps)
        return trained

    def _fit_with_lightning(self, model: NeuralModel, logger: Logger) -> tuple[Model, int]:
        """Returns the checkpoint with the best tuning MRR, or else the last, and the step count."""
        folder = self.folder / "checkpoints"
        best, last = folder / checkpoints.BEST, folder / checkpoints.LAST
        model.set_vocabulary(model.choose_vocabulary(self.data.corpus))
        self.data.batch_tokens = model.settings.batch_tokens
        trainer = self._trainer(logger, folder)
        if last.exists():
            log.info("Resuming from %s", last)
        with warnings.catch_warnings():
            _silence_lightning_advice()
            trainer.fit(
                model,
                datamodule=self.data,
                ckpt_path=last if last.exists() else None,
                weights_only=True,
            )
        trainer.save_checkpoint(last, weights_only=False)
        return load_model(best if best.exists() else last), trainer.global_step

    def _trainer(self, logger: Logger, checkpoint_folder: Path) -> Trainer:
        callbacks: list[Callback] = [
            checkpoints.keep_last(checkpoint_folder, self.job.checkpoint_minutes)
        ]
        options = plain(self.config.trainer)
        if self.tune:
            callbacks += [TuningCallback(self.tune), checkpoints.keep_best(checkpoint_folder)]
        else:
            options["limit_val_batches"] = 0
        if options.get("enable_progress_bar", True):
            callbacks.append(TrainingProgress())
        with settings_of("trainer"):
            trainer = Trainer(
                **options,
                default_root_dir=self.folder,
                logger=logger,
                callbacks=callbacks,
                plugins=[checkpoints.AtomicCheckpointIO()],
            )
        if trainer.world_size > 1:
            raise UserError("Training runs on one device. Set trainer.devices=1.")
        return trainer


def _silence_lightning_advice() -> None:
    """It is meant for authors of training code, and users cannot act on it."""
    warnings.filterwarnings("ignore", category=PossibleUserWarning)
    warnings.filterwarnings("ignore", "Checkpoint directory .* exists and is not empty")
    warnings.filterwarnings("ignore", "Be aware that when using `ckpt_path`")
    warnings.filterwarnings("ignore", ".*LeafSpec.* is deprecated")
