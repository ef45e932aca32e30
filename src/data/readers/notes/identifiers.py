"""Chooses among the ids that a message gives one patient."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from medsyn.data.patients import patient_id
from medsyn.data.readers.documents import ReadStats

_RECORD_NUMBERS = ("MR", "MRN")
_GOVERNMENT_TYPES = ("SS", "SSN", "SB", "DL", "PPN", "TAX", "MC", "MA")
"""Of HL7's table 0203: social security, a driver's licence, a passport, tax, Medicare, Medicaid."""
_GOVERNMENT_AUTHORITY = re.compile(
    r"(urn:oid:)?2\.16\.840\.1\.113883\.4\.(1|3|330|572|927)(\.\d+)?"
    r"|(us)?ssa|ssn?|.*/sid/(us-ssn|us-mbi|us-medicare|passport-\w+)",
    re.IGNORECASE,
)
_ONLY_AN_SSN = "note(s) whose patient has only an SSN or the like, which is not read"
_LIKE_AN_SSN = re.compile(r"\d{3}-\d\d-\d{4}")


class Identifier(NamedTuple):
    """One of a patient's ids, with the authority that assigned it and its type, such as MR."""

    number: str
    authority: str | None = None
    type: str | None = None
    nearness: int = 0
    """How surely its authority is the message's sender."""


def choose_patient(ids: Sequence[Identifier], stats: ReadStats) -> str | None:
    """Choose the best of a patient's ids, which is the sender's medical record number, or return
    None if none is usable.

    An SSN or other government id is never chosen, and the order of `ids` does not matter.
    """
    usable = [each for each in ids if each.number and not _is_from_a_government(each)]
    if not usable:
        if any(each.number for each in ids):
            stats.remarks[_ONLY_AN_SSN] += 1
        return None
    best = min(usable, key=_preference)
    return patient_id(best.number, best.authority and best.authority.removeprefix("urn:oid:"))


def _is_record_number(id_: Identifier) -> bool:
    """Return whether an id's type says that it is a medical record number."""
    return (id_.type or "").upper() in _RECORD_NUMBERS


def _is_from_a_government(id_: Identifier) -> bool:
    """Return whether an id is an SSN, a passport number or the like, going by its type, its
    authority or its shape.
    """
    if (id_.type or "").upper() in _GOVERNMENT_TYPES:
        return True
    if any(map(_GOVERNMENT_AUTHORITY.fullmatch, (id_.authority or id_.number).split("&"))):
        return True
    return bool(_LIKE_AN_SSN.fullmatch(id_.number)) and not _is_record_number(id_)


def _preference(id_: Identifier) -> tuple[bool, int, str, str]:
    """Return a sort key for a patient's ids that puts record numbers first, and then those whose
    authority is nearest the sender.
    """
    return not _is_record_number(id_), -id_.nearness, id_.authority or "~", id_.number
