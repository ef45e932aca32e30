"""MIMIC-III's admissions, from its tables ADMISSIONS, DIAGNOSES_ICD and PATIENTS."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path

from medsyn.data.dates import parse_date
from medsyn.data.readers.identifiers import tidy_identifier
from medsyn.data.readers.table import find_header, read_rows
from medsyn.data.records import Admission
from medsyn.support.errors import UserError, blame

log = logging.getLogger(__name__)

_COLUMNS = {
    "ADMISSIONS": ("subject_id", "hadm_id", "admittime"),
    "DIAGNOSES_ICD": ("hadm_id", "icd9_code"),
    "PATIENTS": ("subject_id", "gender", "dob"),
}
# MIMIC-III makes everyone over 89 about 300 years old. This is their true median.
_OLDEST_AGE = 91.4

_Rows = Iterator[tuple[str, dict[str, str]]]


def table_files(paths: Sequence[Path]) -> list[Path]:
    """`paths`, with each folder replaced by the tables in it."""
    files = []
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist. Correct data.admissions.")
        in_folder = (file for file in path.glob("*") if file.name.split(".")[0].upper() in _COLUMNS)
        files += sorted(in_folder) if path.is_dir() else [path]
    return files


def read_admissions(paths: Sequence[Path]) -> dict[str, Admission]:
    """By id. PATIENTS is optional, and gives age and sex."""
    if not paths:
        return {}
    tables = _recognise(table_files(paths))
    for name in ("ADMISSIONS", "DIAGNOSES_ICD"):
        if name not in tables:
            raise UserError(f"{', '.join(map(str, paths))}: no {name}. Add it to data.admissions.")
    codes = _codes_by_admission(tables["DIAGNOSES_ICD"])
    patients = _births_and_sexes(tables.get("PATIENTS", []))
    admissions = {}
    for place, row in chain.from_iterable(tables["ADMISSIONS"]):
        admission, patient = tidy_identifier(row["hadm_id"]), tidy_identifier(row["subject_id"])
        date, (birth, sex) = _date(place, row["admittime"]), patients.get(patient, (None, None))
        age = min((date - birth).days / 365.25, _OLDEST_AGE) if date and birth else None
        admissions[admission] = Admission(
            admission, patient or None, tuple(sorted(codes[admission])), date, age, sex
        )
    if unmatched := codes.keys() - admissions.keys():
        log.warning("%d admission(s) in DIAGNOSES_ICD are not in ADMISSIONS.", len(unmatched))
    return admissions


def _recognise(files: list[Path]) -> dict[str, list[_Rows]]:
    tables: dict[str, list[_Rows]] = defaultdict(list)
    for file in files:
        for name, columns in _COLUMNS.items():
            if header := find_header(file, columns):
                tables[name].append(read_rows(file, header))
                break
        else:
            wanted = "; ".join(f"{name}: {', '.join(names)}" for name, names in _COLUMNS.items())
            raise UserError(f"{file} has no header with the columns of a table ({wanted}).")
    return tables


def _codes_by_admission(tables: list[_Rows]) -> dict[str, set[str]]:
    codes: dict[str, set[str]] = defaultdict(set)
    for _, row in chain.from_iterable(tables):
        if row["icd9_code"]:
            codes[tidy_identifier(row["hadm_id"])].add(row["icd9_code"].upper())
    if short := {code for admission in codes.values() for code in admission if len(code) < 3}:
        log.warning(
            "%d ICD-9 code(s) are shorter than three characters: a spreadsheet may have dropped "
            "their leading zeros. Use the original DIAGNOSES_ICD.",
            len(short),
        )
    return codes


def _births_and_sexes(tables: list[_Rows]) -> dict[str, tuple[datetime | None, str | None]]:
    return {
        tidy_identifier(row["subject_id"]): (
            _date(place, row["dob"]),
            row["gender"].upper() or None,
        )
        for place, row in chain.from_iterable(tables)
    }


def _date(place: str, text: str) -> datetime | None:
    with blame(place):
        return parse_date(text) if text else None
