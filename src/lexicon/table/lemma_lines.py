"""Stored lemmas, each decoded only when it is asked for."""

import json
from collections.abc import Sequence
from typing import overload

from medsyn.lexicon.table.lemmas import Lemma


class LemmaLines(Sequence[Lemma]):
    """Lemmas, each as a line of JSON."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines

    def __len__(self) -> int:
        return len(self._lines)

    @overload
    def __getitem__(self, row: int) -> Lemma: ...

    @overload
    def __getitem__(self, row: slice) -> "LemmaLines": ...

    def __getitem__(self, row: int | slice) -> "Lemma | LemmaLines":
        if isinstance(row, slice):
            return LemmaLines(self._lines[row])
        text, words, *counts = json.loads(self._lines[row])
        return Lemma(text, tuple(words), *counts)
