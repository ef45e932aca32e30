"""What a model may learn from, and the loaders that serve it in batches.

A loader's order depends only on a seed and the epoch, so that training can resume.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from medsyn.data.corpus.prepared import Corpus
from medsyn.data.records import Admission


class TrainingData(Protocol):
    """The data that a model trains on. Each part is prepared on first use."""

    @property
    def corpus(self) -> Corpus: ...

    @property
    def histories(self) -> Sequence[Sequence[Admission]]:
        """Each patient's admissions that have codes, in order of time."""

    @property
    def synsets(self) -> Sequence[Sequence[str]]:
        """Each concept's names, with siblings side by side, for a model with `pair_sources`."""


class Batch(Protocol):
    """Any model's batch."""

    @property
    def size(self) -> int:
        """The number of items, in the unit in which throughput is reported."""


_Batch = TypeVar("_Batch", bound=Batch, covariant=True)


class Loader(ABC, Generic[_Batch]):
    """A source of batches that can start at any batch of any epoch."""

    @abstractmethod
    def __len__(self) -> int:
        """The number of batches, which is the same in every epoch."""

    @abstractmethod
    def batches(self, epoch: int, start: int = 0, stride: int = 1) -> Iterator[_Batch]:
        """Yield every `stride`-th batch of `epoch`, beginning with batch `start`."""

    def __iter__(self) -> Iterator[_Batch]:
        return self.batches(epoch=0)


class StepBatch(NamedTuple):
    """One rank's batch for one training step."""

    batch: Batch | None
    """None if this rank has no batch in the epoch's last step."""
    size: int
    seed: int
    """The seed for dropout and sampling. It depends on the batch, not on the rank or a resume."""


class TrainingLoader:
    """Divides a loader's batches among the ranks, and saves its position for resuming.

    Each iteration yields one epoch's worth of steps.
    """

    def __init__(self, loader: Loader[Batch], seed: int, ranks: int = 1) -> None:
        self._loader, self._seed = loader, seed
        self._served = 0
        self.rank, self.ranks = 0, ranks

    def __len__(self) -> int:
        return math.ceil(len(self._loader) / self.ranks)

    def __iter__(self) -> Iterator[StepBatch]:
        # Goes on where the last pass stopped, which is mid-epoch after a resume.
        epoch, start = divmod(self._served, len(self))
        for step in islice(chain(self._steps(epoch, start), self._steps(epoch + 1, 0)), len(self)):
            self._served += 1
            yield step

    def state_dict(self) -> dict[str, int]:
        return {"served": self._served}

    def load_state_dict(self, state: dict[str, int]) -> None:
        self._served = state["served"]

    def _steps(self, epoch: int, start: int) -> Iterator[StepBatch]:
        numbers = range(start * self.ranks + self.rank, len(self) * self.ranks, self.ranks)
        batches = self._loader.batches(epoch, numbers.start, numbers.step)
        for number in numbers:
            batch = next(batches, None)
            [seed] = np.random.SeedSequence([self._seed, epoch, number]).generate_state(1)
            yield StepBatch(batch, batch.size if batch else 0, int(seed))
