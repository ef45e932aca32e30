"""The words that might stand in for a word: misspellings, clippings, inflections and swaps."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from medsyn.lexicon.knowledge.records import Knowledge
from medsyn.support.arrays import firsts, owners, places_within, ranges, stable_order
from medsyn.text.words import Phrase

_SHORTEST_MISSPELT, _SHORTEST_CLIPPED, _SHORTEST_STEM = 4, 3, 5
_LONGEST_ENDING = 4
_LONGEST_WORD = 40
_MAX_ALIKE = 10

Alternatives = Mapping[str, set[Phrase]]
"""For a lemma's word, the bags of words that might take its place. Most of them will not."""


def find_alternatives(words: Counter[str], knowledge: Knowledge) -> Alternatives:
    """Map each word of the notes to the words or phrases that might replace it in a variant term.

    They are near spellings, words with the same start, words that the vocabularies swap for it, and
    its listed long or short forms. `words` has each word's number of notes.
    """
    found: dict[str, set[Phrase]] = defaultdict(set)
    swapped = (pair for pair, swap in knowledge.swaps.items() if swap.same > swap.different / 2)
    for pairs in (_one_edit_apart(words), _same_start(words), swapped):
        for first, second in filter(all, pairs):
            found[first].add((second,))
            found[second].add((first,))
    for short, senses in knowledge.long_forms.items():
        for bag in senses if short in words else ():
            found[short].add(tuple(bag.split()))
            if " " not in bag:
                found[bag].add((short,))
    return dict(found)


def _one_edit_apart(words: Counter[str]) -> Iterator[tuple[str, str]]:
    """Return pairs of words that are about one typo apart.

    They are equal once each may lose a letter (Garbe's symmetric deletion).
    """
    fitting = (word for word, _ in words.most_common() if word.isalpha())
    some = [word for word in fitting if _SHORTEST_MISSPELT <= len(word) <= _LONGEST_WORD]
    # The last cut is past the word's end, and leaves it whole.
    rests = (hash(w[:at] + w[at + 1 :]) for w in some for at in range(len(w) + 1))
    order = stable_order(hashes := np.fromiter(rests, np.int64))
    hashes, owner = hashes[order], owners([len(word) + 1 for word in some])[order]
    distinct = firsts(hashes, owner)
    before, owner = places_within(hashes[distinct]), owner[distinct]
    sizes = before.clip(max=_MAX_ALIKE)
    commoner, rarer = owner[ranges(np.arange(len(owner)) - before, sizes)], owner.repeat(sizes)
    return ((some[a], some[b]) for a, b in zip(commoner.tolist(), rarer.tolist(), strict=True))


def _same_start(words: Counter[str]) -> Iterator[tuple[str, str]]:
    """Pair each word with the commonest other words that start with it, or with its stem."""
    ordered = sorted(filter(str.isalpha, words))
    for word in ordered:
        stem = word[: max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING)]
        for start in {word, stem} if len(word) >= _SHORTEST_CLIPPED else ():
            alike = ordered[bisect_left(ordered, start) : bisect_left(ordered, f"{start}\uffff")]
            commonest = sorted(alike, key=words.__getitem__, reverse=True)[:_MAX_ALIKE]
            yield from ((word, other) for other in commonest if other != word)
