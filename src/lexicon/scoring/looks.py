"""Takes the judge's two looks at many pairs, in blocks, keeping only the features still needed."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from medsyn.lexicon.scoring.candidates import distinct
from medsyn.lexicon.scoring.features.graph import Graph, edges_of
from medsyn.lexicon.scoring.features.pairs import Features, PairFeatures
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.scoring.lemmas import Rows
from medsyn.lexicon.scoring.network import Network
from medsyn.lexicon.scoring.relations import Signs, Verdicts, signs_of, verdicts_of
from medsyn.lexicon.scoring.table import Table
from medsyn.support.arrays import Vectors

if TYPE_CHECKING:
    from medsyn.support.workers import Workers

_BLOCK = 10_000
_HOPELESS = -6.0  # a logit below which the second look is not taken


class FirstLook(NamedTuple):
    """Pairs after the first look. Each array is (pairs, ...)."""

    pairs: Rows
    logits: Vectors
    signs: Signs
    is_open: NDArray[np.bool_]
    """Whether a pair gets the second look."""
    features: list[NDArray[np.float16]]
    """Blocks of (open pairs, the first network's features). Joined, they would be held twice."""

    def edges(self, size: int) -> csr_array:
        return edges_of(self.pairs, expit(self.logits), size)


class Settled(NamedTuple):
    """The pairs that an update does not judge again: those between two settled lemmas."""

    lemmas: NDArray[np.bool_]
    edges: csr_array
    """Their first look."""

    def holds(self, pairs: Rows) -> NDArray[np.bool_]:
        return np.asarray(self.lemmas[pairs].all(axis=1))


def first_look(
    table: Table,
    network: Network,
    pairs: Rows,
    workers: "Workers",
    settled: Settled | None = None,
) -> FirstLook:
    """Judge `pairs`, and then the pairs that are two likely steps apart."""
    describe, size = PairFeatures(table), len(table.lemmas)
    near = joined(list(_in_blocks(describe, network, pairs, _HOPELESS, workers)))
    edges = near.edges(size) + settled.edges if settled else near.edges(size)
    further = Graph(table.lemmas, edges).two_steps_apart()
    further = distinct(further[~settled.holds(further)] if settled else further, table)
    further = further[~np.isin(further @ [size, 1], pairs[near.is_open] @ [size, 1])]
    is_kept = ~np.isin(pairs @ [size, 1], further @ [size, 1])  # only hopeless ones are redone
    near = FirstLook(
        pairs[is_kept],
        near.logits[is_kept],
        near.signs[is_kept],
        near.is_open[is_kept],
        near.features,
    )
    return joined([near, *_in_blocks(describe, network, further, -np.inf, workers)])


def _in_blocks(
    describe: PairFeatures, network: Network, pairs: Rows, least: float, workers: "Workers"
) -> Iterator[FirstLook]:
    blocks = np.array_split(pairs, 1 + len(pairs) // _BLOCK)
    return workers.map(partial(look_at, describe, network, least), blocks, "Judging", len(blocks))


def look_at(describe: PairFeatures, network: Network, least: float, pairs: Rows) -> FirstLook:
    """The first look. The pairs with a logit from `least` up stay open."""
    features = describe(pairs)
    is_open = (logits := network.logits(features)) >= least
    kept = np.array([features[name][is_open] for name in network.features], np.float16).T
    return FirstLook(pairs, logits, signs_of(features), is_open, [kept])


def second_look(judge: Judge, first: FirstLook, graph: Graph) -> Verdicts:
    logits, rows = first.logits.copy(), np.flatnonzero(first.is_open)
    starts = np.cumsum(list(map(len, first.features)))[:-1]
    for some, block in zip(np.split(rows, starts), first.features, strict=True):
        columns = block.T.astype(np.float32)
        features: Features = dict(zip(judge.first.features, columns, strict=True))
        logits[some] = judge.logits(features | graph.features(first.pairs[some]))
    return verdicts_of(first.pairs, expit(logits), first.signs)


def joined(blocks: Sequence[FirstLook]) -> FirstLook:
    *arrays, features = zip(*blocks, strict=True)
    pairs, logits, signs, is_open = map(np.concatenate, arrays)
    return FirstLook(pairs, logits, signs, is_open, [block for some in features for block in some])
