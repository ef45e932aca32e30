"""Tells the senses of the abbreviations apart, and gives each scored pair to those it is about."""

from collections import defaultdict

from medsyn.lexicon.abbreviations.meanings import find_meanings
from medsyn.lexicon.abbreviations.sense_counts import EarlierSenses, SenseCounts, count_senses
from medsyn.lexicon.abbreviations.sense_evidence import NO_SENSE
from medsyn.lexicon.building.earlier import EarlierBuild
from medsyn.lexicon.building.lemmas import ChangedLemmas
from medsyn.lexicon.building.terms import FoundTerms
from medsyn.lexicon.links.links import Links, UsedSense
from medsyn.lexicon.scoring.features.graph import edges_of
from medsyn.lexicon.scoring.relations import ScoredPairs
from medsyn.lexicon.scoring.rules import sense_score
from medsyn.lexicon.table.table import Table
from medsyn.support.collecting import release_heap


def link_senses(
    found: FoundTerms,
    changed: ChangedLemmas,
    table: Table,
    scored: ScoredPairs,
    earlier: EarlierBuild,
) -> tuple[Links, SenseCounts]:
    """Count each abbreviation by sense in the notes, and return the links and those counts.

    A settled abbreviation's senses keep their `earlier` scores, as its stored links do.
    """
    counted = earlier.senses()
    known = counted and EarlierSenses(counted, changed.fresh, found.counted.counts.incidence)
    synonyms = edges_of(scored.pairs, scored.scores * scored.is_synonym, len(table.lemmas))
    meanings = find_meanings(table, scored, synonyms)
    release_heap()
    counts = count_senses(found.shards, found.keys, changed.lemma_of, table, meanings, known)
    confidence = counts.counted.confidence
    release_heap()
    senses = defaultdict[int, list[UsedSense]](list)
    for row, number in sorted(confidence, key=lambda sense: -confidence[sense].occurrences):
        if number == NO_SENSE:
            senses[row].append(UsedSense(NO_SENSE))
            continue
        long_forms, judged, is_listed = meanings[row][number]
        times, total = confidence[row, number]
        is_defined = table.lemmas.bags[long_forms[0]] in table.defined[row]
        score = sense_score(judged, total / times, is_defined or (is_listed and times > 1))
        if row in counts.settled:
            score = earlier.state.sense_scores.get((row, long_forms[0]), score)
        senses[row].append(UsedSense(number, long_forms, score))
    return Links(table, scored, dict(senses)), counts
