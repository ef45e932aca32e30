"""Finds where a text defines an abbreviation, as in "congestive heart failure (CHF)"."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import compress, count, filterfalse

from medsyn.text.abbreviations.alignment import alignment_cost
from medsyn.text.abbreviations.short_forms import is_definable, letters_of
from medsyn.text.words import Phrase, plain_words

_MAX_COST, _MAX_COST_REVERSED = 4.0, 1.4
_MAX_COST_UNBRACKETED = 1.0
_REACH = 40  # words on each side, more than any long form has
_OPENING, _BRACKET_ENDS = frozenset("(["), frozenset(")];,([")
_CLAUSE_ENDS, _PHRASE_ENDS = frozenset("()[];:."), frozenset("()[];:.,")
_QUOTES = frozenset("\"'`\u2018\u2019\u201c\u201d")
_JOINS = frozenset(["or", "Or", "oR", "OR", "=", ":"])

Definition = tuple[str, Phrase]
"""A short form's letters, and its long form."""


def definitions_in(sentences: Iterable[Sequence[str]]) -> dict[str, Phrase]:
    """Map each abbreviation that a note defines in brackets to the first long form given for it."""
    return dict(reversed([found for each in sentences for found in find_definitions(each)]))


def find_definitions(sentence: Sequence[str]) -> Iterator[Definition]:
    """Yield (letters, long form) for each abbreviation that a sentence defines with brackets.

    The patterns are "long form (LF)" (Schwartz & Hearst 2003) and "LF (long form)".
    """
    for bracket in filter(None, _places_of(_OPENING, sentence)):
        inside = _until(_BRACKET_ENDS, sentence[bracket + 1 : bracket + _REACH])
        if is_definable(inside):
            before = _until(_CLAUSE_ENDS, _words_before(sentence, bracket))
            letters, words = letters_of(inside), plain_words(before)[::-1]
            choices = [words[-length:] for length in range(1, len(letters) + 4)]
            max_cost = _MAX_COST
        elif is_definable(sentence[bracket - 1 : bracket]):
            letters, choices = letters_of(sentence[bracket - 1 : bracket]), [plain_words(inside)]
            # Far more often a remark, as in "MR (moderate)", so it has to fit well.
            if len(letters) + len(choices[0]) <= 3:
                continue
            max_cost = _MAX_COST_REVERSED
        else:
            continue
        best = min(choices, key=partial(alignment_cost, letters))
        if alignment_cost(letters, best) <= max_cost:
            yield letters, best


def _places_of(marks: frozenset[str], words: Iterable[str]) -> Iterator[int]:
    """Return the positions of the words that are among some marks."""
    return compress(count(), map(marks.__contains__, words))


def _until(marks: frozenset[str], words: Sequence[str]) -> Sequence[str]:
    """Return the words that come before the first of some marks, or all if there is none."""
    return words[: next(_places_of(marks, words), None)]


def _words_before(words: Sequence[str], index: int) -> Sequence[str]:
    """Return up to 40 words that come before a position, the nearest first."""
    return words[max(0, index - _REACH) : index][::-1]


def find_all_definitions(sentence: Sequence[str]) -> Iterator[Definition]:
    """Yield (letters, long form) for each abbreviation that a sentence defines, in any pattern.

    Besides brackets, the two may be joined by "or", "=" or ":", either way round, and quote marks
    are ignored.

    "MS: mild stenosis" is far more often a heading, so these have to be close to plain initials.
    """
    words = list(filterfalse(_QUOTES.__contains__, sentence))
    yield from find_definitions(words)
    for index in _places_of(_JOINS, words):
        follows_comma, is_colon = index > 0 and words[index - 1] == ",", words[index] == ":"
        before = _words_before(words, index - 1 if follows_comma else index)
        after = words[index + 1 : index + _REACH]
        for short, others, step in ((before[:1], after, 1), (after[:1], before, -1)):
            if is_definable(short) and (len(letters := letters_of(short)) > 2 or not is_colon):
                near = plain_words(_until(_PHRASE_ENDS, others))
                choices = [near[:length][::step] for length in range(2, len(letters) + 3)]
                best = min(choices, key=partial(alignment_cost, letters))
                if len(best) > 1 and alignment_cost(letters, best) <= _MAX_COST_UNBRACKETED:
                    yield letters, best
