"""Answers for a term that an index lacks, by an update of one row that is not saved."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from medsyn.lexicon.abbreviations.meanings import PLAUSIBLE
from medsyn.lexicon.abbreviations.sense_evidence import NO_SENSE
from medsyn.lexicon.links.edges import SenseNodes, node_of
from medsyn.lexicon.links.links import Links, UsedSense
from medsyn.lexicon.records import Link, SenseLinks
from medsyn.lexicon.scoring.relations import ScoredPairs
from medsyn.lexicon.scoring.rules import STEPS
from medsyn.lexicon.scoring.scorer import Scorer
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.lemma_file import StoredLemmas
from medsyn.lexicon.storage.schema import pack_traces, unpack_trace
from medsyn.lexicon.storage.store import SenseRow, Store
from medsyn.lexicon.storage.table_file import with_judge, with_slots
from medsyn.lexicon.table.encoder import TermEncoder, TermInput
from medsyn.lexicon.table.lemmas import with_absent_terms
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.table import Table
from medsyn.models.match_flags import MatchFlags
from medsyn.support.arrays import Vectors
from medsyn.text.lemmas import lemma_words

if TYPE_CHECKING:
    from medsyn.lexicon.abbreviations.sense_reader import SenseReader

_SHORTEST_MISSPELT = 4
_QUERY = -1  # the id of the query's sense


class NewTerms:
    """Scores a phrase as a build would if the user had listed it and no note had it.

    Only a query is first corrected, if several of its words are misspelt.
    """

    def __init__(self, build: Path, store: Store, stored: StoredLemmas) -> None:
        """Load the build's judge and table, whose vectors stay on disk."""
        self._build, self._store = build, store
        self.state = with_judge(stored)
        self._cached_rankings = lru_cache(maxsize=256)(self._rankings)
        self._last_meanings: dict[str, Vectors] = {}

    def rankings(self, text: str, context: str | None) -> list[SenseLinks]:
        """Return a new term's ranked links, apart for each long form that it may be short for.

        With a `context`, only the long form that fits that sentence stays, if one does.
        """
        by_long_form, lemmas = self._cached_rankings(text), self.state.table.lemmas
        rows = [row for row in by_long_form if row is not None]
        if context is not None and len(rows) > 1:
            chosen = self.sense_reader.choose_long_form(text, context, rows)
            by_long_form = by_long_form if chosen is None else {chosen: by_long_form[chosen]}
        return [
            (None if row is None else lemmas.rows[row].text, links)
            for row, links in by_long_form.items()
            if links
        ]

    def meaning_of(self, text: str) -> Vectors:
        """Return the vector of meaning that the encoder gives a phrase."""
        if (known := self._last_meanings.get(text)) is not None:
            return known
        return self._embed([text])[0][0]

    @cached_property
    def sense_reader(self) -> "SenseReader":
        """The chooser of an abbreviation's sense in a sentence, loaded on first use."""
        from medsyn.lexicon.abbreviations.sense_reader import SenseReader

        return SenseReader(
            with_slots(self.state.table, self._build / folder.JUDGE), self.state.edges
        )

    def _rankings(self, text: str) -> dict[int | None, list[Link]]:
        """Score a new term, and group its links by the row of each likely long form, or by None."""
        if not lemma_words(text):
            return {None: []}
        table, row, scored = self._score(text)
        links = list(self._links(table, row, scored))
        is_short = scored.is_short_form & (scored.pairs[:, 0] == row)
        possible = dict(
            zip(scored.pairs[is_short, 1].tolist(), scored.scores[is_short], strict=True)
        )
        long_forms: list[int] = []
        for other, _ in links:
            if (
                possible.get(other, 0) >= PLAUSIBLE
                and self._same_meaning(other, long_forms) is None
            ):
                long_forms.append(other)
        groups: dict[int | None, list[Link]] = {row: [] for row in (*long_forms, None)}
        for other, link in links:
            long_form = self._same_meaning(other, long_forms)
            if long_form is None and long_forms and other not in possible:
                long_form = long_forms[0]  # what is no long form goes with the likeliest one
            groups[long_form].append(link)
        return groups

    def _score(self, text: str) -> tuple[Table, int, ScoredPairs]:
        """Score a term in a view of the table, and return that view, its row and its pairs.

        The concept judge will ask for the meaning of the term as it was typed, so the encoder gets
        that in the same batch as the lemmas.
        """
        judge, stored, edges, _ = self.state
        corrected = self._with_one_typo(text)
        lemmas, [row] = with_absent_terms(stored.lemmas, [corrected], stored.knowledge)
        added = range(len(stored.lemmas), len(lemmas))
        fresh = np.array(sorted({row, *added}))
        texts = [lemmas.rows[each].text for each in fresh]
        batch = self._embed(texts if text in texts else [*texts, text])
        vectors = (each.take(np.arange(len(fresh))) for each in batch)
        table = stored.extended(lemmas, fresh, stored.spaces.without_contexts(*vectors))
        table.pool, table.definitions_by_key = stored.pool, stored.definitions_by_key
        return table, row, Scorer(judge, table, edges).score_absent_terms([row], added)

    def _embed(self, texts: Sequence[str]) -> tuple[QuantisedVectors, QuantisedVectors]:
        """Return some phrases' vectors of meaning and of usage, and keep those of meaning."""
        judge, table, terms = self.state.judge, self.state.table, list(map(TermInput, texts))
        meaning, usage = judge.projection.embed(self._encoder, terms, table.has_own_encoder)
        self._last_meanings = dict(zip(texts, meaning[:], strict=True))
        return meaning, usage

    def _links(self, table: Table, row: int, scored: ScoredPairs) -> Iterator[tuple[int, Link]]:
        """Yield the new term's ranked links to stored senses, each with its target's row."""
        likely = set(scored.pairs[scored.scores >= PLAUSIBLE].ravel().tolist())
        short_forms = (short for short, long in self.state.sense_scores if long in likely)
        stored = self._store.sense_rows({*scored.pairs.ravel().tolist(), *short_forms} - {row})
        senses, nodes = self._used_senses(stored)
        nodes.append((_QUERY, node_of(row, NO_SENSE), 0))
        edges = Links(table, scored, senses).between(SenseNodes.of(nodes), np.array([row]))
        row_of = {each.id: each.lemma for each in stored}
        names = list(STEPS)
        for at, packed in enumerate(pack_traces(edges.trace)):
            target, score = int(edges.targets[at]), float(edges.scores[at])
            why, evidence = MatchFlags(int(edges.flags[at])), edges.evidence[at] or []
            yield row_of[target], Link(target, score, why, evidence, unpack_trace(packed, names))

    def _used_senses(
        self, stored: Sequence[SenseRow]
    ) -> tuple[dict[int, list[UsedSense]], list[tuple[int, int, int]]]:
        """Turn stored senses into each lemma's senses, and into each one's id, node and notes."""
        by_long_form, nodes = defaultdict[int, dict[int, UsedSense]](dict), []
        for each in sorted(stored, key=lambda each: -each.sense_notes):
            known, long = by_long_form[each.lemma], each.long_lemma
            number = sum(other >= 0 for other in known)
            score = self.state.sense_scores.get((each.lemma, long), 0)
            sense = known.setdefault(
                long, UsedSense(number, [long], score) if long >= 0 else UsedSense(NO_SENSE)
            )
            nodes.append((each.id, node_of(each.lemma, sense.number), each.sense_notes))
        return {row: [*known.values()] for row, known in by_long_form.items()}, nodes

    def _same_meaning(self, row: int, long_forms: list[int]) -> int | None:
        """Return the first of some long forms that is `row` or a likely synonym of it, or None."""
        edges = self.state.edges
        return next((e for e in long_forms if e == row or edges[row, e] >= PLAUSIBLE), None)

    def _with_one_typo(self, text: str) -> str:
        """Correct a query's unknown words, all but the longest: the judge weighs only one typo."""
        lemmas, words = self.state.table.lemmas, list(lemma_words(text))
        for word in sorted((w for w in words if w not in lemmas.by_key), key=len)[:-1]:
            near = process.extract(
                word, lemmas.keys, scorer=OSA.distance, score_cutoff=1, limit=None
            )
            if len(word) >= _SHORTEST_MISSPELT and near:
                words[words.index(word)] = max(near, key=lambda each: lemmas.notes[each[2]])[0]
        return text if tuple(words) == lemma_words(text) else " ".join(words)

    @cached_property
    def _encoder(self) -> TermEncoder:
        """The encoder of the index's own model, loaded on first use."""
        if not (path := self._build / folder.MODEL).is_dir():
            raise folder.damaged(path)
        return TermEncoder.open(path, self.state.table.lemmas.reference)
