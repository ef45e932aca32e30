"""Finds phrases that a text explains in brackets, as in "dyspnea (shortness of breath)"."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from medsyn.text.words import Phrase, plain_words

_WORDS_BEFORE = 4
_WORDS_INSIDE = 5


def find_parentheticals(sentence: Sequence[str]) -> Iterator[tuple[Phrase, Phrase]]:
    """Yield (words before, words inside) for each short phrase in brackets in a sentence.

    They may be synonyms, but many such pairs are merely related.
    """
    for bracket, word in enumerate(sentence):
        if word != "(":
            continue
        inside = list(takewhile(_is_word_or_hyphen, sentence[bracket + 1 :]))
        after = bracket + 1 + len(inside)
        if ")" not in sentence[after : after + 1]:
            continue
        before = plain_words(takewhile(_is_word_or_hyphen, reversed(sentence[:bracket])))
        if before and 0 < len(words := plain_words(inside)) <= _WORDS_INSIDE:
            yield before[:_WORDS_BEFORE][::-1], words


def _is_word_or_hyphen(word: str) -> bool:
    """Return whether a token starts with a letter or is a hyphen."""
    return word[0].isalpha() or word == "-"
