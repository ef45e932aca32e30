"""A build's second pass over the notes: gives each abbreviation in them a sense, or none."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.abbreviations.meanings import (
    MAX_MEANINGS,
    PLAUSIBLE,
    Meaning,
    looks_like_a_word,
)
from medsyn.lexicon.abbreviations.profiles import Profiler, ShortForm
from medsyn.lexicon.abbreviations.sense_evidence import (
    DEFINED,
    SenseScorer,
    choose_sense,
    with_none,
)
from medsyn.lexicon.abbreviations.sense_evidence import NO_SENSE as NO_SENSE
from medsyn.lexicon.counting.occurrences import Found, OccurrenceCounter, Occurrences, sum_by_key
from medsyn.lexicon.records import LIKELY
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.shards.tokens import WordTypes
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.table import Table
from medsyn.lexicon.terms.matching import Matches
from medsyn.lexicon.terms.pieces import LemmaTokens, Pieces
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


class Confidence(NamedTuple):
    """How many occurrences were given one sense, and the sum of their probabilities for it."""

    occurrences: int = 0
    posteriors: float = 0


class SenseCounts(NamedTuple):
    """The occurrences of each sense. A sense is the number of a meaning, or `NO_SENSE`."""

    occurrences: dict[tuple[int, int], Occurrences]
    """By a term's number and its sense."""
    confidence: dict[tuple[int, int], Confidence]
    """By a short form's row and its sense."""


def count_senses(
    shards: Shards,
    keys: Sequence[str],
    lemma_of: Rows,
    table: Table,
    meanings: Mapping[int, list[Meaning]],
) -> SenseCounts:
    """Give every occurrence of an abbreviation in the notes a sense or none, and count by sense."""
    terms = np.flatnonzero(np.isin(lemma_of, list(meanings))).tolist()
    if not terms:
        return SenseCounts({}, {})
    shorts = [
        ShortForm(keys[term], table.lemmas.rows[row], [each.rows for each in meanings[row]])
        for term, row in zip(terms, lemma_of[terms].tolist(), strict=True)
    ]
    width = MAX_MEANINGS + 1
    counter = OccurrenceCounter(shards, len(terms) * width)
    confidence = defaultdict[tuple[int, int], Confidence](Confidence)
    for found, all_evidence in _scored_batches(shards, Profiler(table).scorer(shorts)):
        rows, senses = lemma_of[terms][found.keys], np.empty(len(found.keys), dtype=np.int64)
        order = stable_order(rows)
        for some in np.split(order, firsts(rows[order]))[1:]:
            row = int(rows[some[0]])
            evidence = all_evidence[some, : len(meanings[row])]
            prior = _estimate_prior(row, table, meanings[row], evidence, found.in_capitals[some])
            chosen, probabilities = choose_sense(evidence, prior)
            _drop_stray_senses(chosen, evidence, found.notes[some], meanings[row])
            senses[some] = chosen
            for sense in dict.fromkeys(chosen.tolist()):
                (times, total), own = confidence[row, sense], probabilities[chosen == sense]
                confidence[row, sense] = Confidence(times + len(own), total + float(own.sum()))
        counter.add(sum_by_key(found._replace(keys=found.keys * width + senses + 1)))
    counts = ((divmod(at, width), each) for at, each in enumerate(counter.finish()) if each.total)
    return SenseCounts({(terms[t], n - 1): each for (t, n), each in counts}, dict(confidence))


def _scored_batches(shards: Shards, scorer: SenseScorer) -> Iterator[tuple[Found, Vectors]]:
    """Yield the occurrences of abbreviations with their evidence, about a million at a time."""
    records = shards.each(Pieces), shards.each(LemmaTokens), shards.each(WordTypes)
    items = (
        (first_note, pieces, lemmas, words.definitions)
        for first_note, pieces, lemmas, words in zip(shards.first_notes, *records, strict=False)
    )
    step, found, evidence = partial(_score_shard, scorer), list[Found](), list[Vectors]()
    results = shards.workers.map(step, items, "Telling senses apart", len(shards))
    for done, (occurrences, odds) in enumerate(results, start=1):
        found.append(occurrences)
        evidence.append(odds)
        release_heap()
        # The last shard may hold too few to estimate anything, and so is never left alone.
        if done == len(shards) or (sum(map(len, evidence)) >= _BATCH and done + 1 < len(shards)):
            batch = Found(*map(np.concatenate, zip(*found, strict=True))), np.vstack(evidence)
            found, evidence = [], []
            yield batch


def _score_shard(
    scorer: SenseScorer, shard: tuple[int, Pieces, LemmaTokens, list[tuple[int, str, str]]]
) -> tuple[Found, Vectors]:
    """Find the abbreviations in one shard, and return them with the evidence for their senses."""
    first_note, pieces, lemmas, definitions = shard
    matches = Matches(scorer.matcher, pieces)
    _, runs_on = matches.runs_on
    found = Found.of(matches, first_note, runs_on, np.zeros(len(runs_on), np.float32))
    return found, scorer.score(matches, lemmas, definitions)


def _estimate_prior(
    row: int, table: Table, meanings: list[Meaning], evidence: Vectors, in_capitals: Flags
) -> NDArray[np.float64]:
    """Estimate the log prior of each sense of one short form, apart for capitals and lower case.

    The result is (occurrences, meanings + 1), with "none of these" last.
    """
    lemma, judged = table.lemmas.rows[row], np.array([each.probability for each in meanings])
    is_plain = len(lemma.key) > 2 and len(meanings) == 1 and judged[0] >= LIKELY
    capitals = np.full(len(meanings), _ONLY_SENSE if is_plain else 0)
    # Where "AIDS" is usual, "aids" may be a word. Where "sob" is usual, the judge has seen that.
    may_be_word = has_vowel(lemma.key) and in_capitals.mean() > _USUAL
    least = LIKELY if looks_like_a_word(lemma) else PLAUSIBLE
    lower_case = np.where(judged >= least, _MAY_BE_WORD if may_be_word else capitals, -np.inf)
    if looks_like_a_word(lemma) and table.defined[row] and not table.listed[row]:
        lower_case[:] = -np.inf  # a note that defines "BRIEF" says nothing of "brief"
    prior, is_abbreviation = np.zeros((len(evidence), len(meanings) + 1)), evidence[:, 0] > -np.inf
    for is_in_case, odds in ((in_capitals, capitals), (~in_capitals, lower_case)):
        if (some := is_in_case & is_abbreviation).any():
            prior[some] = _fit_shares(evidence[some], odds, judged)
    return prior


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


def _drop_stray_senses(
    chosen: Integers, evidence: Vectors, notes: Integers, meanings: list[Meaning]
) -> None:
    """Reset to `NO_SENSE` the choices of a sense that the judge doubts and that is hardly used.

    That is one in a single note, or in under 5% of the occurrences. It stays where it is defined.
    """
    for number, meaning in enumerate(meanings):
        if meaning.probability >= PLAUSIBLE or not (has_it := chosen == number).any():
            continue
        if np.ptp(notes[has_it]) == 0 or has_it.mean() < _LEAST_SHARE:
            chosen[has_it & (evidence[:, number] < DEFINED / 2)] = NO_SENSE
