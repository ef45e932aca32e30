"""The one DataModule. It holds text only: no gold concept passes through it."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

from pytorch_lightning import LightningDataModule

from medsyn.data.batches import SentenceLoader, TrainingLoader
from medsyn.data.corpus import Corpus, corpus_folder, write_corpus
from medsyn.data.records import Note
from medsyn.data.training_notes import TrainingNotes, describe_left_out
from medsyn.support.storage import build_once, fingerprint, read_json, write_json


class NotesDataModule(LightningDataModule):
    """Trains on `paths`, less the evaluation splits, and validates on the tuning split's text."""

    def __init__(
        self,
        paths: tuple[Path, ...],
        tuning_notes: Sequence[Note],
        test_notes: Sequence[Note],
        cache: Path,
        batch_tokens: int = 1024,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.batch_tokens = batch_tokens
        self._notes = TrainingNotes(paths, [*tuning_notes, *test_notes])
        self._tuning_notes = tuning_notes
        self._cache = cache
        self._seed = seed

    @cached_property
    def corpus(self) -> Corpus:
        """The training text, prepared on first use unless the cache has it."""

        def prepare(folder: Path) -> None:
            write_corpus(self._notes, folder)
            write_json(folder / "left_out.json", self._notes.left_out)

        return Corpus(build_once(corpus_folder(self._cache, self._notes.fingerprint()), prepare))

    @property
    def fingerprint(self) -> str:
        return self.corpus.folder.name

    @property
    def left_out(self) -> Counter[str]:
        """How many notes were kept out of training, by reason."""
        return Counter(read_json(self.corpus.folder / "left_out.json"))

    def describe(self) -> str:
        corpus = self.corpus
        return (
            f"{corpus.num_notes:,} notes, {len(corpus):,} sentences, {corpus.num_tokens:,} tokens. "
            f"Notes left out: {describe_left_out(self.left_out)}."
        )

    def train_dataloader(self) -> TrainingLoader:
        return self._training_loader

    # A schedule asks for the number of steps, which makes Lightning open the loader before it
    # restores the loader's own state. It restores a DataModule's state earlier.
    def state_dict(self) -> dict[str, int]:
        return self._training_loader.state_dict()

    def load_state_dict(self, state_dict: dict[str, int]) -> None:
        self._training_loader.load_state_dict(state_dict)

    @cached_property
    def _training_loader(self) -> TrainingLoader:
        return TrainingLoader(self.corpus, self.batch_tokens, self._seed)

    def val_dataloader(self) -> SentenceLoader:
        texts = fingerprint([note.text for note in self._tuning_notes])
        prepare = partial(write_corpus, self._tuning_notes)
        corpus = Corpus(build_once(corpus_folder(self._cache, texts), prepare))
        # Shuffled once, so that `limit_val_batches` takes the same fair sample for every seed.
        return SentenceLoader(corpus, self.batch_tokens, seed=0)
