"""The words of all the notes: their counts, and each shard as an array of their ids."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, compress, count
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.counting.merging import Tally, sum_tallies
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.shards.tokens import Stated, WordTokens, WordTypes
from medsyn.lexicon.terms.bags import bag_hash
from medsyn.lexicon.terms.matching import Definition
from medsyn.lexicon.terms.people import People
from medsyn.lexicon.terms.pieces import group_numbers
from medsyn.support.arrays import Flags, Integers
from medsyn.support.progress import progress
from medsyn.text.function_words import DETERMINERS, ENGLISH, GRAMMAR, PROSE, SPANISH, SUBJECTS
from medsyn.text.lemmas import chunk_lemmas, content_words, is_filler
from medsyn.text.term_keys import MAX_TERM_CHARACTERS
from medsyn.text.words import Phrase

_FUNCTION_WORD_SHARE = 0.02  # from here on, the notes are taken to be in a language
_PROSE_SHARE = 0.1
_VERB_SHARE, _VERB_EVIDENCE = 0.25, 3

Result = TypeVar("Result")


class Stream(NamedTuple):
    """A shard's words as ids, with a stop around each sentence, and the note of each word."""

    tokens: NDArray[np.int32]
    notes: NDArray[np.int32]


class Words:
    """The distinct words of all the notes, with their counts.

    Ids are in alphabetical order, so that nothing depends on the order of the notes.
    """

    def __init__(self, shards: Shards) -> None:
        """Merge the shards' words and definitions, count each word, and find people's names."""
        self._shards, people, self.copies = shards, People(), 0
        """How many sentences were left out for being copied forward."""
        met: dict[str, int] = defaultdict(count().__next__)
        stated, local_ids = defaultdict[tuple[str, str], list[str]](list), []
        types = progress(shards.each(WordTypes), "Merging words", "shards", len(shards))
        for each in types:
            local_ids.append(np.fromiter(map(met.__getitem__, each.words), np.int32))
            people.add(each.people)
            self.copies += each.copies
        for (definitions,), catalogue in zip(shards.each(Stated), shards.catalogues, strict=True):
            for number, letters, long in definitions:
                stated[letters, long].append(catalogue.ids[number])
        self.words = sorted(met)
        self._id_of = dict(zip(self.words, count()))
        id_of = np.fromiter(map(self._id_of.__getitem__, met), np.int32)
        self._ids = [id_of[each] for each in local_ids]
        step = partial(_count_shard, self.flags(DETERMINERS), self.flags(SUBJECTS))
        self.notes, self.occurrences, self._as_verb = sum_tallies(
            self.map(step, "Counting")
        ).counts.T
        self.definitions = [Definition(*e, min(stated[e]), len(stated[e])) for e in sorted(stated)]
        self.names = people.names(dict(zip(self.words, self.occurrences.tolist(), strict=True)))
        """Words that name people or places."""
        self.names -= {letters for letters, _ in stated}

    def map(self, step: Callable[[Stream], Result], label: str) -> Iterator[Result]:
        """Run a step on each shard's stream of word ids, on the workers, and yield the results."""
        shards = zip(self._shards.each(WordTokens), self._ids, strict=True)
        return self._shards.workers.map(partial(_on_stream, step), shards, label, len(self._ids))

    @cached_property
    def singles(self) -> Counter[str]:
        """The number of notes that have each content word, as an upper bound.

        "Cocaine-induced" also counts for "cocaine", so a note with both counts twice.
        """
        found = defaultdict[str, int](int)
        for word, notes in compress(
            zip(self.words, self.notes.tolist(), strict=True), self.is_content
        ):
            for each in self._with_parts(word) if "-" in word or "/" in word else (word,):
                if 1 < len(each) <= MAX_TERM_CHARACTERS:
                    found[each] += notes
        return Counter(found)

    @cached_property
    def lemma_notes(self) -> Counter[str]:
        """The like of `singles` for the lemma words."""
        found = defaultdict[str, int](int)
        for text, notes in self.singles.items():
            for word in dict.fromkeys(self.lemmas[text]):
                found[word] += notes
        return Counter(found)

    @cached_property
    def lemmas(self) -> dict[str, Phrase]:
        """The lemma words of each word of the notes, and of each part of a compound."""
        return {word: chunk_lemmas(word) for word in dict.fromkeys(chain(self.words, self.singles))}

    @cached_property
    def bags(self) -> dict[str, Phrase]:
        """The content words among each one's `lemmas`."""
        return dict(zip(self.lemmas, map(content_words, self.lemmas.values()), strict=True))

    @cached_property
    def hashes(self) -> NDArray[np.int64]:
        """The amount that each word adds to the hash of a bag of words: 0 for a filler word."""
        bags = (() if is_filler(word) else self.bags[word] for word in self.words)
        return np.fromiter(map(bag_hash, bags), np.int64)

    @cached_property
    def is_english(self) -> bool:
        """Whether English function words make up at least 2% of the notes."""
        return self._share_of(ENGLISH - {"a", "no", "me"}) >= _FUNCTION_WORD_SHARE

    @cached_property
    def terseness(self) -> float:
        """How telegraphic the notes are, from 0 for prose to 1 for notes without its small words.

        Shorthand is far commoner in telegraphic notes. It is 0 for notes that are not in English.
        """
        return max(0, 1 - self._share_of(PROSE) / _PROSE_SHARE) if self.is_english else 0

    @cached_property
    def function_words(self) -> frozenset[str]:
        """The English function words, and the Spanish ones too if the notes are in Spanish.

        So "hay fever" is a term in other notes.
        """
        return GRAMMAR if self._share_of(SPANISH - {"e", "o"}) >= _FUNCTION_WORD_SHARE else ENGLISH

    @cached_property
    def is_content(self) -> Flags:
        """For each word, whether it has a letter and is no function word."""
        return self.where(self._is_content_word)

    @cached_property
    def is_word(self) -> Flags:
        """For each word, whether it has a letter or a digit, and so is no punctuation."""
        return self.where(lambda word: any(map(str.isalnum, word)))

    @property
    def is_verb(self) -> Flags:
        """For each word, whether it often takes a subject or an object, as "revealed" does."""
        least = np.maximum(_VERB_EVIDENCE, _VERB_SHARE * self.occurrences)
        return np.asarray(self._as_verb >= least)

    def flags(self, some: Iterable[str]) -> Flags:
        """Return for each word of the notes whether it is one of the given words."""
        flags = np.zeros(len(self.words), dtype=bool)
        flags[[self._id_of[word] for word in some if word in self._id_of]] = True
        return flags

    def where(self, holds: Callable[[str], bool]) -> Flags:
        """Return for each word of the notes whether a test holds for it."""
        return np.fromiter(map(holds, self.words), bool)

    def _with_parts(self, compound: str) -> list[str]:
        """Return a compound and the content words of over two characters that it joins, sorted."""
        parts = (part for part in compound.replace("/", "-").split("-") if len(part) > 2)
        return sorted({compound, *filter(self._is_content_word, parts)})

    def _is_content_word(self, word: str) -> bool:
        """Return whether a word has a letter and is no function word."""
        return word not in self.function_words and any(map(str.isalpha, word))

    def _share_of(self, some: frozenset[str]) -> float:
        """Return the fraction of all tokens in the notes that are one of the given words."""
        return float(self.occurrences[self.flags(some)].sum() / self.occurrences.sum())


def _on_stream(step: Callable[[Stream], Result], shard: tuple[WordTokens, Integers]) -> Result:
    """Run a step on a shard, which comes with the id that each of its words has among all."""
    (ids, note_ends), id_of = shard
    return step(Stream(id_of.astype(np.int32, copy=False).take(ids), group_numbers(note_ends)))


def _count_shard(is_determiner: Flags, is_subject: Flags, stream: Stream) -> Tally:
    """Count each word's notes, occurrences and uses as a verb in one shard."""
    as_verb = np.roll(is_determiner[stream.tokens], -1) | np.roll(is_subject[stream.tokens], 1)
    return Tally.of(*stream, as_verb)
