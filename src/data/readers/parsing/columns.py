"""The known column names for each role in each kind of table, in order of preference."""

import re
from collections.abc import Collection, Mapping

# After the general names come those of Epic's Clarity and Caboodle, and of RPDR.
_PATIENT = ("patient", "subject_id", "person_id", "patient_id", "mrn")
_PATIENT_IN_NOTES = (
    *_PATIENT,
    "pat_id",
    "pat_mrn_id",
    "patient_durable_key",
    "patient_key",
    "empi",
)
_ADMISSION = ("admission", "hadm_id", "visit_occurrence_id", "admission_id", "encounter_id")
_NOTE_ID = ("note_id", "doc_id", "document_id", "report_id")
_HOSPITAL_NOTE_ID = ("clinical_note_key", "note_key", "note_epic_id", "report_number", "record_id")
_HOSPITAL_DATE = ("contact_date", "service_instant", "report_date_time", "lmrnote_date")

Roles = Mapping[str, tuple[str, ...]]

NOTES: Roles = {
    "id": (*_NOTE_ID, "id", "row_id", *_HOSPITAL_NOTE_ID, "order_proc_id", "note_csn_id"),
    "text": ("text", "note_text", "report_text", "note", "body", "content"),
    "patient": _PATIENT_IN_NOTES,
    "admission": (*_ADMISSION, "pat_enc_csn_id", "encounter_key"),
    "codes": ("codes",),
    "date": ("date", "chartdate", "note_date", "charttime", "note_datetime", *_HOSPITAL_DATE),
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
    "error": ("iserror",),
    "line": ("line", "line_num", "line_number", "line_no", "line_nbr", "note_line"),
    "version": ("contact_date_real", "note_csn_id"),
}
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


def column_key(name: str) -> str:
    """Normalise a column name, so that "Note ID", "NoteID" and "note_id" are equal."""
    return re.sub(r"^(\ufeff|\xef\xbb\xbf)\"?|[\s_\"-]", "", name.lower())


def names_a_note(column: str) -> bool:
    """Whether it is surely a note's id. A column called `id` may be anything's."""
    return column_key(column) in map(column_key, (*_NOTE_ID, *_HOSPITAL_NOTE_ID[:-1]))


def are_names(cells: Collection[str]) -> bool:
    """Whether a row reads like a header, and not like a title above one."""
    return len(cells) > 2 and all(re.fullmatch(r"[A-Za-z]\w{0,60}", cell) for cell in cells)


def are_values(cells: Collection[str]) -> bool:
    """Whether a row holds a number or a date, and so is no header, whatever words it has."""
    return any(cell[:1].isdigit() for cell in cells)


def match_columns(names: Collection[str], roles: Roles) -> dict[str, str]:
    """Map each role to its preferred column among `names`, leaving out roles with none."""
    by_key = {column_key(name): name for name in names}
    found = {
        role: [by_key[key] for key in map(column_key, known) if key in by_key]
        for role, known in roles.items()
    }
    return {role: names[0] for role, names in found.items() if names}
