"""The text of an HL7 v2 report: its OBX and NTE segments, under the names of what they observe."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from medsyn.data.readers.documents import ReadStats
from medsyn.data.readers.notes.attachments import decoded, preference
from medsyn.data.readers.notes.hl7_segments import Segment

TEXT_TYPES = ("TX", "FT", "ST", "ED")
WITHDRAWN_RESULTS = ("D", "W", "X")
"""Of table 0085: deleted, wrong (as for the wrong patient), and not to be had."""
_SAYS_NOTHING = re.compile(
    r"((full|final|obs|clinical|progress|result|report|note|document)\W*)?"
    r"(report|text|note|narrative|result|body|document|line|gdt|content)s?",
    re.IGNORECASE,
)


class Line(NamedTuple):
    """What one segment, or one repetition in it, adds to the text."""

    code: str
    """OBX-3 as it is written, or "NTE"."""
    heading: str
    text: str
    encoded_type: str | None = None
    """The kind of document that it is a base64 piece of."""


def lines_of(segments: Sequence[Segment], stats: ReadStats) -> Iterator[Line]:
    """A comment goes with the observation before it, and is withdrawn with that."""
    is_withdrawn = False
    for segment in segments:
        if segment.name == "OBX":
            is_withdrawn = segment.code(11) in WITHDRAWN_RESULTS
            if not is_withdrawn:
                yield from _observed(segment, stats)
        elif segment.name == "NTE" and not is_withdrawn:
            yield Line("NTE", "", _plain(segment, 3))


def text_of(location: str, lines: Sequence[Line], title: str) -> str:
    """Each run of lines starts with its question, such as "Rule out:", unless that is `title`."""
    pieces, was_headed = list[str](), False
    for (_, heading), run in groupby(lines, key=lambda line: (line.code, line.heading)):
        text = "\n".join(_texts(location, list(run))).strip("\n")
        is_headed = _adds_something(heading, text, title)
        # Some senders give each line a code of its own, so only a heading ends a paragraph.
        pieces.append("\n\n" if is_headed or was_headed else "\n")
        pieces.append(f"{heading}: {text}" if is_headed else text)
        was_headed = is_headed
    return "".join(pieces).strip()


def _adds_something(heading: str, text: str, title: str) -> bool:
    folded = heading.casefold()
    is_said = folded == title.casefold() or text.casefold().startswith(folded)
    return bool(text) and not (is_said or _SAYS_NOTHING.fullmatch(heading))


def _texts(location: str, lines: list[Line]) -> Iterator[str]:
    """A document in base64 may be cut over several segments, at any letter."""
    for kind, run in groupby(lines, key=lambda line: line.encoded_type):
        if kind is None:
            yield from (line.text for line in run)
        else:
            documents = re.findall("[^=]+=*", "".join(line.text for line in run))
            yield from (decoded(location, document, kind) for document in documents)


def _observed(segment: Segment, stats: ReadStats) -> Iterator[Line]:
    kind, code = segment.code(2), segment.parts(3)[0]
    heading = segment.parts(3)[1].strip(" :")
    if kind in ("TX", "FT", "ST"):
        yield Line(code, heading, _plain(segment, 5))
    attachments = segment.repetitions(5) if kind in ("ED", "RP") else []
    for number, (_, family, subtype, encoding, data, *_) in enumerate(attachments):
        is_text = kind == "ED" and preference(subtype or family) is not None
        if is_text and encoding.lower() == "a":
            yield Line(code, "", data)
        elif is_text and encoding.lower() == "base64":
            escape = re.escape(segment.escape)
            letters = re.sub(rf"\s|{escape}[^{escape}]*{escape}", "", data)  # of line breaks
            if number:  # each repetition is a document
                yield Line(code, "", "")
            yield Line(code, "", letters, subtype)
        else:
            stats.skipped["attachment(s) that are an address, or a PDF or other file"] += 1


def _plain(segment: Segment, number: int) -> str:
    """Senders leave ^ and & unescaped in text, so it is not split at those."""
    return segment.whole(number).replace(segment.tilde, "\n").replace('""', "")
