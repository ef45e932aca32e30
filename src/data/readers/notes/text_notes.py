"""One note a text file."""

import re
from collections.abc import Iterator

from medsyn.data.readers.documents import Document
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.data.records import Note

_SUFFIXES = re.compile(r"(\.(txt|text|pipe|norm|ann|knowtator|xml|gz))+$", re.IGNORECASE)
_SHARE_REPORT = re.compile(r"(?P<subject>\d{5})-\d{6}-(?P<category>[A-Z_]+)", re.IGNORECASE)


def note_name(file_name: str) -> str:
    """What a note's file and its annotations' files have in common."""
    return _SUFFIXES.sub("", re.split(r"[/\\]", file_name.strip())[-1])


def read(file: TextFile, note_id: str) -> Iterator[Document]:
    """The name of a ShARe report also gives its patient, as MIMIC's subject id, and its kind."""
    report = _SHARE_REPORT.fullmatch(note_name(file.path.name))
    patient, category = (
        (str(int(report["subject"])), report["category"]) if report else (None, None)
    )
    yield Document(str(file.path), Note(note_id, file.read_note(), patient, category=category))
