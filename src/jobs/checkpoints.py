"""Which checkpoints a training keeps, and how they are written."""

from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.plugins.io import TorchCheckpointIO

from medsyn.support.storage import atomic_file

BEST, LAST = "best.ckpt", "last.ckpt"


class AtomicCheckpointIO(TorchCheckpointIO):
    """Lightning stages a checkpoint in the system's temporary folder.

    From another file system that is a copy, which a crash can tear; and it puts a vocabulary
    of patient text outside `out`.
    """

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None
    ) -> None:
        with atomic_file(Path(path)) as partial:
            torch.save(checkpoint, partial)


def keep_best(folder: Path) -> ModelCheckpoint:
    return ModelCheckpoint(
        folder,
        Path(BEST).stem,
        monitor="tune/mrr",
        mode="max",
        save_on_train_epoch_end=False,
        enable_version_counter=False,
    )


def keep_last(folder: Path, minutes: float) -> ModelCheckpoint:
    return ModelCheckpoint(
        folder,
        Path(LAST).stem,
        train_time_interval=timedelta(minutes=minutes),
        enable_version_counter=False,
    )
