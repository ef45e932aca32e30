"""Rejoins words that a line's end or a row's end has cut in two."""

import re
from functools import partial

from medsyn.text.cleaning.edits import substitute
from medsyn.text.frequency import frequency
from medsyn.text.function_words import GRAMMAR

_HYPHENATED = re.compile(r"-(?<=[^\W_]-)[ \t]{0,9}\n[ \t]{0,99}(?=(?P<rest>[^\W_]{1,40}))")
_FIRST_LETTERS = re.compile(r"[^\W\d_]{0,40}")
_SUSPENDED = ("and", "or", "to", "y", "o")  # "pre- and postoperative"
_RARER_BY, _COMMON = 1.5, 3  # on the Zipf scale


def _replace_line_end_hyphen(match: re.Match[str]) -> str:
    """Return what should replace a hyphen and the line break after it.

    That is nothing inside one word ("fibril-lation"), a bare hyphen in a compound
    ("cross-sectional"), and otherwise the match as it is.
    """
    first = last_word(match.string[max(0, match.start() - 40) : match.start()])
    second = match["rest"]
    # A capital starts something new, and the hyphen before it is a sign, as in "HER2-".
    is_capitals = first.isupper() and second.isupper()
    if not (second.islower() or is_capitals) or (first.isupper() and second in GRAMMAR):
        return match[0]
    if second in _SUSPENDED:
        return "" if len(second) > 1 and frequency(first + second) >= _COMMON else match[0]
    if min(len(first), len(second)) > 1 and second.isalpha() and is_one_word(first, second):
        return ""
    return match[0] if is_capitals else "-"


join_hyphenated = partial(substitute, _HYPHENATED, _replace_line_end_hyphen)


def first_word(text: str) -> str:
    """Return the run of letters that a text starts with, which may be empty."""
    return next(_FIRST_LETTERS.finditer(text))[0]


def last_word(text: str) -> str:
    """Return the run of letters that a text ends with, which may be empty."""
    return first_word(text[-40:][::-1])[::-1]


def is_one_word(first: str, second: str, rarer_by: float = _RARER_BY) -> bool:
    """Return whether two pieces are halves of one word, going by how common each spelling is.

    "fibril" and "lation" are, and "cross" and "sectional" are not.
    """
    whole, rarer = frequency(first + second), min(frequency(first), frequency(second))
    if whole:
        return whole >= rarer - rarer_by
    # With a word that no list has, a piece that is none either is more likely its half.
    return not (first.isupper() or frequency(first) or frequency(second))
