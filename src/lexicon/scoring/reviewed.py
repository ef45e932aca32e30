"""Lets a site's review decisions refine the judge, and overrule it on the decided pairs."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from medsyn.lexicon.concepts import Group
from medsyn.lexicon.scoring.features.graph import Graph
from medsyn.lexicon.scoring.features.pairs import PairFeatures
from medsyn.lexicon.scoring.judge import SECOND_STAGE_WEIGHT, Judge
from medsyn.lexicon.scoring.relations import ScoredPairs, turned
from medsyn.lexicon.table.lemmas import Lemmas, Rows
from medsyn.lexicon.table.table import Table
from medsyn.models.match_flags import NOT_SYNONYM, MatchFlags
from medsyn.support.arrays import Vectors

_RELATIONS = {"accepted": 0, "rejected": MatchFlags.RELATED, "narrower": MatchFlags.NARROWER}
_PRIOR_PRECISION = 20.0  # how firmly the weights are held to those that the judge came with


class Decided(NamedTuple):
    """Reviewed pairs, each with the shorter lemma first, as the judge takes them."""

    pairs: Rows
    relations: Rows
    """(pairs,), as `MatchFlags`: 0 for synonyms."""


def decided_pairs(groups: Iterable[Group], lemmas: Lemmas) -> Decided:
    found: dict[tuple[int, int], int] = {}
    decisions = (
        each._replace(head=group.head) for group in groups for each in group.verdicts.values()
    )
    for each in sorted(decisions):  # the latest holds
        head, term, relation = (
            lemmas.find(each.head),
            lemmas.find(each.value),
            _RELATIONS[each.kind],
        )
        if head is not None and term is not None and head != term:
            if (len(lemmas.keys[head]), head) < (len(lemmas.keys[term]), term):
                found[head, term] = int(relation)
            else:
                found[term, head] = turned(int(relation))
    return Decided(np.array(list(found), np.int64).reshape(-1, 2), np.array([*found.values()], int))


def refined(judge: Judge, decided: Decided, table: Table, graph: Graph) -> Judge:
    """The judge with its last layer moved towards the decisions: a little by few, more by many."""
    if not len(decided.pairs):
        return judge
    features = PairFeatures(table)(decided.pairs) | graph.features(decided.pairs)
    inputs, logits = SECOND_STAGE_WEIGHT * judge.second.last_layer(features), judge.logits(features)
    labels = decided.relations == 0

    def loss(change: Vectors) -> tuple[float, Vectors]:
        moved = logits + inputs @ change
        value = np.logaddexp(0, np.where(labels, -moved, moved)).sum()
        slope = inputs.T @ (expit(moved) - labels)
        return value + _PRIOR_PRECISION * (change @ change) / 2, slope + _PRIOR_PRECISION * change

    change = minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
    output = (judge.second.output + change).astype(np.float32)
    return judge._replace(second=judge.second._replace(output=output))


def overruled(verdicts: ScoredPairs, decided: Decided, size: int) -> ScoredPairs:
    """`verdicts`, with each decided pair's reviewed relation, and a score of 1 or 0."""
    relations = dict(zip(decided.pairs @ [size, 1], decided.relations.tolist(), strict=True))
    chances, flags, closeness = (
        verdicts.chances.copy(),
        verdicts.flags.copy(),
        verdicts.closeness.copy(),
    )
    codes = verdicts.pairs @ [size, 1]
    for index in np.flatnonzero(np.isin(codes, list(relations))):
        relation = relations[codes[index]]
        chances[index], closeness[index] = not relation, 1
        flags[index] = int(flags[index]) & ~NOT_SYNONYM.value | relation | MatchFlags.REVIEW.value
    return verdicts._replace(chances=chances, flags=flags, closeness=closeness)
