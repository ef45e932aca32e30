"""Caches trained models in an `out` folder, keyed by everything that shapes their weights."""

import logging
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pytorch_lightning import seed_everything

from medsyn.eval.display import log_views
from medsyn.eval.failures import write_failure
from medsyn.eval.files import ERROR
from medsyn.eval.record import LENGTH_OF_TRAINING, flatten
from medsyn.eval.saved_results import SavedResults
from medsyn.eval.scoring import Result, score_views
from medsyn.jobs.tracking import Tracker
from medsyn.models.inference_options import InferenceOptions
from medsyn.models.interface import Model, SelfTrainingModel
from medsyn.models.neural import NeuralModel
from medsyn.models.postprocessing import Postprocessed, sample_phrases
from medsyn.models.provenance import code_hash
from medsyn.models.store import load_model, model_fingerprint, save_model
from medsyn.support.errors import UserError
from medsyn.support.storage import build_once, fingerprint, lock
from medsyn.training.extras import Extras
from medsyn.training.lineage import continued_another, inherit_checkpoints, record_lineage
from medsyn.training.run import TrainingRun

log = logging.getLogger(__name__)


def learns(model: Model) -> bool:
    """Return whether the model can be trained on notes, even if it is usable without training."""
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
    continues: bool = True
    """Whether a training may go on from a shorter one."""
    device: str = "cpu"
    """Where models are scored."""

    def once(self, model: Model, is_prerequisite: bool = False) -> Path:
        """Train the model and its prerequisites, unless they are cached.

        Returns the training's folder, with the saved model in `model`.
        """
        without_extras = replace(self, run=replace(self.run, extras=Extras()))
        prerequisites = [
            needed if isinstance(needed, Path) else without_extras.once(needed, True) / "model"
            for needed in model.prerequisites
        ]
        inputs = self._inputs(model, prerequisites)
        folder = self.root / f"{model.name}-{fingerprint(inputs)}"
        with lock(folder):
            if self.retrain or (continued_another(folder) and not self.continues):
                shutil.rmtree(folder, ignore_errors=True)
            if (folder / "model").exists():
                log.info("Reusing the finished training in %s", folder)
            elif self.in_sweep and (folder / ERROR).exists():
                raise UserError((folder / ERROR).read_text(encoding="utf-8"))
            elif learns(model):
                log.info("Training %s in %s", model.name, folder)
                earlier = model.held_out
                model.held_out = self.run.data.held_out
                if model.started_from:
                    model.held_out &= earlier or frozenset()
                for prerequisite in map(load_model, prerequisites):
                    model.adopt(prerequisite)
                    model.held_out &= prerequisite.held_out or frozenset()
                if isinstance(model, NeuralModel):
                    self._continue_shorter(model, inputs, folder)
                self._train(model, folder, is_prerequisite)
            else:
                save_model(model, folder / "model")
        return folder

    def postprocessing(self, folder: Path, options: InferenceOptions) -> Path | None:
        """Fit and cache a trained model's centring or whitening, and return its folder.

        Returns None if the options ask for neither.
        """
        if options.postprocess == "none":
            return None

        def fit(partial: Path) -> None:
            """Fit the centring or whitening on phrases of the training text, and save it."""
            model = load_model(folder / "model")
            model.use_device(self.device)
            fitted = options.postprocessed(model, lambda: sample_phrases(self.run.data.corpus))
            assert isinstance(fitted, Postprocessed)
            fitted.save_maps(partial)

        key = fingerprint([options.model_dump(exclude={"whiten"}), self.run.data.fingerprint])
        return build_once(folder / "postprocessing" / key, fit)

    def tuning_results(self, folder: Path, options: InferenceOptions) -> SavedResults:
        """Score the model in `folder` on the tuning split, unless that is cached.

        All views are scored together, because they share most of the work.
        """
        tune, maps = self.run.tune, self.postprocessing(folder, options)

        def score() -> list[Result]:
            """Load the trained model, score all its views on the tuning split, and log them."""
            model = load_model(folder / "model")
            model = Postprocessed.load(model, maps) if maps else model
            model.use_device(self.device)
            results = score_views(model, model.views, tune, options)
            if len(results) > 1:
                log_views(results, model.title + options.suffix)
            return results

        key = fingerprint(
            [options.model_dump(), maps and maps.name, [part.fingerprint for part in tune]]
        )
        return SavedResults(folder / "tune" / key, tune, score)

    def _inputs(self, model: Model, prerequisites: list[Path]) -> dict[str, Any]:
        """Return everything that shapes a model's weights, whose hash is its key in the cache.

        The layer and the pooling do not.
        """
        run = self.run
        inputs: dict[str, Any] = {
            "name": model.name,
            "code": code_hash(model),
            "origin": model.origin(),
        }
        inputs |= flatten(model.settings.model_dump(mode="json"), "model")
        if learns(model):
            inputs |= {"data": run.data.fingerprint, "start_from": model.started_from}
            inputs |= {"seed": run.seed, "needs": list(map(model_fingerprint, prerequisites))}
        if isinstance(model, NeuralModel):
            inputs |= flatten(run.options_that_matter, "trainer") | run.extras.choices
            inputs["tune"] = [part.fingerprint for part in run.tune]
        return inputs

    def _continue_shorter(self, model: NeuralModel, inputs: dict[str, Any], folder: Path) -> None:
        """Let a training start from a shorter one's checkpoints, if that is allowed.

        It also records the hash by which a still longer training can find this one.
        """
        lineage = fingerprint({key: inputs[key] for key in inputs.keys() - LENGTH_OF_TRAINING})
        if self.continues and not (self.retrain or self.run.extras.fixes_length):
            inherit_checkpoints(folder, lineage, **self.run.limits(model))
        record_lineage(folder, lineage)

    def _train(self, model: Model, folder: Path, is_prerequisite: bool) -> None:
        """Seed, train and save one model. In a sweep, record a UserError for its other jobs."""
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
