"""The CONCEPT and CONCEPT_SYNONYM tables of OMOP's standardised vocabularies."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice

from medsyn.data.readers.parsing.cells import is_missing, tidy_identifier
from medsyn.data.readers.parsing.columns import Roles
from medsyn.data.readers.parsing.rows import Table
from medsyn.support.errors import UserError
from medsyn.terminology.readers.athena import open_omop_table
from medsyn.terminology.readers.cells import optional
from medsyn.terminology.readers.concept_types import ConceptTypes
from medsyn.terminology.readers.files import VocabularyFile, find_file
from medsyn.terminology.records import Name, Parent, TermType, Vocabulary

_CONCEPT: Roles = {
    "id": ("concept_id",),
    "name": ("concept_name",),
    "domain": ("domain_id",),
    "invalid": ("invalid_reason",),
    "standard": ("standard_concept",),
}
_SYNONYM: Roles = {
    "id": ("concept_id",),
    "name": ("concept_synonym_name",),
    "language": ("language_concept_id",),
}
_ANCESTOR: Roles = {"below": ("descendant_concept_id",), "above": ("ancestor_concept_id",)}
_ENGLISH = 4180186
_DOMAINS: dict[str, TermType] = {
    "condition": "finding",
    "drug": "drug",
    "procedure": "procedure",
    "measurement": "test",
    "spec anatomic site": "anatomy",
}
_ROWS_CHECKED = 1000


def is_concept_table(file: VocabularyFile) -> bool:
    columns = open_omop_table(file, _CONCEPT).columns.keys()
    return {"id", "name"} < columns - {"standard"}


def is_synonym_table(file: VocabularyFile) -> bool:
    return {"id", "name"} <= open_omop_table(file, _SYNONYM).columns.keys()


def concept_table_beside(synonyms: VocabularyFile) -> VocabularyFile:
    if concepts := find_file(synonyms.path.parent, "CONCEPT"):
        return concepts
    raise UserError(
        f"{synonyms.path} holds OMOP's synonyms, but not which concepts are valid. Put CONCEPT.csv "
        "in the same folder."
    )


def open_omop(file: VocabularyFile, synonym_file: VocabularyFile | None = None) -> Vocabulary:
    """Checks only the first rows of each table, since a download has millions."""
    concepts, synonyms = open_omop_table(file, _CONCEPT), None
    list(islice(_valid_concepts(concepts), _ROWS_CHECKED))
    if synonym_file := synonym_file or find_file(file.path.parent, "CONCEPT_SYNONYM"):
        synonyms = open_omop_table(synonym_file, _SYNONYM)
        if missing := [_SYNONYM[role][0] for role in _SYNONYM if role not in synonyms.columns]:
            raise UserError(
                f"{synonym_file.path}, line 1: there is no column {missing[0]}. Export the whole "
                "CONCEPT_SYNONYM table, with its header."
            )
        list(islice(_english_synonyms(synonyms), _ROWS_CHECKED))
    vocabulary = file.vocabulary(partial(_names, concepts, synonyms), licence="each source's terms")
    return replace(vocabulary, classes=partial(_ancestors, file))


def _ancestors(concepts: VocabularyFile) -> Iterator[Parent]:
    file = find_file(concepts.path.parent, "CONCEPT_ANCESTOR")
    for location, row in open_omop_table(file, _ANCESTOR).rows() if file else ():
        yield Parent(*(f"OMOP:{_number(location, row, role)}" for role in _ANCESTOR))


def _names(concepts: Table, synonyms: Table | None) -> Iterator[Name]:
    standard, others = ConceptTypes(), ConceptTypes()
    for number, text, kind, is_standard in _valid_concepts(concepts):
        (standard if is_standard else others).add(number, kind)
        yield Name(f"OMOP:{number}", text, "label", kind, is_standard=is_standard)
    for number, text in _english_synonyms(synonyms) if synonyms else ():
        if known := standard.get(number):
            yield Name(f"OMOP:{number}", text, "exact", known)
        elif known := others.get(number):
            yield Name(f"OMOP:{number}", text, "exact", known, is_standard=False)


def _valid_concepts(table: Table) -> Iterator[tuple[int, str, TermType, bool]]:
    """With whether each is standard. A table that does not say is taken to hold only those."""
    for location, row in table.rows():
        number = _number(location, row, "id")
        if is_missing(row.get("invalid")) and (text := optional(row, "name")):
            kind = _DOMAINS.get(optional(row, "domain").lower(), "other")
            is_standard = optional(row, "standard").lower() in ("s", "standard")
            yield number, text, kind, is_standard or "standard" not in table.columns


def _english_synonyms(table: Table) -> Iterator[tuple[int, str]]:
    for location, row in table.rows():
        if _number(location, row, "language") == _ENGLISH and (text := optional(row, "name")):
            yield _number(location, row, "id"), text


def _number(location: str, row: Mapping[str, object], role: str) -> int:
    text = str(row.get(role))
    if not text.isdecimal():
        text = tidy_identifier(text) or ""
    if not text.isdecimal() or len(text) > 18:
        raise UserError(
            f"{location}: {row.get(role)!r} is not an OMOP concept id. Use the table as Athena "
            "or the database wrote it."
        )
    return int(text)
