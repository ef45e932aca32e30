"""A site's review decisions as pairs of lemmas, and the refining of the judge by them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from medsyn.lexicon.scoring.conditions import Conditions
from medsyn.lexicon.scoring.features.graph import Graph
from medsyn.lexicon.scoring.features.pairs import PairFeatures
from medsyn.lexicon.scoring.judge import SECOND_STAGE_WEIGHT, Judge
from medsyn.lexicon.scoring.relations import ScoredPairs, turned
from medsyn.lexicon.scoring.rules import RARE_LOG_ODDS, UNDECIDED
from medsyn.lexicon.table.lemmas import Lemmas, Rows
from medsyn.lexicon.table.table import Table
from medsyn.models.match_flags import NOT_SYNONYM, MatchFlags
from medsyn.support.arrays import Integers, Vectors
from medsyn.support.probabilities import expit

if TYPE_CHECKING:
    from medsyn.lexicon.concepts import Group

_RELATIONS = {"accepted": 0, "rejected": MatchFlags.RELATED, "narrower": MatchFlags.NARROWER}
_PRIOR_PRECISION = 20.0  # how firmly the weights are held to those that the judge came with


class Decided(NamedTuple):
    """Reviewed pairs, each with the shorter lemma first, as the judge takes them."""

    pairs: Rows
    relations: Rows
    """(pairs,), as `MatchFlags`: 0 for synonyms."""

    def relations_of(self, pairs: Rows, size: int) -> Integers:
        """Return the relation that a reviewer gave each of `pairs`, or `UNDECIDED` if none did."""
        relations = dict(zip((self.pairs @ [size, 1]).tolist(), self.relations, strict=True))
        codes, found = pairs @ [size, 1], np.full(len(pairs), UNDECIDED, dtype=np.int16)
        is_decided = np.isin(codes, list(relations))
        found[is_decided] = [relations[code] for code in codes[is_decided].tolist()]
        return found


NO_DECISIONS = Decided(np.empty((0, 2), np.int64), np.empty(0, np.int64))


def decided_pairs(groups: Iterable["Group"], lemmas: Lemmas) -> Decided:
    """Turn the review's decisions into pairs of the table's rows, each with its latest relation."""
    found: dict[tuple[int, int], int] = {}
    decisions = (
        each._replace(head=group.head) for group in groups for each in group.verdicts.values()
    )
    for each in sorted(decisions):
        head, term = lemmas.find(each.head), lemmas.find(each.value)
        if head is not None and term is not None and head != term:
            if (lemmas.lengths[head], head) < (lemmas.lengths[term], term):
                found[head, term] = int(_RELATIONS[each.kind])
            else:
                found[term, head] = turned(int(_RELATIONS[each.kind]))
    return Decided(np.array(list(found), np.int64).reshape(-1, 2), np.array([*found.values()], int))


def redecided_rows(scored: ScoredPairs, decided: Decided) -> set[int]:
    """Return the rows of the pairs whose decision was made, changed or undone since `scored`."""
    reviewed = scored.only(scored.flags & MatchFlags.REVIEW.value > 0)
    before = set(map(tuple, np.c_[reviewed.pairs, reviewed.flags & NOT_SYNONYM.value].tolist()))
    now = set(map(tuple, np.c_[decided.pairs, decided.relations].tolist()))
    return {row for *pair, _ in before ^ now for row in pair}


def refined(judge: Judge, decided: Decided, table: Table, graph: Graph) -> Judge:
    """Return the judge with its last layer fitted to the review's decisions.

    A prior holds the weights in place, so a few decisions move them little and hundreds more.
    """
    if not len(decided.pairs):
        return judge
    from scipy.optimize import minimize  # which a query need not wait for

    features = PairFeatures(table)(decided.pairs) | graph.features(decided.pairs)
    inputs = SECOND_STAGE_WEIGHT * judge.second.last_layer(features)
    logits = judge.logits(features) + RARE_LOG_ODDS * Conditions(features).is_rare
    labels = decided.relations == 0

    def loss(change: Vectors) -> tuple[float, Vectors]:
        """Return the penalised log loss of a change to the last layer, and its gradient."""
        moved = logits + inputs @ change
        value = np.logaddexp(0, np.where(labels, -moved, moved)).sum()
        slope = inputs.T @ (expit(moved) - labels)
        return value + _PRIOR_PRECISION * (change @ change) / 2, slope + _PRIOR_PRECISION * change

    change = minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
    output = (judge.second.output + change).astype(np.float32)
    return judge._replace(second=judge.second._replace(output=output))
