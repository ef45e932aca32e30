"""Judges the pairs that have a fresh lemma in them, and keeps the verdicts on the others."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import diags_array

from medsyn.lexicon.building.edges import NOT_SYNONYM, REVIEW
from medsyn.lexicon.building.tabulate import Tabulated
from medsyn.lexicon.building.terms import FoundTerms
from medsyn.lexicon.scoring.candidates import distinct, find_candidates
from medsyn.lexicon.scoring.features.graph import Graph
from medsyn.lexicon.scoring.relations import ScoredPairs
from medsyn.lexicon.scoring.reviewed import Decided, overruled
from medsyn.lexicon.scoring.stages import Settled, first_stage, second_stage
from medsyn.lexicon.storage.table_file import ScorerState
from medsyn.lexicon.table.lemmas import FREQUENT_NOTES, Lemmas
from medsyn.lexicon.table.table import summarised
from medsyn.support.arrays import Flags


def redecided(verdicts: ScoredPairs, decided: Decided) -> Iterator[int]:
    """The lemmas of the pairs whose decision was made, changed or undone since `verdicts`."""
    reviewed = verdicts.only(verdicts.flags & REVIEW > 0)
    before, now = (
        set(map(tuple, np.c_[pairs, relations].tolist()))
        for pairs, relations in ((reviewed.pairs, reviewed.flags & NOT_SYNONYM), decided)
    )
    return (row for *pair, _ in before ^ now for row in pair)


def rejudged(
    tabulated: Tabulated,
    found: FoundTerms,
    decided: Decided,
    earlier: ScorerState,
    old: ScoredPairs,
) -> tuple[ScorerState, ScoredPairs]:
    table, fresh = tabulated.table, tabulated.contexts.rows
    size, known, judge = len(table.lemmas), len(earlier.table.lemmas), earlier.judge
    closeness = np.pad(earlier.table.closeness(np.arange(known)), ((0, size - known), (0, 0)))
    table = replace(table, known_closeness=closeness)
    nearest, cosines = table.neighbours(fresh)
    closeness[fresh] = summarised(cosines)
    # A settled lemma would have proposed a fresh one that is as close as its own neighbours are.
    is_close = cosines > closeness[nearest, 1]
    is_close &= table.lemmas.notes[fresh, None] >= FREQUENT_NOTES
    proposed = np.c_[fresh[is_close.nonzero()[0]], nearest[is_close]]

    is_settled, edges = ~np.isin(np.arange(size), fresh), earlier.edges.copy()
    edges.resize((size, size))
    kept = diags_array(is_settled, dtype=edges.dtype)
    settled = Settled(is_settled, (kept @ edges @ kept).tocsr())
    pairs = [find_candidates(table, found.alternatives, fresh), proposed, decided.pairs, old.pairs]
    is_gone = _are_gone(tabulated, earlier.table.lemmas)
    pairs = [each[~settled.holds(each) & ~is_gone[each].any(axis=1)] for each in pairs]
    workers = found.shards.workers.local
    first = first_stage(table, judge.first, distinct(np.vstack(pairs), table), workers, settled)
    graph = Graph(table.lemmas, settled.edges + first.edges(size))
    new = overruled(second_stage(judge, first, graph), decided, size)
    verdicts = old.only(settled.holds(old.pairs)).followed_by(new)
    return ScorerState(
        judge, table, graph.edges, table.joined.take(table.lemmas.frequent)
    ), verdicts


def _are_gone(tabulated: Tabulated, earlier: Lemmas) -> Flags:
    """(lemmas,), whether each has lost its terms, and is no name in a vocabulary either."""
    (table, lemma_of, _), knowledge = tabulated, tabulated.table.knowledge
    listed = set(knowledge.named).union(*knowledge.long_forms.values())
    lost = np.setdiff1d(np.flatnonzero(earlier.notes), lemma_of).tolist()
    gone = [row for row in lost if earlier.bags[row] not in listed]
    return np.isin(np.arange(len(table.lemmas)), gone)
