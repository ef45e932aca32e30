"""Loaders whose order follows from a seed and the epoch, so that a training can resume."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import chain, islice
from typing import Generic, TypeVar

Batch = TypeVar("Batch", covariant=True)


class Loader(ABC, Generic[Batch]):
    @abstractmethod
    def __len__(self) -> int:
        """The number of batches, which is the same in every epoch."""

    @abstractmethod
    def batches(self, epoch: int, start: int = 0) -> Iterator[Batch]: ...

    def __iter__(self) -> Iterator[Batch]:
        return self.batches(epoch=0)


class TrainingLoader(Generic[Batch]):
    """Moves on by one epoch with each pass, and keeps its place in checkpoints."""

    def __init__(self, loader: Loader[Batch]) -> None:
        self._loader = loader
        self._served = 0

    def __len__(self) -> int:
        return len(self._loader)

    def __iter__(self) -> Iterator[Batch]:
        # Goes on where the last pass stopped, which is mid-epoch after a resume.
        epoch, start = divmod(self._served, len(self))
        upcoming = chain(self._loader.batches(epoch, start), self._loader.batches(epoch + 1))
        for batch in islice(upcoming, len(self)):
            self._served += 1
            yield batch

    def state_dict(self) -> dict[str, int]:
        return {"served": self._served}

    def load_state_dict(self, state: dict[str, int]) -> None:
        self._served = state["served"]
