"""The one path from notes to an index: find terms, extend the table, score, link and save.

A full build is an update of an empty build. Both count only the text and the terms that are new,
and both embed, score and write only the lemmas that are fresh.
"""

import gc
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from medsyn.lexicon.building.earlier import EarlierBuild, KnownTerms, UpdateCache, settings_hash
from medsyn.lexicon.building.entries import Entries, Judged
from medsyn.lexicon.building.lemmas import ChangedLemmas, unpaired_rows, update_lemmas
from medsyn.lexicon.building.resuming import judging_checkpoints
from medsyn.lexicon.building.senses import link_senses
from medsyn.lexicon.building.store_writer import StoreWriter
from medsyn.lexicon.building.tabulate import tabulate
from medsyn.lexicon.building.terms import FoundTerms, find_terms, too_few_notes
from medsyn.lexicon.concepts import Group
from medsyn.lexicon.counting.company import Company, learn_company
from medsyn.lexicon.decisions import Decisions
from medsyn.lexicon.scoring.reviewed import decided_pairs, redecided_rows
from medsyn.lexicon.scoring.scorer import Scorer
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.build_config import BuildOptions
from medsyn.lexicon.storage.store import SenseRow, Store
from medsyn.lexicon.storage.table_file import ScorerState, save_table
from medsyn.lexicon.table.spaces import in_blocks
from medsyn.lexicon.table.term_types import term_types
from medsyn.lexicon.table.word_vectors import WordVectors
from medsyn.models.manifest import copy_model_files
from medsyn.models.quick.phrases import QuickPhrases
from medsyn.support.collecting import release_heap, seldom_collecting
from medsyn.support.errors import UserError
from medsyn.support.records_file import save_array, save_record
from medsyn.support.storage import link_or_copy

if TYPE_CHECKING:
    from medsyn.models.interface import Model


class Built(NamedTuple):
    """What there is to tell the user of a new build."""

    terms: int
    new_terms: int | None
    """None for a first build."""
    judged: int | None
    """How many lemmas were, if not all."""
    caveat: str | None
    left_out: int
    copies: int


class PendingModel(NamedTuple):
    """A model that is still being trained. A build waits for it once the terms are found."""

    wait: Callable[[], "Model | QuickPhrases"]


def write_index(
    index: Path,
    shards: Shards,
    model: "Model | QuickPhrases | PendingModel",
    options: BuildOptions,
    earlier: EarlierBuild | None = None,
) -> Built:
    """Index the shards' terms as a new build of `index`, whose `folder.workspace` the caller holds.

    Given an `earlier` build, only what has changed since is judged and written.
    """
    earlier, config = earlier or EarlierBuild.empty(options.judge), options.config
    groups = Decisions(index).groups().values()
    given, dates_added = options.given_terms(groups), _dates_added(index)
    gc.collect()  # the training
    release_heap()
    with seldom_collecting():
        company = None if earlier.path else learn_company(shards)  # while memory is still free
        release_heap()
        limits = config.min_notes, config.max_terms
        found = find_terms(shards, options.vocabularies, given, *limits, earlier.counts())
        release_heap()
        changed = update_lemmas(found, given, earlier.cache.terms, earlier.state.table)
        if isinstance(model, PendingModel):
            model = model.wait()
        judged, state = _judge(found, changed, groups, model, earlier, index / folder.UNFINISHED)
        caveat = _caveat(found, state)
        used = [
            {"name": v.name, "version": v.version, "licence": v.licence}
            for v in options.vocabularies
        ]

        def save_arrays(build: Path) -> None:
            """Write the large files that need little Python, and so can go beside the store."""
            _save_vectors(entries, build / folder.VECTORS)
            save_array(build / folder.PATIENTS, shards.patients)
            _save_word_vectors(company, judged, earlier, build / folder.WORD_VECTORS)
            _next_cache(judged, earlier, options).save(build / folder.UPDATE_CACHE)

        with (
            folder.new_build(index, used, shards.without_patient) as build,
            ThreadPoolExecutor(1) as beside,
        ):
            store = StoreWriter(build, earlier.path, beside)
            entries = Entries(judged, given, config.min_notes, dates_added, _stored_senses(earlier))
            if not entries.note_ids:
                raise too_few_notes(config.min_notes)
            saving = beside.submit(save_arrays, build)
            is_renumbered = list(config.shards) != shards.names[: len(config.shards)]
            store.write(entries, caveat, is_renumbered)
            saving.result()
            release_heap()
            save_table(state, build / folder.JUDGE, earlier.path and earlier.path / folder.JUDGE)
            _save_model(model, index, build / folder.MODEL)
            if options.codes and options.codes.names:
                save_record(build / folder.NOTE_CODES, options.codes)
            found.counted.counts.save(build / folder.UPDATE_CACHE)
            judged.by_sense.counted.save(build / folder.UPDATE_CACHE)
            config._replace(shards=shards.names).save(build)
            if options.ledger is not None:
                options.ledger.save(build / folder.LEDGER)
    return Built(
        terms=len(entries.note_ids),
        new_terms=len(entries.note_ids.keys() - dates_added.keys()) if dates_added else None,
        judged=len(judged.changed.fresh) if earlier.path else None,
        caveat=caveat,
        left_out=found.left_out,
        copies=found.copies,
    )


def _judge(
    found: FoundTerms,
    changed: ChangedLemmas,
    groups: Collection[Group],
    model: "Model | QuickPhrases",
    earlier: EarlierBuild,
    scratch: Path,
) -> tuple[Judged, ScorerState]:
    """Extend the table by the found terms, then type, score and link the lemmas that are fresh."""
    known, scored, fitted = earlier.cache
    judge, old_table, edges, _ = earlier.state
    decided = decided_pairs(groups, changed.lemmas)
    changed.fresh.update(redecided_rows(scored, decided) if scored else ())
    table, contexts, encoder = tabulate(found, changed, model, earlier)
    types = np.pad(known.types, (0, len(table.lemmas) - len(known.types)))
    fresh = contexts.rows
    types[fresh] = term_types(table, fresh, judge.projection.meaning_by(encoder), fitted)
    del contexts  # which would keep all the counts in memory
    release_heap()

    scorer = Scorer(judge, table, edges, scored, decided, found.shards.workers.local)
    if not earlier.path:  # a small update judges too little to be worth keeping
        scorer.checkpoints = judging_checkpoints(scratch, table, judge, found.alternatives)
    left_out = unpaired_rows(changed, old_table.lemmas, found.knowledge)
    scored = scorer.score_rows(fresh, found.alternatives, left_out)
    if absent := sorted(changed.absent & changed.fresh):
        scored = scorer.score_absent_terms(absent, changed.added_for_absent)
    scorer.table = table = table.without_caches()
    release_heap()

    links, by_sense = link_senses(found, changed, table, scored, earlier)
    used = ((row, sense) for row, senses in links.senses.items() for sense in senses)
    sense_scores = {(row, s.long_forms[0]): s.score for row, s in used if s.long_forms}
    state = ScorerState(scorer.judge, table, scorer.edges, sense_scores)
    return Judged(found, changed, table, types, links, by_sense), state


def _caveat(found: FoundTerms, state: ScorerState) -> str | None:
    """Return why the index's scores are not calibrated probabilities, or None if they are."""
    if not found.is_english:
        return "the judge was fitted on English notes"
    if not state.table.has_own_encoder:
        return "the judge was fitted with another encoder"
    return None if state.judge.is_calibrated else "the judge was fitted without a key"


def _save_vectors(entries: Entries, path: Path) -> None:
    """Write the vector of each sense's meaning, in the order of their ids, for exports."""
    meaning = entries.judged.table.spaces.meaning
    vectors = np.zeros((max(entries.meant) + 1, meaning.shape[1]), dtype=np.float16)
    for ids in in_blocks(entries.nodes.ids):
        vectors[ids] = meaning[[entries.meant[each] for each in ids.tolist()]]
    save_array(path, vectors)


def _save_model(model: "Model | QuickPhrases", index: Path, path: Path) -> None:
    """Save the encoder into a build. Files that the index already has are linked."""
    if isinstance(model, QuickPhrases):
        is_own = model.folder.resolve().is_relative_to(index.resolve())
        copy_model_files(model.folder, path, may_link=is_own)
    else:
        from medsyn.models.store import save_model

        save_model(model, path)


def _save_word_vectors(
    company: Company | None, judged: Judged, earlier: EarlierBuild, path: Path
) -> None:
    """Save the words' vectors into a build. A small update links those of the earlier build."""
    if company:
        save_record(path, WordVectors.of(company, judged.table.lemmas))
    elif earlier.path and (kept := earlier.path / folder.WORD_VECTORS).exists():
        link_or_copy(str(kept), str(path))


def _next_cache(judged: Judged, earlier: EarlierBuild, options: BuildOptions) -> UpdateCache:
    """Return what the next update needs, with each lemma's count of notes when last judged."""
    known, changed, links = earlier.cache.terms, judged.changed, judged.links
    judged_in = np.pad(known.judged_in, (0, len(changed.lemmas) - len(known.judged_in)))
    judged_in[list(changed.fresh)] = changed.lemmas.notes[list(changed.fresh)]
    terms = KnownTerms(
        settings=settings_hash(options),
        keys=judged.found.keys,
        lemma_of=changed.lemma_of,
        digests=changed.digests,
        types=judged.types,
        judged_in=judged_in,
        notes=known.notes if earlier.path else judged.found.shards.hashes,
    )
    return UpdateCache(terms, links.scored.only(links.matters), earlier.cache.fitted)


def _stored_senses(earlier: EarlierBuild) -> list[SenseRow]:
    """Return the senses in the store of the build that is being updated, or none if it is empty."""
    if not earlier.path:
        return []
    with closing(Store(earlier.path / folder.TERMS)) as store:
        return store.sense_rows()


def _dates_added(index: Path) -> dict[str, str]:
    """Return when each term was first indexed, or nothing for a missing or damaged index."""
    try:
        with closing(Store(folder.current_build(index) / folder.TERMS)) as store:
            return store.dates_added()
    except folder.NewerFormatError:
        raise
    except UserError:
        return {}
