"""judge/ in a build: the judge and its table, from which an update or a query goes on."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, load_npz, save_npz

from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.storage.folder import KNOWLEDGE, reading
from medsyn.lexicon.storage.lemma_file import COLUMNS, EDGES, LEMMAS, StoredLemmas
from medsyn.lexicon.storage.lookup_file import LOOKUPS, LemmaCounts, Lookups
from medsyn.lexicon.table.table import PAIR_COUNTS, Pool, Table, no_counts
from medsyn.lexicon.terms.matching import Definition
from medsyn.support.arrays import Vectors
from medsyn.support.records_file import load_record, save_array, save_fields
from medsyn.support.storage import read_json, write_json

_SENSES = "senses.json"  # which only gives new terms more links, and so may be missing
_JUDGE, _SLOTS = "judge.safetensors", "slots.npz"


class ScorerState(NamedTuple):
    """What the scorer needs to go on from a build."""

    judge: Judge
    table: Table
    edges: csr_array
    """The first stage's probabilities of the likely pairs."""
    sense_scores: Mapping[tuple[int, int], float]
    """How surely the notes use each short form for each long form, by their rows."""


class _OfTable(NamedTuple):
    """What lemmas.npz has beside the lemmas."""

    closeness: Vectors
    axes: Vectors
    definitions: Sequence[Definition]
    has_own_encoder: bool
    terseness: float


_OF_TABLE = ("axes", "definitions", "has_own_encoder", "terseness")


def save_table(state: ScorerState, folder: Path, earlier: Path | None = None) -> None:
    """Write the judge, its table and the first stage's edges into a new folder beside the store.

    `earlier` is the folder of a table that this one extends, whose lookups save time.
    """
    table, lemmas = state.table, state.table.lemmas
    folder.mkdir()
    state.judge.save(folder / _JUDGE)
    table.knowledge.save(folder / KNOWLEDGE)
    stored = {
        "lines": list(map(json.dumps, lemmas.rows)),
        **{name: getattr(lemmas, name) for name in COLUMNS},
        "closeness": table.closeness(np.arange(len(lemmas))),
        **{name: getattr(table, name) for name in _OF_TABLE},
    }
    save_fields(folder / LEMMAS, stored)
    lookups = Lookups(folder, lemmas, table.knowledge)
    if earlier and (known := Lookups.open(earlier, load_record(earlier / LEMMAS, LemmaCounts))):
        lookups.reuse(known)
    lookups.save(folder / LOOKUPS)
    write_json(folder / _SENSES, [(*rows, score) for rows, score in state.sense_scores.items()])
    for name, vectors in {"pool": table.pool.vectors, **table.spaces._asdict()}.items():
        save_array(folder / f"{name}.npy", vectors.records[:])
    counts = {name: getattr(table.counts, name) for name in ("slots", *PAIR_COUNTS)}
    for name, matrix in {"edges": state.edges, **counts}.items():
        save_npz(folder / f"{name}.npz", matrix, compressed=False)


def load_table(folder: Path) -> ScorerState:
    """Load a build's judge and table, leaving the vectors on disk.

    The counts lack the shared notes, which a new term has none of, and the slots: see `with_slots`.
    """
    return with_judge(StoredLemmas(folder, whole=True))


def with_judge(stored: StoredLemmas) -> ScorerState:
    """Load the rest of a build's judge/ around its lemmas, as `load_table` gives it."""
    folder, lemmas = stored.folder, stored.lemmas
    with reading(folder):
        rest = load_record(folder / LEMMAS, _OfTable)
        edges = load_npz(folder / EDGES)
        pairs = {name: load_npz(folder / f"{name}.npz") for name in PAIR_COUNTS}
        senses = read_json(folder / _SENSES) if (folder / _SENSES).exists() else []
    fields = {name: getattr(rest, name) for name in _OF_TABLE}
    fields["definitions"] = list(map(Definition._make, rest.definitions))
    counts = no_counts(len(lemmas))._replace(**pairs)
    table = Table(lemmas, stored.spaces, counts, stored.knowledge, **fields)
    table.pool = Pool(lemmas.frequent, stored.vectors("pool", len(lemmas.frequent)))
    table.known_closeness = rest.closeness
    sense_scores = {(short, long): score for short, long, score in senses}
    return ScorerState(Judge.load(folder / _JUDGE), table, edges, sense_scores)


def with_slots(table: Table, folder: Path) -> Table:
    """Return the table with its counts of adjacent words loaded, which only senses need."""
    with reading(folder):
        return replace(table, counts=table.counts._replace(slots=load_npz(folder / _SLOTS)))
