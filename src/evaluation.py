"""`medsyn evaluate`: rank an evaluation split with a saved model, or one that needs no training."""

from pathlib import Path

from omegaconf import DictConfig

from medsyn.data.files import SplitName
from medsyn.data.gold import read_split
from medsyn.eval.scoring import score_views
from medsyn.jobs.job import Job, build, command
from medsyn.models.interface import Model, SelfTrainingModel
from medsyn.models.neural import NeuralModel
from medsyn.models.store import load_model
from medsyn.support.errors import UserError


class EvaluationJob(Job):
    split: SplitName


@command("evaluate")
def main(config: DictConfig) -> float | None:
    """Returns the MRR, for sweepers that optimise."""
    job = EvaluationJob.start(config)
    model = _model(config)
    if job.skips(model):
        return None
    parts = read_split(job.data_files(config.data), job.split)
    if not parts:
        raise UserError(f"There is no {job.split} split. Set data.{job.split}, or change split.")
    [result] = score_views(model, [model.view(job.layer, job.pooling)], parts)
    job.report(result, model, job.split)
    return float(result.figures["mrr"])


def _model(config: DictConfig) -> Model:
    if (config.checkpoint is None) == (config.get("model") is None):
        raise UserError(
            "Give one of checkpoint=OUT/model, for a trained model, "
            "and model=ngram, for one that needs no training."
        )
    if config.checkpoint is not None:
        return load_model(Path(str(config.checkpoint)).expanduser())
    model: Model = build(config.model, "model")
    if isinstance(model, NeuralModel | SelfTrainingModel):
        raise UserError(
            f"{model.name} needs training. Run `medsyn train model={model.name} out=OUT`, "
            "then evaluate with checkpoint=OUT/model in place of model."
        )
    return model
