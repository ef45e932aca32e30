"""Decides which line breaks end a statement, by the words and not by their case."""

import re
from collections.abc import Iterator

from medsyn.text.sentences import Span

_CONNECTIVES = "of|or|nor|and|for|with|without|any"
# In capitals, "NO" is mostly a form's answer, and "OR" after lower case the operating room.
_OPEN_END = re.compile(
    rf"(?:,|\b(?:{_CONNECTIVES}|no|denies)|[A-Z] (?:{_CONNECTIVES.upper()}))[ \t]*\n[ \t]*$"
)
_FIELD_END, _SHORT_ANSWER = re.compile(r"[:?]\s{1,9}$"), re.compile(r"(?i)(yes|no|none|denies)\W*")
_LINE = re.compile(r"^[^\n]{1,39}\n", re.MULTILINE)
_REACH, _LONGEST = 20, 2000


def rejoined(text: str, sentences: list[tuple[Span, str]]) -> list[tuple[Span, str]]:
    """Return the sentences with each unfinished one joined to the next.

    One is unfinished if its line stops at a phrase such as "no history of", or if it is a form's
    question and the next is its short answer.
    """
    whole = sentences[:1]
    for (start, end), sentence in sentences[1:]:
        (first, _), earlier = whole[-1]
        is_open = earlier[-1:] != "." and _OPEN_END.search(text, max(first, start - _REACH), start)
        is_answer = earlier.endswith((":", "?")) and _SHORT_ANSWER.fullmatch(sentence)
        if (is_open or is_answer) and len(earlier) < _LONGEST:
            whole[-1] = (first, end), f"{earlier} {sentence}"
        else:
            whole.append(((start, end), sentence))
    return whole


def statement_ends(written: str) -> Iterator[int]:
    """Yield the end offset of each short line that is a whole statement, such as "no fever"."""
    for line in _LINE.finditer(written.rstrip()):
        if line[0].strip() and not (_OPEN_END.search(line[0]) or _FIELD_END.search(line[0])):
            yield line.start() + len(line[0].rstrip())
