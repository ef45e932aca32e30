"""Writes terms.sqlite: a new one, or a changed copy of the last."""

import json
import shutil
import sqlite3
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from medsyn.lexicon.building.edges import NODES_EACH
from medsyn.lexicon.building.entries import Entries
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.spaces import in_blocks
from medsyn.support.arrays import Integers, places_within
from medsyn.support.progress import progress

_CACHE_KILOBYTES = 32_000
_SCHEMA = """
    CREATE TABLE terms (
        key TEXT PRIMARY KEY, text TEXT, notes INTEGER, patients INTEGER, added TEXT,
        wholeness REAL,
        folded TEXT,   -- the key without any capitals
        note_ids BLOB  -- gaps between the notes' numbers, as little-endian uint32, deflated
    );
    CREATE TABLE senses (  -- an update can leave gaps in their ids
        id INTEGER PRIMARY KEY, key TEXT, long_form TEXT,
        examples TEXT,  -- JSON: [before, term, after] for each
        spelling TEXT, sense_notes INTEGER, sense_patients INTEGER, type TEXT,
        codes TEXT,     -- JSON
        lemma INTEGER, long_lemma INTEGER,
        sense_note_ids BLOB  -- NULL where they are all the term's
    );
    CREATE TABLE links (
        source INTEGER, rank INTEGER, target INTEGER, score REAL, why INTEGER,
        evidence TEXT,  -- JSON, or NULL
        PRIMARY KEY (source, rank)
    ) WITHOUT ROWID;
    CREATE TABLE build (caveat TEXT);  -- why the scores are not calibrated, or NULL
    PRAGMA user_version = 2;
"""
_INDEXES = """
    CREATE INDEX terms_by_folded ON terms (folded);
    CREATE INDEX senses_by_key ON senses (key);
    CREATE INDEX senses_by_lemma ON senses (lemma);
"""


class Changes(NamedTuple):
    """What an update does to the store at `path`, besides writing its entries."""

    path: Path
    gone_terms: Collection[str]
    gone_senses: Collection[int]
    relinked: Rows
    """The lemmas whose senses get their links anew."""
    are_notes_renumbered: bool


def write_store(path: Path, entries: Entries, caveat: str | None) -> None:
    with _opened(path) as database:
        database.executescript(_SCHEMA)
        database.execute("INSERT INTO build VALUES (?)", [caveat])
        _write(database, entries, np.arange(len(entries.judged.tabulated.table.lemmas)))
        database.executescript(_INDEXES)


def change_store(path: Path, entries: Entries, caveat: str | None, changes: Changes) -> None:
    shutil.copyfile(changes.path, path)
    ids, nodes, _ = entries.placed
    unlinked = [*changes.gone_senses, *ids[np.isin(nodes // NODES_EACH, changes.relinked)].tolist()]
    with _opened(path) as database:
        database.execute("UPDATE build SET caveat = ?", [caveat])
        database.executemany("DELETE FROM terms WHERE key = ?", zip(changes.gone_terms))
        database.executemany("DELETE FROM senses WHERE id = ?", zip(changes.gone_senses))
        database.executemany("DELETE FROM links WHERE source = ?", zip(sorted(unlinked)))
        if changes.are_notes_renumbered:
            packed = ((_pack(note_ids), key) for key, note_ids in entries.note_ids.items())
            database.executemany("UPDATE terms SET note_ids = ? WHERE key = ?", packed)
        _write(database, entries, changes.relinked)
    if changes.are_notes_renumbered:  # a replaced note's sentences may be left in unused space
        with _opened(changed := path.rename(path.with_suffix(".changed"))) as database:
            database.execute("VACUUM INTO ?", [str(path.absolute())])
        changed.unlink()


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """It needs no journal, since nothing reads a build before it is whole."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
        database.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        yield database


def _write(database: sqlite3.Connection, entries: Entries, linked: Rows) -> None:
    terms = ((*t, t.key.casefold(), _pack(entries.note_ids[t.key])) for t in entries.terms)
    database.executemany("REPLACE INTO terms VALUES (?, ?, ?, ?, ?, ?, ?, ?)", terms)
    senses = (
        (
            *(sense.id, sense.term.key, sense.long_form, json.dumps(found.examples)),
            *(sense.text, sense.notes, sense.patients, sense.type, json.dumps(sense.codes)),
            *(sense.lemma, sense.long_lemma),
            None if sense.notes == sense.term.notes else _pack(found.note_ids),
        )
        for sense, found in progress(entries.senses, "Writing terms", "senses")
    )
    database.executemany("REPLACE INTO senses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", senses)
    # In the order of their senses' ids, which is that of the table.
    ids, nodes, _ = entries.placed
    by_id = nodes[np.argsort(ids)] // NODES_EACH
    by_id = by_id[np.sort(np.unique(by_id, return_index=True)[1])]
    for rows in progress(in_blocks(by_id[np.isin(by_id, linked)]), "Writing links", "parts"):
        sources, targets, scores, _, flags, evidence = entries.links(rows)
        numbers = (e.tolist() for e in (sources, places_within(sources), targets, scores, flags))
        proofs = [json.dumps(lines) if lines else None for lines in evidence.tolist()]
        links = zip(*numbers, proofs, strict=True)
        database.executemany("INSERT INTO links VALUES (?, ?, ?, ?, ?, ?)", links)


def _pack(note_ids: Integers) -> bytes:
    gaps = note_ids.astype("<u4")
    gaps[1:] -= gaps[:-1].copy()
    return zlib.compress(gaps.tobytes(), 1)
