"""brat's .ann files: T lines mark spans, and N lines give them concepts."""

import re
from collections import defaultdict
from collections.abc import Iterator

from medsyn.data.readers.documents import Label, ReadStats, StandoffLabel, parse_spans
from medsyn.data.readers.notes.text_notes import note_name
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.support.errors import UserError

_SPAN = re.compile(
    r"(?P<id>T\S+)\t(?P<type>\S+) (?P<spans>\d+ \d+(?:;\d+ \d+)*) *(?:\t(?P<quote>.*))?"
)
_CONCEPT = re.compile(r"N\S+\t\S+ (?P<target>\S+) (?P<concept>[^\t]+)(?:\t.*)?")
_OTHER = re.compile(r"[REAM*#]\S*\t.*")


def read(file: TextFile, stats: ReadStats) -> Iterator[StandoffLabel]:
    """Yield each mention in a brat .ann file as a label with its concepts, after the name of its
    note.
    """
    marked = []
    concepts: dict[str, list[str]] = defaultdict(list)
    for location, line in file.lines():
        if span := _SPAN.fullmatch(line):
            marked.append((location, span))
        elif reference := _CONCEPT.fullmatch(line):
            concepts[reference["target"]].append(reference["concept"])
        elif not _OTHER.fullmatch(line):
            raise UserError(
                f"{location}: not a brat line. "
                "Write T1, a tab, Disorder 9 14;25 30, a tab, the text."
            )
    for location, span in marked:
        concept = "|".join(concepts[span["id"]])
        label = Label(location, parse_spans(span["spans"]), concept, span["type"], span["quote"])
        yield note_name(file.path.name), label
