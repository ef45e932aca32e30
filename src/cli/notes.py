"""What `build` and `fit-judge` share: reading the notes, and training the hybrid on them."""

import logging
from pathlib import Path

from hydra import compose, initialize_config_module

from medsyn.data.corpus.datamodule import NotesDataModule
from medsyn.data.files import DataFiles
from medsyn.data.readers.options import parse_columns
from medsyn.jobs.config import build as instantiate
from medsyn.jobs.config import plain
from medsyn.jobs.device import trainer_on
from medsyn.jobs.tracking import Tracker
from medsyn.models.interface import Model
from medsyn.models.store import load_model
from medsyn.training.cache import TrainingCache
from medsyn.training.run import TrainingRun

_STEPS = 300  # fewer than the hybrid's default, since its vectors add little to the judge


def note_files(
    notes: list[Path], encoding: str | None, column: list[str], category: list[str]
) -> DataFiles:
    reading = {"encoding": encoding, "columns": parse_columns(column), "categories": category}
    return DataFiles.parse({"notes": notes, **reading})


def train_hybrid(
    files: DataFiles, backbone: str | None, folder: Path, device: str = "cpu"
) -> Model:
    """Train in `folder`, or take up the training that an earlier attempt left there."""
    logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
    with initialize_config_module("medsyn.conf", version_base="1.3"):
        config = compose("train", ["model=hybrid", f"model.max_steps={_STEPS}"])
    chosen = {} if backbone is None else {"backbone": backbone}
    data = NotesDataModule(files, [], [], cache=folder)
    trainer = plain(config.trainer) | trainer_on(device)
    run = TrainingRun(data, [], trainer, config.checkpoint_minutes, config.seed)
    cache = TrainingCache(folder, run, Tracker(), in_sweep=False)
    return load_model(cache.once(instantiate(config.model, "model", **chosen)) / "model")
