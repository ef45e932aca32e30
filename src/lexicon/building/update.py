"""An update that counts everything, but embeds, judges and writes only what has changed."""

import shutil
from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from medsyn.lexicon.building.edges import NODES_EACH
from medsyn.lexicon.building.entries import Entries, Judged, Stored
from medsyn.lexicon.building.judging import types_of, with_senses
from medsyn.lexicon.building.lemmas import grown
from medsyn.lexicon.building.saving import Built, caveat_of, saving
from medsyn.lexicon.building.store_writer import Changes, change_store
from medsyn.lexicon.building.tabulate import Tabulated, phrase_spaces
from medsyn.lexicon.building.terms import FoundTerms, find_terms
from medsyn.lexicon.building.update_cache import UpdateCache, digests_of
from medsyn.lexicon.building.verdicts import redecided, rejudged
from medsyn.lexicon.concepts import Group
from medsyn.lexicon.decisions import Decisions
from medsyn.lexicon.scoring.reviewed import decided_pairs
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.build_config import BuildOptions
from medsyn.lexicon.storage.store import SenseRow, Store
from medsyn.lexicon.storage.table_file import ScorerState, load_table
from medsyn.lexicon.table.contexts import Contexts
from medsyn.lexicon.table.encoder import TermEncoder
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.spaces import Spaces
from medsyn.models.quick.phrases import QuickPhrases
from medsyn.support.arrays import Flags
from medsyn.support.collecting import seldom_collecting
from medsyn.support.storage import link_or_copy

MOST_NEW_TEXT = 0.1
"""Its share of all the text, past which all lemmas are judged again."""


def update_index(index: Path, shards: Shards, options: BuildOptions) -> Built | None:
    """Write a new build of `index` with its present model, or return None if all must be judged."""
    build, config = folder.current_build(index), options.config
    if not (basis := UpdateCache.load(build / folder.BASIS, options)):
        return None
    is_new = ~np.isin(shards.hashes, basis.known.notes)
    if shards.lengths[is_new].sum() > MOST_NEW_TEXT * shards.lengths.sum():
        return None
    if not (model := QuickPhrases.open(build / folder.MODEL)):
        return None
    groups = Decisions(index).groups().values()
    given = options.given(groups)
    with seldom_collecting(), closing(Store(build / folder.TERMS)) as store:
        found = find_terms(shards, options.vocabularies, given, config.min_notes, config.max_terms)
        digests = dict(zip(basis.known.keys, basis.known.digests.tolist(), strict=True))
        is_changed = digests_of(found) != [digests.get(key, -1) for key in found.keys]
        judged, saved = _judge(found, is_changed, groups, TermEncoder(model, []), basis, build)
        rows, fresh, now = store.sense_rows(), judged.tabulated.contexts.rows, datetime.now(UTC)
        dates = {each.key: each.added for each in rows}
        stored = _stored(rows, judged, is_changed, given)
        entries = Entries(
            judged, given, config.min_notes, lambda key: dates.get(key, now.isoformat()), stored
        )
        is_renumbered = list(config.shards) != shards.names[: len(config.shards)]
        gone = dates.keys() - entries.note_ids.keys()
        changes = Changes(store.path, gone, *_relinking(store, rows, entries), is_renumbered)
        with saving(index, entries, saved, options) as new:
            change_store(new / folder.TERMS, entries, caveat_of(found, saved), changes)
            shutil.copytree(build / folder.MODEL, new / folder.MODEL, copy_function=link_or_copy)
            _next(basis, UpdateCache.of(judged, options), fresh).save(new / folder.BASIS)
            store.close()  # or the earlier build could not be deleted everywhere
        return Built.of(entries, saved, dates)._replace(judged=len(fresh))


def _judge(
    found: FoundTerms,
    is_changed: Flags,
    groups: Collection[Group],
    encoder: TermEncoder,
    basis: UpdateCache,
    build: Path,
) -> tuple[Judged, ScorerState]:
    earlier = load_table(build / folder.JUDGE)
    old, judge = earlier.table, earlier.judge
    old.lemmas.rows = list(old.lemmas.rows)
    lemmas, lemma_of, changed = grown(found, is_changed, basis.known, old)
    decided = decided_pairs(groups, lemmas)
    fresh = np.array(sorted({*changed, *redecided(basis.verdicts, decided)}), dtype=np.int64)
    usage, meaning = phrase_spaces(lemmas, encoder, judge.projection, old)
    counts, around = found.counted.pooled(lemma_of, len(lemmas))
    contexts = Contexts(lemmas, counts, around, fresh, basis.fitted)
    order = np.arange(len(lemmas))
    order[fresh] = len(old.lemmas) + np.arange(len(fresh))
    both = zip(old.spaces, contexts.spaces(meaning, usage), strict=True)
    spaces = Spaces._make(map(QuantisedVectors.joined, both)).take(order)
    table = replace(
        old,
        lemmas=lemmas,
        spaces=spaces,
        counts=counts,
        knowledge=found.knowledge,
        definitions=found.definitions,
        terseness=found.terseness,
    )
    tabulated = Tabulated(table, lemma_of, contexts)
    types = np.append(basis.known.types, types_of(tabulated, encoder, judge))[order]
    saved, verdicts = rejudged(tabulated, found, decided, earlier, basis.verdicts)
    return with_senses(found, tabulated, verdicts, types), saved


def _stored(
    rows: list[SenseRow], judged: Judged, is_changed: Flags, given: Mapping[str, str]
) -> Stored:
    _, lemma_of, contexts = judged.tabulated
    holds = (~is_changed & ~np.isin(lemma_of, contexts.rows)).tolist()
    keys = {key for key, is_same in zip(judged.found.keys, holds, strict=True) if is_same}
    keys &= {each.key for each in rows}
    keys -= {e.key for e in rows if e.long_lemma >= 0 or given.get(e.key, e.text) != e.text}
    return Stored({(each.key, each.long_lemma): each.id for each in rows}, keys)


def _relinking(store: Store, rows: list[SenseRow], entries: Entries) -> tuple[set[int], Rows]:
    """The senses that are gone, and the lemmas whose links may be other than they were."""
    (ids, nodes, _), judged = entries.placed, entries.judged
    before = {each.id: each.lemma for each in rows}
    now = dict(zip(ids.tolist(), (nodes // NODES_EACH).tolist(), strict=True))
    moved = {lemma for _, lemma in before.items() ^ now.items()}
    moved.update(judged.tabulated.contexts.rows.tolist())
    sources = store.sources_of(each.id for each in rows if each.lemma in moved)
    leading = judged.links.leading_to(np.array(list(moved), dtype=np.int64)).tolist()
    relinked = {*moved, *leading, *map(before.__getitem__, sources)}
    return before.keys() - now.keys(), np.array(list(relinked), dtype=np.int64)


def _next(earlier: UpdateCache, basis: UpdateCache, fresh: Rows) -> UpdateCache:
    """`basis`, which remembers when its settled lemmas were judged."""
    judged_in, known = basis.known.judged_in.copy(), earlier.known
    settled = np.setdiff1d(np.arange(len(known.judged_in)), fresh)
    judged_in[settled] = known.judged_in[settled]
    return basis._replace(known=basis.known._replace(judged_in=judged_in, notes=known.notes))
