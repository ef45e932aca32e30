"""What queries ask of a table's words: their stems, their phrases and their general frequencies."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from medsyn.lexicon.knowledge.records import Knowledge
from medsyn.lexicon.table.lemmas import Lemmas
from medsyn.support.pages import Paged, Pages
from medsyn.text.derivations import stem
from medsyn.text.frequency import english_frequency, frequency, spot_frequency
from medsyn.text.look_alikes import EVERYDAY, is_everyday_word


class WordFacts:
    """Lookups over all of a table's lemmas. Each is worked out on use, unless a build stored it."""

    def __init__(self, lemmas: Lemmas, knowledge: Knowledge) -> None:
        """Keep a table's lemmas, and what the vocabularies say of them."""
        self._lemmas, self._knowledge = lemmas, knowledge
        self._frequencies: Mapping[str, Sequence[float]] = {}
        self._known_stems: Mapping[int, str] = {}

    def reuse(self, earlier: "WordFacts") -> None:
        """Take the frequencies and stems that were stored for a table which this one extends."""
        self._frequencies = dict(earlier._frequencies.items())
        self._known_stems = {row: key for key, rows in earlier.by_stems.items() for row in rows}

    def lookups(self) -> dict[str, Paged]:
        """Work out all that `from_lookups` needs, and return it by name."""
        words, known = compress(self._lemmas.keys, self._lemmas.is_word), self._frequencies
        return {
            "by stems": self.by_stems,
            "phrases": self._phrases,
            "short forms by stems": self._short_forms,
            "frequencies": {
                word: known.get(word) or (frequency(word), english_frequency(word))
                for word in words
            },
        }

    @classmethod
    def from_lookups(cls, pages: Pages, lemmas: Lemmas, knowledge: Knowledge) -> Self:
        """Return the facts whose `lookups` are in a file, which is read as it is asked."""
        stored = cls(lemmas, knowledge)
        stored.by_stems, stored._phrases = pages.mapping("by stems"), pages.mapping("phrases")
        stored._short_forms = pages.mapping("short forms by stems")
        stored._frequencies = pages.mapping("frequencies")
        return stored

    @cached_property
    def by_stems(self) -> Mapping[str, list[int]]:
        """The rows of the frequent lemmas, by their `sorted_stems`."""
        found = defaultdict(list)
        for row in self._lemmas.frequent.tolist():
            found[self._known_stems.get(row) or sorted_stems(self._lemmas.bags[row])].append(row)
        return found

    def phrases_with(self, word: str, length: int) -> Sequence[int]:
        """Return the rows of the notes' phrases of so many content words, of which it is one."""
        return self._phrases.get((word, length), ())

    def short_forms_for(self, stems: Iterable[str]) -> Sequence[str]:
        """Return the keys of the notes' abbreviations that are listed for some distinct stems."""
        return self._short_forms.get(tuple(sorted(stems)), ())

    def frequency(self, word: str, least: float) -> float:
        """Return a word's Zipf frequency in English or Spanish. Under `least`, it may be 0."""
        if stored := self._frequencies.get(word):
            return stored[0]
        return max(spot_frequency(word, language, least) for language in ("en", "es"))

    def is_everyday_word(self, word: str) -> bool:
        """Return whether some small letters are an ordinary English word, and not shorthand."""
        stored = self._frequencies.get(word)
        return is_everyday_word(word, stored[1] if stored else spot_frequency(word, "en", EVERYDAY))

    @cached_property
    def _phrases(self) -> Mapping[tuple[str, int], list[int]]:
        """The rows of the notes' phrases, by each content word and the number of those."""
        lemmas, found = self._lemmas, defaultdict(list)
        for row in np.flatnonzero(~lemmas.is_word & (lemmas.notes > 0)).tolist():
            for word in dict.fromkeys(words := lemmas.bags[row].split()):
                found[word, len(words)].append(row)
        return found

    @cached_property
    def _short_forms(self) -> Mapping[tuple[str, ...], list[str]]:
        """The keys of the listed abbreviations that the notes have, by their long form's stems."""
        lemmas, found = self._lemmas, defaultdict(list)
        for short, long_forms in self._knowledge.long_forms.items():
            if (row := lemmas.by_key.get(short)) is not None and lemmas.notes[row]:
                for bag in long_forms:
                    found[tuple(sorted(set(map(stem, bag.split()))))].append(short)
        return found


def sorted_stems(bag: str) -> str:
    """Return the sorted stems of a bag's words, joined by spaces."""
    return " ".join(sorted(map(stem, bag.split())))
