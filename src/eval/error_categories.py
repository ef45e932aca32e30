"""Sorts a wrong top-1 candidate into the five categories of the paper's Table 4, by spelling.

The paper's authors read their errors. These rules only approximate that, and use no word list.
"""

import re
from enum import StrEnum
from itertools import product

from rapidfuzz.distance import Postfix, Prefix

from medsyn.text.abbreviations.short_forms import is_obvious_short_form

_SHORTEST_STEM = 4
_LONGEST_ENDING = 3
_SHORTEST_CONTENT_WORD = 3


class ErrorCategory(StrEnum):
    """The kinds of wrong top-1 candidate in the paper's Table 4."""

    WORD_OVERLAP = "Synonym overlap"
    ABBREVIATION = "Abbreviation"
    LEXICAL_OVERLAP = "Morphological or lexical overlap"
    NO_RELATION = "No relation"
    SIMILAR_CONCEPTS = "Similar concepts"


def categorise(query: str, candidate: str) -> ErrorCategory:
    """Return the kind of error that a wrong candidate is, from its and the query's spelling.

    The first rule that applies decides: same stems, a shared word, an abbreviation, a shared affix.
    """
    ours, theirs = (re.findall(r"\w+", text.casefold()) for text in (query, candidate))
    if ours and len(ours) == len(theirs) and all(map(_same_stem, sorted(ours), sorted(theirs))):
        return ErrorCategory.SIMILAR_CONCEPTS
    if any(len(word) >= _SHORTEST_CONTENT_WORD for word in {*ours} & {*theirs}):
        return ErrorCategory.WORD_OVERLAP
    if is_obvious_short_form(query) or is_obvious_short_form(candidate):
        return ErrorCategory.ABBREVIATION
    if any(_share_an_affix(*pair) for pair in product(ours, theirs)):
        return ErrorCategory.LEXICAL_OVERLAP
    return ErrorCategory.NO_RELATION


def _same_stem(first: str, second: str) -> bool:
    """Return whether two words are equal, or one is the other plus up to three letters.

    In the second case, the shorter must have at least four.
    """
    shorter, longer = sorted((first, second), key=len)
    ending = len(longer) - len(shorter)
    inflects = len(shorter) >= _SHORTEST_STEM and ending <= _LONGEST_ENDING
    return longer.startswith(shorter) and (ending == 0 or inflects)


def _share_an_affix(first: str, second: str) -> bool:
    """Return whether two words begin, or end, with the same four or more letters."""
    return (
        max(Prefix.similarity(first, second), Postfix.similarity(first, second)) >= _SHORTEST_STEM
    )
