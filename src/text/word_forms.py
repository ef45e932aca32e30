"""Keys that the forms of one wording share: its inflections, and its derived forms in any order.

Their rules may improve: an index stores them only in its lookups, which are then made again.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby

from medsyn.text.abbreviations.short_forms import is_in_capitals
from medsyn.text.contrasts import as_number
from medsyn.text.derivations import stem
from medsyn.text.inflections import uninflected
from medsyn.text.lemmas import lemma_key, lemma_words
from medsyn.text.words import Phrase

__all__ = ["has_fixed_order", "inflection_key", "stem", "stems_of", "uninflected", "wording_key"]

_ACRONYM = re.compile(r"\b[A-Z]{2}[A-Za-z\d]{0,3}\b")
_EMPTY_WORDS = frozenset(
    "an the is are was were be been being his her their my its of in at for to".split()  # noqa: SIM905
)
_ENDS = frozenset("back end female front left male right side sit stand supine".split())  # noqa: SIM905
"""What "to" leads from and to, as in "left to right"."""
_RELATIONS = frozenset(
    "after before by causing due following from into secondary than without".split()  # noqa: SIM905
)
"""The words on the two sides of these cannot change places."""


@lru_cache(maxsize=2**16)
def inflection_key(text: str) -> str:
    """Return a key that ignores a term's case, hyphens, spaces, accents and inflection.

    "Swollen ankles" and "swelling-ankle" share it. The order of the words counts.
    """
    words = _words(text)
    key = lemma_key(tuple(map(_sparing_acronyms(uninflected, text), words)))
    return key.removesuffix("e") if len(words) > 1 and len(words[-1]) > 3 else key  # "bed sore"


@lru_cache(maxsize=2**16)
def wording_key(text: str) -> str:
    """Return the sorted stems of a term's content words, joined by spaces.

    "left atrium is enlarged" and "enlargement of the left atrium" share it. Order counts only where
    it is meaning: in "left to right", among numbers, and across words such as "without" and "due".
    """
    words, stem_of = _words(text), _sparing_acronyms(stem, text)
    kept = list(_content_words(words, _acronyms(text))) or words
    parts = []
    for _, run in groupby(kept, _RELATIONS.__contains__):
        stems = [as_number(stem_of(word)) for word in run]
        parts += sorted(stems, key=lambda each: "" if each[0].isdigit() else each)
    return " ".join(parts)


@lru_cache(maxsize=2**16)
def stems_of(text: str) -> frozenset[str]:
    """Return the set of stems in a term's `wording_key`, by which one term lies within another."""
    return frozenset(wording_key(text).split())


def has_fixed_order(words: Phrase) -> bool:
    """Return whether the order of a term's lemmas is meaning, as in "left to right shunt"."""
    has_direction = any(">" in word for word in _content_words(words, frozenset()))
    has_mark = not all(word.isalnum() or word == "," for word in words)
    numbers = sum(word[0].isdigit() for word in words)
    return has_direction or has_mark or numbers > 1 or not _RELATIONS.isdisjoint(words)


def _words(text: str) -> Phrase:
    """Return a term's lemmas. In a phrase that is typed in capitals, no word is an acronym."""
    return lemma_words(text.lower() if _is_shouted(text) else text)


def _is_shouted(text: str) -> bool:
    """Return whether a term is ordinary words in capitals, as "SWOLLEN LEGS" is."""
    return text.isupper() and is_in_capitals(text.split())


def _acronyms(text: str) -> frozenset[str]:
    """Return the lemmas of a term's acronyms."""
    if text.islower():
        return frozenset()
    found = () if _is_shouted(text) else _ACRONYM.findall(text)
    return frozenset(lemma_words(" ".join(found)))


def _sparing_acronyms(key: Callable[[str], str], text: str) -> Callable[[str], str]:
    """Return a function that gives a word's key, but leaves the acronyms of `text` as they are."""
    acronyms = _acronyms(text)
    return lambda word: word if word in acronyms else key(word)


def _content_words(words: Phrase, acronyms: frozenset[str]) -> Iterator[str]:
    """Yield the words that carry a term's meaning, with "left to right" as one word."""
    padded = ("", *words, "", "")
    at = 1
    while at <= len(words):
        before, word, after, next_but_one = padded[at - 1 : at + 3]
        if after == "to" and {uninflected(word), uninflected(next_but_one)} <= _ENDS:
            yield f"{uninflected(word)}>{uninflected(next_but_one)}"
            at += 2
        elif word in acronyms or not after or not _is_empty(before, word, after):
            yield "no" if word == "not" else word
        at += 1


def _is_empty(before: str, word: str, after: str) -> bool:
    """Return whether a word adds nothing. The "a" of "hepatitis A" and of "a fib" does."""
    if word == "a":
        return before in _EMPTY_WORDS or (not before and len(after) > len("flutter"))
    return word in _EMPTY_WORDS
