"""Weighs a term by the codes of its notes, which is the paper's patient context.

Nobody says which codes are the concept's. They are those that go with its names. A wording then
gains if its further notes have them about as often as the names' notes do.
"""

from collections.abc import Sequence
from itertools import compress
from math import lgamma
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.concept_judge.search import Search
from medsyn.lexicon.shards.note_codes import NoteCodes
from medsyn.lexicon.table.lemmas import Rows
from medsyn.support.arrays import Flags, Integers, Vectors

_LEAST_NOTES = 10
_MOST_CODES = 6
_LEAST_GAIN = 0.01
_LEAST_SHARE, _LEAST_LIFT = 0.4, 3
"""So many of the names' notes must have the codes, and so many times as often as other notes."""
_SYNONYM_SHARE, _OTHER_SHARE = 0.85, 0.2
"""Where a term's coded share lies on average, from 0 for any note's to 1 for the names'."""
_SYNONYM_SPREAD, _OTHER_SPREAD = 8.0, 4.0
"""How closely it does, as the sum of a beta distribution's two parameters."""


class CodeEvidence(NamedTuple):
    """What the codes say of each candidate."""

    codes: Sequence[str]
    """The concept's."""
    with_code: Rows
    further: Rows
    """These two are (candidates,), of its coded notes that no other likely wording has."""
    log_ratios: Vectors
    """(candidates,), how much likelier those counts are for a synonym than for another term."""


class Coding:
    """The codes of an index's notes."""

    def __init__(self, stored: NoteCodes) -> None:
        """Work out which notes are coded, and how many have each code."""
        self._names, self._codes, self._notes = stored.names, stored.codes, stored.notes
        self._is_coded = np.asarray(stored.counts > 0)

    def evidence(self, search: Search, is_likely: Flags, is_name: Flags) -> CodeEvidence | None:
        """Weigh each wording by its notes' codes. Return None if no code goes with the concept.

        The codes are learned from the likely names if those have enough notes, since a likely
        wording that is wrong would otherwise vouch for itself.
        """
        likely_in_note = self._wordings_in_each_note(search, is_likely)
        is_sure = self._wordings_in_each_note(search, is_likely & is_name) > 0
        if is_sure.sum() < _LEAST_NOTES:
            is_sure = likely_in_note > 0
        codes, has_code = self._codes_of(is_sure)
        if not codes:
            return None
        elsewhere = has_code[self._is_coded & (likely_in_note == 0)]
        usual, best = (elsewhere.sum() + 1) / (len(elsewhere) + 2), has_code[is_sure].mean()
        if best < max(_LEAST_SHARE, _LEAST_LIFT * usual):
            return None
        further = [
            notes[self._is_coded[notes] & (likely_in_note[notes] == counts_itself)]
            for notes, counts_itself in zip(search.note_ids, is_likely, strict=True)
        ]
        hits = np.array([has_code[each].sum() for each in further])
        sizes = np.array(list(map(len, further)))
        ratios = [_log_ratio(k, n, usual, best) for k, n in zip(hits, sizes, strict=True)]
        return CodeEvidence([self._names[c] for c in codes], hits, sizes, np.array(ratios, "f4"))

    def _wordings_in_each_note(self, search: Search, is_chosen: Flags) -> Integers:
        """Count how many of some wordings each note has, or give 0 if the note is not coded."""
        counts = np.zeros(len(self._is_coded), np.int32)
        for notes in compress(search.note_ids, is_chosen):
            counts[notes] += self._is_coded[notes]
        return counts

    def _codes_of(self, is_sure: Flags) -> tuple[list[int], Flags]:
        """Choose the codes that together say most about some notes, and flag the notes with any.

        Each next code is the one that raises the mutual information most. The code of a mere
        associate is in many other notes, and so lowers it.
        """
        chosen, has_code, information = list[int](), np.zeros(len(is_sure), bool), 0.0
        while len(chosen) < _MOST_CODES and is_sure.sum() >= _LEAST_NOTES:
            is_new = ~has_code[self._notes]
            added, shared = (
                np.bincount(self._codes[some], minlength=len(self._names))
                for some in (is_new, is_new & is_sure[self._notes])
            )
            both, with_code = (has_code & is_sure).sum() + shared, has_code.sum() + added
            with_each = _information(both, with_code, is_sure.sum(), self._is_coded.sum())
            if with_each.max() <= (1 + _LEAST_GAIN) * information:
                break
            chosen.append(code := int(with_each.argmax()))
            has_code[self._notes[self._codes == code]], information = True, with_each[code]
        return chosen, has_code


def _information(both: Integers, with_code: Integers, sure: int, notes: int) -> Vectors:
    """Return the mutual information of having a code and being a sure note, times all the notes.

    It is 0 for a code that the sure notes have less often than others.
    """
    cells = (both, with_code - both, sure - both, notes - with_code - sure + both)
    margins = (with_code, notes - with_code, sure, notes - sure)
    total = sum(map(_times_log, (*cells, notes))) - sum(map(_times_log, margins))
    return np.where(both * notes > with_code * sure, total, 0)


def _times_log(counts: Any) -> NDArray[np.float64]:
    """Multiply each count by its logarithm, where 0 gives 0."""
    return np.asarray(counts * np.log(np.maximum(counts, 1), dtype=float))


def _log_ratio(hits: int, notes: int, usual: float, best: float) -> float:
    """Return the log of how much likelier it is for a synonym that so many notes have the code."""
    synonym, other = (usual + each * (best - usual) for each in (_SYNONYM_SHARE, _OTHER_SHARE))
    if_synonym = _log_beta_binomial(hits, notes, synonym, _SYNONYM_SPREAD)
    return if_synonym - _log_beta_binomial(hits, notes, other, _OTHER_SPREAD)


def _log_beta_binomial(hits: int, notes: int, mean: float, spread: float) -> float:
    """Return the log probability of one sequence of hits, under a beta prior on their share."""
    a, b = mean * spread, (1 - mean) * spread
    return _log_beta(a + hits, b + notes - hits) - _log_beta(a, b)


def _log_beta(a: float, b: float) -> float:
    """Return the logarithm of the beta function, without the wait for importing SciPy."""
    return lgamma(a) + lgamma(b) - lgamma(a + b)
