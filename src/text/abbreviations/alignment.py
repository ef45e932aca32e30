"""Aligns a short form's letters with the words of a long form."""

import math
from collections.abc import Iterator
from functools import lru_cache

from medsyn.text.words import Phrase

# Alignment costs, for each departure from plain initials.
_NEXT_LETTER = 0.3  # the "ib" of "afib"
_INNER_LETTER = 0.6  # the "t" of "ptx"
_SKIPPED_WORD = 1.5
_SKIPPED_LINK = 0.1  # the "of" of "carcinoma of the breast"
_REORDERED = 1.0  # "DM" for "myotonic dystrophy"
_LONGEST_LINK = 3


@lru_cache(maxsize=2**16)
def alignment_cost(letters: str, phrase: Phrase) -> float:
    """Score how badly an abbreviation's letters fit a phrase that it might stand for.

    The cost is 0 for plain initials, grows with each inner letter or skipped word, and is infinite
    if they do not fit.
    """
    if len(letters) + 2 > sum(map(len, phrase)) or letters in phrase:
        return math.inf
    is_reordered = len(letters) <= len(phrase) and initials_of(phrase) == "".join(sorted(letters))
    return min(_in_order_cost(letters, phrase), _REORDERED if is_reordered else math.inf)


def initials_of(phrase: Phrase) -> str:
    """Return a phrase's initials in alphabetical order, less those of words of up to 3 letters."""
    return "".join(sorted(w[0] for w in phrase if len(w) > _LONGEST_LINK or w.isdigit()))


def _in_order_cost(letters: str, phrase: Phrase) -> float:
    """Return the cost of the cheapest way to spell an abbreviation from a phrase's words, in order.

    Each word gives its initial and perhaps later letters, or is skipped. The cost is infinite if
    there is no way.
    """
    if letters[0] != phrase[0][0]:
        return math.inf
    costs = {0: 0.0}  # by how many letters the words so far have given
    for index, word in enumerate(phrase):
        is_link = len(word) <= _LONGEST_LINK and not word.isdigit() and index < len(phrase) - 1
        skip = _SKIPPED_LINK if is_link else _SKIPPED_WORD
        after = {used: cost + skip for used, cost in costs.items() if used}
        for used, cost in costs.items():
            for taken, price in enumerate(_letter_costs(letters[used:], word), start=used + 1):
                after[taken] = min(after.get(taken, math.inf), cost + price)
        costs = after
    return costs.get(len(letters), math.inf)


def _letter_costs(letters: str, word: str) -> Iterator[float]:
    """Yield the cost of taking an abbreviation's next one, two, ... letters from a single word.

    The first must be the word's initial, which is free.
    """
    position, price = -1, 0.0
    for letter in letters if word.startswith(letters[:1]) else "":
        found = word.find(letter, position + 1)
        if found < 0:
            return
        if found:
            price += _NEXT_LETTER if found == position + 1 else _INNER_LETTER
        position = found
        yield price
