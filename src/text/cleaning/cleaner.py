"""Turns a note as it was exported into the text that was written."""

from typing import NamedTuple

from medsyn.text.cleaning import characters, escapes, html, placeholders, rtf, wraps
from medsyn.text.cleaning.edits import Rewrite, Step
from medsyn.text.sentences import Span

CLEANER_VERSION = 1
"""Stored with each model, and 0 in one that read its notes as they were."""

# By the name that users see, and from the outermost wrapping inwards.
_STEPS: list[tuple[str, Step]] = [
    ("garbled accents", characters.garbled),
    ("HL7 escapes", escapes.hl7),
    ("backslash escapes", escapes.around_rtf),
    ("RTF", rtf.markup),
    ("backslash escapes", escapes.backslashes),
    ("HTML", html.escaped_markup),
    ("HTML", html.markup),
    ("HTML", html.entities),
    ("odd characters", characters.odd),
    ("odd characters", characters.decomposed),
    ("de-identification marks", placeholders.marks),
    ("words broken at a line's end", wraps.hyphenated),
]


class Cleaned(NamedTuple):
    text: str
    rewrites: list[tuple[str, Rewrite]]
    """Those that changed anything, in order."""

    @property
    def found(self) -> set[str]:
        return {kind for kind, _ in self.rewrites}

    def to_source(self, span: Span) -> Span:
        for _, rewrite in reversed(self.rewrites):
            span = rewrite.backward(span)
        return span

    def from_source(self, span: Span) -> Span:
        """The span is empty if cleaning left nothing of it."""
        for _, rewrite in self.rewrites:
            span = rewrite.forward(span)
        return span


def clean(text: str) -> Cleaned:
    rewrites = []
    for kind, step in _STEPS:
        if edits := list(step(text)):
            rewrites.append((kind, rewrite := Rewrite(text, edits)))
            text = rewrite.text
    return Cleaned(text, rewrites)
