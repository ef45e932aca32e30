"""judge/ in a build: what is needed to judge a phrase that the notes lack."""

import gzip
import json
import zlib
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, load_npz, save_npz

from medsyn.lexicon.folder import KNOWLEDGE, damaged
from medsyn.lexicon.knowledge.records import Knowledge
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.scoring.lemmas import Lemma, Lemmas
from medsyn.lexicon.scoring.spaces import Spaces, in_blocks, unit
from medsyn.lexicon.scoring.table import Table
from medsyn.lexicon.terms.cooccurrence import Cooccurrence
from medsyn.lexicon.terms.sample import Definition
from medsyn.models.vectors import Vectors

_COUNTS = ("slots", "listed", "bracketed", "adjacent")  # an unseen phrase shares no note
_JUDGE, _LEMMAS, _SPACES = "judge.safetensors", "lemmas.json.gz", "spaces.npz"


class Saved(NamedTuple):
    judge: Judge
    table: Table
    edges: csr_array
    """Of the first look."""


def save_table(saved: Saved, folder: Path) -> None:
    judge, table, edges = saved
    folder.mkdir()
    judge.save(folder / _JUDGE)
    table.knowledge.save(folder / KNOWLEDGE)
    content = [table.lemmas.rows, table.definitions, table.has_own_encoder, table.terseness]
    (folder / _LEMMAS).write_bytes(gzip.compress(json.dumps(content).encode(), compresslevel=3))
    blocks = in_blocks(np.arange(len(table.lemmas)))
    arrays = {
        name: np.vstack([_directions(each[rows]) for rows in blocks])
        for name, each in table.spaces._asdict().items()
    }
    np.savez(folder / _SPACES, allow_pickle=False, axes=table.axes, **arrays)
    for name, matrix in {"edges": edges, **{n: getattr(table.counts, n) for n in _COUNTS}}.items():
        save_npz(folder / f"{name}.npz", matrix, compressed=False)


def _directions(vectors: Vectors) -> NDArray[np.int8]:
    """A unit vector needs only its direction, which one byte a feature keeps well."""
    largest = np.abs(vectors).max(axis=1, keepdims=True).clip(min=1e-9)
    return np.asarray(np.rint(127 * vectors / largest), dtype=np.int8)


def load_table(folder: Path) -> Saved:
    try:
        rows, defined, is_own, terseness = json.loads(
            gzip.decompress((folder / _LEMMAS).read_bytes())
        )
        lemmas = Lemmas([Lemma(text, tuple(words), *counts) for text, words, *counts in rows])
        with np.load(folder / _SPACES) as arrays:
            spaces = Spaces(*(unit(arrays[name].astype(np.float32)) for name in Spaces._fields))
            axes = arrays["axes"]
        edges, *counts = (load_npz(folder / f"{name}.npz") for name in ("edges", *_COUNTS))
        knowledge, nothing = Knowledge.load(folder / KNOWLEDGE), csr_array((len(lemmas), 1))
    except (OSError, EOFError, ValueError, KeyError, BadZipFile, zlib.error):
        raise damaged(folder) from None
    definitions = [Definition(*row) for row in defined]
    cooccurrence = Cooccurrence(nothing, nothing, *counts)
    table = Table(lemmas, spaces, cooccurrence, knowledge, definitions, is_own, terseness, axes)
    return Saved(Judge.load(folder / _JUDGE), table, edges)
