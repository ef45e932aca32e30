"""HL7 v2 messages, alone or in a batch. The text of each report's OBX segments is a note."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, takewhile
from typing import NamedTuple

from medsyn.data.dates import from_hl7
from medsyn.data.readers.documents import Document, ReadStats
from medsyn.data.readers.notes.attachments import decoded, preference
from medsyn.data.readers.parsing.cells import tidy_patient
from medsyn.data.readers.parsing.text_file import MAX_NOTE_CHARACTERS, TextFile, too_long
from medsyn.data.records import Note, Place

_FRAMING = "\x0b\x1c\ufeff"
_HEADER = re.compile(rf"[\s{_FRAMING}]*(MSH|FHS|BHS)[^\w\s][^\w\s]{{4}}")
_WITHDRAWN = ("D", "W", "X")
_ADDENDA, _REPLACEMENTS, _CANCELLATION = ("T05", "T06"), ("T09", "T10"), "T11"


def recognises(file: TextFile) -> bool:
    """A title may stand above the first message."""
    return any(map(_HEADER.match, file.head.lstrip().split("\n", 3)[:3]))


class _Segment:
    """Its fields have the standard's numbers."""

    def __init__(self, location: str, text: str, signs: str) -> None:
        self.location, self.name = location, text[:3]
        bar, self.caret, self.tilde = signs[0], signs[1], signs[2]
        self._fields = [""] * (self.name == "MSH") + text.split(bar)
        if self.name == "OBX" and self.whole(2).upper() in ("TX", "FT"):
            # Text has no units, so what follows it unbroken was cut off by an unescaped bar.
            text_parts = [self.whole(5), *takewhile(bool, self._fields[6:])]
            self._fields[5 : 5 + len(text_parts)] = [bar.join(text_parts)]

    def whole(self, number: int) -> str:
        return self._fields[number] if number < len(self._fields) else ""

    def parts(self, number: int) -> list[str]:
        """The components of its first repetition, with empty ones after them."""
        return [*self.whole(number).partition(self.tilde)[0].split(self.caret), *[""] * 5]


class _Line(NamedTuple):
    text: str
    encoded_type: str | None = None
    """The kind of document that it is a base64 piece of."""


def read(file: TextFile, stats: ReadStats) -> Iterator[Document]:
    note, lines, length, location, reports = Note("", ""), list[_Line](), 0, "", 0
    outdated = _outdated(file)
    for segment in _segments(file):
        if segment.name in ("MSH", "PID", "OBR", "END") and (text := _text(location, lines)):
            reports += 1
            name = note.id if reports == 1 else type(note.id)(f"{note.id}-{reports}")
            if location in outdated:
                stats.skipped["earlier version(s) of a note"] += 1
            else:
                yield Document(location, replace(note, id=name, text=text))
            lines, length = [], 0
        if segment.name in ("MSH", "END"):
            stats.skipped["HL7 message(s) without text"] += bool(location) and not reports
            location, reports = segment.location, 0
        if segment.name != "OBX":
            note = _described(note, segment)
        elif (line := _observed(segment, stats)) is not None:
            lines.append(line)
            if (length := length + len(line.text)) > MAX_NOTE_CHARACTERS:
                raise too_long(location)


def _text(location: str, lines: list[_Line]) -> str:
    """A document in base64 may be cut over several segments, at any letter."""
    texts: list[str] = []
    for kind, run in groupby(lines, key=lambda line: line.encoded_type):
        if kind is None:
            texts += (line.text for line in run)
        else:
            documents = re.findall("[^=]+", "".join(line.text for line in run))
            texts += (decoded(location, document, kind) for document in documents)
    return "\n".join(texts).strip()


def _outdated(file: TextFile) -> set[str]:
    """The locations of the messages whose document a later one edits, replaces or cancels."""
    latest: dict[tuple[str, str], str] = {}
    outdated, location, event, patient, numbers = set[str](), "", "", "", list[str]()
    for segment in _segments(file):
        if segment.name == "MSH":
            location, event, numbers = segment.location, segment.parts(9)[1], []
        elif segment.name == "PID":
            patient = segment.parts(3)[0]
        elif segment.name == "TXA" and event not in _ADDENDA:
            numbers = [segment.whole(12), segment.whole(13) * (event in _REPLACEMENTS)]
        if segment.name == "OBX" or (segment.name == "TXA" and event == _CANCELLATION):
            for number in filter(None, numbers):
                outdated.add(latest.get((patient, number), ""))
                latest[patient, number] = location
            outdated.add(location * (event == _CANCELLATION))
            numbers = []
    return outdated - {""}


def _segments(file: TextFile) -> Iterator[_Segment]:
    """A line that starts no segment is a line break that its sender left unescaped."""
    start, parts, signs = "", list[str](), "|^~"
    for location, framed in file.lines():
        line = framed.strip(_FRAMING)
        is_header = _HEADER.match(line)
        if is_header or (re.fullmatch("[A-Z][A-Z0-9]{2}", line[:3]) and line[3:4] == signs[0]):
            yield _Segment(start, "\n".join(parts), signs)
            start, parts, signs = location, [], line.lstrip()[3:6] if is_header else signs
        parts.append(line.lstrip() if is_header else line)
    yield _Segment(start, "\n".join(parts), signs)
    yield _Segment(start, "END", signs)


def _described(note: Note, segment: _Segment) -> Note:
    parts = segment.parts
    match segment.name:
        case "MSH":
            return Note(
                segment.whole(10) or Place(segment.location), "", date=from_hl7(parts(7)[0])
            )
        case "PID":
            patient = tidy_patient(parts(3)[0] or parts(2)[0])
            return replace(note, patient=patient or None, admission=None, sex=parts(8)[0] or None)
        case "PV1":
            return replace(note, admission=parts(19)[0] or None)
        case "OBR" | "TXA":
            kind, date = (parts(4), parts(7)) if segment.name == "OBR" else (parts(2), parts(4))
            category = kind[1] or kind[0] or note.category
            return replace(note, category=category, date=from_hl7(date[0]) or note.date)
    return note


def _observed(segment: _Segment, stats: ReadStats) -> _Line | None:
    """Senders leave ^ and & unescaped in text, so it is not split at those."""
    kind = segment.whole(2).upper()
    if segment.whole(11) in _WITHDRAWN:
        return None
    if kind in ("TX", "FT", "ST"):
        return _Line(segment.whole(5).replace(segment.tilde, "\n").replace('""', ""))
    if kind == "ED":
        _, family, subtype, encoding, data, *_ = segment.parts(5)
        if preference(subtype or family) is not None and encoding.lower() in ("base64", "a"):
            return _Line(data, None if encoding.lower() == "a" else subtype)
    if kind in ("ED", "RP"):
        stats.skipped["attachment(s) that are an address, or a PDF or other file"] += 1
    return None
