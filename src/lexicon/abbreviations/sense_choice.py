"""Chooses the senses of a batch of occurrences, from their evidence and each sense's share."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.abbreviations.counted_senses import Confidence, CountedSenses, Prior
from medsyn.lexicon.abbreviations.meanings import PLAUSIBLE, Meaning, looks_like_a_word
from medsyn.lexicon.abbreviations.sense_evidence import DEFINED, NO_SENSE, choose_sense, with_none
from medsyn.lexicon.counting.occurrences import Found
from medsyn.lexicon.records import LIKELY
from medsyn.lexicon.table.lemmas import Lemma, Rows
from medsyn.lexicon.table.table import Table
from medsyn.support.arrays import Flags, Integers, Vectors, firsts, stable_order
from medsyn.support.probabilities import softmax
from medsyn.text.abbreviations.short_forms import has_vowel
from medsyn.text.look_alikes import is_everyday_word

_ONLY_SENSE = 4.0  # log odds in favour of the only sense of a short form of three or more letters
_MAY_BE_WORD = -1.5  # and against all senses, for lower case where capitals are usual
_EVERYDAY_TWIN = -4.0  # or where the initials also spell an everyday word
_LEAST_SHARE, _USUAL = 0.05, 0.3
_LEAST_PROBABILITY, _LEAST_NONE = 0.02, 0.1
_JUDGE = 0.6  # the weight of its log odds, beside an occurrence's evidence
_PRIOR_OCCURRENCES, _ROUNDS = 4, 9


class SenseChooser:
    """Chooses senses batch by batch, and keeps a running `confidence` and `priors`.

    Both go on from those of `kept`: the earlier counts of the short forms that are `settled`.
    """

    def __init__(
        self,
        table: Table,
        meanings: Mapping[int, list[Meaning]],
        kept: CountedSenses,
        settled: Collection[int],
    ) -> None:
        self._table, self._meanings, self._settled = table, meanings, settled
        self.confidence, self.priors = dict(kept.confidence), dict(kept.priors)

    def choose(self, rows: Rows, found: Found, all_evidence: Vectors) -> Integers:
        """Return the sense of each occurrence of a batch, given the row of its short form."""
        senses, order = np.empty(len(rows), dtype=np.int64), stable_order(rows)
        for some in np.split(order, firsts(rows[order]))[1:]:
            row = int(rows[some[0]])
            evidence = all_evidence[some, : len(self._meanings[row])]
            prior = self._prior(row, evidence, found.in_capitals[some])
            chosen, probabilities = choose_sense(evidence, prior)
            self._drop_stray_senses(row, chosen, evidence, found.notes[some])
            senses[some] = chosen
            for sense in dict.fromkeys(chosen.tolist()):
                times, total = self.confidence.get((row, sense), Confidence())
                own = probabilities[chosen == sense]
                self.confidence[row, sense] = Confidence(times + len(own), total + float(own.sum()))
        return senses

    def _prior(self, row: int, evidence: Vectors, in_capitals: Flags) -> NDArray[np.float64]:
        """Estimate the log prior of each sense of one short form, apart for each letter case.

        A settled one keeps the prior that was fitted to more occurrences than these. The result is
        (occurrences, meanings + 1), with "none of these" last.
        """
        meanings = self._meanings[row]
        judged = np.array([each.probability for each in meanings])
        long_forms = [each.rows[0] for each in meanings]
        prior = np.zeros((len(evidence), len(judged) + 1))
        for case, odds in _odds_by_case(row, self._table, judged, long_forms).items():
            some = (in_capitals == case) & (evidence[:, 0] > -np.inf)
            if not (size := int(some.sum())):
                continue
            is_most = (row, case) not in self.priors or size > self.priors[row, case].occurrences
            if row in self._settled and not is_most:
                prior[some] = self.priors[row, case].log_odds
                continue
            prior[some] = fitted = _fit_shares(evidence[some], odds, judged)
            if is_most:
                self.priors[row, case] = Prior(size, fitted.tolist())
        return prior

    def _drop_stray_senses(
        self, row: int, chosen: Integers, evidence: Vectors, notes: Integers
    ) -> None:
        """Reset to `NO_SENSE` the choices of a sense that the judge doubts and that is hardly used.

        That is one in a single note, or in under 5% of the occurrences, which for a settled short
        form include the earlier ones. It stays where it is defined.
        """
        meanings = self._meanings[row]
        earlier = self.confidence if row in self._settled else {}
        senses = range(NO_SENSE, len(meanings))
        times = {each: earlier.get((row, each), Confidence()).occurrences for each in senses}
        for number, meaning in enumerate(meanings):
            if meaning.probability >= PLAUSIBLE or not (has_it := chosen == number).any():
                continue
            share = (has_it.sum() + times[number]) / (len(chosen) + sum(times.values()))
            if (np.ptp(notes[has_it]) == 0 and not times[number]) or share < _LEAST_SHARE:
                chosen[has_it & (evidence[:, number] < DEFINED / 2)] = NO_SENSE


def _odds_by_case(
    row: int, table: Table, judged: NDArray[np.floating], long_forms: Sequence[int]
) -> dict[bool, NDArray[np.floating]]:
    """Return the log odds that letter case adds to each sense, by whether it is capitals."""
    lemma = table.lemmas.rows[row]
    is_plain = len(lemma.key) > 2 and len(judged) == 1 and judged[0] >= LIKELY
    capitals = np.full(len(judged), _ONLY_SENSE if is_plain else 0.0)
    # Where "AIDS" is usual, "aids" may be a word. Where "sob" is usual, the judge has seen that.
    may_be_word = has_vowel(lemma.key) and lemma.capitals > _USUAL
    least = LIKELY if looks_like_a_word(lemma) else PLAUSIBLE
    lower_case = np.where(judged >= least, _MAY_BE_WORD if may_be_word else capitals, -np.inf)
    is_twin = [_is_everyday_twin(lemma, table.lemmas.rows[long]) for long in long_forms]
    lower_case[is_twin] = lower_case[is_twin].clip(max=_EVERYDAY_TWIN)
    if looks_like_a_word(lemma) and table.defined[row] and not table.listed[row]:
        lower_case[:] = -np.inf  # a note that defines "BRIEF" says nothing of "brief"
    return {True: capitals, False: lower_case}


def _is_everyday_twin(short: Lemma, long: Lemma) -> bool:
    """Return whether a phrase's acronym, in small letters, is an everyday word such as "aids".

    That word may well outnumber the acronym. A clipped one, as "echo" or "sat" is, is no twin. Nor
    does case tell anything in notes that never give the acronym its capitals.
    """
    key = short.key
    if not (short.capitals and key.isascii() and key.isalpha()):
        return False
    is_initials = len(long.words) > 1 and not any(word.startswith(key) for word in long.words)
    return is_initials and is_everyday_word(key)


def _fit_shares(
    evidence: Vectors, odds: NDArray[np.floating], judged: NDArray[np.floating]
) -> NDArray[np.float64]:
    """Fit the shares of a short form's senses by EM, and return their log prior, "none" last.

    The shares start from the judge's probabilities. Those and `odds` are also added to the result,
    so that a doubted sense needs more evidence in each occurrence, however many there are.
    """
    judged = judged.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    start = np.append(judged, max(_LEAST_NONE, 1 - judged.sum()))
    shares = start = start / start.sum()
    bias = np.append(odds + _JUDGE * np.log(judged / (1 - judged)), 0)
    likelihoods = softmax(with_none(evidence) + bias, axis=1)
    for _ in range(_ROUNDS):
        shares = shares * (1 / (likelihoods @ shares) @ likelihoods) + _PRIOR_OCCURRENCES * start
    return np.asarray(bias + np.log(shares))
