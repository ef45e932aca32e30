"""Finds nearest neighbours with faiss: exactly in a small pool, and by clusters in a large one."""

import faiss
import numpy as np

from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.spaces import in_blocks
from medsyn.support.arrays import Vectors
from medsyn.support.progress import progress

EXACT_UP_TO = 40_000
_QUERY_COST = 5  # a few queries do not repay the clustering, however large the pool
_CLUSTER_SIZE, _CLUSTERS_SEARCHED, _ROUNDS = 100, 56, 6
_HALF_FLOATS = faiss.ScalarQuantizer.QT_fp16
_QUERIES_AT_ONCE = 8192


def nearest(
    vectors: QuantisedVectors, queries: Rows, pool: Rows, depth: int
) -> tuple[Rows, Vectors]:
    """Each query's closest other rows of `pool` and their cosines, (queries, depth), best first.

    Where there are too few, the query itself fills in, with a cosine of -1.
    """
    index, shape = _index(vectors[pool], len(queries)), (len(queries), min(depth, len(pool)))
    rows, cosines = np.empty(shape, np.int64), np.empty(shape, np.float32)
    turns = _by_cluster(index, vectors, queries)
    for start in progress(range(0, len(queries), _QUERIES_AT_ONCE), "Finding neighbours", "blocks"):
        block = queries[some := turns[start : start + _QUERIES_AT_ONCE]]
        scores, places = index.search(vectors[block], shape[1] + 1)
        found = np.where(places < 0, block[:, None], pool[places])
        scores[is_own := found == block[:, None]] = -1
        order = np.argsort(is_own, axis=1, kind="stable")[:, :-1]
        rows[some], cosines[some] = (np.take_along_axis(each, order, 1) for each in (found, scores))
    return rows, cosines


def _index(pool: Vectors, queries: int) -> faiss.Index:
    exact = faiss.IndexFlatIP(width := pool.shape[1])
    if min(len(pool), _QUERY_COST * queries) <= EXACT_UP_TO:
        exact.add(pool)
        return exact
    index = faiss.IndexIVFScalarQuantizer(
        exact, width, len(pool) // _CLUSTER_SIZE, _HALF_FLOATS, faiss.METRIC_INNER_PRODUCT, False
    )
    index.cp.niter, index.cp.spherical, index.nprobe = _ROUNDS, True, _CLUSTERS_SEARCHED
    index.train(pool)
    index.add(pool)
    return index


def _by_cluster(index: faiss.Index, vectors: QuantisedVectors, queries: Rows) -> Rows:
    """An order in which one query after another reads the same clusters, from the cache."""
    if not isinstance(index, faiss.IndexIVF):
        return np.arange(len(queries))
    closest = (index.quantizer.search(vectors[some], 1)[1][:, 0] for some in in_blocks(queries))
    return np.argsort(np.concatenate(list(closest)), kind="stable")
