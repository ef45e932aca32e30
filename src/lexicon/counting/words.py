"""The words of all the notes: their counts, and each shard as an array of their ids."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import count
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.counting.merging import Tally, total
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.shards.tokens import WordTokens, WordTypes
from medsyn.lexicon.terms.bags import bag_hash
from medsyn.lexicon.terms.matching import Definition
from medsyn.lexicon.terms.people import People
from medsyn.support.arrays import Flags, owners
from medsyn.support.progress import progress
from medsyn.text.function_words import DETERMINERS, ENGLISH, GRAMMAR, PROSE, SPANISH, SUBJECTS
from medsyn.text.lemmas import content_words, is_filler, lemma_words
from medsyn.text.term_keys import MAX_TERM_CHARACTERS
from medsyn.text.words import Phrase

_FUNCTION_WORD_SHARE = 0.02  # from here on, the notes are taken to be in a language
_PROSE_SHARE = 0.1
_VERB_SHARE, _VERB_EVIDENCE = 0.25, 3

Result = TypeVar("Result")


class Stream(NamedTuple):
    """A shard, with a stop around each sentence. Both arrays are (tokens,)."""

    tokens: NDArray[np.int32]
    notes: NDArray[np.int32]


class Words:
    """Ids are in alphabetical order, so that nothing depends on the order of the notes."""

    def __init__(self, shards: Shards) -> None:
        self._shards, people, self.copies = shards, People(), 0
        """How many sentences were left out for being copied forward."""
        met: dict[str, int] = defaultdict(count().__next__)
        defined, local_ids = dict[tuple[str, str], Definition](), []
        types = progress(shards.each(WordTypes), "Merging words", "shards", len(shards))
        for each, catalogue in zip(types, shards.catalogues, strict=True):
            local_ids.append(np.fromiter(map(met.__getitem__, each.words), np.int32))
            people.add(each.people)
            self.copies += each.copies
            for number, letters, long in each.definitions:
                note = catalogue.ids[number]
                *_, first, times = defined.get((letters, long), (note, 0))
                defined[letters, long] = Definition(letters, long, min(note, str(first)), times + 1)
        self.words = sorted(met)
        id_of = np.argsort([met[word] for word in self.words]).astype(np.int32)
        self._ids = [id_of[each] for each in local_ids]
        step = partial(_count, self.flags(DETERMINERS), self.flags(SUBJECTS))
        self.notes, self.occurrences, self._as_verb = total(self.map(step, "Counting")).counts.T
        self.definitions = [defined[pair] for pair in sorted(defined)]
        self.names = people.names(dict(zip(self.words, self.occurrences.tolist(), strict=True)))
        """Words that name people or places."""
        self.names -= {letters for letters, _ in defined}

    def map(self, step: Callable[[Stream], Result], label: str) -> Iterator[Result]:
        streams = (
            Stream(id_of[ids], owners(np.diff(note_ends, prepend=0)))
            for (ids, note_ends), id_of in zip(
                self._shards.each(WordTokens), self._ids, strict=True
            )
        )
        return self._shards.workers.map(step, streams, label, len(self._shards))

    @cached_property
    def singles(self) -> Counter[str]:
        """At most how many notes have each word, if "cocaine-induced" also counts for "cocaine"."""
        found: Counter[str] = Counter()
        for word, notes in zip(self.words, self.notes.tolist(), strict=True):
            parts = {part for part in re.split("[-/]", word) if len(part) > 2}
            for each in filter(self._is_content, sorted({word} | parts)):
                if 1 < len(each) <= MAX_TERM_CHARACTERS:
                    found[each] += notes
        return found

    @cached_property
    def lemmas(self) -> dict[str, Phrase]:
        """The lemma words of each of `words` and `singles`."""
        return {word: lemma_words(word) for word in {*self.words, *self.singles}}

    @cached_property
    def hashes(self) -> NDArray[np.int64]:
        """(words,), what each adds to the hash of a bag."""
        bags = (() if is_filler(w) else content_words(self.lemmas[w]) for w in self.words)
        return np.fromiter(map(bag_hash, bags), np.int64)

    @cached_property
    def is_english(self) -> bool:
        return self._share_of(ENGLISH - {"a", "no", "me"}) >= _FUNCTION_WORD_SHARE

    @cached_property
    def terseness(self) -> float:
        """From 0 for prose to 1 for telegraphic notes, where shorthand is far commoner."""
        return max(0, 1 - self._share_of(PROSE) / _PROSE_SHARE) * self.is_english

    @cached_property
    def function_words(self) -> frozenset[str]:
        """Spanish ones count only in Spanish notes, so that "hay fever" is a term elsewhere."""
        return GRAMMAR if self._share_of(SPANISH - {"e", "o"}) >= _FUNCTION_WORD_SHARE else ENGLISH

    @cached_property
    def is_content(self) -> Flags:
        return self.where(self._is_content)

    @property
    def is_verb(self) -> Flags:
        """Whether each takes a subject or an object in these notes, as "revealed" does."""
        least = np.maximum(_VERB_EVIDENCE, _VERB_SHARE * self.occurrences)
        return np.asarray(self._as_verb >= least)

    def flags(self, some: Iterable[str]) -> Flags:
        """(words,), whether each is one of `some`."""
        return self.where(frozenset(some).__contains__)

    def where(self, holds: Callable[[str], bool]) -> Flags:
        return np.fromiter(map(holds, self.words), bool)

    def _is_content(self, word: str) -> bool:
        return word not in self.function_words and any(map(str.isalpha, word))

    def _share_of(self, some: frozenset[str]) -> float:
        return float(self.occurrences[self.flags(some)].sum() / self.occurrences.sum())


def _count(is_determiner: Flags, is_subject: Flags, stream: Stream) -> Tally:
    as_verb = np.roll(is_determiner[stream.tokens], -1) | np.roll(is_subject[stream.tokens], 1)
    return Tally.of(*stream, as_verb, labels=None)
