"""judge/ in a build: what is needed to judge a phrase that the notes lack."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, load_npz, save_npz

from medsyn.lexicon.knowledge.records import Knowledge
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.storage.folder import KNOWLEDGE, damaged
from medsyn.lexicon.table.lemma_lines import LemmaLines
from medsyn.lexicon.table.lemmas import Lemmas, Rows
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.spaces import Spaces
from medsyn.lexicon.table.table import Table
from medsyn.lexicon.terms.cooccurrence import Cooccurrence
from medsyn.lexicon.terms.matching import Definition
from medsyn.support.arrays import Vectors
from medsyn.support.records_file import UNREADABLE, load_record, save_array, save_record

_PAIRS = ("listed", "bracketed", "adjacent")  # an unseen phrase shares no note
_JUDGE, _LEMMAS, _SLOTS = "judge.safetensors", "lemmas.npz", "slots.npz"


class ScorerState(NamedTuple):
    judge: Judge
    table: Table
    edges: csr_array
    """Of the first look."""
    pool: QuantisedVectors
    """The frequent lemmas in the joined space."""


class _Lemmas(NamedTuple):
    """With the lookups that would take a query seconds to work out."""

    lines: list[str]
    keys: list[str]
    bags: list[str]
    notes: Rows
    occurrences: Vectors
    is_word: NDArray[np.bool_]
    closeness: Vectors
    axes: Vectors
    definitions: Sequence[Definition]
    has_own_encoder: bool
    terseness: float


_LOOKUPS = _Lemmas._fields[1:6]


def save_table(saved: ScorerState, folder: Path) -> None:
    (judge, table, edges, pool), lemmas = saved, saved.table.lemmas
    folder.mkdir()
    judge.save(folder / _JUDGE)
    table.knowledge.save(folder / KNOWLEDGE)
    rows = [list(map(json.dumps, lemmas.rows)), *(getattr(lemmas, name) for name in _LOOKUPS)]
    rest = table.axes, table.definitions, table.has_own_encoder, table.terseness
    closeness = table.closeness(np.arange(len(lemmas)))
    save_record(folder / _LEMMAS, _Lemmas._make([*rows, closeness, *rest]))
    for name, vectors in {"pool": pool, **table.spaces._asdict()}.items():
        save_array(folder / f"{name}.npy", vectors.records)
    counts = {name: getattr(table.counts, name) for name in ("slots", *_PAIRS)}
    for name, matrix in {"edges": edges, **counts}.items():
        save_npz(folder / f"{name}.npz", matrix, compressed=False)


def load_table(folder: Path) -> ScorerState:
    """Its counts lack the slots: see `with_slots`."""
    with _reading(folder):
        stored = load_record(folder / _LEMMAS, _Lemmas)
        lookups = {name: getattr(stored, name) for name in _LOOKUPS}
        lemmas = Lemmas.known(LemmaLines(stored.lines), **lookups)
        files = (folder / f"{name}.npy" for name in ("pool", *Spaces._fields))
        pool, *spaces = (
            QuantisedVectors(np.asarray(np.load(each, mmap_mode="r"))) for each in files
        )
        edges, *pairs = (load_npz(folder / f"{name}.npz") for name in ("edges", *_PAIRS))
        knowledge = Knowledge.load(folder / KNOWLEDGE)
    if len(pool) != len(lemmas.frequent) or {len(each) for each in spaces} != {len(lemmas)}:
        raise damaged(folder)
    counts = Cooccurrence(*[csr_array((len(lemmas), 1))] * 3, *pairs)
    definitions, facts = list(map(Definition._make, stored.definitions)), stored[-2:]
    table = Table(lemmas, Spaces._make(spaces), counts, knowledge, definitions, *facts, stored.axes)
    table.known_closeness = stored.closeness
    return ScorerState(Judge.load(folder / _JUDGE), table, edges, pool)


def with_slots(table: Table, folder: Path) -> Table:
    """They are large, and only needed to tell senses apart."""
    with _reading(folder):
        return replace(table, counts=table.counts._replace(slots=load_npz(folder / _SLOTS)))


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (*UNREADABLE, OSError):
        raise damaged(folder) from None
