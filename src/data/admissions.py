"""Admissions as patients' histories, and batches of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from medsyn.data.dates import parse_date
from medsyn.data.loader import Loader
from medsyn.data.records import Admission, Note
from medsyn.support.errors import blame


def complete_note(note: Note, admissions: Mapping[str, Admission]) -> Note:
    """Fill what a note leaves out from its admission's record."""
    if note.admission is None or note.admission not in admissions:
        return note
    admission = admissions[note.admission]
    return replace(
        note,
        patient=note.patient or admission.patient,
        codes=note.codes or admission.codes,
        age=admission.age if note.age is None else note.age,
        sex=note.sex or admission.sex,
    )


def collect_codes(note: Note, admissions: dict[str, Admission]) -> None:
    """Add a note's codes to its admission's, for the notes of it that have none."""
    if note.admission is not None and note.codes:
        known = admissions[note.admission].codes if note.admission in admissions else ()
        codes = tuple(sorted({*known, *note.codes}))
        admissions[note.admission] = Admission(note.admission, note.patient, codes)


def admission_of(note: Note) -> Admission:
    """A note that names no admission stands for one of its own."""
    with blame(f"Note {note.id!r}"):
        date = parse_date(note.date) if note.date else None
    admission = note.admission or f"note {note.id}"
    return Admission(admission, note.patient, note.codes, date, note.age, note.sex)


def group_histories(admissions: Iterable[Admission]) -> list[list[Admission]]:
    """Each patient's admissions by date, or as given if one has none. Repeats are merged."""
    merged: dict[tuple[str | None, str], Admission] = {}
    for admission in admissions:
        first = merged.setdefault((admission.patient, admission.id), admission)
        merged[admission.patient, admission.id] = replace(
            first,
            codes=tuple(sorted({*first.codes, *admission.codes})),
            date=min(filter(None, [first.date, admission.date]), default=None),
        )
    histories: dict[tuple[str, str], list[Admission]] = defaultdict(list)
    for admission in merged.values():
        if admission.codes:
            owner = (admission.patient, "") if admission.patient else ("", admission.id)
            histories[owner].append(admission)
    for history in histories.values():
        if all(admission.date for admission in history):
            history.sort(key=lambda admission: (admission.date, admission.id))
    return [histories[owner] for owner in sorted(histories)]


@dataclass
class AdmissionBatch:
    admissions: list[Admission]
    """A patient's admissions are next to each other, in order of time."""
    patients: Tensor  # (admissions,), equal for those of one patient

    def to(self, device: torch.device, non_blocking: bool = False) -> Self:
        return replace(self, patients=self.patients.to(device, non_blocking=non_blocking))


class AdmissionLoader(Loader[AdmissionBatch]):
    """Shuffles the patients and cuts their admissions into batches of one size."""

    def __init__(self, histories: Sequence[Sequence[Admission]], size: int, seed: int) -> None:
        self._histories, self._size, self._seed = histories, size, seed

    def __len__(self) -> int:
        return -(-sum(map(len, self._histories)) // self._size)

    def batches(self, epoch: int, start: int = 0) -> Iterator[AdmissionBatch]:
        order = np.random.default_rng([self._seed, epoch]).permutation(len(self._histories))
        rows = [(item, patient) for patient in order.tolist() for item in self._histories[patient]]
        for first in range(start * self._size, len(rows), self._size):
            admissions, patients = zip(*rows[first : first + self._size], strict=True)
            yield AdmissionBatch(list(admissions), torch.tensor(patients))
