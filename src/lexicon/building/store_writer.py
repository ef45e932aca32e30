"""Writes terms.sqlite, as a changed copy of the earlier one or of an empty one."""

import json
import shutil
import sqlite3
from collections.abc import Collection
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from medsyn.lexicon.building.entries import Entries
from medsyn.lexicon.scoring.rules import STEPS
from medsyn.lexicon.storage.schema import (
    INDEXES,
    TABLES,
    insert,
    pack_note_ids,
    pack_traces,
    writing,
)
from medsyn.lexicon.storage.store import Store
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.spaces import in_blocks
from medsyn.support.arrays import places_within
from medsyn.support.progress import progress


def write_store(
    path: Path, entries: Entries, caveat: str | None, earlier: Path | None, is_renumbered: bool
) -> None:
    """Write the store of a build: copy the `earlier` one if given, and put in what has changed.

    `is_renumbered` says that notes were dropped, so that the others have new numbers.
    """
    relinked = _rows_to_relink(entries, earlier)
    if earlier:
        shutil.copyfile(earlier, path)
    with writing(path) as database:
        database.executescript(f"{TABLES} DELETE FROM build; DELETE FROM steps;")
        insert(database, "build", [(caveat,)])
        insert(database, "steps", enumerate(STEPS))
        _delete_outdated(database, entries, relinked)
        if is_renumbered:
            packed = ((pack_note_ids(ids), key) for key, ids in entries.note_ids.items())
            database.executemany("UPDATE terms SET note_ids = ? WHERE key = ?", packed)
        _write_senses(database, entries)
        _write_links(database, entries, relinked)
        database.executescript(INDEXES)
    if is_renumbered:  # a replaced note's sentences may be left in unused space
        with writing(changed := path.rename(path.with_suffix(".changed"))) as database:
            database.execute("VACUUM INTO ?", [str(path.absolute())])
        changed.unlink()


def _rows_to_relink(entries: Entries, earlier: Path | None) -> Rows:
    """Return the lemmas whose links must be written: those that changed, or link to such."""
    if not earlier:
        return entries.nodes.rows
    before = {each.id: each.lemma for each in entries.stored}
    now = dict(zip(entries.nodes.ids.tolist(), entries.nodes.rows.tolist(), strict=True))
    moved = {lemma for _, lemma in before.items() ^ now.items()} | entries.judged.changed.fresh
    with closing(Store(earlier)) as store:
        led_there = store.sources_of(each.id for each in entries.stored if each.lemma in moved)
    leading = entries.judged.links.leading_to(np.array(list(moved), dtype=np.int64)).tolist()
    return np.array([*moved, *leading, *(before[each] for each in led_there)], dtype=np.int64)


def _delete_outdated(database: sqlite3.Connection, entries: Entries, relinked: Rows) -> None:
    """Delete the stored terms and senses that are gone, and the links that will be written anew."""
    rows = set(relinked.tolist())
    outdated: dict[str, Collection[object]] = {
        "terms WHERE key": {each.key for each in entries.stored} - entries.note_ids.keys(),
        "senses WHERE id": {each.id for each in entries.stored} - entries.meant.keys(),
        "links WHERE source": sorted(each.id for each in entries.stored if each.lemma in rows),
    }
    for place, values in outdated.items():
        database.executemany(f"DELETE FROM {place} = ?", zip(values))


def _write_senses(database: sqlite3.Connection, entries: Entries) -> None:
    """Insert or replace the rows of the new and changed terms, and of their senses."""
    terms = ((*t, t.key.casefold(), pack_note_ids(entries.note_ids[t.key])) for t in entries.terms)
    insert(database, "terms", terms)
    senses = (
        (
            *(sense.id, sense.term.key, sense.long_form, json.dumps(own.examples)),
            *(sense.text, sense.notes, sense.patients, sense.type, json.dumps(sense.codes)),
            *(sense.lemma, sense.long_lemma),
            None if sense.notes == sense.term.notes else pack_note_ids(own.note_ids),
        )
        for sense, own in progress(entries.senses, "Writing terms", "senses")
    )
    insert(database, "senses", senses)


def _write_links(database: sqlite3.Connection, entries: Entries, rows: Rows) -> None:
    """Insert the ranked links from every sense of some lemmas, a block of lemmas at a time."""
    by_id = entries.nodes.rows[np.argsort(entries.nodes.ids)]  # the order of SQLite's table
    by_id = by_id[np.sort(np.unique(by_id, return_index=True)[1])]
    blocks, workers = in_blocks(by_id[np.isin(by_id, rows)]), entries.judged.found.shards.workers
    step = partial(entries.judged.links.between, entries.nodes)
    for links in workers.local.map(step, blocks, "Writing links", len(blocks)):
        ranks = places_within(links.sources)
        numbers = links.sources, ranks, links.targets, links.scores, links.flags
        evidence = [json.dumps(lines) if lines else "" for lines in links.evidence.tolist()]
        columns = *(each.tolist() for each in numbers), evidence, pack_traces(links.trace)
        insert(database, "links", zip(*columns, strict=True))
