"""Tells when two phrases oppose each other: in side, direction, organ, number or negation.

The words are general English and Spanish. A phrase that is silent on an axis opposes nothing.
"""

import itertools
import re
import zlib
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from medsyn.text.words import Phrase

# Each axis has two poles, as patterns for a whole plain word.
_AXES = [
    ("left|lt?|izquierd[oa]s?", "right|rt?|derech[oa]s?"),
    (
        r"h[yi]per\w*|high|elevated|raised|increased?|gain|↑|alt[oa]s?|elevad[oa]s?|aumento",
        r"h[yi]po\w*|low|reduced|decreased?|↓|baj[oa]s?|disminu\w+",
    ),
    (r"tachy\w*|taqui\w*|fast|rapid", r"brad[yi]\w*|slow"),
    ("upper|higher|superior(es)?", "lower|inferior(es)?"),
    ("males?|m[ae]n|boys?", "females?|wom[ae]n|girls?"),
    ("early|precoz", "late|tardi[oa]"),
    ("central", "peripheral|periferic[oa]"),
    ("anterior", "posterior"),
    ("proximal", "distal"),
    ("supine", "prone"),
    ("brothers?", "sisters?"),
    ("unilateral", "bilateral"),
    ("acute|agud[oa]s?", "chronic|cronic[oa]s?"),
    ("benign[oa]?s?", r"malign\w*"),
    ("primary|primari[oa]s?", "secondary|secundari[oa]s?"),
    (r"s[yi]stolic\w*", r"diastolic\w*"),
    (r"atrial|atrium|auricul\w+", r"ventric\w+"),
    ("arterial", "venous|venos[oa]s?"),
    (r"macro\w+", r"micro\w+"),
    (r"positiv\w+|\+", r"negativ\w+|\u2212"),
    ("dominant|dominante", "recessive|recesiv[oa]"),
    ("preserved|conservad[oa]", "reduced|reducid[oa]"),
]
_POLES = [re.compile(pole) for axis in zip(*_AXES, strict=True) for pole in axis]
_ORGANS = [
    re.compile(names)
    for names in (
        r"heart|cardi\w+|m[yi]ocard\w+|coronar\w+|corazon",
        r"kidneys?|renal(es)?|ne(ph|f)r\w+|rinon(es)?",
        r"liver|hepat\w+|higado",
        r"lungs?|pulmon\w*|respirator\w+|p?neumo\w+",
        r"brain|cerebr\w+|ence(ph|f)al\w+",
        r"stomach|gastric[oa]?|estomago",
        r"pancrea\w+",
        r"spleen|splen\w+|bazo",
        r"breasts?|mammary|mama",
        r"prostat\w+",
        r"ovar[iy]\w*",
        r"th?[yi]roid\w*",
    )
]
_NEGATING_PREFIXES = ("a", "an", "dis", "im", "in", "ir", "un", "anti", "de", "non")
_OPPOSED_PREFIXES = [
    *(("", prefix) for prefix in _NEGATING_PREFIXES),
    *itertools.combinations(("pre", "post", "peri", "intra", "inter", "extra"), 2),
    *itertools.combinations(("supra", "infra", "sub", "epi", "endo", "exo"), 2),
    *(("in", "ex"), ("in", "de"), ("in", "out"), ("in", "e"), ("ab", "ad"), ("over", "under")),
    *(("a", "de"), ("ante", "retro"), ("homo", "hetero"), ("ipsi", "contra"), ("poly", "olig")),
]
_NEGATIONS = frozenset(["no", "non", "not", "without", "wo", "sin"])
_NOT_NEGATED = frozenset(["none", "nonetheless", "nonsense"])
_JOINS = frozenset(["and", "or", "y", "o"])
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii", "xiii")
_ROMAN = {numeral: str(value) for value, numeral in enumerate(_NUMERALS, start=1)}
_LETTERS = frozenset("abcdek")  # as in "hepatitis B" and "vitamin K"
_TELLING = re.compile("|".join([*(each.pattern for each in _POLES + _ORGANS), r"non.*|.*\d.*"]))

ContrastFeatures = NDArray[np.int64]
"""(phrases, 5): as bits, the first poles taken, the second, and the organs; a hash of any numbers
or labelling letters; negation."""


def contrast_features(phrases: Sequence[Phrase]) -> ContrastFeatures:
    """Encode what each phrase says of side, direction, organ, number and negation, as integers.

    The result is (phrases, 5), for `opposed` and `opposed_pairs` to compare.
    """
    return np.array(list(map(_phrase_features, phrases)), dtype=np.int64).reshape(-1, 5)


def opposed(query: Phrase, candidates: ContrastFeatures) -> NDArray[np.bool_]:
    """Return for each candidate whether it contradicts the query, as "left" does "right".

    They may differ in side, direction, organ, number or negation.
    """
    return opposed_pairs(contrast_features([query]), candidates)


def opposed_pairs(phrases: ContrastFeatures, others: ContrastFeatures) -> NDArray[np.bool_]:
    """Return for each pair of encoded phrases whether the two contradict each other.

    They do if they take opposite poles, as left and right do, if they name different organs or
    numbers, or if only one is negated.
    """
    first, second, organs, numbers, is_negated = phrases.T
    firsts, seconds, other_organs, other_numbers, are_negated = others.T
    found: NDArray[np.bool_] = (
        ((first & seconds | second & firsts) != 0)
        | ((other_organs & organs == 0) & (other_organs != 0) & (organs != 0))
        | ((other_numbers != numbers) & (other_numbers != 0) & (numbers != 0))
        | (are_negated != is_negated)
    )
    return found


def are_opposite(one: Phrase, other: Phrase) -> bool:
    """Return whether two words have one stem and opposed prefixes, as "intubated" and "extubated".

    Spelling alone cannot settle it: "irradiation" is radiation. So this is evidence, and no rule.
    """
    if len(one) != 1 or len(other) != 1 or one[0][-3:] != other[0][-3:]:
        return False
    short, long = (one[0], other[0]) if len(one[0]) <= len(other[0]) else (other[0], one[0])
    for own, opposed in _prefixes_by_gap(len(long) - len(short)):
        if long.startswith(opposed) and short == own + long[len(opposed) :]:
            return True
    return False


def has_pole(phrase: Phrase) -> bool:
    """Return whether a phrase has a word with an opposite, such as "left" or "low"."""
    return any(map(_pole_bits, phrase))


def as_number(word: str) -> str:
    """Return a Roman numeral from "i" to "xiii" in digits, and any other word as it is."""
    return _ROMAN.get(word, word)


@cache
def _prefixes_by_gap(gap: int) -> list[tuple[str, str]]:
    """Return the pairs of opposed prefixes in which the second is longer by so many letters."""
    both_ways = (pair for each in _OPPOSED_PREFIXES for pair in (each, each[::-1]))
    return [(one, other) for one, other in both_ways if len(other) - len(one) == gap]


def _phrase_features(phrase: Phrase) -> tuple[int, int, int, int, int]:
    """Encode one phrase as five integers, by which contradictions are found.

    They are the bits of the first poles that it takes (left, high, ...), of the second poles
    (right, low, ...) and of its organs, a hash of its numbers and labelling letters, and whether it
    is negated.
    """
    if not any(map(_may_tell, phrase)):
        return 0, 0, 0, 0, False
    first = second = organs = 0
    is_list = not _JOINS.isdisjoint(phrase)
    for word in phrase:
        # In "left-to-right" the earlier pole counts, and in "left and right" neither.
        free = -1 if is_list else ~(first | second)
        seconds, firsts = divmod(_pole_bits(word), 1 << len(_AXES))
        first, second = first | firsts & free, second | seconds & free
        organs |= _organ_bits(word)
    numbers = {number for word in phrase for number in re.findall(r"\d+", as_number(word))}
    numbers |= _LETTERS.intersection(phrase[1:]) - {"a", "e"}  # which are also words
    numbers |= _LETTERS.intersection(phrase[1:][-1:])  # but not at the end
    numbers_hash = zlib.crc32(" ".join(sorted(numbers)).encode())
    is_negated = not _NEGATIONS.isdisjoint(phrase) or any(map(_starts_with_non, phrase))
    return first & ~second, second & ~first, organs, numbers_hash, is_negated


@lru_cache(maxsize=2**18)
def _may_tell(word: str) -> bool:
    """Return whether a word can give a phrase any of its features. Most cannot."""
    return word in _NEGATIONS or word in _LETTERS or bool(_TELLING.fullmatch(as_number(word)))


def _starts_with_non(word: str) -> bool:
    """Return whether a word is negated by the prefix "non", which "none" and "nonsense" are not."""
    return word.startswith("non") and word not in _NOT_NEGATED


@lru_cache(maxsize=2**18)
def _pole_bits(word: str) -> int:
    """Return a bit mask of the poles that a word names, such as left, right, high or low."""
    return sum(1 << bit for bit, pole in enumerate(_POLES) if pole.fullmatch(word))


@lru_cache(maxsize=2**18)
def _organ_bits(word: str) -> int:
    """Return a bit mask of the organs that a word refers to, as "renal" does to the kidney."""
    return sum(1 << bit for bit, organ in enumerate(_ORGANS) if organ.fullmatch(word))
