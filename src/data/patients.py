"""Patients' ids: a number, and the authority that assigned it where the format names one.

An id with its authority is written as HL7 writes it, `111^^^HOSPA`. An authority has a name, an
OID, or both, as `HOSPA&1.2.3`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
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


def may_be_one_authority(one: str | None, other: str | None) -> bool:
    """Whether nothing tells them apart. Two OIDs decide, whatever the names."""
    if one is None or other is None or one == other:
        return True
    names, others = one.split("&"), other.split("&")
    return names[-1] in others or others[-1] in names


def fullest(authorities: Iterable[str]) -> list[str]:
    """One spelling of each authority: that with its OID, if there is one."""
    kept: list[str] = []
    for each in sorted(set(authorities), key=lambda each: ("&" not in each, each)):
        if not any(may_be_one_authority(each, known) for known in kept):
            kept.append(each)
    return kept


class Patients:
    """Says which of some ids are one person's, and how to write each."""

    def __init__(self, ids: Iterable[str]) -> None:
        spelled = defaultdict[str, list[str]](list)
        for each in ids:
            if authority := authority_of(each):
                spelled[number_of(each)].append(authority)
        self._authorities = {number: fullest(some) for number, some in spelled.items()}
        self._has_one_authority = len(fullest(chain.from_iterable(spelled.values()))) < 2

    @property
    def shared_numbers(self) -> int:
        """How many numbers more than one authority has assigned."""
        return sum(len(each) > 1 for each in self._authorities.values())

    def person(self, patient: str) -> str:
        """An id that names its authority in part, or not at all, joins the only one that fits."""
        known = self._authorities.get(number_of(patient), ()) if self._authorities else ()
        fitting = [each for each in known if may_be_one_authority(each, authority_of(patient))]
        if len(fitting) != 1:
            return patient
        keeps_zeros = patient == as_written(patient)
        return PatientId(f"{written_number(patient)}{_BEFORE_AUTHORITY}{fitting[0]}", keeps_zeros)

    def label(self, patient: str) -> str:
        """The id for output: as it came, and with its authority if the notes have several."""
        if self._has_one_authority:
            return written_number(patient)
        return as_written(self.person(patient))
