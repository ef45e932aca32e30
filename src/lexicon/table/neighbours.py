"""Finds nearest neighbours: exactly, or in the closest clusters if the pool is large.

Both searches multiply quantised vectors tile by tile, in rounds. A round keeps only what beats a
query's best so far, so that few cosines are ever sorted.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.spaces import in_blocks
from medsyn.support.arrays import Vectors, firsts, places_within, stable_order

if TYPE_CHECKING:
    from medsyn.support.workers import Workers

EXACT_UP_TO = 40_000
FEW_QUERIES = 64
_QUERY_COST = 5  # a few queries do not repay the clustering, however large the pool
_CLUSTER_SIZE, _CLUSTERS_SEARCHED, _CLUSTERING_STEPS = 100, 56, 6
_CLUSTER_ROUNDS = (1, 4, 16)  # how many of a query's clusters each round ends after
_EXACT_QUERIES, _CLUSTERED_QUERIES = 1024, 8192  # at once
_FIRST_ROUND, _TILE_CELLS, _WIDEST_TILE = 128, 2**18, 1024  # a tile must fit a core's cache

# A hit is packed into one number, which sorts by query and then from the highest cosine down.
_DISTANCE_BITS, _PLACE_BITS = 27, 23
_QUERY_SHIFT, _DISTANCE_UNITS = _DISTANCE_BITS + _PLACE_BITS, 2 ** (_DISTANCE_BITS - 2)

_Tile = tuple[Rows, Rows]
"""Some queries of a block, and the places in the pool that they are compared with."""


class _Block(NamedTuple):
    """Some queries, by their numbers, with the tiles of each round of their search."""

    queries: Rows
    rounds: Iterable[Iterable[_Tile]]


def nearest(
    queries: Rows,
    vectors: QuantisedVectors,
    pool: Rows,
    pool_vectors: QuantisedVectors,
    depth: int,
    workers: "Workers | None" = None,
) -> tuple[Rows, Vectors]:
    """Return each query's nearest other rows of `pool` and their cosines, best first.

    Both are (queries, depth). Where there are too few, the query fills in, at a cosine of -1.
    """
    shape = len(queries), min(depth, len(pool))
    rows, cosines = np.empty(shape, np.int64), np.empty(shape, np.float32)
    if min(len(pool), _QUERY_COST * len(queries)) <= EXACT_UP_TO or len(queries) <= FEW_QUERIES:
        numbers = _split(np.arange(len(queries)), _EXACT_QUERIES)
        blocks = [_Block(some, _exact_rounds(len(some), len(pool))) for some in numbers]
    else:
        blocks = _clustered_blocks(vectors, pool_vectors)
    step = partial(_search, vectors, pool_vectors, shape[1] + 1)
    results = (
        workers.map(step, blocks, "Finding neighbours", len(blocks))
        if workers
        else map(step, blocks)
    )
    for (some, _), (scores, places) in zip(blocks, results, strict=True):
        own = queries[some, None]
        found = np.where(places < 0, own, pool[places])
        scores[is_own := found == own] = -1
        order = np.argsort(is_own, axis=1, kind="stable")[:, : shape[1]]
        rows[some], cosines[some] = (np.take_along_axis(each, order, 1) for each in (found, scores))
    return rows, cosines


def _search(
    vectors: QuantisedVectors, pool: QuantisedVectors, depth: int, block: _Block
) -> tuple[Vectors, Rows]:
    """Return a block's best cosines, and their places in the pool or else -1, (queries, depth)."""
    vectors, best = vectors.take(block.queries), np.empty(0, np.int64)
    to_beat = np.full(len(vectors), -np.inf, np.float32)
    for tiles in block.rounds:
        best = np.sort(np.concatenate([best, *(_hits(vectors, pool, t, to_beat) for t in tiles)]))
        ranks = places_within(best >> _QUERY_SHIFT)
        queries, cosines, _ = _unpacked(best[ranks == depth - 1])
        to_beat[queries], best = cosines, best[ranks < depth]
    queries, cosines, places = _unpacked(best)
    found = np.zeros((len(vectors), depth), np.float32), np.full((len(vectors), depth), -1)
    cells = queries, places_within(queries)
    found[0][cells], found[1][cells] = cosines, places
    return found


def _hits(vectors: QuantisedVectors, pool: QuantisedVectors, tile: _Tile, to_beat: Vectors) -> Rows:
    """Return the pairs of a tile whose cosine beats that of their query, packed."""
    queries, places = tile
    own = vectors if len(queries) == len(vectors) else vectors.take(queries)
    products, scales = own.code_products(pool.take(places)), own.scales[:]
    cells = np.flatnonzero(products > (to_beat[queries] / scales)[:, None])
    rows, columns = np.divmod(cells, len(places))
    distances = np.rint(
        (1.0 - (products.take(cells) * scales[rows]).astype(float)) * _DISTANCE_UNITS
    )
    packed = distances.clip(min=0).astype(np.int64) << _PLACE_BITS | places[columns]
    return np.asarray(queries[rows] << _QUERY_SHIFT | packed)


def _unpacked(hits: Rows) -> tuple[Rows, Vectors, Rows]:
    """Return the query, the cosine and the place in the pool of each packed hit."""
    cosines = 1 - (hits >> _PLACE_BITS & 2**_DISTANCE_BITS - 1) / _DISTANCE_UNITS
    return hits >> _QUERY_SHIFT, cosines.astype(np.float32), hits & 2**_PLACE_BITS - 1


def _exact_rounds(queries: int, pool: int) -> Iterator[list[_Tile]]:
    """Yield tiles that compare all the queries with all the pool. Each round doubles the part."""
    every, width = np.arange(queries), min(_WIDEST_TILE, _TILE_CELLS // queries)
    start, end = 0, _FIRST_ROUND
    while start < pool:
        yield [(every, places) for places in _split(np.arange(start, min(end, pool)), width)]
        start, end = end, 2 * end


def _clustered_blocks(vectors: QuantisedVectors, pool: QuantisedVectors) -> list[_Block]:
    """Cluster the pool, and return blocks that compare each query with its closest clusters."""
    import faiss  # which a query need not wait for

    count = len(pool) // _CLUSTER_SIZE
    clustering = faiss.Kmeans(pool.shape[1], count, niter=_CLUSTERING_STEPS, spherical=True)
    clustering.train(pool[:])

    def closest_clusters(some: QuantisedVectors, depth: int) -> Rows:
        """Return the clusters whose centres are closest to each vector, (vectors, depth)."""
        blocks = in_blocks(np.arange(len(some)))
        found = [clustering.index.search(some[rows], min(depth, count))[1] for rows in blocks]
        return np.concatenate(found, dtype=np.int32)

    members = dict(_positions_by_value(closest_clusters(pool, 1).ravel()))
    searched = closest_clusters(vectors, _CLUSTERS_SEARCHED)

    def rounds(some: Rows) -> Iterator[list[_Tile]]:
        """Yield tiles of a cluster each, with the closest to each of some queries first."""
        for clusters in np.hsplit(searched[some], _CLUSTER_ROUNDS):
            wanted = _positions_by_value(clusters.ravel())
            yield [(at // clusters.shape[1], members[c]) for c, at in wanted if c in members]

    # Queries that search the same clusters make large tiles.
    blocks = _split(stable_order(searched[:, 0]), _CLUSTERED_QUERIES)
    return [_Block(some, rounds(some)) for some in blocks]


def _positions_by_value(values: Rows) -> Iterator[tuple[int, Rows]]:
    """Yield each distinct value with the positions that have it, in ascending order."""
    starts = firsts(values[order := stable_order(values)])
    return zip(values[order[starts]].tolist(), np.split(order, starts)[1:], strict=True)


def _split(items: Rows, size: int) -> list[Rows]:
    """Cut an array into consecutive pieces of at most that size."""
    return [items[start : start + size] for start in range(0, len(items), size)]
