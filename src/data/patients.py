"""Patients' ids: a number, and the authority that assigned it where the format names one.

An id with its authority is written as HL7 writes it, `111^^^HOSPA`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Self

_BEFORE_AUTHORITY = "^^^"


class PatientId(str):
    """An id that compares without its leading zeros, which one file may keep and another lose."""

    written: str
    """With its zeros, for output that is joined to the source."""

    def __new__(cls, written: str, keep_zeros: bool = False) -> Self:
        unpadded = re.sub(r"^0+(?=\d+(\^\^\^|$))", "", written)
        patient = super().__new__(cls, written if keep_zeros else unpadded)
        patient.written = written
        return patient

    def __getnewargs__(self) -> tuple[str, bool]:  # type: ignore[override]
        return self.written, self == self.written


def patient_id(number: str | None, authority: str | None = None) -> str | None:
    """The id of a patient, as all readers give it."""
    if not number:
        return None
    written = f"{number}{_BEFORE_AUTHORITY}{authority}" if authority else number
    return PatientId(written) if written.startswith("0") else written


def as_written(patient: str) -> str:
    return patient.written if isinstance(patient, PatientId) else patient


def written_number(patient: str) -> str:
    return as_written(patient).partition(_BEFORE_AUTHORITY)[0]


def number_of(patient: str) -> str:
    """The id without its authority and its leading zeros."""
    number = written_number(patient)
    return str(PatientId(number)) if number.startswith("0") else number


def authority_of(patient: str) -> str | None:
    return patient.partition(_BEFORE_AUTHORITY)[2] or None


class Patients:
    """Says which of some ids are one person's, and how to write each."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._by_number = defaultdict[str, set[str]](set)
        for each in filter(authority_of, ids):
            self._by_number[number_of(each)].add(each)
        authorities = {authority_of(each) for some in self._by_number.values() for each in some}
        self._has_one_authority = len(authorities) < 2

    @property
    def shared_numbers(self) -> int:
        """How many numbers more than one authority has assigned."""
        return sum(len(each) > 1 for each in self._by_number.values())

    def person(self, patient: str) -> str:
        """An id without an authority is that of the only authority that has its number."""
        fitting = self._by_number.get(patient, ())
        return next(iter(fitting)) if len(fitting) == 1 else patient

    def label(self, patient: str) -> str:
        """The id for output: as it came, and with its authority if the notes have several."""
        if self._has_one_authority:
            return written_number(patient)
        return as_written(self.person(patient))
