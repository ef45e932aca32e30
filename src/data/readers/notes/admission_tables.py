"""Admissions and their codes, from the tables of MIMIC-III, MIMIC-IV or the OMOP CDM."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from medsyn.data.dates import DateOrder, parse_dates
from medsyn.data.readers.documents import ReadStats
from medsyn.data.readers.parsing import columns
from medsyn.data.readers.parsing.rows import Table
from medsyn.data.readers.parsing.table import open_table
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.data.records import Admission
from medsyn.support.errors import UserError

log = logging.getLogger(__name__)

# Inside a folder, tables are picked by name: procedures have the same columns as diagnoses.
_NAMES = {
    "admissions",
    "diagnoses_icd",
    "patients",
    "visit_occurrence",
    "condition_occurrence",
    "person",
}
_KINDS = {
    "diagnoses": (columns.DIAGNOSES, [{"admission", "code"}, {"admission", "concept"}]),
    "admissions": (columns.ADMISSIONS, [{"admission", "patient", "date"}]),
    "patients": (columns.PATIENTS, [{"patient", "sex"}]),
}
_OMOP_SEXES = {"8507": "M", "8532": "F", "0": None}
# MIMIC-III makes everyone over 89 about 300 years old. This is their true median.
_OLDEST_AGE = 91.4


class _Stay(NamedTuple):
    """The row that gives an admission its patient and date."""

    table: Table
    location: str
    row: dict[str, Any]


def is_named_as_admission_table(path: Path) -> bool:
    """Return whether a file has the name of a MIMIC or OMOP table of admissions, diagnoses or
    patients.
    """
    is_table = TextFile(path).suffix in (".csv", ".tsv", ".txt", ".parquet", ".jsonl")
    return is_table and path.name.lower().partition(".")[0] in _NAMES


def table_kind(file: TextFile) -> str | None:
    """Return "diagnoses", "admissions" or "patients" by the file's header, or None."""
    recognised = _recognise(file)
    return recognised[0] if recognised else None


def read_admissions(
    files: Sequence[TextFile], stats: ReadStats, date_order: DateOrder | None = None
) -> dict[str, Admission]:
    """Join the tables into admissions, keyed by id.

    Only diagnoses are required. A table of admissions adds dates, and one of patients age and sex.
    """
    tables: dict[str, list[Table]] = defaultdict(list)
    for file in files:
        if (found := _recognise(file)) is None:
            raise UserError(
                f"{file.path} has no header with the columns of admissions (subject_id, hadm_id, "
                "admittime), diagnoses (hadm_id, icd_code) or patients (subject_id, gender)."
            )
        kind, table = found
        tables[kind].append(table)
        stats.formats[f"{table.container} {kind}"] += 1
    if files and not tables["diagnoses"]:
        raise UserError(
            f"{files[0].path} has no table of diagnoses with it. Add DIAGNOSES_ICD or "
            "CONDITION_OCCURRENCE to data.admissions."
        )
    codes, stays = _diagnoses(tables["diagnoses"], stats)
    for table in tables["admissions"]:
        for location, row in table.tidy_rows():
            if row["admission"]:
                stays[row["admission"]] = _Stay(table, location, row)
    patients = dict(_patients(tables["patients"], date_order))

    admissions = {}
    dates = _admission_dates(list(stays.values()), date_order)
    for admission, stay in stays.items():
        date, patient = dates[admission], stay.row["patient"]
        birth, sex = patients.get(patient, (None, None))
        age = min((date - birth).days / 365.25, _OLDEST_AGE) if date and birth else None
        own = tuple(sorted(codes[admission]))
        admissions[admission] = Admission(admission, patient, own, date, age, sex)
    return admissions


def _admission_dates(stays: list[_Stay], order: DateOrder | None) -> dict[str, datetime | None]:
    """Parse the date of each admission, and return them by admission id.

    Each table has its own order of day and month.
    """
    by_table, dates = defaultdict[int, list[_Stay]](list), dict[str, datetime | None]()
    for stay in stays:
        by_table[id(stay.table)].append(stay)
    for some in by_table.values():
        parsed = parse_dates([(each.location, each.row.get("date")) for each in some], order)
        dates.update(zip((each.row["admission"] for each in some), parsed, strict=True))
    return dates


def _recognise(file: TextFile) -> tuple[str, Table] | None:
    """Open a file as a table of diagnoses, admissions or patients, and return its kind and the
    table, or None if its columns fit none.
    """
    for kind, (roles, required_roles) in _KINDS.items():
        table = open_table(file, roles)
        if any(needed <= table.columns.keys() for needed in required_roles):
            return kind, table
    return None


def _diagnoses(
    tables: list[Table], stats: ReadStats
) -> tuple[dict[str, set[str]], dict[str, _Stay]]:
    """Read the tables of diagnoses, and return each admission's codes and its first row.

    The row gives the patient and date if no table of admissions does.
    """
    codes: dict[str, set[str]] = defaultdict(set)
    first_rows: dict[str, _Stay] = {}
    # Codes keep a trailing ".0": 428.0 is not 428.
    rows = ((table, *each) for table in tables for each in table.tidy_rows(as_written="code"))
    for table, location, row in rows:
        if (code := _code(location, row)) is None:
            stats.skipped["diagnosis row(s) without a code"] += 1
        elif row["admission"] is None:
            stats.skipped["diagnosis row(s) without an admission"] += 1
        else:
            codes[row["admission"]].add(code)
            first_rows.setdefault(row["admission"], _Stay(table, location, row))
    if short := {code for own in codes.values() for code in own if len(code) < 3}:
        log.warning(
            f"Warning: {len(short):,} code(s) are shorter than three characters. A spreadsheet "
            "may have dropped their leading zeros: use the original table."
        )
    return codes, first_rows


def _code(location: str, row: dict[str, Any]) -> str | None:
    """Return a diagnosis row's code, prefixed with its system unless it is ICD-9, or None if it has
    none.

    The prefix is needed because ICD-9 and ICD-10 both have E and V codes. A code that is stored as
    a number is refused.
    """
    if not isinstance(code := row.get("code"), str | None):
        raise UserError(f"{location}: the code is a number, which loses zeros. Store it as text.")
    if row.get("concept") not in (None, "0"):
        return f"OMOP:{row['concept']}"
    system = "" if row.get("version") in (None, "9") else f"ICD{row['version']}:"
    return system + code.strip().upper() if code else None


def _patients(
    tables: list[Table], order: DateOrder | None
) -> Iterator[tuple[str, tuple[datetime | None, str | None]]]:
    """Yield each patient's id, with their date of birth and sex."""
    for table in tables:
        rows = list(table.tidy_rows())
        births = parse_dates([(location, row.get("birth")) for location, row in rows], order)
        for (location, row), birth in zip(rows, births, strict=True):
            if row["patient"]:
                sex = row["sex"] and _OMOP_SEXES.get(row["sex"], row["sex"].upper())
                yield row["patient"], (birth or _birth_from_years(location, row), sex)


def _birth_from_years(location: str, row: dict[str, Any]) -> datetime | None:
    """Estimate a patient's date of birth as 1 July of their year of birth, or of MIMIC-IV's anchor
    year minus the anchor age.
    """
    try:
        if row.get("anchor_year") and row.get("anchor_age"):
            return datetime(int(row["anchor_year"]) - int(row["anchor_age"]), 7, 1)
        return datetime(int(row["birth_year"]), 7, 1) if row.get("birth_year") else None
    except ValueError:
        raise UserError(f"{location}: the year or age is not a whole number. Correct it.") from None
