"""The part of the vocabularies that bears on one collection of notes. An index keeps it."""

import gzip
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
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
        named: dict[str, dict[int, Scope]] = defaultdict(dict)
        for index, concept in enumerate(concepts):
            for text, scope in concept.names:
                scopes = named[bag_of(text)]
                if scopes.get(index) in (None, "close") or scope == "label":
                    scopes[index] = scope
        self.named = dict(named)
        """For each bag, the indices of the concepts that it names, and how."""
        self.words = {word for bag in named for word in bag.split()}
        long_forms: dict[str, dict[str, Listing]] = defaultdict(dict)
        for listing in sorted(
            listings, key=lambda each: (each.vocabulary in local, each.share or 0)
        ):
            long_forms[short_key(listing.short)][bag_of(listing.long)] = listing
        self.long_forms = dict(long_forms)
        """For each short form's key, its senses by their bags."""

    def concepts_named(self, bag: str) -> list[Concept]:
        """The concepts of which `bag` is an exact name."""
        scopes = self.named.get(bag, {})
        return [self.concepts[index] for index, scope in scopes.items() if scope != "close"]

    def save(self, path: Path) -> None:
        swaps = [(*words, *swap) for words, swap in self.swaps.items()]
        lists = {"concepts": self.concepts, "listings": self.listings, "swaps": swaps}
        content = {**lists, "local": self.local}
        path.write_bytes(gzip.compress(json.dumps(content).encode(), compresslevel=3, mtime=0))

    @classmethod
    def load(cls, path: Path) -> Self:
        content = json.loads(gzip.decompress(path.read_bytes()))
        return cls(
            [Concept(*row) for row in content["concepts"]],
            [Listing(*row) for row in content["listings"]],
            {(first, second): Swap(*counts) for first, second, *counts in content["swaps"]},
            content["local"],
        )
