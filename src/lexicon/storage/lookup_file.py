"""lookups.sqlite in a build's judge/: what a query looks up, in a form that opens at once.

It only saves time: it is made from the senses, the lemmas and the knowledge, which an update reads
whole. It is outdated once the code that made it has changed.
"""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.knowledge.records import Knowledge
from medsyn.lexicon.storage.folder import TERMS
from medsyn.lexicon.storage.store import Store
from medsyn.lexicon.table.lemmas import Lemma, Lemmas, Rows
from medsyn.lexicon.table.word_facts import WordFacts
from medsyn.support.arrays import Vectors
from medsyn.support.errors import UserError
from medsyn.support.pages import Paged, Pages, save_pages
from medsyn.support.storage import source_hash
from medsyn.text.word_forms import wording_key

LOOKUPS = "lookups.sqlite"
_MADE_BY = (
    "support/pages.py",
    "text/*.py",
    "text/abbreviations/short_forms.py",
    "lexicon/knowledge/records.py",
    "lexicon/table/lemmas.py",
    "lexicon/table/word_facts.py",
    "lexicon/storage/lookup_file.py",
)


class LemmaCounts(NamedTuple):
    """The arrays of lemmas.npz that every query reads."""

    notes: Rows
    occurrences: Vectors
    is_word: NDArray[np.bool_]


class Lookups:
    """A build's lemmas, and what is known of them. What is not stored is worked out on use."""

    def __init__(self, folder: Path, lemmas: Lemmas, knowledge: Knowledge) -> None:
        """Keep the path of a build's judge/, with its lemmas and its knowledge."""
        self._folder, self.lemmas, self.knowledge = folder, lemmas, knowledge
        self.word_facts = WordFacts(lemmas, knowledge)
        self._known_wordings: Mapping[str, str] = {}

    @cached_property
    def by_wording(self) -> Mapping[str, list[int]]:
        """The ids of the build's senses, by their `wording_key`."""
        found = defaultdict(list)
        for sense_id, text in self._spellings():
            found[self._known_wordings.get(text) or wording_key(text)].append(sense_id)
        return found

    def reuse(self, earlier: "Lookups") -> None:
        """Take what is slow to work out from the stored lookups of the build that this updates."""
        with suppress(UserError):  # what is damaged is worked out
            self.word_facts.reuse(earlier.word_facts)
            key_of = {each: key for key, ids in earlier.by_wording.items() for each in ids}
            self._known_wordings = {text: key_of.get(at, "") for at, text in earlier._spellings()}

    @classmethod
    def open(cls, folder: Path, counts: LemmaCounts) -> Self | None:
        """Open those in a judge/, or return None if they are missing, unreadable or outdated."""
        path = folder / LOOKUPS
        try:
            pages = Pages(path, UserError(f"{path} is damaged. Delete it, and it is made again."))
            if list(pages.rows("made by")) != [source_hash(*_MADE_BY)]:
                return None
        except UserError:
            return None
        lemmas = Lemmas(pages.rows("lemmas", lemma_from))
        lemmas.keys, lemmas.by_key = pages.rows("keys"), pages.mapping("by key")
        lemmas.bags, lemmas.by_bag = pages.rows("bags"), pages.mapping("by bag")
        lemmas.notes, lemmas.occurrences, lemmas.is_word = counts
        stored = cls(folder, lemmas, knowledge := Knowledge.from_lookups(pages))
        stored.word_facts = WordFacts.from_lookups(pages, lemmas, knowledge)
        stored.by_wording = pages.mapping("by wording")
        return stored

    def save(self, path: Path) -> None:
        """Work out all the lookups, and write them to a new file."""
        own: dict[str, Paged] = {
            "made by": [source_hash(*_MADE_BY)],
            "lemmas": self.lemmas.rows,
            "keys": self.lemmas.keys,
            "bags": self.lemmas.bags,
            "by key": self.lemmas.by_key,
            "by bag": self.lemmas.by_bag,
            "by wording": self.by_wording,
        }
        save_pages(path, own | self.knowledge.lookups() | self.word_facts.lookups())

    def _spellings(self) -> list[tuple[int, str]]:
        """Return the id and the text of each of the build's senses."""
        with closing(Store(self._folder.with_name(TERMS))) as store:
            return store.spellings()


def lemma_from(fields: list[Any]) -> Lemma:
    """Make a `Lemma` from the lists in which one was stored."""
    text, words, *counts = fields
    return Lemma(text, tuple(words), *counts)
