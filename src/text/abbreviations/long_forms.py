"""Finds the phrases that a short form could stand for."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from medsyn.text.abbreviations.alignment import alignment_cost, initials_of
from medsyn.text.words import Phrase

_MAX_COST = 3.5


class LongForms:
    """Finds the long forms of an abbreviation among known phrases and the notes' definitions."""

    def __init__(
        self, phrases: Iterable[Phrase], defined: Mapping[str, Mapping[Phrase, float]]
    ) -> None:
        """Index the phrases by their first letter and by their initials, for the search."""
        self._defined = defined
        lines: dict[str, list[str]] = defaultdict(list)
        self._by_initials: dict[str, list[Phrase]] = defaultdict(list)
        for phrase in filter(None, phrases):
            lines[phrase[0][0]].append(" ".join(phrase))
            self._by_initials[initials_of(phrase)].append(phrase)
        self._lines = {letter: "\n".join(each) for letter, each in lines.items()}

    def costs(self, letters: str) -> dict[Phrase, float]:
        """Map each phrase that an abbreviation could stand for to the cost of aligning the two.

        A phrase that a note defines it as is included whatever its cost.
        """
        # One scan for the letters in order spares most phrases the slower `alignment_cost`.
        in_order = "".join(f"[^{re.escape(letter)}\n]*+{re.escape(letter)}" for letter in letters)
        lines = re.findall(f"^{in_order}.*", self._lines.get(letters[0], ""), re.MULTILINE)
        phrases = {tuple(line.split(" ")) for line in lines}
        phrases.update(self._by_initials.get("".join(sorted(letters)), ()))
        defined = self._defined.get(letters, {})
        return {
            phrase: cost
            for phrase in sorted(phrases.union(defined))
            if (cost := alignment_cost(letters, phrase))
            <= (math.inf if phrase in defined else _MAX_COST)
        }
