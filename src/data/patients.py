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
        """Make a patient id without its leading zeros, unless `keep_zeros`, and remember how it was
        written.
        """
        unpadded = re.sub(r"^0+(?=\d+(\^\^\^|$))", "", written)
        patient = super().__new__(cls, written if keep_zeros else unpadded)
        patient.written = written
        return patient

    def __getnewargs__(self) -> tuple[str, bool]:  # type: ignore[override]
        """Return the arguments that rebuild the id, with its zeros, when it is unpickled."""
        return self.written, self == self.written


def patient_id(number: str | None, authority: str | None = None) -> str | None:
    """Build a patient's id from a number and its assigning authority, as in `111^^^HOSPA`, or
    return None without a number.
    """
    if not number:
        return None
    written = f"{number}{_BEFORE_AUTHORITY}{authority}" if authority else number
    return PatientId(written) if written.startswith("0") else written


def as_written(patient: str) -> str:
    """Return a patient's id as its file wrote it, with any leading zeros."""
    return patient.written if isinstance(patient, PatientId) else patient


def written_number(patient: str) -> str:
    """Return a patient's id without its authority, but with any leading zeros."""
    return as_written(patient).partition(_BEFORE_AUTHORITY)[0]


def number_of(patient: str) -> str:
    """Return a patient's id without its authority and its leading zeros."""
    number = written_number(patient)
    return str(PatientId(number)) if number.startswith("0") else number


def authority_of(patient: str) -> str | None:
    """Return the assigning authority that a patient's id names, or None."""
    return patient.partition(_BEFORE_AUTHORITY)[2] or None


def may_be_one_authority(one: str | None, other: str | None) -> bool:
    """Return whether two assigning authorities may be the same: one is unknown, or they share an
    OID or a name.

    If both have an OID, that decides, whatever the names.
    """
    if one is None or other is None or one == other:
        return True
    names, others = one.split("&"), other.split("&")
    return names[-1] in others or others[-1] in names


def fullest(authorities: Iterable[str]) -> list[str]:
    """Return one spelling of each distinct assigning authority, preferring the one that has both
    its name and its OID.
    """
    kept: list[str] = []
    for each in sorted(set(authorities), key=lambda each: ("&" not in each, each)):
        if not any(may_be_one_authority(each, known) for known in kept):
            kept.append(each)
    return kept


class Patients:
    """Says which of some ids are one person's, and how to write each."""

    def __init__(self, ids: Iterable[str]) -> None:
        """Collect the distinct assigning authorities under which each patient number occurs."""
        spelled = defaultdict[str, list[str]](list)
        for each in ids:
            if authority := authority_of(each):
                spelled[number_of(each)].append(authority)
        self._authorities = {number: fullest(some) for number, some in spelled.items()}
        self._has_one_authority = len(fullest(chain.from_iterable(spelled.values()))) < 2

    @property
    def shared_numbers(self) -> int:
        """Count the patient numbers that more than one authority has assigned."""
        return sum(len(each) > 1 for each in self._authorities.values())

    def person(self, patient: str) -> str:
        """Return one id for all spellings of a patient's id, by completing its authority if just
        one known authority fits.
        """
        known = self._authorities.get(number_of(patient), ()) if self._authorities else ()
        fitting = [each for each in known if may_be_one_authority(each, authority_of(patient))]
        if len(fitting) != 1:
            return patient
        keeps_zeros = patient == as_written(patient)
        return PatientId(f"{written_number(patient)}{_BEFORE_AUTHORITY}{fitting[0]}", keeps_zeros)

    def label(self, patient: str) -> str:
        """Return a patient's id for output: its number as written, with its authority only if the
        notes have several.
        """
        if self._has_one_authority:
            return written_number(patient)
        return as_written(self.person(patient))
