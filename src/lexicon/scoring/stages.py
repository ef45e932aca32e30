"""Takes the judge's two looks at many pairs, in blocks, keeping only the features still needed."""

from collections.abc import Iterable, Iterator, Sequence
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
from medsyn.lexicon.scoring.network import Network
from medsyn.lexicon.scoring.relations import ScoredPairs, Signs, signs_of, verdicts_of
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.table import Table
from medsyn.support.arrays import Vectors
from medsyn.support.spool import Spool

if TYPE_CHECKING:
    from medsyn.support.workers import Workers

_BLOCK = 10_000
_HOPELESS = -6.0  # a logit below which the second look is not taken


class FirstStage(NamedTuple):
    """Pairs after the first look. Each array is (pairs, ...)."""

    pairs: Rows
    logits: Vectors
    signs: Signs
    is_open: NDArray[np.bool_]
    """Whether a pair gets the second look."""
    features: Iterable[NDArray[np.float16]]
    """Blocks of (open pairs, the first network's features)."""

    def edges(self, size: int) -> csr_array:
        return edges_of(self.pairs, expit(self.logits), size)


class Settled(NamedTuple):
    """The pairs that an update does not judge again: those between two settled lemmas."""

    lemmas: NDArray[np.bool_]
    edges: csr_array
    """Their first look."""

    def holds(self, pairs: Rows) -> NDArray[np.bool_]:
        return np.asarray(self.lemmas[pairs].all(axis=1))


def first_stage(
    table: Table,
    network: Network,
    pairs: Rows,
    workers: "Workers",
    settled: Settled | None = None,
) -> FirstStage:
    """Judge `pairs`, and then the pairs that are two likely steps apart."""
    describe, size, features = PairFeatures(table), len(table.lemmas), Spool()

    def looks(some: Rows, least: float) -> Iterator[FirstStage]:
        blocks = np.array_split(some, 1 + len(some) // _BLOCK)
        step = partial(look_at, describe, network, least)
        for each in workers.map(step, blocks, "Judging", len(blocks)):
            features.add(*each.features)
            yield each._replace(features=features)

    near = _joined(list(looks(pairs, _HOPELESS)))
    edges = near.edges(size) + settled.edges if settled else near.edges(size)
    further = Graph(table.lemmas, edges).two_steps_apart()
    further = distinct(further[~settled.holds(further)] if settled else further, table)
    further = further[~np.isin(further @ [size, 1], pairs[near.is_open] @ [size, 1])]
    is_kept = ~np.isin(pairs @ [size, 1], further @ [size, 1])  # only hopeless ones are redone
    near = FirstStage._make([*(each[is_kept] for each in near[:-1]), features])
    return _joined([near, *looks(further, -np.inf)])


def look_at(describe: PairFeatures, network: Network, least: float, pairs: Rows) -> FirstStage:
    """The first look. The pairs with a logit from `least` up stay open."""
    features = describe(pairs)
    is_open = (logits := network.logits(features)) >= least
    kept = np.array([features[name][is_open] for name in network.features], np.float16).T
    return FirstStage(pairs, logits, signs_of(features), is_open, [kept])


def second_stage(judge: Judge, first: FirstStage, graph: Graph) -> ScoredPairs:
    logits, rows = first.logits.copy(), np.flatnonzero(first.is_open)
    for block in first.features:
        some, rows = np.split(rows, [len(block)])
        columns = block.T.astype(np.float32)
        features: Features = dict(zip(judge.first.features, columns, strict=True))
        logits[some] = judge.logits(features | graph.features(first.pairs[some]))
    return verdicts_of(first.pairs, expit(logits), first.signs)


def _joined(blocks: Sequence[FirstStage]) -> FirstStage:
    """Of looks that share their `features`."""
    *arrays, features = zip(*blocks, strict=True)
    return FirstStage._make([*map(np.concatenate, arrays), features[0]])
