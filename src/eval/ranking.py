"""Ranks each query's candidates, then finds its first hit. The order never sees a concept."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from medsyn.data.gold import GoldPart
from medsyn.models.interface import Scorer
from medsyn.models.search import BLOCK_SCORES, Ranking, Search

TOP_K = 50


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one query found. A rank is that of the first hit, from 1; 0 is none in the top k."""

    query: int
    top: Ranking
    why: NDArray[np.uint8]
    """A `Why` for each of `top`."""
    rank: int
    best_tie_rank: int
    worst_tie_rank: int
    collapsed_rank: int
    """With only the first mention of each candidate string kept."""
    other_notes_rank: int | None
    """Among other notes' mentions only. None if they hold no synonym of the query."""


def rank_queries(
    scorer: Scorer, part: GoldPart, k: int = TOP_K, block_scores: int = BLOCK_SCORES
) -> Iterator[Outcome]:
    """One outcome for each query of `part`, grouped by column rather than in order."""
    judge = _Judge(part, k)
    search = Search(scorer, part.mentions)
    for queries, row in search.rows(part.queries, block_scores):
        shortlists: dict[int, tuple[Ranking, NDArray[np.uint8]]] = {}
        for query in queries:
            string = int(judge.strings[query])
            if string not in shortlists:
                shortlist = _shortlist(search, row, string, judge.strings, judge.notes, k)
                why = scorer.explain(part.mentions[query], scorer.columns[shortlist.mentions[:k]])
                shortlists[string] = shortlist, why
            yield judge.outcome(query, *shortlists[string])


def _shortlist(
    search: Search,
    row: NDArray[np.float32],
    query_string: int,
    strings: NDArray[np.int64],
    notes: NDArray[np.int64],
    k: int,
) -> Ranking:
    """Enough of the ranking to fill a top k after repeats, or any one note, are dropped."""
    depth = 2 * k
    while True:
        mentions, scores = search.top(row, depth)
        differs = strings[mentions] != query_string
        mentions, scores = mentions[differs], scores[differs]
        if depth >= search.num_columns or (
            len(np.unique(strings[mentions])) >= k
            and len(mentions) - np.unique_counts(notes[mentions]).counts.max() >= k
        ):
            return Ranking(mentions, scores)
        depth *= 4


class _Judge:
    def __init__(self, part: GoldPart, k: int) -> None:
        self._k = k
        self.strings = _number(mention.folded_text for mention in part.mentions)
        self.notes = _number(mention.note.id for mention in part.mentions)
        # Mentions without a concept share a number, which is harmless: none is a query.
        self._concepts = _number(part.concepts)
        members: dict[int, list[int]] = defaultdict(list)
        for mention, concept in enumerate(self._concepts.tolist()):
            members[concept].append(mention)
        self._members = {concept: np.array(mentions) for concept, mentions in members.items()}

    def outcome(self, query: int, shortlist: Ranking, why: NDArray[np.uint8]) -> Outcome:
        mentions, scores = shortlist
        hits = self._concepts[mentions] == self._concepts[query]
        first_of_string = np.sort(np.unique(self.strings[mentions], return_index=True)[1])
        elsewhere = self.notes[mentions] != self.notes[query]
        best, worst = self._tie_range(hits, scores)
        return Outcome(
            query,
            top=Ranking(mentions[: self._k].copy(), scores[: self._k].copy()),
            why=why,
            rank=self._first(hits),
            best_tie_rank=best,
            worst_tie_rank=worst,
            collapsed_rank=self._first(hits[first_of_string]),
            other_notes_rank=self._first(hits[elsewhere])
            if self._has_outside_synonym(query)
            else None,
        )

    def _first(self, hits: NDArray[np.bool_]) -> int:
        return self._cut(int(hits.argmax()) + 1) if hits.any() else 0

    def _tie_range(self, hits: NDArray[np.bool_], scores: NDArray[np.float32]) -> tuple[int, int]:
        if not hits.any():
            return 0, 0
        hit_score = scores[hits.argmax()]
        above = int(np.count_nonzero(scores > hit_score))
        tied_misses = int(np.count_nonzero((scores == hit_score) & ~hits))
        return self._cut(above + 1), self._cut(above + tied_misses + 1)

    def _cut(self, rank: int) -> int:
        return rank if rank <= self._k else 0

    def _has_outside_synonym(self, query: int) -> bool:
        same_concept = self._members[int(self._concepts[query])]
        differs = self.strings[same_concept] != self.strings[query]
        return bool((differs & (self.notes[same_concept] != self.notes[query])).any())


def _number(values: Iterable[Hashable]) -> NDArray[np.int64]:
    ids: dict[Hashable, int] = {}
    return np.array([ids.setdefault(value, len(ids)) for value in values], dtype=np.int64)
