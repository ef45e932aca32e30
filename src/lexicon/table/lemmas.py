"""Lemmas: the rows of the judge's table, each of which pools the spellings of one term."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.knowledge.records import Knowledge, Listing
from medsyn.lexicon.table.lazy import LazyRows, followed_by, patched
from medsyn.text.lemmas import (
    bag_of,
    bag_of_words,
    lemma_key,
    lemma_words,
    short_key,
)
from medsyn.text.words import Phrase

FREQUENT_NOTES = 3
_LONGEST_SHORT_FORM = 6
_MAX_ALIASES = 12
_REFERENCE_TERMS = 1024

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
        """Make the lemma of a phrase that no note has. Capitals mark it as an acronym."""
        return cls(text, lemma_words(text) or (text,), capitals=float(text[:2].isupper()))

    @property
    def key(self) -> str:
        """The lemma's words run together, by which it is looked up: "afib" for "A-fib"."""
        return lemma_key(self.words)

    @property
    def bag(self) -> str:
        """The lemma's content words in alphabetical order, by which vocabularies are searched."""
        return bag_of_words(self.words)

    @property
    def is_short(self) -> bool:
        """Whether the lemma has few enough letters to be an abbreviation."""
        return len(self.key) <= _LONGEST_SHORT_FORM


@dataclass
class Lemmas:
    """A list of lemmas with lookups. A lemma's position in it is called its row."""

    rows: Sequence[Lemma]

    def with_rows(self, changes: Mapping[int, Lemma]) -> "Lemmas":
        """Return a copy in which some rows are replaced and others appended.

        A replaced lemma keeps its words. The lookups are carried over, since making them anew
        would decode every row of a stored table.
        """
        if not changes:
            return self
        added = sorted(row for row in changes if row >= len(self))
        size, earlier = len(self) + len(added), self.rows
        rows = LazyRows(size, lambda row: changes.get(row) or earlier[row])
        result = Lemmas(list(rows) if isinstance(earlier, list) else rows)
        result.keys = [*self.keys, *(changes[row].key for row in added)]
        result.bags = followed_by(self.bags, [changes[row].bag for row in added])
        by_key, by_bag = dict[str, int](), dict[str, list[int]]()
        for row in added:
            key, bag = result.keys[row], result.bags[row]
            by_key.setdefault(key, self.by_key.get(key, row))
            by_bag.setdefault(bag, list(self.by_bag.get(bag, ()))).append(row)
        result.by_key, result.by_bag = patched(self.by_key, by_key), patched(self.by_bag, by_bag)
        changed = Lemmas(list(changes.values()))
        for name in ("notes", "occurrences", "is_word"):
            values = np.pad(getattr(self, name), (0, len(added)))
            values[list(changes)] = getattr(changed, name)
            setattr(result, name, values)
        return result

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def keys(self) -> Sequence[str]:
        """The lookup key of each lemma, which is its words run together."""
        return [lemma.key for lemma in self.rows]

    @cached_property
    def bags(self) -> Sequence[str]:
        """The bag of each lemma, which is its content words in alphabetical order."""
        return [lemma.bag for lemma in self.rows]

    @cached_property
    def by_key(self) -> Mapping[str, int]:
        """A mapping from each key to the first row that has it."""
        return dict(zip(reversed(self.keys), reversed(range(len(self))), strict=True))

    @cached_property
    def by_bag(self) -> Mapping[str, list[int]]:
        """A mapping from each bag of words to all the rows that have it."""
        found = defaultdict(list)
        for row, bag in enumerate(self.bags):
            found[bag].append(row)
        return dict(found)

    @cached_property
    def notes(self) -> NDArray[np.int64]:
        """The number of notes that have each lemma."""
        return np.array([lemma.notes for lemma in self.rows], dtype=np.int64)

    @cached_property
    def occurrences(self) -> NDArray[np.float32]:
        """The number of times that each lemma occurs in the notes."""
        return np.array([lemma.occurrences for lemma in self.rows], dtype=np.float32)

    @cached_property
    def is_word(self) -> NDArray[np.bool_]:
        """Whether each lemma is a single word."""
        return np.array([len(lemma.words) == 1 for lemma in self.rows], dtype=bool)

    @cached_property
    def lengths(self) -> Rows:
        """The number of characters in each lemma's key."""
        return np.fromiter(map(len, self.keys), np.int64)

    @property
    def is_short(self) -> NDArray[np.bool_]:
        """Whether each lemma has few enough letters to be an abbreviation."""
        return self.lengths <= _LONGEST_SHORT_FORM

    @cached_property
    def frequent(self) -> Rows:
        """The rows of the lemmas in three or more notes or, if there are none, in any note."""
        rows = np.flatnonzero(self.notes >= FREQUENT_NOTES)
        return rows if len(rows) else np.flatnonzero(self.notes)

    def rows_of(self, keys: Iterable[str]) -> list[int]:
        """Return the rows of the given keys or words, skipping those that the table lacks."""
        return [row for row in map(self.by_key.get, keys) if row is not None]

    def find(self, text: str) -> int | None:
        """Return the row of a term, given as a person would write it, or None if it has none."""
        return self.by_key.get(short_key(text), self.by_key.get(Lemma.unseen(text).key))

    @property
    def reference(self) -> Sequence[str]:
        """The texts of the commonest lemmas, against which `TermEncoder` measures the others."""
        rows = self.frequent[:_REFERENCE_TERMS]
        return LazyRows(len(rows), lambda at: self.rows[rows[at]].text)


def aliases_of(lemma: Lemma, knowledge: Knowledge) -> Iterator[str]:
    """Yield a lemma's listed long forms, and the other names of its concepts, drugs aside."""
    yield from (each.long for each in listed_senses(lemma, knowledge).values())
    for concept in knowledge.concepts_named(lemma.bag):
        if concept.type != "drug":
            names = {bag_of(text): text for text, scope in concept.names if scope != "close"}
            yield from sorted(names.values(), key=len)[:_MAX_ALIASES]


def listed_senses(lemma: Lemma, knowledge: Knowledge) -> dict[str, Listing]:
    """Return the long forms that vocabularies list for a lemma, keyed by their bags of words."""
    listed = knowledge.long_forms
    return listed.get(short_key(lemma.text)) or listed.get(lemma.key, {})


def with_linking_lemmas(lemmas: Lemmas, rows: Iterable[int], knowledge: Knowledge) -> Lemmas:
    """Append the aliases and the single words of some rows, where `lemmas` lacks them.

    No note has these, but the judge finds paths through them.
    """
    some, found = [lemmas.rows[row] for row in rows], dict[str, Lemma]()

    def add(texts: Iterable[str]) -> None:
        """Collect a lemma for each text whose key and bag of words are both new."""
        for lemma in map(Lemma.unseen, texts):
            if lemma.key not in lemmas.by_key and lemma.bag not in lemmas.by_bag:
                found.setdefault(lemma.bag, lemma)

    add(alias for lemma in some for alias in aliases_of(lemma, knowledge))
    add(sorted({word for lemma in (*some, *found.values()) for word in lemma.words}))
    return lemmas.with_rows(dict(enumerate(found.values(), start=len(lemmas))))


def with_absent_terms(
    lemmas: Lemmas, texts: Iterable[str], knowledge: Knowledge
) -> tuple[Lemmas, list[int]]:
    """Give each term that the notes lack a row without counts, and return the lemmas and rows.

    A term takes over the row of its lemma if there is one. Its linking lemmas are appended.
    """
    changes, new_rows, rows = dict[int, Lemma](), dict[str, int](), []
    for text in texts:
        lemma, row = Lemma.unseen(text), lemmas.find(text)
        if row is None:
            row = new_rows.setdefault(lemma.key, len(lemmas) + len(new_rows))
        else:
            lemma = lemma._replace(words=lemmas.rows[row].words)
        changes.setdefault(row, lemma)
        rows.append(row)
    return with_linking_lemmas(lemmas.with_rows(changes), changes, knowledge), rows
