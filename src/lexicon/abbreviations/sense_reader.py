"""Tells the senses of an index's abbreviations apart in notes that it may never have seen."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from medsyn.lexicon.abbreviations.meanings import DEFINED
from medsyn.lexicon.abbreviations.profiles import Context, Disambiguator
from medsyn.lexicon.records import Sense
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.table_file import load_table, with_slots
from medsyn.lexicon.terms.matching import Match, Matcher, definitions_stated, is_not_an_abbreviation
from medsyn.text.lemmas import bag_of

_FEW_NOTES = 0.5  # added to each sense's count


class SenseReader:
    """It weighs a build's evidence, and takes each sense's share from that build's counts.

    `terms` has the senses of each term to read. It keeps no more, so it can be sent to a worker.
    """

    def __init__(self, build: Path, terms: Sequence[Sequence[Sense]]) -> None:
        table = with_slots(load_table(build / folder.JUDGE).table, build / folder.JUDGE)
        reader = Disambiguator(table)
        self._words, self._last = reader.words, ("", reader.words.context(""), dict[str, str]())
        self._known = {
            senses[0].id: (
                table.lemmas.keys[senses[0].lemma],
                reader.profiles([[each.long_lemma] for each in senses if each.long_form]),
            )
            for senses in terms
        }

    def sense_of(
        self, senses: Sequence[Sense], match: Match, sentence: str, note: str
    ) -> str | None:
        """The long form of the likeliest of `senses`, or None if none of them is."""
        if is_not_an_abbreviation(sentence, match.start, match.end):
            return None
        spelled, (key, profiles) = [s for s in senses if s.long_form], self._known[senses[0].id]
        (whole, defined), near = self._read(note), self._words.context(sentence)
        odds = profiles.of_one(self._words.of(key), (match.before, match.after), near, whole)
        odds += np.log([sense.notes + _FEW_NOTES for sense in spelled])
        if bag := defined.get(key):
            odds += [DEFINED * (bag_of(sense.long_form or "") == bag) for sense in spelled]
        unexplained = sum(sense.notes for sense in senses if not sense.long_form)
        is_any = odds.max() > np.log(unexplained + _FEW_NOTES)
        return spelled[int(odds.argmax())].long_form if is_any else None

    def _read(self, note: str) -> tuple[Context, dict[str, str]]:
        if note != self._last[0]:
            stated = (e for text in Matcher([]).sentences(note) for e in definitions_stated(text))
            self._last = note, self._words.context(note), {k: bag_of(long) for k, long in stated}
        return self._last[1:]
