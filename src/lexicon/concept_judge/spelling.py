"""Tells a word's slips, clippings and derivations from other words that are spelled like it."""

from rapidfuzz.distance import OSA, Prefix

from medsyn.lexicon.concept_judge.sources import Sources
from medsyn.text.word_classes import SITE, word_class

_SHORTEST_PART, _SHORTEST_ROOT, _LONG_WORD = 3, 5, 8
_LONGEST_ENDING = 3
_NO_REAL_WORD = 2.0  # a Zipf frequency
_TIMES_RARER = 5


def is_typo(sources: Sources, word: str, meant: str) -> bool:
    """Return whether a word is no real one, and is nearly another that is much commoner here."""
    if len(meant) < _SHORTEST_ROOT or not _is_near(word, meant):
        return False
    repeats = max(0, sources.notes_with_word(word) - 1)
    is_rarer = _TIMES_RARER * repeats < sources.notes_with_word(meant)
    is_one_edit = OSA.distance(word, meant, score_cutoff=1) <= 1  # "colposcopy" is two off
    if not is_rarer or word in sources.knowledge.words:
        return False
    frequency = sources.word_facts.frequency(word, least=_NO_REAL_WORD if is_one_edit else 0)
    return frequency < _NO_REAL_WORD if is_one_edit else not frequency


def mistyped_words(sources: Sources, phrase: str) -> set[str]:
    """Return a phrase's everyday words that no note has, such as the "hart" of "hart failure"."""
    words = sources.content_words(phrase)
    unknown = (w for w in words if not sources.notes_with_word(w) and len(words) > 1)
    unlisted = (word for word in unknown if word not in sources.knowledge.words)
    return set(filter(sources.word_facts.is_everyday_word, unlisted))


def is_clipped(word: str, meant: str) -> bool:
    """Return whether a word is the start of another, as "abd" is of "abdominal"."""
    return len(word) >= _SHORTEST_PART and meant.startswith(word)


def only_looks_like(sources: Sources, word: str, other: str) -> bool:
    """Return whether a word is spelled nearly as another, or ends it or in it, and is not it.

    "cystectomy" only looks like "cholecystectomy". A slip, a clipping, another ending and a
    spelling that vocabularies exchange ("disk") are the word. A site that ends in a site is part
    of it.
    """
    short, long = sorted((word, other), key=len)
    ends_it = len(short) > _SHORTEST_PART and long.endswith(short)
    if len(long) <= _SHORTEST_PART or not (ends_it or _is_near(word, other)):
        return False
    has_root = Prefix.similarity(word, other) >= max(_SHORTEST_ROOT, len(long) - _LONGEST_ENDING)
    is_form = (has_root and word[-1] != other[-1]) or is_clipped(word, other)
    is_part = ends_it and word_class(word) == word_class(other) == SITE
    is_slip = is_typo(sources, word, other) or is_typo(sources, other, word)
    return not (is_form or is_part or is_slip or word in sources.exchanged_for(other))


def _is_near(word: str, other: str) -> bool:
    """Return whether a word is one edit from another, or two from a long one."""
    return OSA.distance(word, other, score_cutoff=2) <= (2 if len(other) >= _LONG_WORD else 1)
