"""Exact nearest neighbours among unit vectors, at about half the cost of all pairwise products.

The last bits of a float32 matrix product vary with the shape of the block. So float32 only picks
candidates, which are then rescored in float64 and rounded, for results that do not vary.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from medsyn.models.interface import Nearest
from medsyn.models.ops.matmul import product
from medsyn.support.progress import progress

TILE = 2016  # whole tiles of `product`
_SPARE, _GROUP = 14, 8
_RESCORED_AT_ONCE = 8
_ROWS_AT_ONCE = 128


def exact_scores(
    queries: NDArray[np.float32], units: NDArray[np.float32], device: str = "cpu"
) -> NDArray[np.float32]:
    """Return dot products, (queries, units), computed in float64 and rounded to float32."""
    device = "cpu" if device.startswith("mps") else device  # which has no float64
    wide = torch.from_numpy(queries).to(device).double()
    scores = torch.empty(len(queries), len(units))
    for part, own in zip(torch.from_numpy(units).split(TILE), scores.split(TILE, 1), strict=True):
        own.copy_(wide @ part.to(device).double().T)
    return scores.numpy()


def nearest(
    units: NDArray[np.float32],
    wanted: NDArray[np.int64],
    depth: int,
    tile: int = TILE,
    device: str = "cpu",
) -> Iterator[Nearest]:
    """Yield, for each row in `wanted`, the `depth` rows with the highest dot product, and ties.

    The scores are those of `exact_scores`. The rows in `wanted` must be distinct.
    """
    table = torch.from_numpy(units)
    order = torch.from_numpy(np.concatenate([wanted, np.setdiff1d(range(len(units)), wanted)]))
    width = min(depth + _SPARE, len(units))
    coarse, indices = _candidates(table.to(device), order.to(device), len(wanted), width, tile)
    coarse, best_first = coarse.sort(descending=True)
    indices = indices.gather(1, best_first)
    error = (units.shape[1] + 2) * 2.0**-24
    # With that bound on a float32 sum's error, no row that was left out can score above this...
    ceilings = coarse[:, -1].numpy() + error
    # ...and only so many of the candidates can be among the best.
    needed = (coarse >= coarse[:, min(depth, width) - 1, None] - 3 * error).sum(dim=1)
    for start in range(0, len(wanted), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        candidates = order[indices[block, : int(needed[block].max())]]
        scores = _rescore(table, torch.from_numpy(wanted[block]), candidates)
        least = np.sort(scores)[:, -min(depth, width)]
        is_best = scores >= least[:, None]
        ends = is_best.sum(axis=1).cumsum().tolist()
        best, best_scores = candidates.numpy()[is_best], scores[is_best]
        found = [Nearest(best[a:b], best_scores[a:b]) for a, b in pairwise([0, *ends])]
        in_doubt = np.flatnonzero(least <= ceilings[block])
        if len(in_doubt):  # a row that was left out may belong, so these are scored in full
            rows = exact_scores(units[wanted[block][in_doubt]], units, device)
            for index, row in zip(in_doubt, rows, strict=True):
                found[index] = Nearest.of(row, depth)
        yield from found


def _candidates(
    table: Tensor, order: Tensor, queries: int, width: int, tile: int
) -> tuple[Tensor, Tensor]:
    """Shortlist each query's `width` closest rows by float32 dot product, tile by tile.

    The queries are the first `queries` rows in `order`. Returns the scores and the indices in
    `order`, each (queries, width). Scores are symmetric, so a tile above the diagonal serves both
    its rows and its columns.
    """
    scores = torch.full((queries, width), -torch.inf)
    indices = torch.zeros(queries, width, dtype=torch.int64)
    starts = range(0, len(order), tile)
    # The diagonal first, which gives every query a threshold for the other tiles to clear.
    pairs = [(first, first) for first in starts if first < queries]
    pairs += [(a, b) for a in starts for b in starts if a < b and a < queries]
    for first, second in progress(pairs, "Comparing", "tiles"):
        rows, columns = (table.index_select(0, order[at : at + tile]) for at in (first, second))
        block = product(rows, columns.T).cpu()  # (tile, tile)
        own = slice(first, first + tile)
        _merge_best(scores[own], indices[own], block, second)
        if first < second < queries:
            own = slice(second, second + tile)
            _merge_best(scores[own], indices[own], block.T, first)
    return scores, indices


def _merge_best(scores: Tensor, indices: Tensor, block: Tensor, offset: int) -> None:
    """Merge a block of scores into each row's running top k, in place.

    The block's first column has the index `offset`.
    """
    block, thresholds = block[: len(scores)], scores.amin(dim=1, keepdim=True)
    if thresholds.isinf().any() and block.shape[1] >= _GROUP * 2 * scores.shape[1]:
        thresholds = _lower_bounds(block, scores.shape[1])
    if thresholds.isinf().any():
        new_scores, new_indices = block.topk(min(scores.shape[1], block.shape[1]), sorted=False)
    else:
        new_scores, new_indices = _keep_above(block.numpy(), thresholds.numpy())
    best, chosen = torch.cat([scores, new_scores], dim=1).topk(scores.shape[1], sorted=False)
    indices[:] = torch.cat([indices, new_indices + offset], dim=1).gather(1, chosen)
    scores[:] = best


def _lower_bounds(block: Tensor, width: int) -> Tensor:
    """Return for each row a threshold that at least `width` of its scores exceed, (rows, 1).

    It is found cheaply, among the maxima of groups of columns.
    """
    maxima = block[:, : block.shape[1] // _GROUP * _GROUP].unflatten(1, (_GROUP, -1)).amax(dim=1)
    least = np.partition(maxima.numpy(), -width)[:, -width, None]
    return torch.from_numpy(np.nextafter(least, -np.inf))


def _keep_above(
    block: NDArray[np.float32], thresholds: NDArray[np.float32]
) -> tuple[Tensor, Tensor]:
    """Return each row's few scores above its threshold, padded with -inf, and their columns."""
    clears = block > thresholds
    if clears.flags.c_contiguous:
        rows, columns = np.divmod(np.flatnonzero(clears), block.shape[1])
    else:  # a transposed block, searched in the order of its memory
        columns, rows = np.divmod(np.flatnonzero(clears.T), len(block))
        by_row = np.argsort(rows.astype(np.int16), kind="stable")  # a radix sort, at this width
        rows, columns = rows[by_row], columns[by_row]
    counts = np.bincount(rows, minlength=len(block))
    slots = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    scores = np.full((len(block), counts.max()), -np.inf, dtype=np.float32)
    indices = np.zeros(scores.shape, dtype=np.int64)
    scores[rows, slots], indices[rows, slots] = block[rows, columns], columns
    return torch.from_numpy(scores), torch.from_numpy(indices)


def _rescore(table: Tensor, queries: Tensor, candidates: Tensor) -> NDArray[np.float32]:
    """Recompute each query's dot products with its candidates in float64, (queries, candidates).

    A few queries go at a time, to stay in the cache.
    """
    parts = zip(queries.split(_RESCORED_AT_ONCE), candidates.split(_RESCORED_AT_ONCE), strict=True)
    scores = [
        table[own, None].double() @ torch.embedding(table, others).double().mT
        for own, others in parts
    ]
    return torch.cat(scores)[:, 0].float().numpy()
