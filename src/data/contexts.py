"""Finds the words of each mention, and the sentence around them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from medsyn.data.records import Mention
from medsyn.text.sentences import Span
from medsyn.text.tokeniser import REDACTED, tokenise


class Context(NamedTuple):
    """The tokenised sentence around a mention."""

    sentence: tuple[str, ...]
    positions: tuple[int, ...]
    """The indices of the words that the mention covers. Never empty."""
    span: Span
    """Where the sentence lies in the note."""

    @property
    def mention_words(self) -> tuple[str, ...]:
        """Return the words of the sentence that the mention covers."""
        return tuple(self.sentence[position] for position in self.positions)


def find_contexts(mentions: Sequence[Mention]) -> list[Context]:
    """Return each mention's context, which does not depend on the other mentions.

    A word that a mention covers in part is split at the mention's edge. If a mention touches
    several sentences, they are joined into one.
    """
    found = dict(contexts_by_note(mentions))
    return [found[index] for index in range(len(mentions))]


def contexts_by_note(mentions: Sequence[Mention]) -> Iterator[tuple[int, Context]]:
    """Yield each mention's index and context, one note at a time to bound memory."""
    tokenised = lru_cache(maxsize=1)(_TokenisedNote)
    for index in sorted(range(len(mentions)), key=lambda index: mentions[index].note.id):
        yield index, tokenised(mentions[index].note.text).context(mentions[index].spans)


class _TokenisedNote:
    """A note's text, split once into sentences and words for all its mentions."""

    def __init__(self, text: str) -> None:
        """Tokenise the text, and record where each sentence starts and ends."""
        self._text = text
        self._sentences = list(tokenise(text))
        self._starts = [sentence.spans[0][0] for sentence in self._sentences]
        self._ends = [sentence.spans[-1][1] for sentence in self._sentences]

    def context(self, fragments: tuple[Span, ...]) -> Context:
        """Return the words of the sentences that a mention's spans touch, and which of them the
        mention covers.
        """
        touched = {
            index
            for start, end in fragments
            for index in range(bisect_right(self._ends, start), bisect_left(self._starts, end))
        }
        edges = sorted({edge for fragment in fragments for edge in fragment})
        pieces = [
            piece
            for index in sorted(touched)
            for word, span in zip(*self._sentences[index], strict=True)
            for piece in self._split_at_edges(word, span, edges)
        ]
        positions = tuple(
            position
            for position, (_, (start, end)) in enumerate(pieces)
            if any(start < last and first < end for first, last in fragments)
        )
        span = (self._starts[min(touched)], self._ends[max(touched)])
        return Context(tuple(word for word, _ in pieces), positions, span)

    def _split_at_edges(self, word: str, span: Span, edges: list[int]) -> list[tuple[str, Span]]:
        """Split a word where a mention starts or ends inside it, and return the pieces with their
        spans.

        A redaction mark is never split.
        """
        cuts = edges[bisect_right(edges, span[0]) : bisect_left(edges, span[1])]
        if not cuts or word == REDACTED:
            return [(word, span)]
        return [(self._text[a:b], (a, b)) for a, b in pairwise([span[0], *cuts, span[1]])]
