"""Finds adjacent mentions: "A (B)" suggests synonyms, and "A and B" two different concepts."""

import re
from collections import defaultdict
from collections.abc import Sequence

from medsyn.data.records import Mention, Note

_REACH = 3  # mentions
_GAP_PER_MENTION = 25  # characters
_OPENS_BRACKET = re.compile(r"""\s*[(\[]\s*["'\u201c]?""")
_ENDS_SENTENCE = re.compile(r"\.\s")


class Adjacency:
    """Two symmetric relations between phrase ids, gathered from all mentions in a pool.

    `glossed` links phrases where one follows the other in brackets. `listed` links those that
    otherwise stand close together in a sentence. Each is named for the weight that applies to it.
    `phrases` has the phrase id of each mention.
    """

    def __init__(self, pool: Sequence[Mention], phrases: Sequence[int]) -> None:
        """Record which phrases stand close together in a note, in brackets or side by side."""
        self.glossed: dict[int, set[int]] = defaultdict(set)
        self.listed: dict[int, set[int]] = defaultdict(set)
        by_note: dict[Note, list[tuple[Mention, int]]] = defaultdict(list)
        for mention, phrase in zip(pool, phrases, strict=True):
            by_note[mention.note].append((mention, phrase))
        for mentions in by_note.values():
            mentions.sort(key=lambda item: item[0].spans)
            for steps in range(1, _REACH + 1):
                for (first, one), (second, other) in zip(mentions, mentions[steps:], strict=False):
                    if one != other and (pairs := self._relation(first, second, steps)) is not None:
                        pairs[one].add(other)
                        pairs[other].add(one)

    def _relation(self, first: Mention, second: Mention, steps: int) -> dict[int, set[int]] | None:
        """Return the map in which two nearby mentions belong: `glossed`, `listed`, or None.

        They are glossed if a bracket opens between them, and neither if they are far apart or in
        different sentences.
        """
        start, end = first.spans[-1][1], second.spans[0][0]
        if not 0 < end - start < steps * _GAP_PER_MENTION:
            return None
        between = first.note.text[start:end]
        if _OPENS_BRACKET.fullmatch(between):
            return self.glossed
        return None if _ENDS_SENTENCE.search(between) else self.listed
