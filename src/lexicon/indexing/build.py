"""Builds an index: finds terms, judges their pairs, tells senses apart, and writes the result."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from medsyn.lexicon import folder
from medsyn.lexicon.concepts import Group
from medsyn.lexicon.decisions import Decisions
from medsyn.lexicon.indexing.entries import Entries, Judged
from medsyn.lexicon.indexing.linking import Linker
from medsyn.lexicon.indexing.reviewed import decided_pairs, overruled, refined
from medsyn.lexicon.indexing.sense_counts import count_senses
from medsyn.lexicon.indexing.tabulate import Tabulated, tabulate
from medsyn.lexicon.indexing.term_types import term_types
from medsyn.lexicon.indexing.terms import FoundTerms, Notes, find_terms, too_few_notes
from medsyn.lexicon.knowledge.alternatives import Alternatives
from medsyn.lexicon.scoring.adapter import TermEncoder, TermInput
from medsyn.lexicon.scoring.candidates import distinct, find_candidates
from medsyn.lexicon.scoring.features.graph import Graph, edges_of
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.scoring.looks import first_look, second_look
from medsyn.lexicon.scoring.relations import Verdicts
from medsyn.lexicon.scoring.senses import find_meanings
from medsyn.lexicon.scoring.table import Table
from medsyn.lexicon.scoring.table_file import Saved, save_table
from medsyn.lexicon.store import Store, write_store
from medsyn.models.interface import Model
from medsyn.models.ops.memory import release_heap
from medsyn.models.store import save_model
from medsyn.models.vectors import Vectors
from medsyn.support.errors import UserError
from medsyn.support.progress import progress
from medsyn.terminology.records import Vocabulary
from medsyn.text.term_keys import term_key


class BuildOptions(NamedTuple):
    """What a user can choose, but for the notes and the encoder."""

    vocabularies: Sequence[Vocabulary]
    judge: Judge
    listed: Sequence[str] = ()
    """Terms to index even if no note has them."""
    min_notes: int | None = None
    max_terms: int | None = None
    force: bool = False


def build_index(
    index: Path, notes: Notes, model: Callable[[Path], Model], options: BuildOptions
) -> str:
    """Write a new build of `index`, and return a summary.

    `model` trains or loads the encoder, given a folder that outlives an interrupted build.
    """
    with folder.workspace(index, options.force) as unfinished, ExitStack() as stack:
        earlier, groups = _dates_added(index), Decisions(index).groups().values()
        reviewed = (text for each in groups for text in each.members)
        given = {term_key(text): text for text in (*options.listed, *reviewed)}
        encoder = model(unfinished)
        stack.enter_context(_seldom_collecting())
        found = find_terms(notes, options.vocabularies, given, options.min_notes, options.max_terms)
        tabulated = tabulate(found, encoder, options.judge.projection)
        release_heap()
        judged, saved = judge_terms(notes, found, tabulated, encoder, options.judge, groups)
        now = datetime.now(UTC).isoformat()
        entries = Entries(judged, given, options.min_notes, lambda key: earlier.get(key, now))
        if not entries.note_ids:
            raise too_few_notes(options.min_notes)
        caveat = _caveat(found, saved)
        write_build(index, entries, saved, encoder, options.vocabularies, caveat)
    terms = entries.note_ids
    new = f", {sum(term.key not in earlier for term in terms):,} new" if earlier else ""
    warning = f"\nIts scores are not calibrated: {caveat}." if caveat else ""
    if found.left_out:
        warning += f"\nWarning: the {found.left_out:,} rarest frequent terms are past --max-terms."
    return f"Indexed {len(terms):,} terms in {index}{new}.{warning}"


def judge_terms(
    notes: Notes,
    found: FoundTerms,
    tabulated: Tabulated,
    model: Model,
    judge: Judge,
    groups: Iterable[Group] = (),
) -> tuple[Judged, Saved]:
    """Judge the candidate pairs, and give each to the senses that it is about."""
    table, size = tabulated.table, len(tabulated.table.lemmas)
    types = term_types(table, partial(_meanings, TermEncoder(model, table.lemmas.reference), judge))
    # In a copy of the table, whose caches then go with it.
    judge, verdicts, first_edges = _judge_pairs(replace(table), found.alternatives, judge, groups)
    release_heap()
    synonyms = edges_of(verdicts.pairs, verdicts.chances * verdicts.is_synonym, size)
    meanings = find_meanings(table, verdicts, synonyms)
    senses = count_senses(notes(), found.keys, tabulated.lemma_of, table, meanings)
    edges = Linker(table, synonyms, meanings, senses.confidence).link(verdicts)
    saved = Saved(judge, table, first_edges)
    return Judged(found, tabulated, meanings, senses, edges, types), saved


def _judge_pairs(
    table: Table, alternatives: Alternatives, judge: Judge, groups: Iterable[Group]
) -> tuple[Judge, Verdicts, csr_array]:
    """The judge as the decisions refine it, its verdicts, and the edges of its first look."""
    decided, size = decided_pairs(groups, table.lemmas), len(table.lemmas)
    pairs = distinct(np.vstack([find_candidates(table, alternatives), decided.pairs]), table)
    first = first_look(table, judge.first, pairs)
    graph = Graph(table.lemmas, first.edges(size))
    judge = refined(judge, decided, table, graph)
    verdicts = overruled(second_look(judge, first, graph), decided, size)
    return judge, verdicts, graph.edges


def _meanings(encoder: TermEncoder, judge: Judge, texts: Sequence[str]) -> Vectors:
    return judge.projection.embed(encoder, [TermInput(text, []) for text in texts]).meaning


def write_build(
    index: Path,
    entries: Entries,
    saved: Saved,
    model: Model,
    vocabularies: Sequence[Vocabulary],
    caveat: str | None,
) -> None:
    used = [{"name": v.name, "version": v.version, "licence": v.licence} for v in vocabularies]
    with folder.new_build(index, used, entries.without_patient) as build:
        written = progress(entries, "Writing", "terms", len(entries.senses))
        write_store(build / folder.TERMS, entries.note_ids, written, caveat)
        rows = [
            sense.long_lemma if sense.long_form else sense.lemma for sense, *_ in entries.senses
        ]
        np.save(build / folder.VECTORS, saved.table.spaces.meaning[rows].astype(np.float16))
        np.save(build / folder.PATIENTS, entries.patients)
        save_table(saved, build / folder.JUDGE)
        save_model(model, build / folder.MODEL)


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Free what the training left. The millions of small objects that follow form no cycles."""
    usual = gc.get_threshold()
    release_heap()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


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
