"""An evaluation job: rank a split with a saved model, or with one that needs no training."""

import logging
from pathlib import Path
from typing import ClassVar, get_args

from omegaconf import DictConfig

from medsyn.data.corpus.datamodule import NotesDataModule
from medsyn.data.files import DataFiles, SplitName
from medsyn.data.gold.part import GoldPart
from medsyn.data.gold.splits import read_split
from medsyn.data.records import Mention
from medsyn.eval.record import flatten
from medsyn.eval.scoring import score_views
from medsyn.jobs.command import Command
from medsyn.jobs.config import build, plain
from medsyn.jobs.device import device_of
from medsyn.jobs.job import Job, ModelSource, fingerprint_of
from medsyn.models.interface import Model
from medsyn.models.postprocessing import MAPS, Postprocessed, sample_phrases
from medsyn.models.store import load_model
from medsyn.support.errors import UserError

log = logging.getLogger(__name__)


class EvaluationJob(Job):
    """A job with the key that only evaluate.yaml has."""

    other_keys: ClassVar = Job.other_keys | {"checkpoint"}

    split: SplitName


def evaluate(config: DictConfig) -> float | None:
    """Run one evaluation job. Returns the MRR, which a hyperparameter search maximises."""
    model, source = _open_model(config)
    method = model.method if isinstance(model, Postprocessed) else "none"
    job = EvaluationJob.start(config, with_sentence=model.with_sentence, postprocess=method)
    if job.skips(model):
        return None
    files = job.data_files(config.data)
    parts = read_split(files, job.split)
    if not parts:
        raise UserError(f"There is no {job.split} split. Set data.{job.split}, or change split.")
    _warn_if_not_held_out(model, parts, job.split)
    linker = job.linker(parts)
    model.use_device(device_of(plain(config.trainer)))
    with job.tracked(config, model, {job.split: fingerprint_of(parts)}) as tracker:
        read = job.options.postprocessed(model, lambda: _training_phrases(job, files))
        (job.folder / MAPS).unlink(missing_ok=True)
        if read is not model and isinstance(read, Postprocessed):
            read.save_maps(job.folder)
        [result] = score_views(read, [read.view(job.layer, job.pooling)], parts, job.options)
        if linker:
            result = linker.linked(result, read, job.options)
        return job.report(result, read, source, files, job.split, tracker)


EVALUATE = Command("evaluate", evaluate)


def _training_phrases(job: Job, files: DataFiles) -> list[Mention]:
    """Sample phrases from the training notes, on which to fit centring or whitening."""
    if not files.notes:
        raise UserError(f"postprocess={job.postprocess} is fitted on notes. Set data.notes.")
    tune, test = (
        [note for part in read_split(files, split, to_score=False) for note in part.notes]
        for split in get_args(SplitName)
    )
    return sample_phrases(NotesDataModule(files, tune, test, job.cache).corpus)


def _warn_if_not_held_out(model: Model, parts: list[GoldPart], split: SplitName) -> None:
    """Warn if the split has notes that were not kept out of the model's training."""
    if model.held_out is None:
        return
    notes = [note for part in parts for note in part.notes]
    if count := sum(note.digest() not in model.held_out for note in notes):
        log.warning(
            f"Warning: the model's training was not told of {count:,} of these {len(notes):,} "
            "notes. If it read them or their patients' other notes, the figures are optimistic: "
            f"train with this data.{split}."
        )


def _open_model(config: DictConfig) -> tuple[Model, ModelSource]:
    """Load `checkpoint`, or build a `model` that needs no training. Return it with its source."""
    if (config.checkpoint is None) == (config.get("model") is None):
        raise UserError(
            "Give one of checkpoint=OUT/model, for a trained model, "
            "and model=ngram or model=bert, which need no training."
        )
    if config.checkpoint is not None:
        path = Path(str(config.checkpoint)).expanduser()
        source = ModelSource(path.absolute(), {"checkpoint": str(config.checkpoint)})
        return load_model(path), source
    model: Model = build(config.model, "model")
    if model.needs_training:
        raise UserError(
            f"{model.name} needs training. Run `medsyn train model={model.name} out=OUT`, "
            "then evaluate with checkpoint=OUT/model in place of model."
        )
    return model, ModelSource(None, flatten(plain(config.model), "model"))
