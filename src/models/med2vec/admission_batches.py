"""Batches of patients' admissions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from medsyn.data.corpus.loader import Loader
from medsyn.data.records import Admission


@dataclass
class AdmissionBatch:
    """Admissions, with the patient that each belongs to."""

    admissions: list[Admission]
    """Each patient's admissions are consecutive, in order of time."""
    patients: Tensor  # (admissions,), equal for those of one patient

    @property
    def size(self) -> int:
        """The number of admissions in the batch."""
        return len(self.admissions)


class AdmissionLoader(Loader[AdmissionBatch]):
    """Shuffles the patients and cuts their admissions into batches of one size."""

    def __init__(self, histories: Sequence[Sequence[Admission]], size: int, seed: int) -> None:
        """Keep the patients' lists of admissions, the batch size and the seed."""
        self._histories, self._size, self._seed = histories, size, seed

    def __len__(self) -> int:
        """Return the number of batches in an epoch."""
        return -(-sum(map(len, self._histories)) // self._size)

    def batches(self, epoch: int, start: int = 0, stride: int = 1) -> Iterator[AdmissionBatch]:
        """Yield an epoch's batches: patients shuffled, each one's admissions in order."""
        order = np.random.default_rng([self._seed, epoch]).permutation(len(self._histories))
        rows = [(item, patient) for patient in order.tolist() for item in self._histories[patient]]
        for first in range(start * self._size, len(rows), stride * self._size):
            admissions, patients = zip(*rows[first : first + self._size], strict=True)
            yield AdmissionBatch(list(admissions), torch.tensor(patients))
