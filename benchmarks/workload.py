"""Models at a preset's size, and real sentences for them, for the benchmarks of speed."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from hydra import compose, initialize_config_module
from pytorch_lightning import Trainer
from torch import Tensor
from torch.optim import Optimizer

from medsyn.data.corpus.datamodule import NotesDataModule
from medsyn.data.corpus.loader import Batch
from medsyn.data.files import DataFiles
from medsyn.jobs.config import build
from medsyn.jobs.quiet import silence_lightning
from medsyn.models.neural import NeuralModel

CASES = "text/cases.jsonl.gz"


def configured(*overrides: str) -> Any:
    with initialize_config_module("medsyn.conf", version_base="1.3"):
        config = compose("train", list(overrides))
    torch.manual_seed(0)
    return build(config.model, "model")


def prepared(data: NotesDataModule, *overrides: str) -> Any:
    """Ready for its first step. Its Med2vec or its warm start is left untrained."""
    return _ready(configured(*overrides), data)


def _ready(model: Any, data: NotesDataModule) -> Any:
    if model.prerequisites:
        model.adopt([_ready(each, data) for each in model.prerequisites])
    if isinstance(model, NeuralModel):
        model.prepare(data)
    else:
        model.fit(data.corpus, 0)
    return model


def notes(path: Path, cache: Path) -> NotesDataModule:
    return NotesDataModule(DataFiles.parse({"notes": path}), [], [], cache)


def optimiser_of(model: NeuralModel) -> Optimizer:
    """The one that `medsyn train` would use, without its schedule."""
    silence_lightning()
    model.trainer = Trainer(accelerator="cpu", barebones=True)
    return model.optimizer()


def take_step(loss: Tensor, optimiser: Optimizer, max_norm: float | None) -> None:
    loss.backward()
    if max_norm:
        torch.nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], max_norm)
    optimiser.step()
    optimiser.zero_grad()


def train_on(model: NeuralModel, optimiser: Optimizer, batches: Iterable[Batch]) -> None:
    """Take a training step on each batch."""
    for batch in batches:
        take_step(model.loss(batch), optimiser, model.settings.max_gradient_norm)
