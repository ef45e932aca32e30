"""Reduces a term to its lemma, which its plural, hyphenated and British spellings share."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain, filterfalse

from medsyn.text.contrasts import as_number
from medsyn.text.words import Phrase

_WORD = re.compile(
    r"""  [^\W_]+ (?: (?: [&/] | (?<=\d)[.,](?=\d) ) [^\W_]+ )*   # i&d, s/p, 0.5
        | [+#<>%\u2191\u2193] | (?<=\w)-(?=\s|$)                  # HER2+, #NOF, HER2-
    """,
    re.VERBOSE,
)
_IGNORED = re.compile(
    r"['\u2019]s\b|['\u2019]|(?<=\b[^\W\d_])\.|(?!(?<=n)\u0303|\u0306)[\u0300-\u036f]",
    re.IGNORECASE,
)
_MAY_BE_IGNORED = re.compile(r"['.](?<![0-9]\.)")  # in ASCII
_LIST_SLASH = re.compile(r"(?<=[^\W\d_]{2})/(?=[^\W_]{2})")  # "jaw/arm", but not "s/p" or "2/52"
_ROMAN_RANGE = re.compile(r"\b(i{1,3}) (?=(?:i{2,3}|iv)\b)")  # "I-II" is not "III"
_ROMAN = frozenset(["i", "ii", "iii"])
_LONGEST_ACRONYM = 5
_PLURALS = [
    (re.compile(ending), singular)
    for ending, singular in [
        ("(?<=..)ies$", "y"),
        ("(?<=....)oses$", "osis"),
        ("(?<=..[^ao]u)ses$", "s"),
        ("(?<=ss|ch|sh)es?$|(?<=x)es$", ""),
        ("(?<![sui])s$", ""),
    ]
]
_BRITISH = [
    (re.compile(british), american)
    for british, american in [
        ("ae(?=[cdmnst])|oe(?=dem|soph|str|li|t[au])|(?<=rrh|.pn)oe", "e"),
        ("(?<=...)our$", "or"),
        ("(?<=...)is(?=e[dr]?$|ing$|ation$)", "iz"),
        ("(?<=..[bt])re$", "er"),
        ("sulph", "sulf"),
        ("leuco", "leuko"),
    ]
]
_ANY_BRITISH = re.compile("ae|oe|our$|is(?:e[dr]?|ing|ation)$|[bt]re$|sulph|leuco")
_FILLERS = frozenset(["at", "for", "in", "of", "on", "the", "to", "with", "de", "del", "el", "la"])


def lemma_words(text: str) -> Phrase:
    """Return a term's words in the singular and in American spelling, without case or accents."""
    return tuple(chain.from_iterable(map(chunk_lemmas, text.split())))


def lemma_key(words: Phrase) -> str:
    """Join a lemma's words into one key without spaces, which "a-fib", "A fib" and "afib" share.

    Adjacent numerals stay apart.
    """
    if (joined := "".join(words)).isalpha() and _ROMAN.isdisjoint(words):
        return joined
    return re.sub(r"(?<!\d) | (?!\d)", "", _ROMAN_RANGE.sub(r"\1-", " ".join(words)))


def short_key(text: str) -> str:
    """Return the lookup key of an abbreviation: in lower case, and with any final "s" kept."""
    if text.isascii() and text.isalpha():
        return text.lower() if len(text) <= _LONGEST_ACRONYM else _lemmatise(text.lower())
    return lemma_key(lemma_words(text.upper()))


def content_words(words: Phrase) -> Phrase:
    """Return the words less fillers such as "of" and "the", with Roman numerals in digits.

    "cancer of the lung" then has the words of "lung cancer". If all are fillers, they all stay.
    """
    return tuple(map(as_number, filterfalse(_FILLERS.__contains__, words))) or words


def bag_of(text: str) -> str:
    """Return a term's lemmatised content words, sorted and joined, as a key that ignores order.

    By this key, the term's bag, "Calculi, Kidney" finds "kidney calculi".
    """
    return bag_of_words(lemma_words(text))


def bag_of_words(words: Phrase) -> str:
    """Return the bag of a term that is given as its lemma words."""
    return " ".join(sorted(content_words(words)))


def is_slashed_list(text: str) -> bool:
    """Return whether a slash joins whole words in a text, as in "wheeze/crackles" but not "s/p"."""
    return bool(_LIST_SLASH.search(text))


def is_filler(word: str) -> bool:
    """Return whether a word is a preposition or article that a term can lose, such as "of"."""
    return word in _FILLERS


@lru_cache(maxsize=2**16)
def chunk_lemmas(chunk: str) -> Phrase:
    """Split a run of characters without spaces into words, and return the lemma of each."""
    if chunk.isascii() and (word := chunk.strip("()[],.:;")).isalnum():
        return (_lemmatise(word),)
    bare = _LIST_SLASH.sub(" ", chunk) if "/" in chunk else chunk
    if not bare.isascii() or _MAY_BE_IGNORED.search(bare):
        bare = unicodedata.normalize("NFC", _IGNORED.sub("", unicodedata.normalize("NFKD", bare)))
    return tuple(map(_lemmatise, _WORD.findall(bare)))


@lru_cache(maxsize=2**17)
def _lemmatise(written: str) -> str:
    """Return one word in lower case, in the singular and in American spelling."""
    word = written.casefold()
    if len(word) <= _LONGEST_ACRONYM and written[:2].isupper():  # "AIDS" is no plural, "DTRs" is
        return word[:-1] if written[-1] == "s" else word
    if len(word) <= 3:
        return word
    if word.endswith(("s", "e")):
        word = next((rule.sub(end, word) for rule, end in _PLURALS if rule.search(word)), word)
    for british, american in _BRITISH if _ANY_BRITISH.search(word) else ():
        word = british.sub(american, word)
    return word
