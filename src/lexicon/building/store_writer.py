"""Writes terms.sqlite, as a changed copy of the earlier one or of an empty one."""

import json
import sqlite3
from collections.abc import Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from shutil import copyfile

import numpy as np

from medsyn.lexicon.building.entries import Entries
from medsyn.lexicon.building.link_digests import LinkDigests
from medsyn.lexicon.scoring.rules import STEPS
from medsyn.lexicon.storage import folder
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


class StoreWriter:
    """Writes the store of a `build`, and the digests of its links.

    That of an `earlier` build is large, so copying it starts at once, `beside` the caller's work.
    """

    def __init__(self, build: Path, earlier: Path | None, beside: Executor) -> None:
        self._build, self._earlier, self._path = build, earlier, build / folder.TERMS
        self._copying = earlier and beside.submit(copyfile, earlier / folder.TERMS, self._path)

    def write(self, entries: Entries, caveat: str | None, is_renumbered: bool) -> None:
        """Write what has changed. `is_renumbered` says that notes were dropped before others."""
        if self._copying:
            self._copying.result()
        is_renumbered = is_renumbered and self._earlier is not None
        digests = LinkDigests(self._earlier and self._earlier / folder.UPDATE_CACHE)
        with writing(self._path) as database, ThreadPoolExecutor(1) as beside:
            relinking = beside.submit(_rows_to_relink, entries, self._earlier)  # a long scan
            database.executescript(f"{TABLES} DELETE FROM build; DELETE FROM steps;")
            insert(database, "build", [(caveat,)])
            insert(database, "steps", enumerate(STEPS))
            if is_renumbered:
                packed = ((pack_note_ids(ids), key) for key, ids in entries.note_ids.items())
                database.executemany("UPDATE terms SET note_ids = ? WHERE key = ?", packed)
            _write_senses(database, entries)
            _write_links(database, entries, relinking.result(), digests)
            database.executescript(INDEXES)
        if is_renumbered:
            _vacuum(self._path)
        digests.save(self._build / folder.UPDATE_CACHE)


def _vacuum(path: Path) -> None:
    """Write a store anew, since a replaced note's sentences may be left in its unused space."""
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
    moved |= entries.judged.links.senses.keys() - entries.judged.by_sense.settled
    with closing(Store(earlier / folder.TERMS)) as store:
        led_there = store.sources_of(each.id for each in entries.stored if each.lemma in moved)
    leading = entries.judged.links.leading_to(np.array(list(moved), dtype=np.int64)).tolist()
    return np.array([*moved, *leading, *(before[each] for each in led_there)], dtype=np.int64)


def _delete(
    database: sqlite3.Connection, place: str, values: Iterable[str] | Iterable[int]
) -> None:
    """Delete the rows that have any of some values, given a place such as "senses WHERE id"."""
    database.executemany(f"DELETE FROM {place} = ?", zip(sorted(values)))


def _write_senses(database: sqlite3.Connection, entries: Entries) -> None:
    """Delete the terms and senses that are gone, and write those that are new or changed."""
    stored = entries.stored
    _delete(database, "terms WHERE key", {each.key for each in stored} - entries.note_ids.keys())
    _delete(database, "senses WHERE id", {each.id for each in stored} - entries.meant.keys())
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


def _write_links(
    database: sqlite3.Connection, entries: Entries, rows: Rows, digests: LinkDigests
) -> None:
    """Rank the links from every sense of some lemmas, and write those that differ, in blocks."""
    wanted = set(rows.tolist())
    relinked = sorted(each.id for each in entries.stored if each.lemma in wanted)
    sizes = np.zeros(max([*relinked, *entries.meant]) + 1, np.int64)  # by a sense's id
    by_id = entries.nodes.rows[np.argsort(entries.nodes.ids)]  # the order of SQLite's table
    by_id = by_id[np.sort(np.unique(by_id, return_index=True)[1])]
    blocks, workers = in_blocks(by_id[np.isin(by_id, rows)]), entries.judged.found.shards.workers
    step = partial(entries.judged.links.between, entries.nodes)
    for links in workers.local.map(step, blocks, "Writing links", len(blocks)):
        ranks = places_within(links.sources)
        np.add.at(sizes, links.sources, 1)
        evidence = [json.dumps(lines) if lines else "" for lines in links.evidence.tolist()]
        some = np.flatnonzero(digests.add(links, ranks, evidence))
        numbers = links.sources, ranks, links.targets, links.scores, links.flags
        columns = [each[some].tolist() for each in numbers]
        columns += [evidence[at] for at in some.tolist()], pack_traces(links.trace.take(some, 0))
        insert(database, "links", zip(*columns, strict=True))
    past_the_end = ((source, int(sizes[source])) for source in relinked)
    database.executemany("DELETE FROM links WHERE source = ? AND rank >= ?", past_the_end)
    digests.forget(relinked)
