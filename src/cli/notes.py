"""What `build` and `fit-judge` share: reading the notes, and training the hybrid on them."""

import logging
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from hydra import compose, initialize_config_module

from medsyn.data.corpus.datamodule import NotesDataModule
from medsyn.data.corpus.training_notes import TrainingNotes
from medsyn.data.files import DataFiles
from medsyn.data.readers.documents import ReadStats
from medsyn.data.records import Note
from medsyn.jobs.config import build as instantiate
from medsyn.jobs.config import plain
from medsyn.jobs.device import trainer_on
from medsyn.jobs.tracking import Tracker
from medsyn.lexicon.terms.copies import CopiedText
from medsyn.lexicon.terms.sample import SAMPLE_CHARACTERS
from medsyn.models.interface import Model
from medsyn.models.store import load_model
from medsyn.training.cache import TrainingCache
from medsyn.training.run import TrainingRun

_STEPS = 300  # fewer than the hybrid's default, since its vectors add little to the judge


class BuildNotes:
    """The notes of a build: cleaned, and with copied text once for each patient."""

    def __init__(self, files: DataFiles) -> None:
        self._files, self._notes = files, TrainingNotes(files, [])
        self._stats, self._characters = files.new_stats(), 0

    @property
    def files(self) -> DataFiles:
        """For training, which otherwise takes all notes without a patient for one patient's."""
        return self._files.model_copy(update={"drop_repeats": self._notes.name_patients})

    def read(self) -> Iterator[Note]:
        """Start another pass."""
        copies = self._copies
        self._stats, self._characters = self._files.new_stats(), 0
        for note in copies.removed_from(self._notes.notes(self._stats)):
            self._characters += len(note.text)
            yield note
        self._stats.skipped["sentence(s) that were copied forward"] = copies.sentences

    def describe(self) -> str:
        """What the last pass read, with the limits that it met."""
        stats = self._stats
        if stats.without_patient:
            stats.warnings.append(
                f"{stats.without_patient:,} note(s) name no patient, so for those --min-patients "
                "counts notes. Name the column with --column patient=NAME."
            )
        if (share := SAMPLE_CHARACTERS / self._characters) < 1:
            stats.warnings.append(
                f"terms were mined from {share:.1%} of the text, and counted in all."
            )
        return stats.describe()

    @cached_property
    def _copies(self) -> CopiedText:
        return CopiedText(self._notes.notes(ReadStats()) if self._notes.name_patients else [])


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
    trained = cache.once(instantiate(config.model, "model", **chosen))
    if (share := config.model.max_tokens / data.corpus.num_tokens) < 1:
        print(f"The encoder was trained on a sample of {share:.1%} of the text.")
    return load_model(trained / "model")
