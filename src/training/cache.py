"""Caches trained models in an `out` folder, keyed by everything that shapes their weights."""

import logging
import shutil
from dataclasses import dataclass
from pathlib import Path

from pytorch_lightning import seed_everything

from medsyn.eval.display import print_views
from medsyn.eval.failures import write_failure
from medsyn.eval.files import ERROR
from medsyn.eval.saved_results import SavedResults
from medsyn.eval.scoring import Result, score_views
from medsyn.jobs.tracking import Tracker
from medsyn.models.inference_options import InferenceOptions
from medsyn.models.interface import Model, SelfTrainingModel
from medsyn.models.neural import NeuralModel
from medsyn.models.provenance import code_hash
from medsyn.models.store import load_model, model_fingerprint, save_model
from medsyn.support.errors import UserError
from medsyn.support.storage import fingerprint, lock
from medsyn.training.run import TrainingRun

log = logging.getLogger(__name__)


def learns(model: Model) -> bool:
    """Whether the model can be trained on notes, even if it is usable without training."""
    return isinstance(model, NeuralModel | SelfTrainingModel)


@dataclass
class TrainingCache:
    """Trained models on disk, so that the jobs of a sweep train each model once."""

    root: Path
    run: TrainingRun
    tracker: Tracker
    in_sweep: bool
    retrain: bool = False
    """Whether to discard an earlier training, finished or not."""

    def once(self, model: Model, is_prerequisite: bool = False) -> Path:
        """Train the model and its prerequisites, unless they are cached.

        Returns the training's folder, with the saved model in `model`.
        """
        prerequisites = [
            needed if isinstance(needed, Path) else self.once(needed, True) / "model"
            for needed in model.prerequisites
        ]
        folder = self.root / f"{model.name}-{self._fingerprint(model, prerequisites)}"
        with lock(folder):
            if self.retrain:
                shutil.rmtree(folder, ignore_errors=True)
            if (folder / "model").exists():
                log.info("Reusing the finished training in %s", folder)
            elif self.in_sweep and (folder / ERROR).exists():
                raise UserError((folder / ERROR).read_text(encoding="utf-8"))
            elif learns(model):
                log.info("Training %s in %s", model.name, folder)
                earlier, model.held_out = model.held_out, self.run.data.held_out
                if model.started_from:
                    model.held_out &= earlier or frozenset()
                for prerequisite in map(load_model, prerequisites):
                    model.adopt(prerequisite)
                    model.held_out &= prerequisite.held_out or frozenset()
                self._train(model, folder, is_prerequisite)
            else:
                save_model(model, folder / "model")
        return folder

    def tuning_results(self, folder: Path, options: InferenceOptions) -> SavedResults:
        """Score the model in `folder` on the tuning split, unless that is cached.

        All views are scored together, because they share most of the work.
        """
        tune = self.run.tune

        def score() -> list[Result]:
            model = load_model(folder / "model")
            results = score_views(model, model.views, tune, options)
            if len(results) > 1:
                print_views(results, model.title + options.suffix)
            return results

        key = fingerprint([options.model_dump(), [part.fingerprint for part in tune]])
        return SavedResults(folder / "tune" / key, tune, score)

    def _fingerprint(self, model: Model, prerequisites: list[Path]) -> str:
        """Hash everything that shapes the weights, which the layer and the pooling do not."""
        run = self.run
        inputs: list[object] = [
            code_hash(model),
            model.settings.model_dump(mode="json"),
            model.origin(),
        ]
        if learns(model):
            inputs += [
                run.data.fingerprint,
                run.seed,
                model.started_from,
                *map(model_fingerprint, prerequisites),
            ]
        if isinstance(model, NeuralModel):
            inputs += [run.options_that_matter, [part.fingerprint for part in run.tune]]
        return fingerprint(inputs)

    def _train(self, model: Model, folder: Path, is_prerequisite: bool) -> None:
        # Here, so that it makes no difference whether a prerequisite was trained or reused.
        seed_everything(self.run.seed, verbose=False)
        try:
            if isinstance(model, NeuralModel):
                loggers = self.tracker.loggers(folder, model.name if is_prerequisite else "")
                self.run.fit(model, folder, loggers)
            elif isinstance(model, SelfTrainingModel):
                model.fit(self.run.data.corpus, self.run.seed)
        except UserError as error:
            if self.in_sweep:  # so that the model's other cells do not try again
                write_failure(error, folder)
            raise
        save_model(model, folder / "model")
