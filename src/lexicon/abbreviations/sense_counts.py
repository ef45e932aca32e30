"""A build's second pass over the notes: gives each abbreviation in them a sense, or none.

In an update, an abbreviation whose meanings are as they were is *settled*. Its earlier occurrences
keep their senses, and only the new shards are searched for it. Of the other shards, only the
sentences with an unsettled one are.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.abbreviations.counted_senses import KEYS_EACH, Confidence, CountedSenses, Prior
from medsyn.lexicon.abbreviations.meanings import PLAUSIBLE, Meaning, looks_like_a_word
from medsyn.lexicon.abbreviations.profiles import Profiler, ShortForm
from medsyn.lexicon.abbreviations.sense_evidence import (
    DEFINED,
    SenseScorer,
    choose_sense,
    with_none,
)
from medsyn.lexicon.abbreviations.sense_evidence import NO_SENSE as NO_SENSE
from medsyn.lexicon.counting.occurrences import Found, OccurrenceCounter, Occurrences, sum_by_key
from medsyn.lexicon.counting.renumbering import Renumbering
from medsyn.lexicon.counting.surroundings import Incidence
from medsyn.lexicon.records import LIKELY
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.shards.tokens import WordTypes
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.table import Table
from medsyn.lexicon.terms.matching import Matcher, Matches
from medsyn.lexicon.terms.pieces import LemmaTokens, Pieces, WordsAbove
from medsyn.support.arrays import Flags, Integers, Vectors, firsts, stable_order
from medsyn.support.collecting import release_heap
from medsyn.support.probabilities import softmax
from medsyn.text.abbreviations.short_forms import has_vowel

_BATCH = 1_000_000  # occurrences, among which the shares of each short form's senses are estimated
_ONLY_SENSE = 4.0  # log odds in favour of the only sense of a short form of three or more letters
_MAY_BE_WORD = -1.5  # and against all senses, for lower case where capitals are usual
_LEAST_SHARE, _USUAL = 0.05, 0.3
_LEAST_PROBABILITY, _LEAST_NONE = 0.02, 0.1
_JUDGE = 0.6  # the weight of its log odds, beside an occurrence's evidence
_PRIOR_OCCURRENCES, _ROUNDS = 4, 9


class EarlierSenses(NamedTuple):
    """What an update knows beforehand."""

    counted: CountedSenses
    fresh: Collection[int]
    """The rows that were judged again, for which those counts do not hold."""
    incidence: Callable[[int], Incidence]
    """Gives the present terms in a shard's sentences."""


class SenseCounts(NamedTuple):
    """The occurrences of each sense. A sense is the number of a meaning, or `NO_SENSE`."""

    occurrences: dict[tuple[int, int], Occurrences]
    """By a term's number and its sense."""
    counted: CountedSenses
    settled: set[int]
    """The rows of the short forms whose earlier occurrences have kept their senses."""


def count_senses(
    shards: Shards,
    keys: Sequence[str],
    lemma_of: Rows,
    table: Table,
    meanings: Mapping[int, list[Meaning]],
    earlier: EarlierSenses | None = None,
) -> SenseCounts:
    """Give every occurrence of an abbreviation in the notes a sense or none, and count by sense.

    `earlier` counts are of use only if none of their shards is gone.
    """
    terms = np.flatnonzero(np.isin(lemma_of, list(meanings))).tolist()
    before, rows = CountedSenses.empty(shards.store.folder), lemma_of[terms]
    if not terms:
        return SenseCounts({}, before, set())
    shorts = [
        ShortForm(keys[term], table.lemmas.rows[row], [each.rows for each in meanings[row]])
        for term, row in zip(terms, rows.tolist(), strict=True)
    ]
    names, fresh = _names_of(shorts, rows.tolist(), meanings), earlier.fresh if earlier else ()
    if earlier and earlier.counted.shards == shards.tokenised[: len(earlier.counted.shards)]:
        before = earlier.counted
    wanted = [None if row in fresh else n for n, row in zip(names, rows.tolist(), strict=True)]
    kept = Renumbering.between(before.terms, wanted)
    settled, is_unsettled = set(rows[kept.kept].tolist()), np.isin(lemma_of, rows[kept.new])
    counted = before.moved(kept, settled, shards)

    def searched(at: int) -> Pieces:
        """Load a shard's pieces, without the sentences that need not be searched again."""
        [pieces] = shards.each(Pieces, [at])
        if earlier and at < len(before.shards):
            return pieces.blanked(earlier.incidence(at).sentences_with(is_unsettled))
        return pieces

    def with_words_above(at: int) -> tuple[Pieces, WordsAbove]:
        """Load what was searched of a shard, and what its sentences stand under."""
        return searched(at), next(shards.each(WordsAbove, [at]))

    counter = OccurrenceCounter(shards, len(terms) * KEYS_EACH)
    chooser, scorer = _Chooser(table, meanings, counted, settled), Profiler(table).scorer(shorts)
    batches = _scored_batches(shards, searched, scorer, len(before.shards), set(kept.new))
    for found, evidence in batches:
        senses = chooser.choose(rows[found.keys], found, evidence)
        counter.add(sum_by_key(found._replace(keys=found.keys * KEYS_EACH + senses + 1)))
    totals = counted.totals.joined(counter.totals(counted.passages, with_words_above))
    counted = counted._replace(shards=shards.tokenised, terms=names, totals=totals)
    occurrences = {(terms[term], sense): each for term, sense, each in counted.occurrences()}
    return SenseCounts(occurrences, counted, settled)


def _names_of(
    shorts: Sequence[ShortForm], rows: Sequence[int], meanings: Mapping[int, list[Meaning]]
) -> list[str]:
    """Name each term by its row's spellings and meanings, so that a row is settled as a whole."""
    spellings = defaultdict[int, list[str]](list)
    for each, row in zip(shorts, rows, strict=True):
        spellings[row].append(each.key)
    return [
        repr((each.key, row, spellings[row], [(m.rows[0], m.probability) for m in meanings[row]]))
        for each, row in zip(shorts, rows, strict=True)
    ]


class _Chooser(NamedTuple):
    """Chooses senses batch by batch, and adds the confidence and the priors to `counted`."""

    table: Table
    meanings: Mapping[int, list[Meaning]]
    counted: CountedSenses
    settled: Collection[int]

    def choose(self, rows: Rows, found: Found, all_evidence: Vectors) -> Integers:
        """Return the sense of each occurrence of a batch, given the row of its short form."""
        senses, order = np.empty(len(rows), dtype=np.int64), stable_order(rows)
        confidence = self.counted.confidence
        for some in np.split(order, firsts(rows[order]))[1:]:
            row = int(rows[some[0]])
            evidence = all_evidence[some, : len(self.meanings[row])]
            prior = self._prior(row, evidence, found.in_capitals[some])
            chosen, probabilities = choose_sense(evidence, prior)
            self._drop_stray_senses(row, chosen, evidence, found.notes[some])
            senses[some] = chosen
            for sense in dict.fromkeys(chosen.tolist()):
                times, total = confidence.get((row, sense), Confidence())
                own = probabilities[chosen == sense]
                confidence[row, sense] = Confidence(times + len(own), total + float(own.sum()))
        return senses

    def _prior(self, row: int, evidence: Vectors, in_capitals: Flags) -> NDArray[np.float64]:
        """Estimate the log prior of each sense of one short form, apart for each letter case.

        A settled one keeps the prior that was fitted to more occurrences than these. The result is
        (occurrences, meanings + 1), with "none of these" last.
        """
        judged = np.array([each.probability for each in self.meanings[row]])
        prior, priors = np.zeros((len(evidence), len(judged) + 1)), self.counted.priors
        for case, odds in _odds_by_case(row, self.table, judged, in_capitals).items():
            some = (in_capitals == case) & (evidence[:, 0] > -np.inf)
            if not (size := int(some.sum())):
                continue
            is_most = (row, case) not in priors or size > priors[row, case].occurrences
            if row in self.settled and not is_most:
                prior[some] = priors[row, case].log_odds
                continue
            prior[some] = fitted = _fit_shares(evidence[some], odds, judged)
            if is_most:
                priors[row, case] = Prior(size, fitted.tolist())
        return prior

    def _drop_stray_senses(
        self, row: int, chosen: Integers, evidence: Vectors, notes: Integers
    ) -> None:
        """Reset to `NO_SENSE` the choices of a sense that the judge doubts and that is hardly used.

        That is one in a single note, or in under 5% of the occurrences, which for a settled short
        form include the earlier ones. It stays where it is defined.
        """
        meanings = self.meanings[row]
        earlier = self.counted.confidence if row in self.settled else {}
        for number, meaning in enumerate(meanings):
            if meaning.probability >= PLAUSIBLE or not (has_it := chosen == number).any():
                continue
            senses = range(NO_SENSE, len(meanings))
            times = {each: earlier.get((row, each), Confidence()).occurrences for each in senses}
            share = (has_it.sum() + times[number]) / (len(chosen) + sum(times.values()))
            if (np.ptp(notes[has_it]) == 0 and not times[number]) or share < _LEAST_SHARE:
                chosen[has_it & (evidence[:, number] < DEFINED / 2)] = NO_SENSE


def _scored_batches(
    shards: Shards,
    read: Callable[[int], Pieces],
    scorer: SenseScorer,
    counted: int,
    unsettled: Collection[int],
) -> Iterator[tuple[Found, Vectors]]:
    """Yield the occurrences of abbreviations with their evidence, about a million at a time.

    The first shards, which were `counted` before, are searched only for the `unsettled` terms.
    """
    sought = [key if term in unsettled else "" for term, key in enumerate(scorer.keys)]
    numbers = range(0 if unsettled else counted, len(shards))
    records = shards.each(LemmaTokens, numbers), shards.each(WordTypes, numbers)
    items = (
        (at < counted, int(shards.first_notes[at]), read(at), lemmas, words.definitions)
        for at, lemmas, words in zip(numbers, *records, strict=True)
    )
    step = partial(_score_shard, scorer, Matcher(sought if counted else []))
    found, evidence = list[Found](), list[Vectors]()
    results = shards.workers.map(step, items, "Telling senses apart", len(numbers))
    for done, (occurrences, odds) in enumerate(results, start=numbers.start + 1):
        found.append(occurrences)
        evidence.append(odds)
        release_heap()
        # The last shard may hold too few to estimate anything, and so is never left alone.
        if done == len(shards) or (sum(map(len, evidence)) >= _BATCH and done + 1 < len(shards)):
            batch = Found(*map(np.concatenate, zip(*found, strict=True))), np.vstack(evidence)
            found, evidence = [], []
            yield batch


def _score_shard(
    scorer: SenseScorer,
    unsettled: Matcher,
    shard: tuple[bool, int, Pieces, LemmaTokens, list[tuple[int, str, str]]],
) -> tuple[Found, Vectors]:
    """Find the abbreviations in one shard, and return them with the evidence for their senses."""
    was_counted, first_note, pieces, lemmas, definitions = shard
    matches = Matches(unsettled if was_counted else scorer.matcher, pieces)
    _, runs_on = matches.runs_on
    found = Found.of(matches, first_note, runs_on, np.zeros(len(runs_on), np.float32))
    return found, scorer.score(matches, lemmas, definitions)


def _odds_by_case(
    row: int, table: Table, judged: NDArray[np.floating], in_capitals: Flags
) -> dict[bool, NDArray[np.floating]]:
    """Return the log odds that letter case adds to each sense, by whether it is capitals."""
    lemma = table.lemmas.rows[row]
    is_plain = len(lemma.key) > 2 and len(judged) == 1 and judged[0] >= LIKELY
    capitals = np.full(len(judged), _ONLY_SENSE if is_plain else 0.0)
    # Where "AIDS" is usual, "aids" may be a word. Where "sob" is usual, the judge has seen that.
    may_be_word = has_vowel(lemma.key) and in_capitals.mean() > _USUAL
    least = LIKELY if looks_like_a_word(lemma) else PLAUSIBLE
    lower_case = np.where(judged >= least, _MAY_BE_WORD if may_be_word else capitals, -np.inf)
    if looks_like_a_word(lemma) and table.defined[row] and not table.listed[row]:
        lower_case[:] = -np.inf  # a note that defines "BRIEF" says nothing of "brief"
    return {True: capitals, False: lower_case}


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
