"""Plain-text files, each holding one note."""

import re
from collections.abc import Iterator

from medsyn.data.readers.documents import Document, ReadStats
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.data.records import Note
from medsyn.data.versions.stated import IdKind, Version

_SUFFIXES = re.compile(r"(\.(txt|text|html?|rtf|pipe|norm|ann|knowtator|xml|gz))+$", re.IGNORECASE)
_SHARE_REPORT = re.compile(r"(?P<subject>\d{5})-\d{6}(-(?P<category>[A-Z_]+))?", re.IGNORECASE)


def note_name(file_name: str) -> str:
    """Strip folders and suffixes from a file name, leaving the name that a note and its annotations
    share.
    """
    return _SUFFIXES.sub("", re.split(r"[/\\]", file_name.strip())[-1])


def read(file: TextFile, note_id: str, stats: ReadStats) -> Iterator[Document]:
    """Yield a plain-text file as one note. A ShARe file name also gives the MIMIC subject id and
    the category.
    """
    report = _SHARE_REPORT.fullmatch(note_name(file.path.name))
    patient = str(int(report["subject"])) if report else None
    category = report["category"] if report else None
    note = Note(note_id, file.read_note(), patient, category=category)
    version = Version(IdKind.FILE, key=str(file.path.resolve()), aliases=(file.path.name,))
    yield Document(str(file.path), note, version=version)
