"""Replacements in a text, and the offsets that lead from its new form to its old and back."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from medsyn.text.sentences import Span


class Edit(NamedTuple):
    """A replacement of the characters from `start` up to `end` by `text`."""

    start: int
    end: int
    text: str


Step = Callable[[str], Iterable[Edit]]
"""Finds one kind of thing to clean. Its edits are in order, and do not overlap."""


def substitute(
    pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str], text: str
) -> Iterator[Edit]:
    """Yield an edit for each match of a pattern that the replacement function would change."""
    for match in pattern.finditer(text):
        if (new := replacement(match)) != match[0]:
            yield Edit(*match.span(), new)


class Rewrite:
    """A text after some edits. A span that cuts into an edit grows to hold all of it."""

    def __init__(self, source: str, edits: Iterable[Edit]) -> None:
        """Apply some edits to a text, and record each edit's span in the old and the new text."""
        self._old: list[Span] = []
        self._new: list[Span] = []
        pieces, done, length = [], 0, 0
        for start, end, text in edits:
            pieces += [source[done:start], text]
            length += start - done + len(text)
            self._old.append((start, end))
            self._new.append((length - len(text), length))
            done = end
        self.text = "".join([*pieces, source[done:]])

    def backward(self, span: Span) -> Span:
        """Convert a span of the edited text to the matching span of the text before the edits."""
        return _move_span(span, self._new, self._old)

    def forward(self, span: Span) -> Span:
        """Convert a span of the text before the edits to the matching span of the edited text."""
        return _move_span(span, self._old, self._new)


def _move_span(span: Span, here: list[Span], there: list[Span]) -> Span:
    """Convert a span from one version of a text to another, given the edits' spans in each.

    A span that cuts into an edit grows to hold all of it. An edit that is empty `here` and only
    touches the span stays outside.
    """
    start, end = span
    if (edit := bisect_right(here, start, key=lambda each: each[0]) - 1) >= 0:
        start = there[edit][0] if start < here[edit][1] else start + there[edit][1] - here[edit][1]
    if (edit := bisect_left(here, end, key=lambda each: each[0]) - 1) >= 0:
        end = there[edit][1] + max(0, end - here[edit][1])
    return start, max(start, end)
