"""The native format: one JSON object a line, one note an object."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ValidationError, model_validator
from pydantic_core import from_json

from medsyn.data.annotations import AnnotatedNote, Annotation, canonical_concept
from medsyn.data.readers.identifiers import tidy_identifier
from medsyn.data.readers.lines import read_lines
from medsyn.data.records import Mention, Note, Span
from medsyn.support.errors import UserError, blame
from medsyn.support.settings import first_problem

_EXAMPLE = '{"id": "n1", "text": "No SOB.", "mentions": [{"spans": [[3, 6]], "concept": "C1"}]}'


def _as_identifier(value: Any) -> Any:
    return tidy_identifier(value) if isinstance(value, int | float | str) else value


def _as_code(value: Any) -> Any:
    if isinstance(value, float):
        raise ValueError("needs quotes, since 410.10 and 410.1 are two codes but one number")
    return str(value).strip() if isinstance(value, int | str) else value


def _is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and math.isnan(value))


_Identifier = Annotated[str, BeforeValidator(_as_identifier)]
_Code = Annotated[str, BeforeValidator(_as_code)]


class _Record(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, record: Any) -> Any:
        """Keys match in any letter case, and a blank value is the same as none."""
        if not isinstance(record, dict):
            raise ValueError("should be a JSON object")
        fields = {key.strip().lower(): value for key, value in record.items()}
        tidy = {key: value for key, value in fields.items() if not _is_missing(value)}
        if "text" in fields:
            tidy.setdefault("text", "")  # an empty note is still a note
        return tidy


class _MentionRecord(_Record):
    spans: tuple[Span, ...]
    concept: _Code | None = None
    type: _Identifier | None = None


class _NoteRecord(_Record):
    id: _Identifier
    text: str
    patient: _Identifier | None = None
    admission: _Identifier | None = None
    codes: tuple[_Code | None, ...] = ()
    date: _Identifier | None = None
    category: _Identifier | None = None
    age: float | None = None
    sex: _Identifier | None = None
    mentions: tuple[_MentionRecord, ...] = ()


def recognises(first_line: str) -> bool:
    return first_line.lstrip().startswith("{")


def read(path: Path) -> Iterator[AnnotatedNote]:
    for place, line in read_lines(path):
        with blame(place):
            record = _parse(line)
            note = Note(
                codes=tuple(code for code in record.codes if code),
                **record.model_dump(exclude={"codes", "mentions"}),
            )
            annotations = tuple(
                Annotation(Mention(note, item.spans), canonical_concept(item.concept), item.type)
                for item in record.mentions
            )
        yield AnnotatedNote(note, annotations, place)


def _parse(line: str) -> _NoteRecord:
    try:
        return _NoteRecord.model_validate(from_json(line))
    except ValidationError as error:
        problem = first_problem(error, "note")
    except ValueError as error:
        problem = f"not valid JSON ({str(error).replace(' line 1 column', ' column')})"
    raise UserError(f"{problem}. Write each note on one line, like {_EXAMPLE}")
