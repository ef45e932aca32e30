"""The tables of terms.sqlite, and how their binary columns are packed."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

TABLES = """
    CREATE TABLE IF NOT EXISTS terms (
        key TEXT PRIMARY KEY, text TEXT, notes INTEGER, patients INTEGER, added TEXT,
        wholeness REAL,
        folded TEXT,   -- the key without any capitals
        note_ids BLOB  -- gaps between the notes' numbers, as little-endian uint32, deflated
    );
    CREATE TABLE IF NOT EXISTS senses (  -- an update can leave gaps in their ids
        id INTEGER PRIMARY KEY, key TEXT, long_form TEXT,
        examples TEXT,  -- JSON: [before, term, after, above] for each; the last may be missing
        spelling TEXT, sense_notes INTEGER, sense_patients INTEGER, type TEXT,
        codes TEXT,     -- JSON
        lemma INTEGER, long_lemma INTEGER,
        sense_note_ids BLOB  -- NULL where they are all the term's
    );
    CREATE TABLE IF NOT EXISTS links (
        source INTEGER, rank INTEGER, target INTEGER, score REAL, why INTEGER,
        evidence TEXT,  -- JSON, or NULL
        trace BLOB,     -- a step's number and a float16, for each step that changed the score
        PRIMARY KEY (source, rank)
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS steps (number INTEGER PRIMARY KEY, name TEXT);
    CREATE TABLE IF NOT EXISTS build (caveat TEXT);  -- why the scores are not calibrated, or NULL
    PRAGMA user_version = 2;
"""
INDEXES = """
    CREATE INDEX IF NOT EXISTS terms_by_folded ON terms (folded);
    CREATE INDEX IF NOT EXISTS senses_by_key ON senses (key);
    CREATE INDEX IF NOT EXISTS senses_by_lemma ON senses (lemma);
"""
_CACHE_KILOBYTES = 32_000
_VALUES_AT_ONCE = 999  # which any SQLite takes in one statement, twice as fast as row by row
_STEP = np.dtype([("number", "u1"), ("score", "<f2")])


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a store for writing. It needs no journal: nothing reads an unfinished build."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
        database.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        yield database


def insert(database: sqlite3.Connection, table: str, rows: Iterable[Sequence[object]]) -> None:
    """Insert whole rows into a table, replacing any with the same primary key.

    Empty `evidence` is stored as NULL, since `sqlite3` takes far longer to bind a None than a text.
    """
    columns = [each[0] for each in database.execute(f"SELECT * FROM {table} LIMIT 0").description]
    places = ", ".join("nullif(?, '')" if name == "evidence" else "?" for name in columns)
    rows = iter(rows)
    while values := list(chain.from_iterable(islice(rows, _VALUES_AT_ONCE // len(columns)))):
        many = ", ".join([f"({places})"] * (len(values) // len(columns)))
        database.execute(f"REPLACE INTO {table} VALUES {many}", values)


def pack_note_ids(note_ids: NDArray[np.integer]) -> bytes:
    """Compress ascending numbers of notes into bytes, as the gaps between them."""
    gaps = note_ids.astype("<u4")
    gaps[1:] -= gaps[:-1].copy()
    return zlib.compress(gaps.tobytes(), 1)


def unpack_note_ids(packed: bytes) -> NDArray[np.int64]:
    """Restore the numbers of notes from the bytes that `pack_note_ids` made."""
    return np.frombuffer(zlib.decompress(packed), "<u4").cumsum(dtype=np.int64)


def pack_traces(trace: NDArray[np.float16]) -> list[bytearray]:
    """Pack each link's trace into bytes: its first score, and each step that changed it."""
    bits = trace.view(np.uint16)  # which NumPy compares far more quickly
    is_missing = bits & 0x7FFF > 0x7C00
    scores = bits * ~is_missing  # a link that the judge never scored starts from 0
    is_kept = np.c_[~is_missing[:, 0], scores[:, 1:] != scores[:, :-1]]
    cells = np.flatnonzero(is_kept)
    links, numbers = np.divmod(cells, trace.shape[1])
    steps = np.empty(len(cells), _STEP)
    steps["number"], steps["score"] = numbers, trace.take(cells)
    ends = (np.bincount(links, minlength=len(trace)).cumsum() * _STEP.itemsize).tolist()
    packed = bytearray(steps.tobytes())  # which `sqlite3` binds more quickly than bytes
    return [packed[start:end] for start, end in pairwise([0, *ends])]


def unpack_trace(packed: bytes | bytearray, names: Sequence[str]) -> list[tuple[str, float]]:
    """Return the name of each step in a packed trace, with the score after that step."""
    return [(names[number], score) for number, score in np.frombuffer(packed, _STEP).tolist()]
