"""A concept as a site's list has it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from medsyn.lexicon.concepts import Verdict
from medsyn.text.cleaning.characters import ungarbled
from medsyn.text.semantic_tags import without_tag
from medsyn.text.term_keys import term_key, tidy_term


@dataclass
class ListedConcept:
    """A concept from a site's list: its name, other terms with their verdicts, and codes."""

    name: str
    terms: dict[str, Verdict] = field(default_factory=dict)
    codes: list[str] = field(default_factory=list)
    _keys: set[str] = field(default_factory=set)

    def add(self, texts: Iterable[str], verdict: Verdict) -> None:
        """Add terms to the concept with a verdict, skipping its name and any that it has.

        So a term keeps the first verdict and spelling that it gets.
        """
        self._keys.add(term_key(self.name))
        for text in texts:
            if (key := term_key(text)) not in self._keys:
                self._keys.add(key)
                self.terms[text] = verdict


def as_term(text: str) -> str:
    """Tidy a list's entry into a term, without SNOMED's tag or an apostrophe before a formula."""
    return tidy_term(without_tag(re.sub(r"^'(?=[=+@-])", "", ungarbled(text))))


def may_be_one_name(items: Sequence[str]) -> bool:
    """Return whether splitting at commas may have cut one SNOMED name into these items.

    The sign is an item with a tag after one without, as in "Fracture, open (disorder)".
    """
    are_tagged = (without_tag(item) != item for item in items)
    return (False, True) in pairwise(are_tagged)
