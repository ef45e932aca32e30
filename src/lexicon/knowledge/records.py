"""The part of the vocabularies that bears on one collection of notes. An index keeps it."""

import gzip
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from medsyn.terminology.records import Scope, TermType
from medsyn.text.lemmas import bag_of, short_key


class Concept(NamedTuple):
    """A vocabulary's concept, of which the notes have at least one name."""

    code: str
    vocabulary: str
    type: TermType | None
    names: Sequence[tuple[str, Scope]]
    parents: Sequence[str]


class Listing(NamedTuple):
    """One sense of an abbreviation, as a vocabulary lists it."""

    short: str
    long: str
    share: float | None
    vocabulary: str


class Swap(NamedTuple):
    """What happens to a vocabulary's names when one word takes the place of another.

    "Renal" for "kidney" mostly keeps the concept, and "left" for "right" never does.
    """

    same: int
    different: int


Swaps = Mapping[tuple[str, str], Swap]
"""By the two words in alphabetical order. An empty word stands for leaving the other out."""


class Knowledge:
    """Concepts, abbreviations and word swaps, with lookups by a term's bag of words."""

    def __init__(
        self,
        concepts: Sequence[Concept],
        listings: Sequence[Listing],
        swaps: Swaps,
        local: Sequence[str] = (),
    ) -> None:
        self.concepts, self.listings, self.swaps, self.local = concepts, listings, swaps, local
        """`local` names the vocabularies that are small enough to be a site's own lists."""

    @cached_property
    def named(self) -> dict[str, dict[int, Scope]]:
        """For each bag, the indices of the concepts that it names, and how."""
        named: dict[str, dict[int, Scope]] = defaultdict(dict)
        for index, concept in enumerate(self.concepts):
            for (_, scope), bag in zip(concept.names, self._bags[index], strict=True):
                scopes = named[bag]
                if scopes.get(index) in (None, "close") or scope == "label":
                    scopes[index] = scope
        return dict(named)

    @cached_property
    def codes(self) -> set[str]:
        return {concept.code for concept in self.concepts}

    @cached_property
    def words(self) -> set[str]:
        return set(" ".join(self.named).split())

    @cached_property
    def long_forms(self) -> dict[str, dict[str, Listing]]:
        """For each short form's key, its senses by their bags."""
        long_forms: dict[str, dict[str, Listing]] = defaultdict(dict)
        keyed = zip(self.listings, self._keys, strict=True)
        for listing, (short, long) in sorted(keyed, key=lambda each: self._trust(each[0])):
            long_forms[short][long] = listing
        return dict(long_forms)

    def concepts_named(self, bag: str) -> list[Concept]:
        """The concepts of which `bag` is an exact name."""
        scopes = self.named.get(bag, {})
        return [self.concepts[index] for index, scope in scopes.items() if scope != "close"]

    def save(self, path: Path) -> None:
        swaps = [(*words, *swap) for words, swap in self.swaps.items()]
        lists = {"concepts": self.concepts, "listings": self.listings, "swaps": swaps}
        content = {**lists, "local": self.local, "bags": self._bags, "keys": self._keys}
        path.write_bytes(gzip.compress(json.dumps(content).encode(), compresslevel=3, mtime=0))

    @classmethod
    def load(cls, path: Path) -> Self:
        content = json.loads(gzip.decompress(path.read_bytes()))
        loaded = cls(
            [Concept(*row) for row in content["concepts"]],
            [Listing(*row) for row in content["listings"]],
            {(first, second): Swap(*counts) for first, second, *counts in content["swaps"]},
            content["local"],
        )
        loaded._bags, loaded._keys = content["bags"], content["keys"]
        return loaded

    def _trust(self, listing: Listing) -> tuple[bool, float]:
        return listing.vocabulary in self.local, listing.share or 0

    # These two are stored, since working them out would double a query's time.
    @cached_property
    def _bags(self) -> list[list[str]]:
        return [[bag_of(text) for text, _ in concept.names] for concept in self.concepts]

    @cached_property
    def _keys(self) -> list[tuple[str, str]]:
        return [(short_key(each.short), bag_of(each.long)) for each in self.listings]
