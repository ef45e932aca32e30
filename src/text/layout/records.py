"""The parts of a note's structure."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(slots=True)
class Sentence:
    """A sentence, a heading or a list's item, with its place on the page."""

    start: int
    end: int
    words: str
    """Its text after any bullet or number."""
    marker: str
    """The style of that bullet or number, or nothing."""
    indent: int
    opens_paragraph: bool
    has_stop: bool
    """Whether it ends with a full stop."""

    @property
    def length(self) -> int:
        """How many words it has."""
        return len(self.words.split())


class Section(NamedTuple):
    """The section that a sentence stands in."""

    name: str = ""
    """A usual section's own name, or else its heading in small letters."""
    heading: str = ""
    """As it is written, for as long as it governs the sentences under it."""
    body_start: int = 0
    """How many characters of this sentence's words are a known heading, and so are no cue."""
