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
    def corpus(self) -> Corpus:
        """Return the tokenised sentences of the notes."""

    @property
    def histories(self) -> Sequence[Sequence[Admission]]:
        """Return each patient's admissions that have codes, in order of time."""

    @property
    def synsets(self) -> Sequence[Sequence[str]]:
        """Return the synonymous names of each concept, for a model with `pair_sources`.

        Sibling concepts are next to each other.
        """


class Batch(Protocol):
    """Any model's batch."""

    @property
    def size(self) -> int:
        """Return the number of items in the batch, in the unit in which throughput is reported."""


_Batch = TypeVar("_Batch", bound=Batch, covariant=True)


class Loader(ABC, Generic[_Batch]):
    """A source of batches that can start at any batch of any epoch."""

    @abstractmethod
    def __len__(self) -> int:
        """Return the number of batches, which is the same in every epoch."""

    @abstractmethod
    def batches(self, epoch: int, start: int = 0, stride: int = 1) -> Iterator[_Batch]:
        """Yield every `stride`-th batch of `epoch`, beginning with batch `start`."""

    def __iter__(self) -> Iterator[_Batch]:
        """Iterate over the batches of the first epoch."""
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
        """Return the number of training steps that each rank takes in an epoch."""
        return math.ceil(len(self._loader) / self.ranks)

    def __iter__(self) -> Iterator[StepBatch]:
        """Yield one epoch's worth of this rank's steps, going on from where the last pass stopped.

        After a resume, that is in the middle of an epoch.
        """
        epoch, start = divmod(self._served, len(self))
        for step in islice(chain(self._steps(epoch, start), self._steps(epoch + 1, 0)), len(self)):
            self._served += 1
            yield step

    def state_dict(self) -> dict[str, int]:
        """Return how many steps have been served, for a checkpoint."""
        return {"served": self._served}

    def load_state_dict(self, state: dict[str, int]) -> None:
        """Restore how many steps have been served, so that training resumes there."""
        self._served = state["served"]

    def _steps(self, epoch: int, start: int) -> Iterator[StepBatch]:
        """Yield this rank's batch, with its size and random seed, for each step of an epoch from
        `start` on.
        """
        numbers = range(start * self.ranks + self.rank, len(self) * self.ranks, self.ranks)
        batches = self._loader.batches(epoch, numbers.start, numbers.step)
        for number in numbers:
            batch = next(batches, None)
            [seed] = np.random.SeedSequence([self._seed, epoch, number]).generate_state(1)
            yield StepBatch(batch, batch.size if batch else 0, int(seed))
