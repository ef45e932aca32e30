"""Where a full build keeps its judged pairs, for the next one in case it is killed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64

from medsyn.lexicon.knowledge.alternatives import Alternatives
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.table.table import Table
from medsyn.support.checkpoints import Checkpoints
from medsyn.support.storage import source_hash


def judging_checkpoints(
    scratch: Path, table: Table, judge: Judge, alternatives: Alternatives
) -> Checkpoints:
    """Return checkpoints that only a build with this table, judge and code will find again."""
    knowledge = table.knowledge
    plain = [
        source_hash("lexicon/**/*.py", "text/**/*.py", "support/arrays.py"),
        [table.lemmas.rows[:], table.definitions, table.has_own_encoder, float(table.terseness)],
        [knowledge.concepts, knowledge.listings, knowledge.local, sorted(knowledge.swaps.items())],
        sorted((word, sorted(others)) for word, others in alternatives.items()),
        judge.first.features,
    ]
    digest = xxh3_64(msgpack.packb(plain, unicode_errors="surrogatepass"))
    for array in (judge.first.hidden, judge.first.output, *_arrays_of(table)):
        digest.update(np.ascontiguousarray(array).view(np.uint8).data)
    return Checkpoints(scratch / f"pairs-{digest.hexdigest()}")


def _arrays_of(table: Table) -> Iterator[NDArray[Any]]:
    """Yield the arrays of a table from which candidates are found and features computed."""
    yield table.axes
    yield from (each.records[:] for each in table.spaces)
    for matrix in table.counts:
        yield from (matrix.indptr, matrix.indices, matrix.data)
