"""The table that the judge compares: a row for each lemma, with its counts and vectors."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.knowledge.records import Knowledge, Listing
from medsyn.text.lemmas import bag_of, content_words, lemma_key, lemma_words, short_key
from medsyn.text.words import Phrase

FREQUENT_NOTES = 3
_LONGEST_SHORT_FORM = 6
_MAX_ALIASES = 12
_REFERENCE = 1024

Rows = NDArray[np.int64]


class Lemma(NamedTuple):
    """The terms that differ only in plural, hyphens, spaces or British spelling."""

    text: str
    """The commonest of them."""
    words: Phrase
    notes: int = 0
    """0 for a phrase that the notes lack, such as a query or a vocabulary's name."""
    occurrences: int = 0
    unithood: float = 1
    capitals: float = 0
    """The share of its occurrences that are written as an acronym."""

    @classmethod
    def unseen(cls, text: str) -> "Lemma":
        return cls(text, lemma_words(text), capitals=float(text[:2].isupper()))

    @property
    def key(self) -> str:
        return lemma_key(self.words)

    @property
    def bag(self) -> str:
        return " ".join(sorted(content_words(self.words)))

    @property
    def is_short(self) -> bool:
        """Whether it is short enough to be an abbreviation."""
        return len(self.key) <= _LONGEST_SHORT_FORM


@dataclass
class Lemmas:
    """Lemmas in rows, with lookups."""

    rows: Sequence[Lemma]

    @classmethod
    def known(cls, rows: Sequence[Lemma], **lookups: object) -> "Lemmas":
        """With some of the lookups below given, so that they need not go through the rows."""
        vars(lemmas := cls(rows)).update(lookups)
        return lemmas

    def extended(self, rows: Sequence[Lemma]) -> "Lemmas":
        """`rows`, which begin with lemmas that have the words of these."""
        more = rows[len(self) :]
        keys, bags = [*self.keys, *(e.key for e in more)], [*self.bags, *(e.bag for e in more)]
        return Lemmas.known(rows, keys=keys, bags=bags)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def keys(self) -> list[str]:
        return [lemma.key for lemma in self.rows]

    @cached_property
    def bags(self) -> list[str]:
        return [lemma.bag for lemma in self.rows]

    @cached_property
    def by_key(self) -> dict[str, int]:
        return dict(zip(reversed(self.keys), reversed(range(len(self))), strict=True))

    @cached_property
    def by_bag(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for row, bag in enumerate(self.bags):
            found[bag].append(row)
        return dict(found)

    @cached_property
    def notes(self) -> NDArray[np.int64]:
        return np.array([lemma.notes for lemma in self.rows], dtype=np.int64)

    @cached_property
    def occurrences(self) -> NDArray[np.float32]:
        return np.array([lemma.occurrences for lemma in self.rows], dtype=np.float32)

    @cached_property
    def is_word(self) -> NDArray[np.bool_]:
        return np.array([len(lemma.words) == 1 for lemma in self.rows])

    @cached_property
    def frequent(self) -> Rows:
        """The rows among which neighbours are sought. In a handful of notes, that is all."""
        rows = np.flatnonzero(self.notes >= FREQUENT_NOTES)
        return rows if len(rows) else np.flatnonzero(self.notes)

    def rows_of(self, words: Iterable[str]) -> list[int]:
        """The rows of those of `words` that the table has."""
        return [self.by_key[word] for word in words if word in self.by_key]

    def find(self, text: str) -> int | None:
        """The row of a term as a person would write it."""
        return self.by_key.get(short_key(text), self.by_key.get(lemma_key(lemma_words(text))))

    @property
    def reference(self) -> list[str]:
        """The commonest, which come first. `TermEncoder` measures the others against them."""
        return [self.rows[row].text for row in self.frequent[:_REFERENCE]]


def aliases_of(lemma: Lemma, knowledge: Knowledge) -> Iterator[str]:
    """Its listed long forms, and its concepts' other names. A drug's say nothing more."""
    yield from (each.long for each in listed_senses(lemma, knowledge).values())
    for concept in knowledge.concepts_named(lemma.bag):
        if concept.type != "drug":
            names = {bag_of(text): text for text, scope in concept.names if scope != "close"}
            yield from sorted(names.values(), key=len)[:_MAX_ALIASES]


def listed_senses(lemma: Lemma, knowledge: Knowledge) -> dict[str, Listing]:
    """What vocabularies list it as short for, by the long form's bag."""
    listed = knowledge.long_forms
    return listed.get(short_key(lemma.text)) or listed.get(lemma.key, {})


def missing_lemmas(some: Sequence[Lemma], table: Lemmas, knowledge: Knowledge) -> list[Lemma]:
    """The aliases and single words of `some` that `table` lacks. They link the others."""
    found: dict[str, Lemma] = {}

    def add(texts: Iterable[str]) -> None:
        for lemma in map(Lemma.unseen, texts):
            if lemma.words and lemma.key not in table.by_key and lemma.bag not in table.by_bag:
                found.setdefault(lemma.bag, lemma)

    add(alias for lemma in some for alias in aliases_of(lemma, knowledge))
    add(sorted({word for lemma in (*some, *found.values()) for word in lemma.words}))
    return list(found.values())
