"""Cuts a file of HL7 v2 into messages, and those into segments and fields."""

import re
from collections.abc import Iterator
from itertools import takewhile

from medsyn.data.readers.parsing.encodings import NAME_IT, is_known, require_readable
from medsyn.data.readers.parsing.text_file import MAX_NOTE_CHARACTERS, TextFile, too_long
from medsyn.support.errors import UserError

_FRAMING = "\x0b\x1c\ufeff"
_HEADER = re.compile(rf"[\s{_FRAMING}]*(MSH|FHS|BHS)[^\w\s][^\w\s]{{4}}")
_CHARSETS = {"UNICODE UTF-8": "utf-8", "GB 18030-2000": "gb18030", "KS X 1001": "euc-kr"}
"""The names of table 0211 that Python spells otherwise, but for those of ISO 8859."""
_MOST_CHARACTERS = 20 * MAX_NOTE_CHARACTERS  # of a message, which may hold a PDF as well


def recognises(file: TextFile) -> bool:
    """Return whether one of a file's first three lines starts an HL7 v2 message or batch."""
    return any(map(_HEADER.match, file.head.lstrip().split("\n", 3)[:3]))


class Segment:
    """One segment of an HL7 v2 message, whose fields are numbered as in the standard."""

    def __init__(self, text: str, signs: str) -> None:
        """Split an HL7 segment into fields with the message's delimiters, and rejoin OBX text that
        an unescaped bar cut apart.
        """
        self.name = text[:3]
        bar, self.caret, self.tilde, self.escape, self.ampersand = list(signs)
        self._fields = text.split(bar)
        if self.name == "MSH":  # whose first field is the bar itself
            self._fields.insert(0, "")
        if self.name == "OBX" and self.whole(2).upper() in ("TX", "FT"):
            # Text has no units, so what follows it unbroken was cut off by an unescaped bar.
            text_parts = [self.whole(5), *takewhile(bool, self._fields[6:])]
            self._fields[5 : 5 + len(text_parts)] = [bar.join(text_parts)]

    def whole(self, number: int) -> str:
        """Return the whole text of the field with this number, or "" if the segment lacks it."""
        return self._fields[number] if number < len(self._fields) else ""

    def repetitions(self, number: int) -> list[list[str]]:
        """Split a field into its repetitions, and each of those into its components, padded with
        empty ones.
        """
        each = self.whole(number).replace('""', "").split(self.tilde)
        return [[*one.split(self.caret), *[""] * 5] for one in each]

    def parts(self, number: int) -> list[str]:
        """Return the components of a field's first repetition, padded with empty ones."""
        return self.repetitions(number)[0]

    def code(self, number: int) -> str:
        """Return a field's first component, trimmed and in upper case."""
        return self.parts(number)[0].strip().upper()


def messages(file: TextFile) -> Iterator[tuple[str, list[Segment]]]:
    """Yield the location and the segments of each HL7 message in a file, joining a message that is
    continued in the next one.
    """
    location, waiting = "", list[str]()
    for start, texts in _split_messages(file):
        if not waiting:
            location = start
        elif Segment(texts[0], _delimiters(texts)).whole(14):  # it goes on where the last broke off
            texts = [*waiting[:-1], *texts[1:]]
        else:
            yield location, _parse_segments(waiting)
            location = start
        waiting = texts if texts[-1].startswith("DSC") else []
        if not waiting:
            yield location, _parse_segments(texts)
    if waiting:
        yield location, _parse_segments(waiting)


def _parse_segments(texts: list[str]) -> list[Segment]:
    """Parse the texts of a message's segments, joining each ADD segment to the one before it."""
    whole: list[list[str]] = []
    for text in texts:
        if text.startswith("ADD"):
            whole[-1].append(text[4:])
        else:
            whole.append([text])
    return [Segment("".join(pieces), _delimiters(texts)) for pieces in whole]


def _delimiters(texts: list[str]) -> str:
    """Return the five delimiter characters that a message's MSH segment declares."""
    return texts[0][3:8]


def _split_messages(file: TextFile) -> Iterator[tuple[str, list[str]]]:
    """Split a file into HL7 messages, and yield the location of each with the texts of its
    segments.

    A line that starts no segment follows a line break that its sender left unescaped.
    """
    start, segments, length = "", list[list[str]](), 0
    for location, framed in file.lines(errors="surrogateescape"):
        line = framed.strip(_FRAMING)
        if _HEADER.match(line):
            yield from _decode(file, start, segments)
            start, segments, length = location, [[line.lstrip()]], 0
        elif not (segments and line):
            continue
        elif _starts_segment(line, bar=segments[0][0][3]):
            segments.append([line])
        else:
            segments[-1].append(line)
        if (length := length + len(line)) > _MOST_CHARACTERS:
            raise too_long(start)
    yield from _decode(file, start, segments)


def _starts_segment(line: str, bar: str) -> bool:
    """Return whether a line starts with a segment's three-character name and the field
    separator.
    """
    return line[3:4] == bar and re.fullmatch("[A-Z][A-Z0-9]{2}", line[:3]) is not None


def _decode(
    file: TextFile, location: str, segments: list[list[str]]
) -> Iterator[tuple[str, list[str]]]:
    """Yield a message's location and its segments' texts, decoded with the character set that
    MSH-18 declares.

    An encoding that the user named comes first. Nothing is yielded for the header of a batch.
    """
    texts = ["\n".join(lines) for lines in segments]
    if not (texts and texts[0].startswith("MSH")):
        return
    read_as = file.encoding.lower().removesuffix("-sig")
    declared = _charset(Segment(texts[0], _delimiters(texts)).code(18))
    is_fixed = file.named_encoding or read_as.startswith("utf-16")
    encoding = read_as if is_fixed else declared or read_as
    sent = [text.encode(read_as, "surrogateescape") for text in texts]
    require_readable(location, b" ".join(sent), encoding)
    try:
        texts = [each.decode(encoding) for each in sent]
    except UnicodeError:
        raise UserError(f"{location}: the message is not {encoding} text. ", *NAME_IT) from None
    yield location, texts


def _charset(declared: str) -> str | None:
    """Return Python's name for the character set that MSH-18 declares, or None if it is unknown or
    ASCII.

    ASCII is the default, which senders leave in place whatever they send.
    """
    name = _CHARSETS.get(declared) or re.sub("^8859/", "iso8859-", declared)
    return name if name and name != "ASCII" and is_known(name) else None
