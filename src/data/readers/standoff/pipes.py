"""The pipe-delimited formats of ShARe/CLEF, SemEval and n2c2, with one mention on each line."""

import re
from collections.abc import Iterator

from medsyn.data.readers.documents import Label, ReadStats, StandoffLabel, parse_spans
from medsyn.data.readers.notes.text_notes import note_name
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.support.errors import UserError

_PAIRS = r"(?P<offsets>(?:\|\|\d+\|\|\d+)+)\|*"
LAYOUTS = {
    "ShARe/CLEF 2013 or SemEval 2014": re.compile(
        rf"(?P<note>[^|]+)\|\|(?P<type>[^|]+)\|\|(?P<concept>[^|]*){_PAIRS}"
    ),
    "n2c2 2019": re.compile(rf"[^|]+\|\|(?P<concept>[^|]*){_PAIRS}"),
    "SemEval 2015": re.compile(
        r"(?P<note>[^|]+)\|(?P<offsets>\d+-\d+(?:, ?\d+-\d+)*)\|(?P<concept>[^|]*)(?:\|.*)?"
    ),
}


def layout_of(file: TextFile) -> str | None:
    """Return the name of the pipe-delimited annotation format that a file has, or None.

    It looks at five lines, so that a bad first line is reported as an error.
    """
    lines = map(_tidy, file.head.lstrip().split("\n")[:5])
    return next((name for line in lines for name in LAYOUTS if LAYOUTS[name].fullmatch(line)), None)


def read(layout: str, file: TextFile, stats: ReadStats) -> Iterator[StandoffLabel]:
    """Yield each line of a pipe-delimited annotation file as a label, after the name of
    its note.
    """
    for location, line in file.lines():
        match = LAYOUTS[layout].fullmatch(_tidy(line))
        if match is None:
            raise UserError(
                f"{location}: not a line of {layout}, as the others are. Correct its fields."
            )
        fields = match.groupdict()
        if fields["concept"].lower() == "unk":  # n2c2's test input lies beside its gold
            stats.skipped["mention(s) with the placeholder concept unk"] += 1
            continue
        spans = parse_spans(fields["offsets"])
        label = Label(location, spans, fields["concept"], fields.get("type"))
        yield note_name(fields.get("note", file.path.name)), label


def _tidy(line: str) -> str:
    """Trim the white space around each field of a pipe-delimited line."""
    return "|".join(field.strip() for field in line.split("|"))
