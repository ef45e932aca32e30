"""Runs the judge's two stages on many pairs, in blocks, keeping only the features still needed."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from medsyn.lexicon.scoring.conditions import Conditions
from medsyn.lexicon.scoring.features.excerpt import features_on_excerpt
from medsyn.lexicon.scoring.features.graph import Graph, edges_of
from medsyn.lexicon.scoring.features.pairs import Features, PairFeatures
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.scoring.network import Network
from medsyn.lexicon.scoring.rules import PairFacts
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.table import Table
from medsyn.support.arrays import Flags, Vectors
from medsyn.support.checkpoints import Arrays, Checkpoints, name_for
from medsyn.support.collecting import release_heap
from medsyn.support.lookup import Lookup
from medsyn.support.probabilities import expit

if TYPE_CHECKING:
    from medsyn.support.workers import Workers

PRUNING_THRESHOLD = -6.0
"""A pair whose first logit is below this skips the second stage."""
_BLOCK = 10_000
_FEW_PAIRS = 5000  # for which an excerpt of the table is quicker than its lookups


class _Block(NamedTuple):
    """Some pairs after the first stage. Each array is (pairs, ...)."""

    name: str
    """Of its checkpoint, which has the features of the pairs that go on."""
    pairs: Rows
    logits: Vectors
    goes_on: Flags
    """Whether a pair gets the second stage."""
    facts: PairFacts


class Stages:
    """Takes pairs through the judge: `add` is the first stage, and `finish` the second."""

    def __init__(
        self, table: Table, network: Network, workers: "Workers | None", checkpoints: Checkpoints
    ) -> None:
        self._table, self._network, self._workers = table, network, workers
        self._blocks: list[_Block] = []
        self._checkpoints = checkpoints

    def add(self, pairs: Rows, threshold: float) -> None:
        """Run the first stage on some pairs, and keep those from `threshold` up for the second."""
        step = partial(self._first_stage, self._describer(pairs), threshold)
        parts = np.array_split(pairs, 1 + len(pairs) // _BLOCK)
        if self._workers:
            release_heap()
            self._blocks += self._workers.map(step, parts, "Judging", len(parts))
        else:
            self._blocks += map(step, parts)

    def add_unpruned(self, pairs: Rows) -> None:
        """Make sure that all these pairs get the second stage, also any that were pruned before."""
        size = len(self._table.lemmas)
        place_of, goes_on = Lookup(pairs[:, 0] * size + pairs[:, 1]), np.zeros(len(pairs), bool)
        for at, block in enumerate(self._blocks):
            places = place_of(block.pairs[:, 0] * size + block.pairs[:, 1])
            goes_on[places[(places >= 0) & block.goes_on]] = True
            self._blocks[at] = _without(block, (places >= 0) & ~block.goes_on)
        pairs = pairs[~goes_on]
        if len(pairs):
            self.add(pairs, -np.inf)

    @property
    def pairs(self) -> Rows:
        """All the pairs that have had the first stage, (pairs, 2)."""
        return np.concatenate([each.pairs for each in self._blocks])

    def edges(self) -> csr_array:
        """Return the first stage's probabilities of the likely pairs, as a symmetric matrix."""
        logits = np.concatenate([each.logits for each in self._blocks])
        return edges_of(self.pairs, expit(logits), len(self._table.lemmas))

    def finish(self, judge: Judge, graph: Graph) -> tuple[Vectors, PairFacts]:
        """Run the second stage, and return each pair's probability after both, and its facts."""

        def both_logits(block: _Block) -> Vectors:
            """Return a block's logits after the first stage and after the second, (pairs, 2)."""
            kept = self._checkpoints.first_array(block.name)
            features: Features = dict(zip(judge.first.features, kept.astype("f4"), strict=True))
            second = block.logits.copy()
            second[block.goes_on] = judge.logits(
                features | graph.features(block.pairs[block.goes_on])
            )
            return np.asarray(np.c_[block.logits, second])

        logits = list((self._workers.map if self._workers else map)(both_logits, self._blocks))
        columns = zip(*(each.facts for each in self._blocks), strict=True)
        return expit(np.concatenate(logits)), PairFacts._make(map(np.concatenate, columns))

    def _first_stage(
        self, describe: Callable[[Rows], Features], threshold: float, pairs: Rows
    ) -> _Block:
        """Score one block by the first network, unless a killed build has already done so."""

        def score() -> Arrays:
            """Return the unpruned pairs' features, and all the pairs' logits and facts."""
            logits = self._network.logits(features := describe(pairs))
            some = np.flatnonzero(logits >= threshold)
            kept = np.array([features[name][some] for name in self._network.features], np.float16)
            return kept, logits, *PairFacts.of(Conditions(features))

        name = name_for(f"first-stage{threshold}", pairs)
        _, logits, *facts = self._checkpoints.once(name, score)
        return _Block(name, pairs, logits, logits >= threshold, PairFacts._make(facts))

    def _describer(self, pairs: Rows) -> Callable[[Rows], Features]:
        """Return the function that gives these pairs features, on an excerpt if they are few."""
        return features_on_excerpt(self._table, pairs) if len(pairs) <= _FEW_PAIRS else self._whole

    @cached_property
    def _whole(self) -> PairFeatures:
        """The function that computes features for any pair of the whole table."""
        return PairFeatures(self._table)


def _without(block: _Block, is_dropped: Flags) -> _Block:
    """Return a block of first-stage results without the pairs that the mask marks."""
    stays = ~is_dropped
    facts = PairFacts._make(each[stays] for each in block.facts)
    return _Block(block.name, block.pairs[stays], block.logits[stays], block.goes_on[stays], facts)
