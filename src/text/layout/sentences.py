"""Cuts a note whose lines have been recovered into sentences."""

import re
from collections.abc import Iterator

from medsyn.text.layout.edges import is_unfinished
from medsyn.text.layout.headings import LONGEST_HEADING, Headings
from medsyn.text.layout.stops import ends_sentence
from medsyn.text.sentences import Span

# Opening with one set of characters lets `re` skip ahead quickly. The last choice is for a full
# stop with no space after it: "No edema.Reports cough".
_CANDIDATE = re.compile(
    r"""[.!?\n:\u2022] (?: (?<=\n)\s* | (?<=[:\u2022])
                   | ["')\]\u201d\u2019]?\s+
                   | (?<=[^\W\d_]{2}(?:[^\W\d_]|\))\.)(?=[A-Z][A-Za-z]|\d+[ ][a-z]) )""",
    re.VERBOSE,
)
_WORD_START = re.compile(r"[ ,;][^\W\d_a-z]")
_LONGEST_SENTENCE = 2000
_NUMBER = re.compile(r"(?<!\S)\d\d?$")
_SHORTEST_INLINE_HEADING = 3


def sentence_spans(lined: str, headings: Headings) -> Iterator[Span]:
    """Yield the spans of a relined note's sentences. A heading or an item on its own is one.

    One of over 2,000 characters is cut into parts at spaces, which bounds the work on any span.
    """
    start = 0
    for end in (*_sentence_ends(lined, headings), len(lined)):
        while end - start > _LONGEST_SENTENCE:
            cut = lined.rfind(" ", start + _LONGEST_SENTENCE // 2, start + _LONGEST_SENTENCE)
            cut = cut if cut > 0 else start + _LONGEST_SENTENCE
            yield start, cut
            start = cut
        yield start, end
        start = end


def _sentence_ends(lined: str, headings: Headings) -> Iterator[int]:
    """Yield the offset of each sentence but the first: after a line or a stop, or at a heading.

    A bullet or a list's next number also starts one, in the middle of a line.
    """
    start, last_number = len(lined) - len(lined.lstrip()), 0
    for mark in _CANDIDATE.finditer(lined, start):
        (at, end), written = mark.span(), mark[0]
        if written == ":":
            end = _heading_before(lined, start, at, headings)
        elif written == "\u2022":
            end = at
        elif "\n" not in written:
            if lined[at - 1].isdigit() and (number := _list_number(lined, start, at, last_number)):
                end, last_number = number.start(), int(number[0])
            elif not ends_sentence(lined, at, end):
                continue
        if start < end < len(lined):
            yield (start := end)


def _list_number(lined: str, start: int, stop: int, last: int) -> re.Match[str] | None:
    """Return the number before a stop if it is a list's: it opens a sentence, or comes next."""
    number = _NUMBER.search(lined, max(start, stop - 2), stop) if lined[stop] == "." else None
    if not number or number.start() == start:
        return number
    is_first = number[0] == "1" and lined.endswith(": ", 0, number.start())
    return number if is_first or (last and int(number[0]) == last + 1) else None


def _heading_before(lined: str, start: int, colon: int, headings: Headings) -> int:
    """Return where a known heading starts that ends at a colon, or else the sentence's `start`.

    So a note that has lost its line breaks altogether still has its sections.
    """
    earliest = max(start, colon - LONGEST_HEADING)
    if headings.name_of(lined[earliest:colon]):
        return start
    for word in _WORD_START.finditer(lined, earliest, colon - _SHORTEST_INLINE_HEADING + 1):
        at = word.start() + 1
        if lined[at].isupper() and headings.name_of(lined[at:colon]):
            before = lined[max(start, at - LONGEST_HEADING) : at].rstrip()
            is_own_word = before.endswith(",") or not is_unfinished(before)
            return at if is_own_word and not _is_part_of_title(before) else start
    return start


def _is_part_of_title(before: str) -> bool:
    """Return whether the first words of a sentence belong to the heading that follows them.

    They do in "PREOPERATIVE DIAGNOSIS:" and "2. Plan:".
    """
    is_few_words = before.count(" ") <= 1 and ":" not in before and not before.endswith(",")
    return is_few_words and before.upper() != "NKDA"
