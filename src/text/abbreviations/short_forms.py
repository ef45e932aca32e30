"""Detects short forms by their spelling.

Each use has its own rule, because a false alarm costs more in some than in others.
"""

import re
from collections.abc import Sequence

from medsyn.text.words import plain_word, plain_words

_MAX_LETTERS = 8
_MAX_LOWER_CASE_LETTERS = 5
_LONGEST_ACRONYM = 5
_LONGEST_OBVIOUS = 6
_COMMONEST = frozenset("and for has in is no of on the to was with con de en sin".split())  # noqa: SIM905
_LATIN_NON_NUMERAL = re.compile(r"(?!(?:ii+|iv|vi+|ix|xi+)$)[a-z][a-z\d]+")


def letters_of(short: Sequence[str]) -> str:
    """Return an abbreviation's letters in lower case, without punctuation or a plural "s".

    "A-T", "AT" and "ATs" all give "at".
    """
    written = "".join(short)
    is_plural = written.endswith("s") and len(written) > 2 and written[-2].isupper()
    letters = "".join(plain_words(short))
    return letters[:-1] if is_plural else letters


def has_capitals(word: str) -> bool:
    """Return whether a word has a capital after its first letter, as "CHF" and "HbA1c" do."""
    return not word.islower() and any(map(str.isupper, word[1:]))


def starts_in_capitals(written: str) -> bool:
    """Return whether a term is written as an acronym is, with capitals in its first two places."""
    return written[:2].isupper()


def has_vowel(letters: str) -> bool:
    """Return whether some lower-case letters include a, e, i, o, u or y."""
    return not set(letters).isdisjoint("aeiouy")


def is_in_capitals(sentence: Sequence[str]) -> bool:
    """Return whether a sentence is typed all in capitals, which then mark no abbreviation.

    A list such as "CHF, COPD" does not count.
    """
    return "".join(sentence).isupper() and any(
        word.isalpha() and (len(word) > _LONGEST_ACRONYM or word.lower() in _COMMONEST)
        for word in sentence
    )


def is_definable(words: Sequence[str]) -> bool:
    """Return whether some words in or before a bracket look like an abbreviation being defined.

    They must have a capital after the first letter, and 2 to 8 letters in all.
    """
    return (
        0 < len(words) <= 5
        and has_capitals("".join(words))
        and 2 <= len(letters_of(words)) <= _MAX_LETTERS
        and plain_word(words[0]) != ""
    )


def is_expandable(letters: str, in_capitals: bool) -> bool:
    """Return whether a word is short enough to be an abbreviation, and is no Roman numeral.

    A long form is then looked for, and the word's context decides.
    """
    longest = _MAX_LETTERS if in_capitals else _MAX_LOWER_CASE_LETTERS
    return len(letters) <= longest and bool(_LATIN_NON_NUMERAL.fullmatch(letters))


def is_obvious_short_form(text: str) -> bool:
    """Return whether a mention is one short word with two capitals or no vowel.

    The error analysis counts such a mention as an abbreviation.
    """
    if len(text) > _LONGEST_OBVIOUS or len(text.split()) > 1:
        return False
    return sum(map(str.isupper, text)) >= 2 or bool(re.fullmatch(r"(?i)[b-df-hj-np-tv-xz]+", text))
