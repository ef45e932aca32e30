"""Which phrases a short form could stand for, and where a text says which one it does."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile

from medsyn.text.words import Phrase, plain_word, plain_words

MAX_SHORT_LETTERS = 8

# Alignment costs, for each departure from plain initials.
_NEXT_LETTER = 0.3  # the "ib" of "afib"
_INNER_LETTER = 0.6  # the "t" of "ptx"
_SKIPPED_WORD = 1.5
_SKIPPED_LINK = 0.1  # the "of" of "carcinoma of the breast"
_REORDERED = 1.0  # "DM" for "myotonic dystrophy"
_LONGEST_LINK = 3

_WORST_DEFINITION, _WORST_AFTERTHOUGHT = 4.0, 1.4
_LONGEST_ACRONYM = 5
_COMMONEST = frozenset("and for has in is no of on the to was with con de en sin".split())  # noqa: SIM905
_CLAUSE_ENDS = frozenset("()[];:.")

Definition = tuple[str, Phrase]
"""A short form's letters, and its long form."""


def letters_of(short: Sequence[str]) -> str:
    """The same for "A-T", "AT" and "ATs"."""
    written = "".join(short)
    is_plural = written.endswith("s") and len(written) > 2 and written[-2].isupper()
    letters = "".join(plain_words(short))
    return letters[:-1] if is_plural else letters


def has_capitals(word: str) -> bool:
    """More than the start of a sentence would explain."""
    return any(map(str.isupper, word[1:]))


def is_in_capitals(sentence: Sequence[str]) -> bool:
    """So that its capitals mark no abbreviation. A list such as "CHF, COPD" does not count."""
    return "".join(sentence).isupper() and any(
        word.isalpha() and (len(word) > _LONGEST_ACRONYM or word.lower() in _COMMONEST)
        for word in sentence
    )


@lru_cache(maxsize=2**18)
def alignment_cost(letters: str, phrase: Phrase) -> float:
    """The cost of aligning a short form with a long form: 0 for initials, inf for no match."""
    if len(letters) + 2 > sum(map(len, phrase)) or letters in phrase:
        return math.inf
    is_reordered = initials_of(phrase) == "".join(sorted(letters))
    return min(_in_order(letters, phrase), _REORDERED if is_reordered else math.inf)


def initials_of(phrase: Phrase) -> str:
    """In alphabetical order, and without those of linking words."""
    return "".join(sorted(w[0] for w in phrase if len(w) > _LONGEST_LINK or w.isdigit()))


def find_definitions(sentence: Sequence[str]) -> Iterator[Definition]:
    """Those of the form "long form (LF)", after Schwartz & Hearst 2003, or "LF (long form)"."""
    for bracket, word in enumerate(sentence):
        if word not in "([" or not bracket:
            continue
        inside = list(takewhile(lambda w: w not in ")];,([", sentence[bracket + 1 :]))
        if _is_short(inside):
            before = takewhile(lambda w: w not in _CLAUSE_ENDS, reversed(sentence[:bracket]))
            letters, words = letters_of(inside), plain_words(before)[::-1]
            choices = [words[-length:] for length in range(1, len(letters) + 4)]
            worst = _WORST_DEFINITION
        elif _is_short(sentence[bracket - 1 : bracket]):
            letters, choices = letters_of(sentence[bracket - 1 : bracket]), [plain_words(inside)]
            # Far more often a remark, as in "MR (moderate)", so it has to fit well.
            worst = _WORST_AFTERTHOUGHT if len(letters) + len(choices[0]) > 3 else -1
        else:
            continue
        best = min(choices, key=lambda phrase: alignment_cost(letters, phrase))
        if alignment_cost(letters, best) <= worst:
            yield letters, best


def _is_short(words: Sequence[str]) -> bool:
    return (
        0 < len(words) <= 5
        and has_capitals("".join(words))
        and 2 <= len(letters_of(words)) <= MAX_SHORT_LETTERS
        and plain_word(words[0]) != ""
    )


def _in_order(letters: str, phrase: Phrase) -> float:
    """Each word gives its initial and perhaps later letters, or is skipped."""
    if letters[0] != phrase[0][0]:
        return math.inf
    costs = {0: 0.0}  # by how many letters the words so far have given
    for index, word in enumerate(phrase):
        is_link = len(word) <= _LONGEST_LINK and not word.isdigit() and index < len(phrase) - 1
        skip = _SKIPPED_LINK if is_link else _SKIPPED_WORD
        after = {used: cost + skip for used, cost in costs.items() if used}
        for used, cost in costs.items():
            for taken, price in enumerate(_prices(letters[used:], word), start=used + 1):
                after[taken] = min(after.get(taken, math.inf), cost + price)
        costs = after
    return costs.get(len(letters), math.inf)


def _prices(letters: str, word: str) -> Iterator[float]:
    """Of taking one, two, ... of `letters` from `word`, starting at its initial."""
    position, price = -1, 0.0
    for letter in letters if word.startswith(letters[:1]) else "":
        found = word.find(letter, position + 1)
        if found < 0:
            return
        if found:
            price += _NEXT_LETTER if found == position + 1 else _INNER_LETTER
        position = found
        yield price
