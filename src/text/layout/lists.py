"""Finds the lists of a note, and the words that lead in to each: "Denies:", "Return if"."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from medsyn.text.layout.edges import first_word, last_word, opens_statement
from medsyn.text.layout.headings import Headings
from medsyn.text.layout.records import Sentence

_LEADS_IN = frozenset(
    """
    denies denied if for of include includes including following negatives risks flags precautions
    """.split()  # noqa: SIM905
)
"""Without a colon, a line leads in to bare lines only if it ends with one of these."""
_LONGEST_BARE_ITEM, _LONGEST_TITLE, _LONGEST_WITH_STOP = 7, 4, 3  # words


class _OpenList(NamedTuple):
    """A list that the next sentence may go on with."""

    lead_in: int
    first: Sentence
    """Its first item, whose marker and indent the others have."""
    is_of_clauses: bool
    """Whether its items may be long, as they are after "if"."""


def lead_ins(sentences: Sequence[Sentence], headings: Headings) -> list[int | None]:
    """Return for each sentence the number of the one that leads in to it, if it is an item."""
    found: list[int | None] = []
    lists: list[_OpenList] = []  # the outermost first
    for at, (previous, sentence) in enumerate(pairwise([*sentences[:1], *sentences])):
        if not lists and previous.has_stop:  # as in most prose
            found.append(None)
            continue
        if not sentence.marker and headings.name_of(sentence.words.partition(":")[0]):
            lists.clear()
        elif at and _starts_list(previous, sentence, lists, headings):
            is_of_clauses = last_word(previous.words.rstrip(": ")) in ("if", "for")
            lists.append(_OpenList(at - 1, sentence, is_of_clauses))
        elif lists and lists[-1].first.marker and _goes_on_with_item(previous, sentence):
            found.append(None)
            continue
        else:
            while lists and not _is_next_item(lists[-1], previous, sentence):
                lists.pop()
        found.append(lists[-1].lead_in if lists else None)
    return found


def _starts_list(
    previous: Sentence, sentence: Sentence, lists: Sequence[_OpenList], headings: Headings
) -> bool:
    """Return whether a sentence is the first item under the one before it."""
    if previous.has_stop:
        return False
    has_colon = previous.words.endswith(":")
    if not sentence.marker:
        is_heading = not previous.marker and bool(headings.name_of(previous.words))
        return has_colon or is_heading or last_word(previous.words) in _LEADS_IN
    if sentence.opens_paragraph and not has_colon and previous.length > _LONGEST_TITLE:
        return False
    if _is_alike(previous, sentence):  # "- Return if:" above "- fever"
        return has_colon
    is_outer = previous.marker and sentence.indent < previous.indent
    return not (is_outer or any(_is_alike(each.first, sentence) for each in lists))


def _goes_on_with_item(previous: Sentence, sentence: Sentence) -> bool:
    """Return whether a sentence is a further one in an item that has a bullet or a number."""
    is_plain = not (sentence.marker or sentence.opens_paragraph or sentence.words.endswith(":"))
    return is_plain and previous.has_stop


def _is_next_item(open_list: _OpenList, previous: Sentence, sentence: Sentence) -> bool:
    """Return whether a sentence is another item of a list.

    An empty line ends a list, unless its first item came after one too. Items with no bullet are
    short and have no subject or verb, and they all end with a full stop or none does.
    """
    first, words = open_list.first, sentence.words
    if not _is_alike(first, sentence) or (sentence.opens_paragraph and not first.opens_paragraph):
        return False
    if sentence.marker or (sentence.indent and not sentence.opens_paragraph):
        return True
    if opens_statement(first_word(words)) or ":" in words or first.has_stop != sentence.has_stop:
        return False
    if not sentence.has_stop:
        return (
            open_list.is_of_clauses or max(sentence.length, previous.length) <= _LONGEST_BARE_ITEM
        )
    is_parallel = open_list.is_of_clauses and first_word(words) == first_word(first.words)
    return is_parallel or sentence.length <= _LONGEST_WITH_STOP


def _is_alike(one: Sentence, other: Sentence) -> bool:
    """Return whether two sentences have the same kind of marker, at about the same indent."""
    return one.marker == other.marker and abs(one.indent - other.indent) <= 1
