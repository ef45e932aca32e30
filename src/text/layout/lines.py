"""Recovers the lines that a note's writer meant, whatever an export did to its line breaks.

An export may wrap long lines, double the breaks, or turn each into one space or two. `relined`
undoes that, and keeps every word at its offset.
"""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from medsyn.text.layout.edges import (
    MARKER,
    first_word,
    is_capitalised,
    is_unfinished,
    joins_on,
    may_be_answer,
    opens_statement,
)
from medsyn.text.layout.headings import Headings
from medsyn.text.layout.stops import ends_sentence
from medsyn.text.layout.style import STOP, Style, style_of

_GAP = re.compile(r"(\s(?:(?<=\n)\s*|(?<= ) \s*|[^\S\n]{0,80}\n\s*))")
"""White space that has a line break, or that starts with two spaces."""
_BEFORE_CAPITAL = re.compile(
    r" (?<=[\w)%\u201d] )(?=(?P<word>[A-Z][a-z]+)|[-\u2013] [A-Z]|[PFS]M?Hx)"
)
_FIELD = re.compile(r"[^\W\d_][\w/&'-]*(?: [\w/&'-]+){0,4}:(?!\d)")
_CLOSERS = "\"')]\u201d\u2019"
_LONG_LINE, _LONGEST_WORD = 40, 20
_STOPS_PER_LOST_BREAK, _BULLETS_PER_OPENER = 3, 2


class _Gap(NamedTuple):
    """Some white space that may end a line, with the runs of text on each side."""

    before: str
    after: str
    line_start: str
    """The first run of the line so far."""
    is_full: bool
    """Whether the next word would not have fitted on the line."""

    @property
    def is_whole_line(self) -> bool:
        """Whether the text before it is all that its line has."""
        return self.line_start == self.before

    @property
    def stop(self) -> str:
        """The text before it if that ends with a full stop or the like, less closing marks."""
        return text if (text := self.before.rstrip(_CLOSERS)).endswith((".", "!", "?")) else ""

    @property
    def ends_sentence(self) -> bool:
        """Whether that stop ends a sentence."""
        return ends_sentence(f"{self.stop} {self.after}", len(self.stop) - 1, len(self.stop) + 1)


def relined(text: str, headings: Headings) -> str:
    """Return a note with a line break just where a line ends, and two where a paragraph does.

    Only white space changes, and the length stays the same.
    """
    if "\n" not in text.strip():
        text = _with_lost_breaks(text)
    parts = _GAP.split(text)
    runs, spaces = parts[::2], parts[1::2]
    if not spaces:
        return text
    style, line_start, column = style_of(text, runs, spaces), "", 0
    for at, space in enumerate(spaces):
        before, after = runs[at], runs[at + 1]
        line_start, column = line_start or before, column + len(before)
        is_break = "\n" in space or len(space) >= (style.spaces_per_break or math.inf)
        if not (is_end := _plainly_ends_line(before, space, after, style)):
            next_word = len(after.partition(" ")[0])
            is_full = is_break and column + 1 + next_word > (style.width or math.inf)
            gap = _Gap(before, after, line_start, is_full)
            is_end = _is_line_end(gap, space, is_break, style, headings)
        if is_end:
            parts[2 * at + 1], line_start = _as_break(space, bool(MARKER.match(after)), style), ""
        else:
            parts[2 * at + 1] = " " * len(space)
        if is_break:
            column = len(space.rpartition("\n")[2]) if "\n" in space else 0
        else:
            column += len(space)
    return "".join(parts)


def _with_lost_breaks(text: str) -> str:
    """Put a line break before each new capital, in a note whose breaks became single spaces.

    Such a note has bullets, or words like "No" with a capital, where no sentence has ended.
    """

    def may_start_line(space: re.Match[str]) -> bool:
        """Return whether the words before a space are finished, and are no part of a name."""
        before = text[max(0, space.start() - _LONGEST_WORD) : space.start()].rpartition(" ")[2]
        is_name = is_capitalised(before) and not opens_statement(space["word"] or "")
        return not (is_unfinished(before) or is_name or MARKER.fullmatch(before))

    found = list(filter(may_start_line, _BEFORE_CAPITAL.finditer(text)))
    openers = sum(opens_statement(space["word"] or "") for space in found)
    openers += sum(not space["word"] for space in found) // _BULLETS_PER_OPENER
    if not openers or _STOPS_PER_LOST_BREAK * openers < len(STOP.findall(text)) + text.count("  "):
        return text
    characters = list(text)
    for space in found:
        characters[space.start()] = "\n"
    return "".join(characters)


def _plainly_ends_line(before: str, space: str, after: str, style: Style) -> bool:
    """Return whether a gap ends a paragraph, or a sentence of a note that is not wrapped.

    Most gaps do, and `_is_line_end` would take longer to say the same.
    """
    parts_sentences = style.width is None and before.endswith(".") and after[:1].isupper()
    is_plain = parts_sentences or space.count("\n") > style.breaks_per_line
    return is_plain and not MARKER.fullmatch(before)


def _is_line_end(gap: _Gap, space: str, is_break: bool, style: Style, headings: Headings) -> bool:
    """Return whether a gap ends a line, by the rule for its kind of white space."""
    if gap.before.endswith(".") and gap.after[:1].isupper() and not is_break:
        return not MARKER.fullmatch(gap.before)  # the commonest gap in prose
    if MARKER.fullmatch(gap.before) and gap.after and not MARKER.match(gap.after):
        return False
    if not (gap.before and gap.after) or space.count("\n") > style.breaks_per_line:
        return True
    if not is_break:
        return _parts_statements(gap, headings)
    is_spaced_out = style.breaks_per_line > 1
    if is_spaced_out and not (gap.is_full or is_unfinished(gap.before)):
        return True
    return _was_meant(gap, style, headings)


def _was_meant(gap: _Gap, style: Style, headings: Headings) -> bool:
    """Return whether the writer meant a line break, or whether it only wraps the line."""
    before, after, word = gap.before, gap.after, first_word(gap.after)
    if MARKER.match(after):
        return not (gap.is_full and is_unfinished(before))
    if gap.stop:
        return (style.width is None and not word.islower()) or gap.ends_sentence
    if before.endswith(":"):
        return True
    if joins_on(word) and not is_capitalised(word):
        return False
    if is_unfinished(before):
        return not gap.is_full and _ends_all_the_same(gap, headings)
    if headings.name_of(after) or (gap.is_whole_line and headings.name_of(before)):
        return not (gap.is_full and word.islower())
    if gap.is_full:
        is_name = style.is_wrapped_prose and not opens_statement(word)
        return headings.starts(after) or (is_capitalised(word) and not is_name)
    if word.islower():
        began_with_capital = gap.line_start.lstrip("-*\u2022\u2013 ")[:1].isupper()
        runs_on = STOP.search(after) or (began_with_capital and len(before) >= _LONG_LINE)
        return not runs_on or bool(_FIELD.match(after))
    return True


def _ends_all_the_same(gap: _Gap, headings: Headings) -> bool:
    """Return whether a line that seems unfinished ends: "Fever: no", or "Denies" above a list."""
    word, runs_to_stop = first_word(gap.after), STOP.search(gap.after)
    if gap.is_whole_line and gap.before.isalpha() and not runs_to_stop:
        return True
    is_new = is_capitalised(word) or not (word.islower() or runs_to_stop)
    return (may_be_answer(gap.before) and is_new) or headings.starts(gap.after)


def _parts_statements(gap: _Gap, headings: Headings) -> bool:
    """Return whether a run of spaces ends a line, in a note whose line breaks are its own.

    It does after a sentence or a colon, and before a capitalised word, just as it would if the
    note had no other breaks.
    """
    word = first_word(gap.after)
    if gap.stop:
        return not word.islower() or gap.ends_sentence
    is_new = is_capitalised(word) or MARKER.match(gap.after) or headings.starts(gap.after)
    return gap.before.endswith(":") or (bool(is_new) and not is_unfinished(gap.before))


@lru_cache(maxsize=2**10)
def _as_break(space: str, is_before_item: bool, style: Style) -> str:
    """Rewrite a gap as one line break, or two at a paragraph's end, and the next line's indent."""
    if "\n" in space:
        indent = len(space.rpartition("\n")[2])
        is_paragraph = space.count("\n") >= style.breaks_per_paragraph
    else:
        spare = max(0, len(space) - (style.spaces_per_break or len(space)))
        indent = spare if is_before_item else 0
        is_paragraph = spare - indent >= 2
    return ("\n" * (1 + is_paragraph) + " " * indent).rjust(len(space))
