"""The known column names for each role in each kind of table, in order of preference."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from medsyn.support.errors import UserError

# After the general names come those of Epic's Clarity and Caboodle, and of RPDR.
_PATIENT = ("patient", "subject_id", "person_id", "patient_id", "mrn")
_PATIENT_IN_NOTES = (*_PATIENT, "pat_id", "pat_mrn_id", "patient_durable_key", "empi")
_ADMISSION = ("admission", "hadm_id", "visit_occurrence_id", "admission_id", "encounter_id")
_NOTE_ID = ("note_id", "doc_id", "document_id", "report_id")
_HOSPITAL_NOTE_ID = ("clinical_note_key", "note_key", "note_epic_id", "report_number")
_ORDER_ID = "order_proc_id"
_TEXT = ("text", "note_text", "report_text", "note", "body", "content")
_DATES = (
    ("date",),
    ("chartdate", "charttime"),
    ("note_date", "note_datetime"),
    ("service_date", "date_of_service", "service_instant"),
    ("contact_date",),
    ("report_date_time", "report_date", "lmrnote_date"),
)
"""Each group gives one fact in several forms."""

_MOST_WORDS = 4

Roles = Mapping[str, tuple[str, ...]]

NOTES: Roles = {
    "id": (*_NOTE_ID, "id", "row_id", *_HOSPITAL_NOTE_ID, "record_id", _ORDER_ID, "note_csn_id"),
    "text": (*_TEXT, "narrative", "impression"),
    "impression": ("impression",),
    "patient": (*_PATIENT_IN_NOTES, "patient_key", "linked_pat_id", "pat_link_id"),
    "admission": (*_ADMISSION, "pat_enc_csn_id", "encounter_key"),
    "codes": ("codes",),
    "date": tuple(name for group in _DATES for name in group),
    "category": (
        "category",
        "note_type",
        "note_title",
        "note_class_concept_id",
        "report_description",
    ),
    "age": ("age",),
    "sex": ("sex", "gender"),
    "mentions": ("mentions",),
    "error": ("iserror", "is_deleted", "deleted", "deleted_yn"),
    "status": (
        *("note_status_c_name", "note_status", "note_status_c"),
        *("doc_status", "report_status", "result_status", "status"),
    ),
    "line": ("line", "line_num", "line_number", "line_no", "line_nbr", "note_line"),
    "version": (
        *("contact_date_real", "ord_date_real", "note_csn_id"),
        *("version", "note_version", "version_number", "last_updated", "updated_at"),
    ),
}
_RIVALS: Mapping[str, Sequence[tuple[str, ...]]] = {
    "text": [(name,) for name in _TEXT],
    "patient": [(name,) for name in _PATIENT_IN_NOTES],
    "id": [(name,) for name in _NOTE_ID],
    "date": _DATES,
}
"""Of these groups of names, none is a better guess for its role than another."""
SPANS: Roles = {
    "note": _NOTE_ID,
    "start": ("start",),
    "end": ("end",),
    "concept": ("concept_id", "concept", "cui"),
    "type": ("type",),
    "quote": ("span", "mention", "text"),
}
ADMISSIONS: Roles = {
    "admission": _ADMISSION,
    "patient": _PATIENT,
    "date": ("admittime", "visit_start_date", "visit_start_datetime", "admission_date"),
}
DIAGNOSES: Roles = {
    "admission": _ADMISSION,
    "code": ("icd9_code", "icd_code", "condition_source_value", "code"),
    "version": ("icd_version",),
    "concept": ("condition_concept_id",),
    "patient": _PATIENT,
    "date": ("condition_start_date",),
}
PATIENTS: Roles = {
    "patient": _PATIENT,
    "sex": ("gender", "sex", "gender_concept_id"),
    "birth": ("dob", "date_of_birth"),
    "birth_year": ("year_of_birth",),
    "anchor_age": ("anchor_age",),
    "anchor_year": ("anchor_year",),
}


@lru_cache(maxsize=2**12)
def column_key(name: str) -> str:
    """Normalise a column name, so that "Note ID", "NoteID" and "note_id" are equal."""
    return re.sub(r"^(\ufeff|\xef\xbb\xbf)\"?|[\s_\"-]", "", name.lower())


def is_note_id(column: str) -> bool:
    """Return whether a column's name shows that it holds notes' ids, as `note_id` does and a bare
    `id` does not.
    """
    return column_key(column) in map(column_key, (*_NOTE_ID, *_HOSPITAL_NOTE_ID, _ORDER_ID))


def names_an_order(column: str) -> bool:
    """Return whether a column holds Epic's order ids, which are numbered apart from its notes."""
    return column_key(column) == column_key(_ORDER_ID)


def tied_columns(names: Collection[str], role: str) -> list[str]:
    """List the columns of a table of notes that fit a role, such as text or patient,
    equally well.
    """
    groups = (match_columns(names, {role: group}) for group in _RIVALS[role])
    return [found[role] for found in groups if found]


def describe_header(names: Collection[str]) -> str:
    """Return a sentence that lists a table's column names, for an error message.

    If the first row may be data, only its number of cells is given.
    """
    is_header = match_columns(names, NOTES) and not _are_values(names)
    if not (is_header and all(len(name.split()) <= _MOST_WORDS for name in names)):
        return f"Its first row has {len(names)} cell(s), and may be no header."
    return f"Its columns are: {', '.join(name[:30] for name in list(dict.fromkeys(names))[:30])}."


def first_names_row(rows: Iterable[tuple[int, list[str]]]) -> float:
    """Return the number of the first row that has three or more cells, all like column names."""
    for number, cells in rows:
        if len(cells) > 2 and all(re.fullmatch(r"[A-Za-z]\w{0,60}", cell) for cell in cells):
            return number
    return math.inf


def header_rank(number: int, cells: list[str], roles: Roles, first_names: float) -> tuple[int, ...]:
    """Return a sort key that is higher the likelier a row is its table's header.

    The first row with two known columns wins. Below the row `first_names`, which reads like a
    header itself, a row with known names may be a row of data, or part of a note.
    """
    known = len(match_columns(cells, roles))
    if number > first_names and (known < 2 or _are_values(cells)):
        return (-1,)
    # With none known, the first row with several cells serves to list the columns.
    return (2, -number, known) if known >= 2 else (known, len(cells) > 1, -number)


def _are_values(cells: Collection[str]) -> bool:
    """Return whether any cell of a row starts with a digit, as numbers and dates do, so that the
    row is no header.
    """
    return any(cell[:1].isdigit() for cell in cells)


def column_places(names: list[str], columns: Mapping[str, str], location: str) -> dict[str, int]:
    """Map each role to the position of its column, and refuse a name that two columns have."""
    if repeated := [name for name in columns.values() if names.count(name) > 1]:
        raise UserError(f"{location}: two columns are {repeated[0]}. Rename one.")
    return {role: names.index(name) for role, name in columns.items()}


def match_columns(names: Collection[str], roles: Roles) -> dict[str, str]:
    """Map each role to its preferred column among `names`, leaving out roles with none."""
    by_key = {column_key(name): name for name in names}
    found = {
        role: [by_key[key] for key in map(column_key, known) if key in by_key]
        for role, known in roles.items()
    }
    return {role: names[0] for role, names in found.items() if names}
