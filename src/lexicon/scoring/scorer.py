"""The one scorer: from candidates, through the judge's two stages and the rules, to scored pairs.

A build scores all the rows of a table, an update those that changed, and a query its one new row.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from medsyn.lexicon.knowledge.alternatives import Alternatives
from medsyn.lexicon.scoring import rules
from medsyn.lexicon.scoring.candidates import distinct, find_candidates, proposed_by_others
from medsyn.lexicon.scoring.features.graph import Graph, edges_without, two_steps_from
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.scoring.relations import ScoredPairs
from medsyn.lexicon.scoring.reviewed import NO_DECISIONS, Decided, refined
from medsyn.lexicon.scoring.stages import PRUNING_THRESHOLD, Stages
from medsyn.lexicon.scoring.wide_search import wide_candidates
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.table import Table, padded
from medsyn.models.match_flags import MatchFlags
from medsyn.support.arrays import Flags
from medsyn.support.checkpoints import Arrays, Checkpoints, name_for

if TYPE_CHECKING:
    from medsyn.support.workers import Workers


@dataclass
class Scorer:
    """Scores rows of a table. The pairs between its other rows keep the scores that they have."""

    judge: Judge
    table: Table
    edges: csr_array
    """The first stage's probabilities of all the likely pairs so far."""
    scored: ScoredPairs | None = None
    decided: Decided = NO_DECISIONS
    workers: "Workers | None" = None
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    """They keep the candidates and each block of the first stage."""

    def score_rows(self, rows: Rows, alternatives: Alternatives, left_out: Flags) -> ScoredPairs:
        """Find and score the candidates of some rows, and return all the pairs scored so far.

        No pair is made with a lemma that is `left_out`. If nothing was scored before, the review's
        decisions also refine the judge.
        """
        table = self.table

        def search() -> Arrays:
            """Return the candidates, and how close each lemma's neighbours were found to be."""
            found = [find_candidates(table, alternatives, rows, self.workers)]
            if self.scored is not None:
                found.append(proposed_by_others(table, rows))
            table.closeness(rows)
            return np.vstack(found), table.known_closeness

        pairs, table.known_closeness = self.checkpoints.once(name_for("candidates", rows), search)
        if self.scored is not None:
            pairs = np.vstack([pairs, self.scored.pairs])
        return self._score(rows, pairs, left_out, refines_judge=self.scored is None)

    def score_absent_terms(self, terms: Collection[int], added: Collection[int]) -> ScoredPairs:
        """Score terms that were asked for but that no note has, and return all the pairs so far.

        With no contexts to go by, they get a wider search. `added` are the rows made for them.
        """
        rows = np.array(sorted({*terms, *added}))
        pairs = wide_candidates(self.table, terms, added)
        left_out = np.zeros(len(self.table.lemmas), dtype=bool)
        return self._score(rows, pairs, left_out, misspelt=list(filter(self._is_misspelt, terms)))

    def _score(
        self,
        rows: Rows,
        candidates: Rows,
        left_out: Flags,
        misspelt: Collection[int] = (),
        refines_judge: bool = False,
    ) -> ScoredPairs:
        """Score the candidate pairs of some lemmas, and put them in place of their earlier pairs.

        Each pair goes through the judge's two networks, and then the hand-set rules.
        """
        lemmas, size = self.table.lemmas, len(self.table.lemmas)
        is_fresh = np.isin(np.arange(size), rows, kind="table")

        def wanted(pairs: Rows) -> Rows:
            """Keep the distinct pairs that have a row being scored, and none that is left out."""
            one, other = pairs.T
            is_wanted = (is_fresh[one] | is_fresh[other]) & ~(left_out[one] | left_out[other])
            return distinct(pairs[is_wanted], lemmas)

        kept_edges = edges_without(padded(self.edges, size, size), is_fresh)
        candidates = wanted(np.vstack([candidates, self.decided.pairs]))
        stages = Stages(self.table, self.judge.first, self.workers, self.checkpoints)
        stages.add(candidates, PRUNING_THRESHOLD)
        stages.add_unpruned(wanted(two_steps_from(kept_edges + stages.edges(), rows)))
        self.edges = kept_edges + stages.edges()
        graph = Graph(lemmas, self.edges)
        if refines_judge:
            self.judge = refined(self.judge, self.decided, self.table, graph)
        new = self._after_rules(stages, graph, misspelt)
        if self.scored is not None:
            still_holds = ~np.logical_or(*is_fresh[self.scored.pairs.T])
            new = self.scored.only(still_holds).followed_by(new)
        self.scored = new
        return new

    def _after_rules(self, stages: Stages, graph: Graph, misspelt: Collection[int]) -> ScoredPairs:
        """Run the second stage and the pair rules, and give each pair its reasons and relation."""
        pairs, (judged, facts) = stages.pairs, stages.finish(self.judge, graph)
        decisions = self.decided.relations_of(pairs, len(self.table.lemmas))
        known = rules.JudgedPairs(pairs, facts, decisions, misspelt, self.edges)
        scores, trace = rules.apply_rules(
            rules.PAIR_RULES, judged[:, 1], known, judged.astype("f2")
        )
        relations = np.where(scores < facts.synonym_from, facts.other_relation, 0)
        is_decided = decisions != rules.UNDECIDED
        relations[is_decided] = decisions[is_decided] | MatchFlags.REVIEW.value
        closeness = np.where(is_decided, 1, facts.closeness)
        flags = facts.reasons | relations
        return ScoredPairs(pairs, scores, flags, facts.is_short_form, closeness, trace)

    def _is_misspelt(self, row: int) -> bool:
        """Return whether a lemma has a content word that no note and no vocabulary has."""
        lemmas, listed = self.table.lemmas, self.table.knowledge.words
        words = (word for word in lemmas.bags[row].split() if word not in listed)
        return any(not lemmas.notes[lemmas.rows_of([word])].any() for word in words)
