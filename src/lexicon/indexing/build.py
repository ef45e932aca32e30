"""Builds an index: finds terms, judges their pairs, tells senses apart, and writes the result."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from medsyn.lexicon import folder
from medsyn.lexicon.concepts import Group
from medsyn.lexicon.decisions import Decisions
from medsyn.lexicon.indexing.entries import Entries, Judged
from medsyn.lexicon.indexing.linking import Links
from medsyn.lexicon.indexing.recipe import Recipe
from medsyn.lexicon.indexing.reviewed import decided_pairs, overruled, refined
from medsyn.lexicon.indexing.sense_counts import count_senses
from medsyn.lexicon.indexing.tabulate import Tabulated, tabulate
from medsyn.lexicon.indexing.term_types import term_types
from medsyn.lexicon.indexing.terms import FoundTerms, find_terms, too_few_notes
from medsyn.lexicon.records import Term
from medsyn.lexicon.scoring.adapter import TermEncoder, TermInput
from medsyn.lexicon.scoring.candidates import distinct, find_candidates
from medsyn.lexicon.scoring.features.graph import Graph, edges_of
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.scoring.looks import first_look, second_look
from medsyn.lexicon.scoring.relations import Verdicts
from medsyn.lexicon.scoring.senses import find_meanings
from medsyn.lexicon.scoring.spaces import in_blocks
from medsyn.lexicon.scoring.table import Table
from medsyn.lexicon.scoring.table_file import Saved, load_table, save_table
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.store import Store, write_store
from medsyn.models.interface import Model
from medsyn.models.ops.memory import release_heap
from medsyn.models.store import save_model
from medsyn.support.arrays import Vectors
from medsyn.support.collecting import seldom_collecting
from medsyn.support.errors import UserError
from medsyn.support.progress import progress
from medsyn.terminology.records import Vocabulary
from medsyn.text.term_keys import term_key


class BuildOptions(NamedTuple):
    """What a user can choose, but for the notes and the encoder."""

    vocabularies: Sequence[Vocabulary]
    judge: Judge
    recipe: Recipe = Recipe()
    has_same_model: bool = False
    """As the index has now, so that only new terms need vectors."""


class Built(NamedTuple):
    """What there is to tell the user."""

    terms: int
    new: list[Term] | None
    """The commonest first. None for a first build."""
    caveat: str | None
    left_out: int
    copies: int


def build_index(index: Path, shards: Shards, model: Model, options: BuildOptions) -> Built:
    """Write a new build of `index`, whose `folder.workspace` the caller holds."""
    recipe = options.recipe._replace(shards=shards.names)
    earlier, groups = _dates_added(index), Decisions(index).groups().values()
    reviewed = (text for each in groups for text in each.members)
    given = {term_key(text): text for text in (*recipe.terms, *reviewed)}
    release_heap()
    with seldom_collecting():
        found = find_terms(shards, options.vocabularies, given, recipe.min_notes, recipe.max_terms)
        release_heap()
        kept = folder.current_build(index) / folder.JUDGE if options.has_same_model else None
        projection = options.judge.projection
        tabulated = tabulate(found, model, projection, load_table(kept) if kept else None)
        release_heap()
        judged, saved = judge_terms(found, tabulated, model, options.judge, groups)
        now = datetime.now(UTC).isoformat()
        entries = Entries(judged, given, recipe.min_notes, lambda key: earlier.get(key, now))
        if not entries.note_ids:
            raise too_few_notes(recipe.min_notes)
        caveat = _caveat(found, saved)
        write_build(index, entries, saved, model, options._replace(recipe=recipe), caveat)
    new = sorted((t for t in entries.note_ids if t.key not in earlier), key=lambda t: -t.notes)
    return Built(
        len(entries.note_ids), new if earlier else None, caveat, found.left_out, found.copies
    )


def judge_terms(
    found: FoundTerms,
    tabulated: Tabulated,
    model: Model,
    judge: Judge,
    groups: Iterable[Group] = (),
) -> tuple[Judged, Saved]:
    """Judge the candidate pairs, and give each to the senses that it is about."""
    table, size = tabulated.table, len(tabulated.table.lemmas)
    types = term_types(table, partial(_meanings, TermEncoder(model, table.lemmas.reference), judge))
    saved, verdicts = _judge_pairs(table, found, judge, groups)
    release_heap()
    synonyms = edges_of(verdicts.pairs, verdicts.chances * verdicts.is_synonym, size)
    meanings = find_meanings(table, verdicts, synonyms)
    senses = count_senses(found.shards, found.keys, tabulated.lemma_of, table, meanings)
    release_heap()
    edges = Links(table, verdicts, synonyms, meanings, senses.confidence)
    return Judged(found, tabulated, meanings, senses, edges, types), saved


def _judge_pairs(
    table: Table, found: FoundTerms, judge: Judge, groups: Iterable[Group]
) -> tuple[Saved, Verdicts]:
    """The verdicts of the judge as the decisions refine it, and what a query needs of that."""
    table = replace(table)  # a copy, whose caches then go with it
    decided, size = decided_pairs(groups, table.lemmas), len(table.lemmas)
    pairs = distinct(np.vstack([find_candidates(table, found.alternatives), decided.pairs]), table)
    release_heap()
    first = first_look(table, judge.first, pairs, found.shards.workers.local)
    release_heap()
    graph = Graph(table.lemmas, first.edges(size))
    judge = refined(judge, decided, table, graph)
    verdicts = overruled(second_look(judge, first, graph), decided, size)
    pool, closeness = table.joined.take(table.lemmas.frequent), table.closeness(np.arange(size))
    kept = replace(table, known_closeness=closeness)
    return Saved(judge, kept, graph.edges, pool), verdicts


def _meanings(encoder: TermEncoder, judge: Judge, texts: Sequence[str]) -> Vectors:
    return judge.projection.embed(encoder, [TermInput(text, []) for text in texts]).meaning


def write_build(
    index: Path,
    entries: Entries,
    saved: Saved,
    model: Model,
    options: BuildOptions,
    caveat: str | None,
) -> None:
    vocabularies = options.vocabularies
    used = [{"name": v.name, "version": v.version, "licence": v.licence} for v in vocabularies]
    with folder.new_build(index, used, entries.without_patient) as build:
        written = progress(entries, "Writing", "terms", len(entries.senses))
        write_store(build / folder.TERMS, entries.note_ids, written, caveat)
        rows = [
            sense.long_lemma if sense.long_form else sense.lemma for sense, *_ in entries.senses
        ]
        vectors = (saved.table.spaces.meaning[some] for some in in_blocks(np.array(rows)))
        np.save(build / folder.VECTORS, np.vstack([each.astype(np.float16) for each in vectors]))
        np.save(build / folder.PATIENTS, entries.patients)
        save_table(saved, build / folder.JUDGE)
        options.recipe.save(build)
        save_model(model, build / folder.MODEL)


def _caveat(found: FoundTerms, saved: Saved) -> str | None:
    """Why the scores are no calibrated probabilities, if they are not."""
    if not found.is_english:
        return "the judge was fitted on English notes"
    if not saved.table.has_own_encoder:
        return "the judge was fitted with another encoder"
    return None if saved.judge.is_calibrated else "the judge was fitted without a key"


def _dates_added(index: Path) -> dict[str, str]:
    """When each term was first indexed. Empty for a damaged index, which a build repairs."""
    try:
        with closing(Store(folder.current_build(index) / folder.TERMS)) as store:
            return {term.key: term.added for term in store.terms()}
    except folder.NewerFormatError:
        raise
    except UserError:
        return {}
