"""Tells the senses of an index's abbreviations apart in notes that it may never have seen."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from medsyn.lexicon import folder
from medsyn.lexicon.records import Sense
from medsyn.lexicon.scoring.senses import DEFINED, Context, Disambiguator, Meaning
from medsyn.lexicon.scoring.table_file import load_table
from medsyn.lexicon.terms.matching import Match, Matcher, definitions_stated, is_something_else
from medsyn.text.lemmas import bag_of

_FEW_NOTES = 0.5  # added to each sense's count


class SenseReader:
    """It weighs a build's evidence, and takes each sense's share from that build's counts."""

    def __init__(self, build: Path) -> None:
        self._table = load_table(build / folder.JUDGE).table
        self._reader = Disambiguator(self._table)
        self._note = lru_cache(maxsize=1)(self._read)

    def sense_of(
        self, senses: Sequence[Sense], match: Match, sentence: str, note: str
    ) -> str | None:
        """The long form of the likeliest of `senses`, or None if none of them is."""
        if is_something_else(sentence, match.start, match.end):
            return None
        spelled, short = [sense for sense in senses if sense.long_form], senses[0].lemma
        meanings = [Meaning([sense.long_lemma], 1, True) for sense in spelled]
        (whole, defined), near = self._note(note), self._reader.context(sentence)
        odds = self._reader.evidence(short, meanings, (match.before, match.after), near, whole)
        odds += np.log([sense.notes + _FEW_NOTES for sense in spelled])
        if bag := defined.get(self._table.lemmas.keys[short]):
            odds += [DEFINED * (bag_of(sense.long_form or "") == bag) for sense in spelled]
        unexplained = sum(sense.notes for sense in senses if not sense.long_form)
        is_any = odds.max() > np.log(unexplained + _FEW_NOTES)
        return spelled[int(odds.argmax())].long_form if is_any else None

    def _read(self, note: str) -> tuple[Context, dict[str, str]]:
        stated = (each for text in Matcher([]).sentences(note) for each in definitions_stated(text))
        return self._reader.context(note), {key: bag_of(long) for key, long in stated}
