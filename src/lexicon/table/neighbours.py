"""Finds nearest neighbours: with NumPy for a few queries, and with faiss for many."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.spaces import in_blocks
from medsyn.support.arrays import Vectors
from medsyn.support.progress import progress

if TYPE_CHECKING:
    import faiss

EXACT_UP_TO = 40_000
FEW_QUERIES = 64
_QUERY_COST = 5  # a few queries do not repay the clustering, however large the pool
_CLUSTER_SIZE, _CLUSTERS_SEARCHED, _ROUNDS = 100, 56, 6
_QUERIES_AT_ONCE = 8192

_Found = tuple[Rows, Vectors, Rows]
"""For a block of queries: their numbers, their best cosines, and where in the pool those are."""


def nearest(
    queries: Rows, vectors: QuantisedVectors, pool: Rows, pool_vectors: QuantisedVectors, depth: int
) -> tuple[Rows, Vectors]:
    """Return each query's nearest other rows of `pool` and their cosines, best first.

    Both are (queries, depth). Where there are too few, the query fills in, at a cosine of -1.
    """
    shape = len(queries), min(depth, len(pool))
    rows, cosines = np.empty(shape, np.int64), np.empty(shape, np.float32)
    search = _search_with_numpy if len(queries) <= FEW_QUERIES else _search_with_faiss
    for some, scores, places in search(vectors, pool_vectors, shape[1] + 1):
        own = queries[some, None]
        found = np.where(places < 0, own, pool[places])
        scores[is_own := found == own] = -1
        order = np.argsort(is_own, axis=1, kind="stable")[:, : shape[1]]
        rows[some], cosines[some] = (np.take_along_axis(each, order, 1) for each in (found, scores))
    return rows, cosines


def _search_with_numpy(
    vectors: QuantisedVectors, pool: QuantisedVectors, depth: int
) -> Iterator[_Found]:
    """Find the best cosines of a few queries exactly, without the wait for importing faiss."""
    cosines, depth = (pool @ vectors[:].T).T, min(depth, len(pool))
    best = np.argpartition(-cosines, depth - 1, axis=1)[:, :depth]
    best = np.take_along_axis(best, np.argsort(-np.take_along_axis(cosines, best, 1), axis=1), 1)
    yield np.arange(len(vectors)), np.take_along_axis(cosines, best, 1), best


def _search_with_faiss(
    vectors: QuantisedVectors, pool: QuantisedVectors, depth: int
) -> Iterator[_Found]:
    """Find the best cosines of many queries: exactly, or by clusters if the pool is large."""
    import faiss

    order, exact = np.arange(len(vectors)), faiss.IndexFlatIP(pool.shape[1])
    if min(len(pool), _QUERY_COST * len(vectors)) <= EXACT_UP_TO:
        index: faiss.Index = exact
        index.add(pool[:])
    else:
        index = _clustered_index(exact, pool[:])
        # In this order, one query after another reads the same clusters, from the cache.
        clusters = [exact.search(vectors[some], 1)[1][:, 0] for some in in_blocks(order)]
        order = np.argsort(np.concatenate(clusters), kind="stable")
    for start in progress(range(0, len(order), _QUERIES_AT_ONCE), "Finding neighbours", "blocks"):
        some = order[start : start + _QUERIES_AT_ONCE]
        yield some, *index.search(vectors[some], depth)


def _clustered_index(centres: "faiss.Index", pool: Vectors) -> "faiss.Index":
    """Build an approximate faiss index of the pool, with its clusters' centres in `centres`."""
    import faiss

    clusters, half_floats = len(pool) // _CLUSTER_SIZE, faiss.ScalarQuantizer.QT_fp16
    index = faiss.IndexIVFScalarQuantizer(
        centres, pool.shape[1], clusters, half_floats, faiss.METRIC_INNER_PRODUCT, False
    )
    index.cp.niter, index.cp.spherical, index.nprobe = _ROUNDS, True, _CLUSTERS_SEARCHED
    index.train(pool)
    index.add(pool)
    return index
