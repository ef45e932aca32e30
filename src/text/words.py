"""Words as they are compared: without case, accents or punctuation."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from medsyn.text.tokeniser import chunk_words

Phrase = tuple[str, ...]
"""Plain words, in order."""

_MINUS = "\u2212"
_SIGNS = frozenset(f"+{_MINUS}\u2191\u2193")  # HER2+, and the arrows for raised and lowered
_HYPHEN_AS_MINUS = re.compile(r"(?<=[A-Z][A-Z\d])-(?=[/,)]|$)")
_POSSESSIVES = frozenset(("'s", "\u2019s"))


@lru_cache(maxsize=2**18)
def plain_word(word: str) -> str:
    """Return a word without case, accents or punctuation. A punctuation mark or "'s" gives "".

    Numbers, and signs such as the "+" of "HER2+", stay as they are.
    """
    if word in _SIGNS or word[:1].isdigit():
        return word
    if word.lower() in _POSSESSIVES:
        return ""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", word).casefold()))


def plain_words(words: Iterable[str]) -> Phrase:
    """Return some words without case or accents, leaving out those that are only punctuation."""
    return tuple(filter(None, map(plain_word, words)))


def plain_phrase(text: str) -> Phrase:
    """Split a text into words, and return them without case, accents or punctuation."""
    return plain_words(word for chunk in text.split() for word in signed_words(chunk))


def signed_words(chunk: str) -> Iterable[str]:
    """Split a string without spaces into words, with the "-" of "HER2-" as a minus sign."""
    return chunk_words(_HYPHEN_AS_MINUS.sub(_MINUS, chunk) if "-" in chunk else chunk)
