"""terms.sqlite: one build's terms, their senses, and each sense's ranked candidates.

`indexing/store_writer.py` has the schema.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.records import Link, Sense, Term
from medsyn.lexicon.storage.folder import PATIENTS, VECTORS, damaged
from medsyn.lexicon.terms.examples import Example
from medsyn.models.match_flags import MatchFlags
from medsyn.support.records_file import UNREADABLE
from medsyn.text.term_keys import term_key

_TERM = "key, text, notes, patients, added, wholeness"
# By whether the index is judged. Format 1 has no `user_version`, and lacks the later columns.
_SENSE = {
    True: "0, spelling, sense_notes, sense_patients, type, codes, lemma, long_lemma",
    False: "doubt, text, notes, patients, NULL, '[]', -1, -1",
}
_FORMAT_1_CAVEAT = "this index predates the judge. Run `medsyn build` again"


class SenseRow(NamedTuple):
    """What identifies a sense, with its term's text and date."""

    id: int
    key: str
    lemma: int
    long_lemma: int
    text: str
    added: str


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
        """The commonest first, and last the one with no long form."""
        senses = self._senses("key = ?", term.key)
        return _in_order(senses) if self.is_judged else senses

    def sense(self, sense_id: int) -> Sense:
        with self._decoding():
            return self._senses("id = ?", sense_id)[0]

    def sense_terms(self) -> list[Term]:
        """Each sense's term, in the order of their ids. Only in format 1 have those no gaps."""
        query = f"SELECT {_TERM} FROM senses JOIN terms USING (key) ORDER BY id"
        return [Term(*row) for row in self._rows(query)]

    def sense_rows(self) -> list[SenseRow]:
        query = f"SELECT {', '.join(SenseRow._fields)} FROM senses JOIN terms USING (key)"
        return list(map(SenseRow._make, self._rows(query)))

    def sources_of(self, targets: Iterable[int]) -> list[int]:
        """The senses that have a link to any of them."""
        query = "SELECT DISTINCT source FROM links WHERE target IN (SELECT value FROM json_each(?))"
        return [source for (source,) in self._rows(query, json.dumps(list(targets)))]

    def senses_of_lemma(self, row: int) -> list[Sense]:
        """Those of one term after another."""
        return _in_order(self._senses("lemma = ?", row))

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
        except UNREADABLE:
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


def _in_order(senses: list[Sense]) -> list[Sense]:
    return sorted(senses, key=lambda each: (each.term.key, not each.long_form, -each.notes))
