"""A second pass over the notes, which gives each occurrence of an abbreviation a sense or none."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from medsyn.lexicon.abbreviations.meanings import (
    DEFINED,
    MAX_MEANINGS,
    PLAUSIBLE,
    Meaning,
    looks_like_a_word,
    posteriors,
)
from medsyn.lexicon.abbreviations.sense_evidence import SenseScorer, Shard, Weighed
from medsyn.lexicon.counting.occurrences import OccurrenceCounter, Occurrences, Summed
from medsyn.lexicon.records import LIKELY
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.shards.tokens import LemmaTokens, Pieces, WordTypes
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.table import Table
from medsyn.support.arrays import Flags, Integers, Vectors, firsts, stable_order
from medsyn.text.abbreviations.short_forms import has_vowel

NO_SENSE = -1
_BATCH = 1_000_000  # occurrences, among which the shares of each short form's senses are estimated
_SURE = 0.75
_PLAIN = 4.0  # in favour of the only sense of a short form of three or more letters
_WORD = -1.5
_LEAST_SHARE, _USUAL = 0.05, 0.3


class Confidence(NamedTuple):
    """Of the occurrences that were given one sense."""

    occurrences: int = 0
    posteriors: float = 0
    """Their sum."""


class SenseCounts(NamedTuple):
    """By a term's number and its meaning's, or `NO_SENSE`."""

    occurrences: dict[tuple[int, int], Occurrences]
    confidence: dict[tuple[int, int], Confidence]
    """By a short form's row and its meaning's number."""


def count_senses(
    shards: Shards,
    keys: Sequence[str],
    lemma_of: Rows,
    table: Table,
    meanings: Mapping[int, list[Meaning]],
) -> SenseCounts:
    if meanings.keys().isdisjoint(lemma_of.tolist()):
        return SenseCounts({}, {})
    weigher = SenseScorer(keys, lemma_of, table, meanings)
    terms, width = weigher.terms, MAX_MEANINGS + 1
    counter = OccurrenceCounter(shards, len(terms) * width)
    confidence = defaultdict[tuple[int, int], Confidence](Confidence)
    sizes_of = np.zeros(len(table.lemmas), dtype=np.int64)
    sizes_of[list(meanings)] = list(map(len, meanings.values()))
    for found in _batches(shards, weigher):
        rows, numbers = lemma_of[found.terms], np.empty(len(found.terms), dtype=np.int64)
        order, starts = stable_order(rows), sizes_of[rows].cumsum() - sizes_of[rows]
        for some in np.split(order, firsts(rows[order]))[1:]:
            row = int(rows[some[0]])
            evidence = found.evidence[starts[some, None] + np.arange(sizes_of[row])]
            chances = _chances(row, table, meanings[row], evidence, *(f[some] for f in found[4:7]))
            numbers[some] = best = _chosen(chances, evidence, found.notes[some], meanings[row])
            for number in dict.fromkeys(best.tolist()):
                times, sure = confidence[row, number]
                own = chances[best == number, number]
                confidence[row, number] = Confidence(times + len(own), sure + float(own.sum()))
        senses, nothing = terms.searchsorted(found.terms) * width + numbers + 1, np.zeros(len(rows))
        counter.add(Summed.of(senses, *found[1:4], nothing, found.in_capitals))
    counts = ((divmod(at, width), each) for at, each in enumerate(counter.finish()) if each.total)
    return SenseCounts({(int(terms[t]), n - 1): each for (t, n), each in counts}, dict(confidence))


def _batches(shards: Shards, weigher: SenseScorer) -> Iterator[Weighed]:
    definitions = (each.definitions for each in shards.each(WordTypes))
    items = map(
        Shard, shards.first_notes, shards.each(Pieces), shards.each(LemmaTokens), definitions
    )
    waiting: list[Weighed] = []
    weighed = shards.workers.map(weigher, items, "Telling senses apart", len(shards))
    for done, found in enumerate(weighed, start=1):
        waiting.append(found)
        is_last, size = done == len(shards), sum(len(each.terms) for each in waiting)
        # The last shard may hold too few to estimate anything, and so is never left alone.
        if is_last or (size >= _BATCH and done + 1 < len(shards)):
            yield Weighed(*map(np.concatenate, zip(*waiting, strict=True)))
            waiting.clear()


def _chances(
    row: int,
    table: Table,
    meanings: list[Meaning],
    evidence: Vectors,
    in_capitals: Flags,
    is_open: Flags,
    is_plural: Flags,
) -> Vectors:
    """(occurrences, meanings + 1), the posteriors of one short form's occurrences."""
    lemma = table.lemmas.rows[row]
    if has_vowel(lemma.key) and in_capitals.any():  # "odds" is not the plural of "ODD"
        is_open = is_open & ~is_plural
    chances = np.zeros((len(evidence), len(meanings) + 1), dtype=np.float32)
    is_plain = len(lemma.key) > 2 and len(meanings) == 1 and meanings[0].chance >= LIKELY
    # Where "AIDS" is usual, "aids" may be a word. Where "sob" is usual, the judge has seen that.
    may_be_word = has_vowel(lemma.key) and in_capitals.mean() > _USUAL
    least = LIKELY if looks_like_a_word(lemma) else PLAUSIBLE
    lower_case = np.array([0.0 if each.chance >= least else -np.inf for each in meanings])
    if looks_like_a_word(lemma) and table.defined[row] and not table.listed[row]:
        lower_case[:] = -np.inf  # a note that defines "BRIEF" says nothing of "brief"
    lower_case += _WORD if may_be_word else _PLAIN * is_plain
    for kept, odds in ((in_capitals, _PLAIN * is_plain), (~in_capitals, lower_case)):
        if (kept := kept & is_open).any():
            chances[kept] = posteriors(evidence[kept] + odds, meanings)
    return chances


def _chosen(chances: Vectors, evidence: Vectors, notes: Integers, meanings: list[Meaning]) -> Rows:
    """(occurrences,), the number of each one's meaning, or `NO_SENSE`."""
    best = np.where(chances[:, :-1].max(axis=1) >= _SURE, chances.argmax(axis=1), NO_SENSE)
    for number, meaning in enumerate(meanings):
        if meaning.chance >= PLAUSIBLE or not (has_it := best == number).any():
            continue
        if np.ptp(notes[has_it]) == 0 or has_it.mean() < _LEAST_SHARE:  # a stray
            best[has_it & (evidence[:, number] < DEFINED / 2)] = NO_SENSE
    return best
