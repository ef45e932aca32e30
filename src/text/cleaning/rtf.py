"""Strips RTF with striprtf. That gives no offsets, so each run of text goes in with a marker."""

import re
from collections.abc import Iterator
from itertools import pairwise

from rapidfuzz.distance import Prefix
from striprtf.striprtf import font_table_group, rtf_to_text

from medsyn.text.cleaning.edits import Edit

_START = re.compile(r"\{\\rtf")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_TOKEN = re.compile(
    r"\\u-?\d{1,10} ?[^\\{}\r\n]?"  # with the character that stands in for it
    r"|(?P<font>\\f(?:ield|\d))?(?(font)\d{0,9} ?|\\[a-zA-Z]{1,32}(?:-?\d{1,10})? ?)"
    r"|\\'[0-9a-fA-F]{2}|\\.|[{}]|(?P<run>[^\\{}\r\n]+)",
    re.DOTALL,
)
_HIDES = re.compile(r"\\(?:(?:v|deleted|strike)(?P<off>0)?1?|(?P<plain>plain)) ?")
_CHARACTER = re.compile(r"\\(?:'|u-?\d)")
_FIRST_MARKER, _MARKERS = 0xF0000, 0xFFFE  # a plane for private use
_MARKER = re.compile("([\U000f0000-\U000ffffd])")


def strip_markup(text: str) -> Iterator[Edit]:
    """Yield the edits that turn each RTF document in a note into plain text. Other text stays."""
    end = 0
    while opening := _START.search(text, end):
        start, end = opening.start(), _document_end(text, opening.start())
        for first, last, new in _convert_document(text[start:end]):
            yield Edit(start + first, start + last, new)


def _document_end(text: str, start: int) -> int:
    """Return the offset just after an RTF document's closing brace, or the text's end if none."""
    depth = 0
    for brace in _BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return brace.end()
    return len(text)


def _convert_document(document: str) -> Iterator[Edit]:
    """Yield the edits that turn one RTF document into plain text, less any hidden text."""
    starts: list[int] = []
    is_hidden = [False]  # in each open group; striprtf keeps hidden and struck-out text

    def mark_token(token: re.Match[str]) -> str:
        """Return an RTF token as striprtf should see it: a run of text gets a numbered marker.

        The marker leads back to the run's offset. Hidden text is dropped, and so the tokens that
        switch hiding on and off are tracked.
        """
        if token[0] == "{":
            is_hidden.append(is_hidden[-1])
        elif token[0] == "}":
            del is_hidden[max(1, len(is_hidden) - 1) :]
        elif switch := _HIDES.fullmatch(token[0]):
            is_hidden[-1] = not (switch["off"] or switch["plain"])
        elif is_hidden[-1] and (token["run"] or _CHARACTER.match(token[0])):
            return "\n"
        if token["run"]:
            starts.append(token.start())
            return chr(_FIRST_MARKER + (len(starts) - 1) % _MARKERS) + token[0]
        # RTF ignores the line break, which keeps striprtf's patterns for fonts and links short.
        return f"\n{token[0]}" if token["font"] else token[0]

    source = _TOKEN.sub(mark_token, _MARKER.sub(" ", document))
    if not font_table_group(source).rstrip("} \r\n").endswith(";"):
        source = source.replace("\\fonttbl", "\\*\\fonts")
    try:
        first, *rest = _MARKER.split(rtf_to_text(source, errors="replace"))
    except (ValueError, TypeError, LookupError, OverflowError):  # a control word's argument
        first, *rest = _MARKER.split("".join(m["run"] or " " for m in _TOKEN.finditer(document)))
    pieces, run = [(0, first)], 0
    for marker, piece in zip(rest[::2], rest[1::2], strict=True):
        run += (ord(marker) - _FIRST_MARKER - run) % _MARKERS
        pieces.append((starts[run] if run < len(starts) else len(document), piece))
    for (start, piece), (end, _) in pairwise([*pieces, (len(document), "")]):
        kept = Prefix.similarity(document[start:end], piece)
        # striprtf joins a table's cells by a bare bar.
        yield Edit(start + kept, end, piece[kept:].replace("|", " | "))
