"""Trains the encoder that `build` and `fit-judge` use."""

import json
from collections.abc import Sequence
from pathlib import Path

from pytorch_lightning.utilities.seed import isolate_rng

from medsyn.api.own_hydra import compose
from medsyn.data.corpus.datamodule import NotesDataModule
from medsyn.data.files import DataFiles
from medsyn.data.records import Note
from medsyn.jobs.config import build as instantiate
from medsyn.jobs.config import plain
from medsyn.jobs.device import trainer_on
from medsyn.jobs.tracking import Tracker
from medsyn.models.interface import Model
from medsyn.models.store import load_model
from medsyn.support.storage import atomic_text
from medsyn.training.cache import TrainingCache
from medsyn.training.run import TrainingRun

_STEPS = 300  # fewer than the hybrid's default, since its vectors add little to the judge


def train_hybrid(
    notes: Sequence[Note], backbone: str | None, folder: Path, device: str = "cpu"
) -> Model:
    """Train the hybrid model on some notes in `folder`, or resume a training left there."""
    config = compose("train", ["model=hybrid", f"model.max_steps={_STEPS}"])
    with atomic_text(path := folder / "notes.jsonl") as file:
        for number, note in enumerate(notes):
            print(json.dumps({"id": str(number), "text": note.text}), file=file)
    chosen = {} if backbone is None else {"backbone": backbone}
    data = NotesDataModule(DataFiles.parse({"notes": [path]}), [], [], cache=folder)
    trainer = plain(config.trainer) | trainer_on(device)
    run = TrainingRun(data, [], trainer, config.checkpoint_minutes, config.seed)
    cache = TrainingCache(folder, run, Tracker(), in_sweep=False)
    with isolate_rng(include_cuda=False):  # the caller's random numbers
        return load_model(cache.once(instantiate(config.model, "model", **chosen)) / "model")
