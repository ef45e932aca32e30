"""Notes from a table, one a row. JSONL, the native format, may also hold their mentions."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ValidationError, model_validator
from pydantic_core import from_json

from medsyn.data.patients import patient_id
from medsyn.data.readers.documents import Document, Label, ReadStats
from medsyn.data.readers.notes.joined_rows import as_number, join_rows
from medsyn.data.readers.notes.row_versions import RowVersions
from medsyn.data.readers.parsing.cells import (
    is_missing,
    require_unrounded_ids,
    tidy_identifier,
)
from medsyn.data.readers.parsing.columns import column_key
from medsyn.data.readers.parsing.rows import Row, Table
from medsyn.data.records import Note
from medsyn.data.versions.stated import IdKind, Status
from medsyn.support.errors import UserError
from medsyn.support.settings import first_problem
from medsyn.text.sentences import Span

_MIMIC_4_NOTE = re.compile(r"(\d{8})-[A-Z]{2}-\d+")
_EXAMPLE = '{"id": "n1", "text": "No SOB.", "mentions": [{"spans": [[3, 6]], "concept": "C1"}]}'


def _as_identifier(value: Any) -> Any:
    """Normalise a cell to an id's text, and leave a list or a dict for validation to refuse."""
    return value if isinstance(value, list | dict) else tidy_identifier(value)


def _as_code(value: Any) -> Any:
    """Convert a code to trimmed text, and refuse a float, which may have lost a trailing zero."""
    if isinstance(value, float):
        raise ValueError("needs quotes, since 410.10 and 410.1 are two codes but one number")
    return str(value).strip() if isinstance(value, int | str) else value


def _as_codes(value: Any) -> Any:
    """Split a cell into codes, whether they are delimited or written as a list."""
    if isinstance(value, str):
        return re.findall(r"""[^\s,;|'"\[\]{}]+""", value)
    return [value] if isinstance(value, int | float) else value


def _as_list(value: Any) -> Any:
    """Parse a cell as JSON if it is text, as the mentions of a CSV file are, and else leave it as
    it is.
    """
    return from_json(value) if isinstance(value, str) else value


def _years(age: object) -> float | None:
    """Parse an age in years, or return None. It may have a decimal comma or be capped, as in "90+"
    and ">89".
    """
    number = str(age).strip(" >+").replace(",", ".")
    return float(number) if re.fullmatch(r"\d+(\.\d*)?", number) else None


_Identifier = Annotated[str, BeforeValidator(_as_identifier)]
_Code = Annotated[str, BeforeValidator(_as_code)]


class _Record(BaseModel):
    """The base of the models that validate a row or a JSON object."""

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, record: Any) -> Any:
        """Normalise a record's keys and drop its blank values before validation, but keep its text
        even if that is blank.
        """
        if not isinstance(record, dict):
            raise ValueError("should be a JSON object")
        fields = {column_key(key): value for key, value in record.items()}
        tidy = {key: value for key, value in fields.items() if not is_missing(value)}
        if "text" in fields:
            # An empty note is still a note, and "None" may be all that one says.
            tidy["text"] = (
                fields["text"] if isinstance(fields["text"], str) else tidy.get("text", "")
            )
        return tidy


class _MentionRecord(_Record):
    """A gold mention as the JSONL format gives it."""

    spans: tuple[Span, ...]
    concept: _Code | None = None
    type: _Identifier | None = None


class _NoteRecord(_Record):
    """A note as a table's row or a line of JSONL gives it."""

    id: _Identifier
    text: str
    patient: _Identifier | None = None
    admission: _Identifier | None = None
    codes: Annotated[tuple[_Code | None, ...], BeforeValidator(_as_codes)] = ()
    date: _Identifier | None = None
    category: _Identifier | None = None
    age: float | None = None
    sex: _Identifier | None = None
    mentions: Annotated[tuple[_MentionRecord, ...], BeforeValidator(_as_list)] = ()


def read(table: Table, name: str, stats: ReadStats) -> Iterator[Document]:
    """Yield a note for each row of a table, with its version and any gold mentions, after joining
    rows that are lines of one note.

    Without an id, a row is called `name:row number`.
    """
    versions = RowVersions(table)
    for number, (location, row) in enumerate(_whole_notes(table), start=1):
        require_unrounded_ids(location, row)
        version = versions.version_of(row)
        if not is_missing(row.get("age")):
            row["age"] = _years(row["age"])
            stats.remarks["note(s) whose age is not a number of years"] += row["age"] is None
        if version.kind == IdKind.NONE:
            row["id"] = f"{name}:{number}"
        if version.status == Status.WITHDRAWN:
            row = {"text": ""} | row
        try:
            record = _NoteRecord.model_validate(row)
        except ValidationError as error:
            example = f" A whole line is {_EXAMPLE}" if table.container == "JSONL" else ""
            raise UserError(
                f"{location}: correct {first_problem(error, 'note')}.{example}"
            ) from None
        named = _MIMIC_4_NOTE.fullmatch(record.id)
        note = Note(
            codes=tuple(code for code in record.codes if code),
            patient=patient_id(record.patient) or (named[1] if named else None),
            **record.model_dump(exclude={"codes", "patient", "mentions"}),
        )
        labels = [Label(location, item.spans, item.concept, item.type) for item in record.mentions]
        is_exact = bool(labels) and table.container in ("JSONL", "DataFrame")
        yield Document(location, note, labels, is_exact, version)


def read_withdrawals(table: Table, stats: ReadStats) -> Iterator[Document]:
    """Yield a notice for each note that a table without text marks as deleted."""
    versions = RowVersions(table)
    for location, row in table.tidy_rows():
        if row["id"] and (version := versions.version_of(row)).status == Status.WITHDRAWN:
            note = Note(row["id"], "", row["patient"])
            yield Document(location, note, version=version._replace(has_text=False))


def patients_of(table: Table) -> Iterator[tuple[str, str]]:
    """Yield each note's id with its patient, from a table without text, such as Epic's HNO_INFO."""
    versions = RowVersions(table)
    for _, row in table.tidy_rows():
        if row["id"] and row["patient"]:
            yield versions.name_of(row), row["patient"]


def _whole_notes(table: Table) -> Iterator[Row]:
    """Return a table's rows with one for each note: numbered lines are joined, and an impression is
    split from its narrative.
    """
    rows = _split_impressions(table) if "impression" in table.columns else table.rows()
    # A column called "line" may also hold a service's name.
    lines = (as_number(cells.get("line")) for _, cells in table.rows())
    is_cut = {"id", "line"} <= table.columns.keys() and next(lines, None) is not None
    return join_rows(rows) if is_cut else rows


def _split_impressions(table: Table) -> Iterator[Row]:
    """Yield a table's rows, with a row of its own for each report's impression, which Epic keeps
    apart from the narrative.
    """
    text = column_key(table.columns["text"])
    for location, cells in table.rows():
        yield location, cells | {"part": "impression" if text == "impression" else None}
        if text == "narrative" and not is_missing(cells.get("impression")):
            yield location, cells | {"part": "impression", "text": cells["impression"]}
