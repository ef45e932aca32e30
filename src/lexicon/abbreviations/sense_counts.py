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

from medsyn.lexicon.abbreviations.counted_senses import KEYS_EACH, CountedSenses
from medsyn.lexicon.abbreviations.meanings import Meaning
from medsyn.lexicon.abbreviations.profiles import Profiler, ShortForm
from medsyn.lexicon.abbreviations.sense_choice import SenseChooser
from medsyn.lexicon.abbreviations.sense_evidence import SenseScorer
from medsyn.lexicon.counting.occurrences import Found, OccurrenceCounter, Occurrences, sum_by_key
from medsyn.lexicon.counting.renumbering import Renumbering
from medsyn.lexicon.counting.surroundings import Incidence
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.shards.tokens import Stated
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.table import Table
from medsyn.lexicon.terms.matching import Matcher, Matches
from medsyn.lexicon.terms.pieces import LemmaTokens, Pieces, WordsAbove
from medsyn.support.arrays import Vectors
from medsyn.support.collecting import release_heap

_BATCH = 1_000_000  # occurrences, among which the shares of each short form's senses are estimated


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
    stored, rows = CountedSenses.empty(shards.store.folder), lemma_of[terms]
    if not terms:
        return SenseCounts({}, stored, set())
    if earlier and earlier.counted.shards == shards.tokenised[: len(earlier.counted.shards)]:
        stored = earlier.counted
    shorts = [
        ShortForm(keys[term], table.lemmas.rows[row], [each.rows for each in meanings[row]])
        for term, row in zip(terms, rows.tolist(), strict=True)
    ]

    # Keep the stored counts of the short forms that are settled.
    names, fresh = _names_of(shorts, rows.tolist(), meanings), earlier.fresh if earlier else ()
    wanted = [None if row in fresh else n for n, row in zip(names, rows.tolist(), strict=True)]
    numbers = Renumbering.between(stored.terms, wanted)
    settled, is_unsettled = set(rows[numbers.kept].tolist()), np.isin(lemma_of, rows[numbers.new])
    kept = stored.moved(numbers, settled, shards)

    def searched(at: int) -> Pieces:
        """Load a shard's pieces, without the sentences that need not be searched again."""
        [pieces] = shards.each(Pieces, [at])
        if earlier and at < len(stored.shards):
            return pieces.blanked(earlier.incidence(at).sentences_with(is_unsettled))
        return pieces

    def with_words_above(at: int) -> tuple[Pieces, WordsAbove]:
        """Load what was searched of a shard, and what its sentences stand under."""
        return searched(at), next(shards.each(WordsAbove, [at]))

    # Add those of all other occurrences.
    counter = OccurrenceCounter(shards, len(terms) * KEYS_EACH)
    chooser, scorer = SenseChooser(table, meanings, kept, settled), Profiler(table).scorer(shorts)
    batches = _scored_batches(shards, searched, scorer, len(stored.shards), set(numbers.new))
    for found, evidence in batches:
        senses = chooser.choose(rows[found.keys], found, evidence)
        counter.add(sum_by_key(found._replace(keys=found.keys * KEYS_EACH + senses + 1)))
    totals = kept.totals.joined(counter.totals(kept.passages, with_words_above))
    counted = CountedSenses(
        shards.tokenised, names, totals, kept.passages, chooser.confidence, chooser.priors
    )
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
    records = shards.each(LemmaTokens, numbers), shards.each(Stated, numbers)
    items = (
        (at < counted, int(shards.first_notes[at]), read(at), lemmas, stated.definitions)
        for at, lemmas, stated in zip(numbers, *records, strict=True)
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
