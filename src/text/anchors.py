"""Tries a slow pattern only at the places where a quick search says that it may start.

`re` skips ahead only if a pattern opens with a literal or a set of characters. One that opens with
a word boundary, or ignores letter case, is tried at every character, which is ten times as slow.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

_SMALL_OR_SPACE = re.sub(b"[^a-z]", b" ", bytes(range(256)).lower())
_AS_ASCII = {"\u0130": "i", "\u0131": "i", "\u017f": "s", "\u212a": "k"}
"""The other letters that `re` takes for ASCII ones when it ignores case."""


class CueWords:
    """Finds some words of small ASCII letters in a text, in any letter case."""

    def __init__(self, words: Iterable[str]) -> None:
        """Group the words by their initial, which then rules out most of them at once."""
        groups = groupby(sorted(words), itemgetter(0))
        choices = (f"{first}(?:{'|'.join(word[1:] for word in some)})" for first, some in groups)
        self._pattern = re.compile(f" (?:{'|'.join(choices)})(?= )".encode())

    def offsets(self, text: str) -> list[int]:
        """Return where each of the words starts, if no ASCII letter is beside it."""
        if not text.isascii():
            for letter, plain in _AS_ASCII.items():
                text = text.replace(letter, plain)
        letters = f" {text} ".encode("ascii", "replace").translate(_SMALL_OR_SPACE)
        return [match.start() for match in self._pattern.finditer(letters)]


def offsets_of(anchor: re.Pattern[str], text: str) -> Iterator[int]:
    """Return the offset at which each match of a pattern starts."""
    return map(re.Match.start, anchor.finditer(text))


def matches_at(
    pattern: re.Pattern[str], text: str, offsets: Iterable[int]
) -> Iterator[re.Match[str]]:
    """Yield what `pattern.finditer` would, given in order all offsets where a match may start."""
    done = 0
    for offset in offsets:
        if offset >= done and (match := pattern.match(text, offset)):
            done = match.end()
            yield match
