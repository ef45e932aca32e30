"""Judges what an index has no stored answer for: a new phrase, or a short form in a sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA
from scipy.sparse import block_diag, csr_array

from medsyn.lexicon.abbreviations.meanings import PLAUSIBLE
from medsyn.lexicon.abbreviations.sense_reader import SenseReader
from medsyn.lexicon.records import LIKELY, Link, Sense, SenseLinks
from medsyn.lexicon.scoring.candidates import LongFormSearch, distinct, letters_to_expand
from medsyn.lexicon.scoring.evidence import evidence_for
from medsyn.lexicon.scoring.features.graph import Graph
from medsyn.lexicon.scoring.features.pairs import PairFeatures
from medsyn.lexicon.scoring.relations import ScoredPairs, turned
from medsyn.lexicon.scoring.stages import look_at, second_stage
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.store import Store
from medsyn.lexicon.storage.table_file import load_table, with_slots
from medsyn.lexicon.table.encoder import TermEncoder, TermInput
from medsyn.lexicon.table.lemmas import (
    Lemma,
    Lemmas,
    Rows,
    aliases_of,
    missing_lemmas,
)
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.spaces import Spaces
from medsyn.lexicon.table.table import NEIGHBOURS, Table, summarised
from medsyn.lexicon.terms.cooccurrence import Cooccurrence
from medsyn.lexicon.terms.examples import Example
from medsyn.models.match_flags import MatchFlags
from medsyn.models.quick.phrases import QuickPhrases
from medsyn.text.lemmas import bag_of, content_words

_BY_SPELLING, _BY_LETTERS, _KEPT = 20, 15, 40
_SHORTEST_MISSPELT = 4


class UnseenJudge:
    """Judges a phrase against a shortlist, in an excerpt of the table to which it is added."""

    def __init__(self, build: Path, store: Store) -> None:
        self._build, self._store = build, store
        self._judge, self._table, self._edges, self._pool = load_table(build / folder.JUDGE)
        self.rankings = lru_cache(maxsize=256)(self._rankings)

    def choose(self, example: Example, senses: Sequence[Sense]) -> int | None:
        """The index of the sense that fits the sentence best, if that is not a title's.

        A listed sense that these notes never use may fit better, and then none is chosen.
        """
        chosen = self._reader.choose(example.term, example.sentence, senses)
        return senses.index(chosen) if chosen else None

    def _rankings(self, text: str, example: Example | None) -> list[SenseLinks]:
        """An abbreviation has a ranking for each likely long form, or the one for `example`."""
        links = self._links(text)
        longs: list[int] = []
        for row, link, is_short in links:
            if is_short and link.score >= PLAUSIBLE and self._among(row, longs) is None:
                longs.append(row)
        if not longs:
            return [(None, [link for _, link, _ in links])]
        rankings: list[SenseLinks] = [(self._table.lemmas.rows[row].text, []) for row in longs]
        for row, link, is_short in links:
            if (place := self._among(row, longs)) is not None or not is_short:
                rankings[place or 0][1].append(link)
        if example and len(longs) > 1:
            meant = self._reader.choose_long_form(text, example.sentence, longs)
            return rankings if meant is None else [rankings[longs.index(meant)]]
        return rankings

    def _among(self, row: int, longs: list[int]) -> int | None:
        same = (
            at
            for at, long in enumerate(longs)
            if row == long or self._edges[row, long] >= PLAUSIBLE
        )
        return next(same, None)

    def _links(self, text: str) -> list[tuple[int, Link, bool]]:
        """Each with its target's row, and whether `text` may be short for that."""
        query, lemmas = self._with_one_typo(Lemma.unseen(text)), self._table.lemmas
        if not query.words:
            return []
        same = lemmas.by_key.get(query.key, -1)
        new = [query, *missing_lemmas([query], lemmas, self._table.knowledge)]
        rows, table = self._excerpt(new)
        asked = [
            len(rows) + place for place, lemma in enumerate(new) if not place or lemma.words[1:]
        ]
        pairs = distinct(np.array([(a, b) for a in asked for b in range(len(table.lemmas))]), table)
        pairs = pairs[(np.append(rows, [-2] * len(new))[pairs] != same).all(axis=1)]
        first = look_at(PairFeatures(table), self._judge.first, -np.inf, pairs)
        edges = _padded(self._edges[rows][:, rows], len(new)) + first.edges(len(table.lemmas))
        verdicts = second_stage(self._judge, first, Graph(table.lemmas, edges))
        found = [(same, Link(s.id, 1.0, MatchFlags.SPELLING), False) for s in self._senses(same)]
        own = np.flatnonzero((pairs == len(rows)).any(axis=1) & (pairs.min(axis=1) < len(rows)))
        if len(lemmas.rows_of(query.words)) < len(query.words):
            self._follow_respelling(verdicts, own, rows[pairs[own].min(axis=1)])
        order = np.lexsort(
            (-verdicts.closeness[own], -verdicts.chances[own], ~verdicts.is_synonym[own])
        )
        for index in own[order]:
            (one, other), flags = pairs[index].tolist(), int(verdicts.flags[index])
            flags, evidence = evidence_for(table, one, other, flags)
            is_first, row = one == len(rows), int(rows[min(one, other)])
            why = MatchFlags(flags if is_first else turned(flags))
            score = max(0.001, round(float(verdicts.chances[index]), 3))
            is_short = is_first and bool(verdicts.is_short_form[index])
            for sense in self._senses(row, query if not is_first else None):
                found.append((row, Link(sense.id, score, why, evidence), is_short))
            if len(found) >= _KEPT:
                break
        return found

    def _follow_respelling(self, verdicts: ScoredPairs, own: Rows, rows: Rows) -> None:
        """A misspelt query has no likelier synonyms than the term that it most likely stands for.

        `own` are the query's pairs, and `rows` their other lemmas.
        """
        chances = verdicts.chances[own]
        respelt = chances * (verdicts.flags[own] & MatchFlags.SPELLING.value > 0)
        if respelt.max(initial=0) >= LIKELY:
            best = respelt.argmax()
            through = self._edges[[rows[best]]].toarray()[0, rows] + (rows == rows[best])
            verdicts.chances[own] = np.minimum(chances, respelt[best] * through)

    def _with_one_typo(self, query: Lemma) -> Lemma:
        """Corrects all unknown words but the longest, since the judge weighs one difference."""
        lemmas, words = self._table.lemmas, list(query.words)
        for word in sorted((w for w in words if w not in lemmas.by_key), key=len)[:-1]:
            near = process.extract(
                word, lemmas.keys, scorer=OSA.distance, score_cutoff=1, limit=None
            )
            if len(word) >= _SHORTEST_MISSPELT and near:
                words[words.index(word)] = max(near, key=lambda each: lemmas.notes[each[2]])[0]
        return query if tuple(words) == query.words else Lemma.unseen(" ".join(words))

    def _senses(self, row: int, long_form: Lemma | None = None) -> Iterator[Sense]:
        """For each term of a lemma, the sense that `long_form` spells out, or else its first."""
        senses = self._store.senses_of_lemma(row)
        for _, some in groupby(senses, key=lambda sense: sense.term.key):
            first, *others = some
            fitting = (
                s for s in others if long_form and bag_of(s.long_form or "") == long_form.bag
            )
            yield next(fitting, first)

    def _excerpt(self, new: list[Lemma]) -> tuple[Rows, Table]:
        """The rows that bear on `new[0]`, and a table of those followed by all of `new`."""
        whole, lemmas = self._table, self._table.lemmas
        usage, meaning = self._judge.projection.embed(
            self._encoder, [TermInput(n.text, []) for n in new]
        )
        unseen = (np.zeros((len(new), each.shape[1]), np.float32) for each in whole.spaces[2:])
        spaces = Spaces(*map(QuantisedVectors.of, (meaning, usage, *unseen)))
        cosines = (self._pool @ spaces.joined(whole.axes)[:].T).T
        nearest = np.argsort(-cosines, axis=1)[:, :NEIGHBOURS]
        found = {*lemmas.frequent[nearest[0]], *lemmas.frequent[nearest[1:, :3].ravel()]}
        found |= set(np.argsort(-(whole.spaces.meaning @ meaning[0]))[:NEIGHBOURS])
        found |= set(self._by_wording(new[0]))
        found |= set(
            self._edges[sorted(found)].multiply(self._edges[sorted(found)] > 0.5).nonzero()[1]
        )
        words = (
            word for lemma in (*new, *map(lemmas.rows.__getitem__, found)) for word in lemma.words
        )
        rows = np.array(sorted({*found, *lemmas.rows_of(words)}))
        counts = whole.counts
        squares = (counts.listed, counts.bracketed, counts.adjacent)
        return rows, replace(
            whole,
            lemmas=Lemmas([*map(lemmas.rows.__getitem__, rows), *new]),
            spaces=Spaces(
                *map(QuantisedVectors.joined, zip(whole.spaces.take(rows), spaces, strict=True))
            ),
            counts=Cooccurrence(
                *[csr_array((len(rows) + len(new), 1))] * 3,
                *(_padded(each[rows][:, rows], len(new)) for each in squares),
            ),
            known_breadth=whole.breadth,
            known_closeness=np.vstack(
                [whole.closeness(rows), summarised(np.take_along_axis(cosines, nearest, axis=1))]
            ),
        )

    def _by_wording(self, query: Lemma) -> Iterator[int]:
        """The rows that are spelled alike, or that a vocabulary or their letters tie to `query`."""
        table, lemmas = self._table, self._table.lemmas
        alike = process.extract(query.key, lemmas.keys, scorer=fuzz.ratio, limit=_BY_SPELLING)
        yield from (row for _, _, row in alike)
        concepts = map(
            table.knowledge.concepts.__getitem__, table.knowledge.named.get(query.bag, {})
        )
        names = (text for concept in concepts for text, _ in concept.names)
        for bag in (query.bag, *map(bag_of, (*names, *aliases_of(query, table.knowledge)))):
            yield from lemmas.by_bag.get(bag, ())
        for short, senses in table.knowledge.long_forms.items():
            yield from lemmas.rows_of([short] if query.bag in senses else [])
        yield from lemmas.rows_of(
            {"".join(w[0] for w in some) for some in (query.words, content_words(query.words))}
        )
        if not (letters := letters_to_expand(query)):
            return
        # Initials may skip a first word of up to three letters.
        first, spellings = letters[0], enumerate(zip(lemmas.keys, lemmas.bags, strict=True))
        alike_at_first = [
            row
            for row, (key, bag) in spellings
            if first in key[:4] and (key[0] == first or f" {first}" in f" {bag}")
        ]
        for rows in LongFormSearch(lemmas, alike_at_first).of(letters):
            yield from sorted(rows, key=lambda row: -lemmas.notes[row])[:_BY_LETTERS]

    @cached_property
    def _encoder(self) -> TermEncoder:
        if not (path := self._build / folder.MODEL).is_dir():
            raise folder.damaged(path)
        if quick := QuickPhrases.open(path):
            return TermEncoder(quick, [])
        from medsyn.models.store import load_model  # which takes seconds

        return TermEncoder(load_model(path), self._table.lemmas.reference)

    @cached_property
    def _reader(self) -> SenseReader:
        return SenseReader(with_slots(self._table, self._build / folder.JUDGE), self._edges)


def _padded(square: csr_array, more: int) -> csr_array:
    return block_diag([square, csr_array((more, more), dtype=np.float32)], format="csr")
