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
class Listed:
    name: str
    terms: dict[str, Verdict] = field(default_factory=dict)
    codes: list[str] = field(default_factory=list)
    _keys: set[str] = field(default_factory=set)

    def add(self, texts: Iterable[str], verdict: Verdict) -> None:
        """A term keeps the first verdict and spelling that it gets."""
        self._keys.add(term_key(self.name))
        for text in texts:
            if (key := term_key(text)) not in self._keys:
                self._keys.add(key)
                self.terms[text] = verdict


def as_term(text: str) -> str:
    """Without SNOMED's tag, or the apostrophe that keeps a spreadsheet from running it."""
    return tidy_term(without_tag(re.sub(r"^'(?=[=+@-])", "", ungarbled(text))))


def may_be_one_name(items: Sequence[str]) -> bool:
    """Whether parting at commas may have cut a SNOMED name, as in "Fracture, open (disorder)"."""
    are_tagged = (without_tag(item) != item for item in items)
    return (False, True) in pairwise(are_tagged)
