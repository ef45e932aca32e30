"""A concept as a site's list has it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from medsyn.lexicon.concepts import Verdict
from medsyn.text.cleaning.characters import ungarbled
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
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return tidy_term(re.sub(r"^'(?=[=+@-])", "", ungarbled(text)))
