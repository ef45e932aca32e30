"""Which cells of a sweep need a GPU."""

from contextlib import suppress

from omegaconf import DictConfig, OmegaConf

from medsyn.jobs.command import import_beside_configs
from medsyn.jobs.config import build
from medsyn.models.interface import UnknownViewError
from medsyn.models.vectors import VectorModel
from medsyn.support.errors import UserError


def of_training(config: DictConfig) -> str | None:
    """One job trains a model and scores all its views. The jobs of other views read its files."""
    return _work(config, shared_over={"layer", "pooling"})


def of_evaluation(config: DictConfig) -> str | None:
    return _work(config, shared_over=set())


def _work(config: DictConfig, shared_over: set[str]) -> str | None:
    import_beside_configs(config.hydra)
    if config.get("model"):
        with suppress(UserError):  # which the job will report
            model = build(config.model, "model")
            try:
                model.view(config.layer, config.pooling)
            except UnknownViewError:
                return None
            if not isinstance(model, VectorModel):
                return None
    keys = [str(key) for key in config if key not in {"hydra", *shared_over}]
    return OmegaConf.to_yaml(OmegaConf.masked_copy(config, keys))
