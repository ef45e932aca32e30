"""The text of an HL7 v2 report: its OBX and NTE segments, under the names of what they observe."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from medsyn.data.readers.documents import ReadStats
from medsyn.data.readers.notes.attachments import decode_text, plainness_rank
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
    """Yield the lines of text in a report's OBX and NTE segments, leaving out withdrawn results and
    the comments on them.
    """
    is_withdrawn = False
    for segment in segments:
        if segment.name == "OBX":
            is_withdrawn = segment.code(11) in WITHDRAWN_RESULTS
            if not is_withdrawn:
                yield from _lines_of_result(segment, stats)
        elif segment.name == "NTE" and not is_withdrawn:
            yield Line("NTE", "", _field_text(segment, 3))


def text_of(location: str, lines: Sequence[Line], title: str) -> str:
    """Join a report's lines into its text, decoding base64 and putting each informative heading,
    such as "Rule out:", before its lines.
    """
    pieces, was_headed = list[str](), False
    for (_, heading), run in groupby(lines, key=lambda line: (line.code, line.heading)):
        text = "\n".join(_texts(location, list(run))).strip("\n")
        is_headed = _is_informative(heading, text, title)
        # Some senders give each line a code of its own, so only a heading ends a paragraph.
        pieces.append("\n\n" if is_headed or was_headed else "\n")
        pieces.append(f"{heading}: {text}" if is_headed else text)
        was_headed = is_headed
    return "".join(pieces).strip()


def _is_informative(heading: str, text: str, title: str) -> bool:
    """Return whether a heading is worth putting before its text: it is not generic, the report's
    title, or how the text already starts.
    """
    folded = heading.casefold()
    is_said = folded == title.casefold() or text.casefold().startswith(folded)
    return bool(text) and not (is_said or _SAYS_NOTHING.fullmatch(heading))


def _texts(location: str, lines: list[Line]) -> Iterator[str]:
    """Yield the text of each line, with consecutive base64 pieces joined and decoded.

    A document in base64 may be cut over several segments, at any letter.
    """
    for kind, run in groupby(lines, key=lambda line: line.encoded_type):
        if kind is None:
            yield from (line.text for line in run)
        else:
            documents = re.findall("[^=]+=*", "".join(line.text for line in run))
            yield from (decode_text(location, document, kind) for document in documents)


def _lines_of_result(segment: Segment, stats: ReadStats) -> Iterator[Line]:
    """Yield the lines of text or base64 in one OBX segment, and count the attachments that are not
    text.
    """
    kind, code = segment.code(2), segment.parts(3)[0]
    heading = segment.parts(3)[1].strip(" :")
    if kind in ("TX", "FT", "ST"):
        yield Line(code, heading, _field_text(segment, 5))
    attachments = segment.repetitions(5) if kind in ("ED", "RP") else []
    for number, (_, family, subtype, encoding, data, *_) in enumerate(attachments):
        is_text = kind == "ED" and plainness_rank(subtype or family) is not None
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


def _field_text(segment: Segment, number: int) -> str:
    """Return a field as text, with a line for each repetition.

    Senders leave ^ and & unescaped in text, so it is not split at those.
    """
    return segment.whole(number).replace(segment.tilde, "\n").replace('""', "")
