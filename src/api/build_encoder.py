"""Gets a build its encoder. Whatever needs torch on the CPU runs in a sidecar, beside the build."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from medsyn.api.hybrid import hybrid_folder
from medsyn.data.records import Note
from medsyn.lexicon.building.build import PendingModel
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.storage.build_config import TRAINING_CHARACTERS
from medsyn.models.quick.ahead import BulkPhrases, load_backbone
from medsyn.support.sidecar import Sidecar

if TYPE_CHECKING:
    from medsyn.models.interface import Model

_WORTH_A_SECOND_IMPORT = 500_000  # characters


class EncoderSource:
    """Trains or opens the encoder of one build. Close it afterwards."""

    def __init__(self, device: str, cores: int, scratch: Path) -> None:
        """Use a sidecar if there is a second core, and if this process has no torch yet."""
        self._device, self._cores, self._scratch = device, cores, scratch
        self._sidecar = Sidecar(cores > 1 and "torch" not in sys.modules)

    def warm_up(self) -> None:
        """Let the sidecar import torch while the notes are read."""
        self._sidecar.submit(partial(resolve_device, self._device))

    def trained(self, shards: Shards, backbone: str | None) -> PendingModel:
        """Start to train a hybrid on a sample of the notes."""
        sidecar, characters = self._sidecar, shards.lengths.sum()
        sidecar.is_wanted |= self._cores > 1 and bool(characters >= _WORTH_A_SECOND_IMPORT)
        notes = shards.notes(shards.even_sample(TRAINING_CHARACTERS))
        device = sidecar.submit(partial(resolve_device, self._device))
        is_soon = sidecar.is_wanted and characters <= TRAINING_CHARACTERS
        saved = sidecar.submit(partial(_train, notes, backbone, self._scratch, is_soon))
        if not sidecar.is_wanted:
            saved()  # now, while memory is still free
        elif not is_soon:  # the shards need its memory meanwhile
            sidecar.rest()
        return PendingModel(lambda: self._open(saved(), device))

    def saved(self, folder: Path) -> "Model | BulkPhrases":
        """Open a model's folder, to embed many terms."""
        return self._open(folder, self._sidecar.submit(partial(resolve_device, self._device)))

    def close(self) -> None:
        """End the sidecar."""
        self._sidecar.close()

    def _open(self, folder: Path, device: Callable[[], str]) -> "Model | BulkPhrases":
        """Open a model's folder on a device. Only a plain hybrid on the CPU runs in the sidecar."""
        if device() == "cpu" and (quick := BulkPhrases.open(folder)):
            quick.work_with(self._sidecar, self._scratch, self._cores)
            return quick
        self._sidecar.rest()
        from medsyn.models.store import load_model

        model = load_model(folder)
        model.use_device(device())
        return model


def resolve_device(name: str) -> str:
    """Return the torch device that a name such as "auto" stands for, or raise a UserError."""
    import torch

    if name == "cpu" or (name == "auto" and not torch.accelerator.is_available()):
        return "cpu"
    from medsyn.jobs.device import device_of, trainer_on  # which imports Lightning

    return device_of(trainer_on(name))


def _train(notes: list[Note], backbone: str | None, scratch: Path, is_soon: bool) -> Path:
    """Train a hybrid and return its folder. Load its backbone too if that `is_soon` needed."""
    folder = hybrid_folder(notes, backbone, scratch)
    if is_soon:
        load_backbone(folder)
    return folder
