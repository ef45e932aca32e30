"""Splits a note into sentences of words, keeping each word's character offsets.

Every character that is not white space belongs to exactly one word. Case is kept.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from medsyn.text.sentences import Span, sentence_spans

MAX_SENTENCE_WORDS = 126
"""Longer sentences are cut into equal parts: 128 positions with the two boundary tokens."""

REDACTED = "___"
"""The word for every de-identification mark."""

_MIMIC_MARK = re.compile(r"\[\*\*[^\[\]]{0,200}?\*\*\]")
_LETTER = r"[^\W\d_]"
_WORD = re.compile(
    rf"""
      {_LETTER}(?:\.{_LETTER})+\b\.?              # b.i.d.  e.g
    | {_LETTER}(?:/{_LETTER})+\b | [wW]/(?!\S)    # s/p  n/v/d  w/
    | {_LETTER}(?:[^\W_]+|[\u0300-\u036f])*       # HER2, with any combining accents
    | \d+(?:[.,:/]\d+)*                           # 0.5  120/80  10:30, apart from their units
    | (?<=\w)['\u2019]s\b                         # the 's of Crohn's
    | (?P<symbol>\S)(?P=symbol)*                  # any other symbol, or a run of it
    """,
    re.VERBOSE,
)
_NEXT_WORD = re.compile(rf"\s*([a-z]+(?=[ ])|{_WORD.pattern})", re.VERBOSE)
"""Finds the same words sooner: it steps over white space, and tries the commonest kind first."""


class Sentence(NamedTuple):
    """A sentence's words, and the character span of each in its note."""

    words: tuple[str, ...]
    spans: tuple[Span, ...]


def tokenise(text: str) -> Iterator[Sentence]:
    """Yield the sentences of a text, each as its words and their character spans.

    None is empty, and a very long one is cut into equal parts.
    """
    masked = mask_redactions(text)
    for start, end in sentence_spans(masked):
        matches = list(_WORD.finditer(masked, start, end))
        for first, last in pairwise([0, *part_ends(0, len(matches))]):
            part = matches[first:last]
            words = tuple(_or_redacted(match[0]) for match in part)
            yield Sentence(words, tuple(match.span() for match in part))


def sentence_chunks(text: str) -> Iterator[list[str]]:
    """Return each sentence of a text split at white space only, for callers that need no offsets.

    `chunk_words` and `part_ends` then give what `tokenise` does, since no word spans two chunks.
    """
    masked = mask_redactions(text)
    return (masked[start:end].split() for start, end in sentence_spans(masked))


def sentence_words(sentence: str) -> list[str]:
    """Split a sentence into its words, numbers and punctuation, without their offsets."""
    words = list(map(itemgetter(0), _NEXT_WORD.findall(sentence.rstrip())))
    return list(map(_or_redacted, words)) if REDACTED in sentence else words


@lru_cache(maxsize=2**15)
def chunk_words(chunk: str) -> tuple[str, ...]:
    """Split a run of characters without spaces into its words, numbers and punctuation."""
    return (chunk,) if chunk.isalpha() else tuple(sentence_words(chunk))


def part_ends(start: int, length: int) -> list[int]:
    """Return the end positions of the equal parts into which a sentence is cut to fit the limit.

    The sentence has `length` words from position `start`, and a part has at most
    `MAX_SENTENCE_WORDS`.
    """
    parts = -(-length // MAX_SENTENCE_WORDS)
    if parts == 1:
        return [start + length]
    return [start + length * part // parts for part in range(1, parts + 1)]


def mask_redactions(text: str) -> str:
    """Replace each of MIMIC's de-identification marks, "[**...**]", by as many underscores.

    Offsets then still hold, and a mark's dots and line breaks end no sentence.
    """
    return _MIMIC_MARK.sub(lambda mark: "_" * len(mark[0]), text)


def _or_redacted(word: str) -> str:
    """Return a word as it is, or `REDACTED` for any run of three or more underscores."""
    return REDACTED if word.startswith(REDACTED) else word
