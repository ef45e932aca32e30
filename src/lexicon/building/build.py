"""Builds an index: finds terms, judges their pairs, tells senses apart, and writes the result."""

import gc
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from medsyn.lexicon.building.entries import Entries, Judged
from medsyn.lexicon.building.judging import types_of, with_senses
from medsyn.lexicon.building.saving import Built, caveat_of, saving
from medsyn.lexicon.building.store_writer import write_store
from medsyn.lexicon.building.tabulate import Tabulated, tabulate
from medsyn.lexicon.building.terms import FoundTerms, find_terms
from medsyn.lexicon.building.update_cache import UpdateCache
from medsyn.lexicon.concepts import Group
from medsyn.lexicon.decisions import Decisions
from medsyn.lexicon.scoring.candidates import distinct, find_candidates
from medsyn.lexicon.scoring.features.graph import Graph
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.scoring.relations import ScoredPairs
from medsyn.lexicon.scoring.reviewed import decided_pairs, overruled, refined
from medsyn.lexicon.scoring.stages import first_stage, second_stage
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.build_config import BuildOptions
from medsyn.lexicon.storage.store import Store
from medsyn.lexicon.storage.table_file import ScorerState, load_table
from medsyn.lexicon.table.encoder import TermEncoder
from medsyn.lexicon.table.projection import Projection
from medsyn.lexicon.table.table import Table
from medsyn.support.collecting import release_heap, seldom_collecting
from medsyn.support.errors import UserError

if TYPE_CHECKING:
    from medsyn.models.interface import Model


def build_index(
    index: Path, shards: Shards, model: "Model", options: BuildOptions, has_same_model: bool = False
) -> Built:
    """Write a new build of `index`, whose `folder.workspace` the caller holds.

    With the same model as the index has now, only new terms need vectors.
    """
    config, projection = options.config, options.judge.projection
    earlier, groups = _dates_added(index), Decisions(index).groups().values()
    given = options.given(groups)
    gc.collect()  # the training
    release_heap()
    with seldom_collecting():
        found = find_terms(shards, options.vocabularies, given, config.min_notes, config.max_terms)
        release_heap()
        tabulated = tabulate(
            found, model, projection, _table_of(index, projection) if has_same_model else None
        )
        release_heap()
        judged, saved = judge_terms(found, tabulated, model, options.judge, groups)
        now = datetime.now(UTC).isoformat()
        entries = Entries(judged, given, config.min_notes, lambda key: earlier.get(key, now))
        write_build(index, entries, saved, model, options)
        return Built.of(entries, saved, earlier)


def judge_terms(
    found: FoundTerms,
    tabulated: Tabulated,
    model: "Model",
    judge: Judge,
    groups: Iterable[Group] = (),
) -> tuple[Judged, ScorerState]:
    """Judge the candidate pairs, and give each to the senses that it is about."""
    types = types_of(tabulated, TermEncoder(model, tabulated.table.lemmas.reference), judge)
    saved, verdicts = _judge_pairs(tabulated.table, found, judge, groups)
    release_heap()
    return with_senses(found, tabulated, verdicts, types), saved


def _judge_pairs(
    table: Table, found: FoundTerms, judge: Judge, groups: Iterable[Group]
) -> tuple[ScorerState, ScoredPairs]:
    """The verdicts of the judge as the decisions refine it, and what a query needs of that."""
    table = replace(table)  # a copy, whose caches then go with it
    decided, size = decided_pairs(groups, table.lemmas), len(table.lemmas)
    pairs = find_candidates(table, found.alternatives, np.arange(size))
    pairs = distinct(np.vstack([pairs, decided.pairs]), table)
    release_heap()
    first = first_stage(table, judge.first, pairs, found.shards.workers.local)
    release_heap()
    graph = Graph(table.lemmas, first.edges(size))
    judge = refined(judge, decided, table, graph)
    verdicts = overruled(second_stage(judge, first, graph), decided, size)
    pool, closeness = table.joined.take(table.lemmas.frequent), table.closeness(np.arange(size))
    kept = replace(table, known_closeness=closeness)
    return ScorerState(judge, kept, graph.edges, pool), verdicts


def write_build(
    index: Path, entries: Entries, saved: ScorerState, model: "Model", options: BuildOptions
) -> None:
    from medsyn.models.store import save_model  # and torch, which an update does without

    with saving(index, entries, saved, options) as build:
        write_store(build / folder.TERMS, entries, caveat_of(entries.judged.found, saved))
        save_model(model, build / folder.MODEL)
        UpdateCache.of(entries.judged, options).save(build / folder.BASIS)


def _table_of(index: Path, projection: Projection) -> Table | None:
    """Its present one, if that was made with `projection`."""
    judge, table, *_ = load_table(folder.current_build(index) / folder.JUDGE)
    return table if np.array_equal(judge.projection.matrix, projection.matrix) else None


def _dates_added(index: Path) -> dict[str, str]:
    """When each term was first indexed. Empty for a damaged index, which a build repairs."""
    try:
        with closing(Store(folder.current_build(index) / folder.TERMS)) as store:
            return {term.key: term.added for term in store.terms()}
    except folder.NewerFormatError:
        raise
    except UserError:
        return {}
