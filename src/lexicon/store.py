"""terms.sqlite: one build's terms, their senses, and each sense's ranked candidates."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.folder import PATIENTS, VECTORS, damaged
from medsyn.lexicon.records import Link, Sense, Term
from medsyn.lexicon.terms.examples import Example
from medsyn.models.match_flags import MatchFlags
from medsyn.text.term_keys import term_key

_SCHEMA = """
    CREATE TABLE terms (
        key TEXT PRIMARY KEY, text TEXT, notes INTEGER, patients INTEGER, added TEXT,
        wholeness REAL,
        folded TEXT,   -- the key without any capitals
        note_ids BLOB  -- gaps between the notes' numbers, as little-endian uint32, deflated
    );
    CREATE TABLE senses (  -- those of a term by their notes, and last the one with no long form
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
    CREATE INDEX terms_by_folded ON terms (folded);
    CREATE INDEX senses_by_key ON senses (key);
    CREATE INDEX senses_by_lemma ON senses (lemma);
    PRAGMA user_version = 2;
"""
_TERM = "key, text, notes, patients, added, wholeness"
# By whether the index is judged. Format 1 has no `user_version`, and lacks the later columns.
_SENSE = {
    True: "0, spelling, sense_notes, sense_patients, type, codes, lemma, long_lemma",
    False: "doubt, text, notes, patients, NULL, '[]', -1, -1",
}
_FORMAT_1_CAVEAT = "this index predates the judge. Run `medsyn build` again"


class Entry(NamedTuple):
    """A sense as it is written."""

    sense: Sense
    note_ids: NDArray[np.integer[Any]]
    links: Sequence[Link]


def write_store(
    path: Path,
    note_ids: Mapping[Term, NDArray[np.integer[Any]]],
    entries: Iterable[Entry],
    caveat: str | None,
) -> None:
    """Write terms.sqlite, with the terms that are the keys of `note_ids`."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("PRAGMA journal_mode = OFF;" + _SCHEMA)
        database.execute("INSERT INTO build VALUES (?)", [caveat])
        database.executemany(
            "INSERT INTO terms VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            ((*term, term.key.casefold(), _pack(note_ids[term])) for term in sorted(note_ids)),
        )
        for sense, own_notes, links in entries:
            database.execute(
                "INSERT INTO senses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    *(sense.id, sense.term.key, sense.long_form, json.dumps(sense.examples)),
                    *(sense.text, sense.notes, sense.patients, sense.type, json.dumps(sense.codes)),
                    *(sense.lemma, sense.long_lemma),
                    None if sense.notes == sense.term.notes else _pack(own_notes),
                ),
            )
            database.executemany(
                "INSERT INTO links VALUES (?, ?, ?, ?, ?, ?)",
                (
                    (sense.id, rank, target, score, int(why), json.dumps(proof) if proof else None)
                    for rank, (target, score, why, proof) in enumerate(links)
                ),
            )


class Store:
    """Reads terms.sqlite."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            address = f"{path.absolute().as_uri()}?immutable=1&mode=ro"
            self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        except sqlite3.DatabaseError:
            raise damaged(path) from None

    def close(self) -> None:
        self._database.close()

    def find(self, text: str) -> Term | None:
        """Look a term up, in another letter case if need be."""
        key = term_key(text)
        query = f"SELECT {_TERM} FROM terms WHERE folded = ? ORDER BY key != ?, notes DESC"
        return next((Term(*row) for row in self._rows(query, key.casefold(), key)), None)

    def terms(self) -> list[Term]:
        return [Term(*row) for row in self._rows(f"SELECT {_TERM} FROM terms")]

    def senses_of(self, term: Term) -> list[Sense]:
        return self._senses("key = ?", term.key)

    def sense(self, sense_id: int) -> Sense:
        with self._decoding():
            return self._senses("id = ?", sense_id)[0]

    def sense_terms(self) -> list[Term]:
        """Each sense's term, by id."""
        query = f"SELECT {_TERM} FROM senses JOIN terms USING (key) ORDER BY id"
        return [Term(*row) for row in self._rows(query)]

    def senses_of_lemma(self, row: int) -> list[Sense]:
        return self._senses("lemma = ?", row)

    def links(self, sense: Sense) -> list[Link]:
        evidence = "evidence" if self.is_judged else "NULL"
        query = f"SELECT target, score, why, {evidence} FROM links WHERE source = ? ORDER BY rank"
        with self._decoding():
            return [
                Link(target, float(score), MatchFlags(why), json.loads(proof or "[]"))
                for target, score, why, proof in self._rows(query, sense.id)
            ]

    def links_above(self, score: float, without: MatchFlags) -> Iterator[tuple[int, int, float]]:
        """Source, target and score, in the order of each source's ranking."""
        query = "SELECT source, target, score FROM links WHERE score >= ? AND NOT why & ?"
        return iter(self._rows(f"{query} ORDER BY source, rank", score, int(without)))

    def note_ids(self, sense: Sense) -> NDArray[np.int64]:
        column = "coalesce(sense_note_ids, note_ids)" if self.is_judged else "note_ids"
        query = f"SELECT {column} FROM senses JOIN terms USING (key) WHERE id = ?"
        with self._decoding():
            [(packed,)] = self._rows(query, sense.id)
            return np.frombuffer(zlib.decompress(packed), "<u4").cumsum(dtype=np.int64)

    @cached_property
    def is_judged(self) -> bool:
        """Whether a judge scored it, which holds from format 2."""
        return bool(self._rows("PRAGMA user_version")[0][0])

    @cached_property
    def caveat(self) -> str | None:
        """Why its scores are no calibrated probabilities, if they are not."""
        return self._rows("SELECT caveat FROM build")[0][0] if self.is_judged else _FORMAT_1_CAVEAT

    @cached_property
    def vectors(self) -> NDArray[np.float16]:
        """(senses, features)"""
        return self._array(VECTORS)

    def patients_in(self, note_ids: NDArray[np.int64]) -> int | None:
        """None for a build that did not keep each note's patient."""
        return None if self._patients is None else len(np.unique(self._patients[note_ids]))

    @cached_property
    def newest(self) -> str:
        """When its latest term was added."""
        return str(self._rows("SELECT max(added) FROM terms")[0][0])

    @cached_property
    def _patients(self) -> NDArray[np.uint32] | None:
        return self._array(PATIENTS) if self.path.with_name(PATIENTS).exists() else None

    def _array(self, name: str) -> NDArray[Any]:
        try:
            return np.asarray(np.load(self.path.with_name(name), mmap_mode="r"))
        except (ValueError, EOFError, SyntaxError, TokenError, TypeError, FileNotFoundError):
            raise damaged(self.path.with_name(name)) from None

    def _senses(self, condition: str, value: object) -> list[Sense]:
        columns = f"id, long_form, examples, {_SENSE[self.is_judged]}, {_TERM}"
        query = f"SELECT {columns} FROM senses JOIN terms USING (key) WHERE {condition} ORDER BY id"
        with self._decoding():
            return list(map(_sense, self._rows(query, value)))

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._decoding():
            return self._database.execute(query, values).fetchall()

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        """SQLite checks its pages' structure, but not what a row holds."""
        try:
            yield
        except (sqlite3.DatabaseError, zlib.error, ValueError, TypeError, LookupError):
            raise damaged(self.path) from None


def _sense(row: Sequence[Any]) -> Sense:
    sense_id, long_form, examples, penalty, text, notes, patients, kind, codes, *rest = row
    return Sense(
        *(sense_id, Term(*rest[2:]), long_form, [Example(*each) for each in json.loads(examples)]),
        *(penalty, text, notes, patients, kind, json.loads(codes), rest[0], rest[1]),
    )


def _pack(note_ids: NDArray[np.integer[Any]]) -> bytes:
    gaps = note_ids.astype("<u4")
    gaps[1:] -= gaps[:-1].copy()
    return zlib.compress(gaps.tobytes(), 1)
