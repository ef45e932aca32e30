"""Reads terms.sqlite: one build's terms, their senses, and each sense's ranked candidates."""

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
from medsyn.lexicon.storage.folder import PATIENTS, VECTORS, damaged, reading
from medsyn.lexicon.storage.schema import unpack_note_ids, unpack_trace
from medsyn.lexicon.terms.examples import Example
from medsyn.models.match_flags import MatchFlags
from medsyn.support.arrays import firsts
from medsyn.text.term_keys import term_key

PREDATES_JUDGE = "this index predates the judge. Run `medsyn build` again"
"""The caveat of a migrated index."""
_TERM = "key, text, notes, patients, added, wholeness"
_SENSE = (
    "id, long_form, examples, spelling, sense_notes, sense_patients, type, codes, lemma, long_lemma"
)
_SENSES = "senses JOIN terms USING (key)"
_IN_LIST = "IN (SELECT value FROM json_each(?))"


class SenseRow(NamedTuple):
    """What identifies a sense, with its number of notes and its term's text."""

    id: int
    key: str
    lemma: int
    long_lemma: int
    sense_notes: int
    text: str


class Store:
    """Reads terms.sqlite. Whatever is wrong with the file is raised as a UserError."""

    def __init__(self, path: Path) -> None:
        """Open the SQLite file for reading only."""
        self.path = path
        with self._decoding():
            address = f"{path.absolute().as_uri()}?immutable=1&mode=ro"
            self._database = sqlite3.connect(address, uri=True, check_same_thread=False)

    def close(self) -> None:
        self._database.close()

    def find(self, text: str) -> Term | None:
        """Look a term up, in another letter case if need be. Return None if the index lacks it."""
        key = term_key(text)
        query = f"SELECT {_TERM} FROM terms WHERE folded = ? ORDER BY key != ?, notes DESC"
        return next((Term(*row) for row in self._select(query, key.casefold(), key)), None)

    def terms(self) -> list[Term]:
        """Return all the index's terms."""
        return [Term(*row) for row in self._select(f"SELECT {_TERM} FROM terms")]

    def dates_added(self) -> dict[str, str]:
        """Return when each term was first indexed, by its key."""
        return dict(self._select("SELECT key, added FROM terms"))

    def spellings(self) -> list[tuple[int, str]]:
        """Return the id and the text of each sense."""
        return self._select("SELECT id, spelling FROM senses")

    def long_forms(self) -> list[str]:
        """Return the long forms of all the abbreviations' senses."""
        return [
            text for (text,) in self._select("SELECT long_form FROM senses WHERE long_form NOTNULL")
        ]

    def common_words(self, patients: int) -> list[tuple[str, int]]:
        """Return the key and the lemma of each one-word term that has at least so many patients.

        The commonest come first.
        """
        query = f"SELECT DISTINCT folded, lemma FROM {_SENSES} WHERE patients >= ?"
        return self._select(f"{query} AND NOT instr(key, ' ') ORDER BY notes DESC, key", patients)

    def senses_of(self, term: Term) -> list[Sense]:
        """Return a term's senses: the commonest first, and last the one with no long form."""
        return self._senses("key = ?", term.key)

    def senses_of_lemmas(self, rows: Iterable[int]) -> list[Sense]:
        """Return the senses of all the terms that have any of some lemmas, term by term."""
        return self._senses(f"lemma {_IN_LIST}", json.dumps(list(rows)))

    def senses(self, ids: Iterable[int]) -> list[Sense]:
        """Return the senses with some ids, term by term."""
        return self._senses(f"id {_IN_LIST}", json.dumps(list(ids)))

    def sense(self, sense_id: int) -> Sense:
        """Return the sense with the given id."""
        with self._decoding():
            return self._senses("id = ?", sense_id)[0]

    def sense_rows(self, lemmas: Iterable[int] | None = None) -> list[SenseRow]:
        """Return the ids, keys and lemmas of all senses, or of those of some lemmas."""
        query = f"SELECT {', '.join(SenseRow._fields)} FROM {_SENSES}"
        if lemmas is None:
            return list(map(SenseRow._make, self._select(query)))
        found = self._select(f"{query} WHERE lemma {_IN_LIST}", json.dumps(list(lemmas)))
        return list(map(SenseRow._make, found))

    def sources_of(self, targets: Iterable[int]) -> list[int]:
        """Return the ids of the senses that have a link to any of the `targets`."""
        query = f"SELECT json_group_array(DISTINCT source) FROM links WHERE target {_IN_LIST}"
        [(found,)] = self._select(query, json.dumps(list(targets)))  # at once, without the GIL
        return list(json.loads(found))

    def links(self, sense: Sense, with_traces: bool = False) -> list[Link]:
        """Return a sense's links to its candidates, best first, with their traces if asked."""
        trace = "trace" if with_traces and self.steps else "NULL"
        query = f"SELECT target, score, why, evidence, {trace} FROM links WHERE source = ?"
        links = []
        with self._decoding():
            for target, score, why, lines, packed in self._select(
                f"{query} ORDER BY rank", sense.id
            ):
                steps = unpack_trace(packed, self.steps) if packed else []
                links.append(
                    Link(target, float(score), MatchFlags(why), json.loads(lines or "[]"), steps)
                )
        return links

    def links_above(self, score: float, without: MatchFlags) -> Iterator[tuple[int, int, float]]:
        """Yield source, target and score of each link from `score` up with none of the flags."""
        query = "SELECT source, target, score FROM links WHERE score >= ? AND NOT why & ?"
        return iter(self._select(f"{query} ORDER BY source, rank", score, int(without)))

    def links_from(self, sources: Iterable[int], score: float) -> list[tuple[int, int, float]]:
        """Return source, target and score of each link of some senses, from `score` up."""
        query = f"SELECT source, target, score FROM links WHERE source {_IN_LIST} AND score >= ?"
        return self._select(query, json.dumps(list(sources)), score)

    def note_ids(self, sense: Sense) -> NDArray[np.int64]:
        """Return the numbers of the notes that use a term in the given sense."""
        query = f"SELECT coalesce(sense_note_ids, note_ids) FROM {_SENSES} WHERE id = ?"
        with self._decoding():
            [(packed,)] = self._select(query, sense.id)
            return unpack_note_ids(packed)

    @cached_property
    def steps(self) -> list[str]:
        """The names of the steps that the links' traces refer to. Empty if it keeps no traces."""
        if not self._select("SELECT 1 FROM sqlite_master WHERE name = 'steps'"):
            return []
        return [name for (name,) in self._select("SELECT name FROM steps ORDER BY number")]

    @cached_property
    def caveat(self) -> str | None:
        """Why the index's scores are not calibrated probabilities, or None if they are."""
        caveat: str | None = self._select("SELECT caveat FROM build")[0][0]
        return caveat

    @property
    def tells_senses_apart(self) -> bool:
        """Whether the build gave each occurrence of an abbreviation a sense. Format 1 did not."""
        return self.caveat != PREDATES_JUDGE

    @cached_property
    def vectors(self) -> NDArray[np.float16]:
        """The vector of each sense's meaning, by its id."""
        return self._load_array(VECTORS)

    def patients_in(self, note_ids: NDArray[np.int64]) -> int | None:
        """Count the patients of some notes, or return None if the index does not know them."""
        return None if self._patients is None else len(firsts(np.sort(self._patients[note_ids])))

    @cached_property
    def newest(self) -> str:
        """The time at which the index's latest term was added."""
        return str(self._select("SELECT max(added) FROM terms")[0][0])

    @cached_property
    def _patients(self) -> NDArray[np.uint32] | None:
        """The number of each note's patient, or None for a build that did not keep them."""
        return self._load_array(PATIENTS) if self.path.with_name(PATIENTS).exists() else None

    def _load_array(self, name: str) -> NDArray[Any]:
        """Memory-map a NumPy file of the same build, or raise a UserError if it is damaged."""
        with reading(self.path.with_name(name)) as path:
            return np.asarray(np.load(path, mmap_mode="r"))

    def _senses(self, condition: str, value: object) -> list[Sense]:
        """Return the senses that meet an SQL condition, by term and then the commonest first."""
        order = "key, long_form IS NULL, sense_notes DESC, id"
        query = f"SELECT {_SENSE}, {_TERM} FROM {_SENSES} WHERE {condition} ORDER BY {order}"
        with self._decoding():
            return list(map(_decode_sense, self._select(query, value)))

    def _select(self, query: str, *values: object) -> list[Any]:
        """Run an SQL query and return all its rows."""
        with self._decoding():
            return self._database.execute(query, values).fetchall()

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        """Turn an error in reading or decoding rows into a UserError about a damaged file."""
        try:
            yield
        except (sqlite3.DatabaseError, zlib.error, ValueError, TypeError, LookupError):
            raise damaged(self.path) from None


def _decode_sense(row: Sequence[Any]) -> Sense:
    """Make a `Sense`, with its term, from a row of the joined tables of senses and terms."""
    sense_id, long_form, examples, text, notes, patients, kind, codes, lemma, long, *term = row
    sentences = [Example(*each) for each in json.loads(examples)]
    return Sense(
        sense_id,
        Term(*term),
        long_form,
        sentences,
        text,
        notes,
        patients,
        kind,
        json.loads(codes),
        lemma,
        long,
    )
