"""An index, opened for queries. A term that it knows needs neither the model nor torch."""

import re
import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from medsyn.lexicon.concepts import Group
from medsyn.lexicon.knowledge.records import Knowledge
from medsyn.lexicon.records import LIKELY, Candidate, Link, Sense, Synonym, Term
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.store import Store
from medsyn.lexicon.terms.examples import Example
from medsyn.models.match_flags import MatchFlags
from medsyn.support.errors import UserError
from medsyn.support.text import one_line
from medsyn.text.assertion.cues import Attribute
from medsyn.text.semantic_tags import without_tag
from medsyn.text.sentences import TITLES
from medsyn.text.term_keys import normalised, tidy_term

if TYPE_CHECKING:
    from medsyn.lexicon.format1.oov import OovRanker
    from medsyn.lexicon.new_terms import UnseenJudge

MAX_CONTEXT_CHARACTERS = 10_000
_WORD_NOTES = 3


def open_index(path: Path | str) -> "Index":
    """Open a folder that `medsyn build` wrote."""
    return Index(Path(path))


class Index:
    """The terms of some notes, with ranked candidates for each."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._open()

    def synonyms(self, term: str, top: int = 10, context: str | None = None) -> list[Synonym]:
        """At most `top` candidates for `term`, by sense and then by score, with contrasts last.

        `context` is a sentence with the term.
        """
        if top < 1:
            raise UserError("Ask for one synonym at least.")
        if not self.build.exists():  # it was built again
            vars(self).pop("_unseen", None)
            self._open()
        term = without_tag(term)
        by_sense = self.candidates(term, context)
        found = self.notes_with(self.senses_among(term, [term]))
        return [self.describe(each, found) for each in _best(by_sense, top)]

    def candidates(self, text: str, context: str | None = None) -> list[list[Candidate]]:
        """A ranking for each sense, the commonest first."""
        text = tidy_term(text)
        term = self.store.find(text)
        senses = _as_typed(text, self.store.senses_of(term)) if term else []
        example = None if context is None else _locate(term.text if term else text, context)
        if example and self.store.is_judged:  # which tells "Ms." from "MS"
            written = one_line(normalised(context or ""))[len(example.before) :][
                : len(example.term)
            ]
            example = example._replace(term=written or example.term)
            senses = self.store.senses_of(term) if term and written in TITLES else senses
        rankings = [(sense.long_form, self.store.links(sense)) for sense in senses]
        if not senses:
            rankings = self._unseen.rankings(text, example)
        elif example and len(senses) > 1:
            chosen = self._unseen.choose(example, senses)
            rankings = [(None, []) if chosen is None else rankings[chosen]]
        return [self._resolve(links, long_form, term) for long_form, links in rankings]

    def senses_among(
        self, text: str, others: Iterable[str], chosen: str | None = None
    ) -> list[Sense]:
        """The sense of `text` that was chosen, or that goes with `others`, or else all of them."""
        term = self.store.find(text)
        if (
            term
            and chosen
            and (own := [s for s in self.store.senses_of(term) if s.long_form == chosen])
        ):
            return own
        senses = _as_typed(text, self.store.senses_of(term)) if term else []
        if len(senses) < 2 or not self.store.is_judged:
            return senses
        keys = {other.key for other in map(self.store.find, others) if other}

        def closeness(sense: Sense) -> float:
            links = (each for each in self.store.links(sense) if each.why.is_synonym)
            scores = (e.score for e in links if self.store.sense(e.target).term.key in keys)
            return max(scores, default=0)

        best = max(senses, key=closeness)
        return [best] if closeness(best) >= LIKELY else senses

    def senses_in(self, group: Group, text: str) -> list[Sense]:
        return self.senses_among(text, group.members, group.sense_of(text))

    def notes_with(self, senses: Iterable[Sense]) -> NDArray[np.int64]:
        """The numbers of the notes that have any of them."""
        return np.unique(np.concatenate([np.empty(0, np.int64), *map(self.store.note_ids, senses)]))

    def notes_of(self, group: Group) -> NDArray[np.int64]:
        return self.notes_with(s for text in group.members for s in self.senses_in(group, text))

    def describe(self, candidate: Candidate, found: NDArray[np.int64]) -> Synonym:
        """A candidate as users see it. `found` are the notes that a search finds without it."""
        sense, score, why, query_sense, evidence = candidate
        example = next(iter(sense.examples), None)
        also_found = np.isin(self.store.note_ids(sense), found, kind="table")
        return Synonym(
            term=sense.text,
            score=score,
            relation=why.relation,
            reasons=why.reasons,
            sense=query_sense,
            notes=sense.notes,
            patients=sense.patients,
            more_notes=sense.notes - int(also_found.sum()),
            example=example.sentence if example else None,
            negated=example is not None and Attribute.NEGATED in example.attributes,
            evidence=list(evidence),
            codes=list(sense.codes),
            type=sense.type,
            calibrated=self.store.caveat is None,
        )

    @property
    def knowledge(self) -> Knowledge:
        """What it keeps of its vocabularies."""
        return _knowledge(self.build) if self.store.is_judged else Knowledge([], [], {})

    def _open(self) -> None:
        self.build = folder.current_build(self.path)
        self.store = Store(self.build / folder.TERMS)

    def _resolve(self, links: list[Link], sense: str | None, query: Term | None) -> list[Candidate]:
        found = (
            Candidate(self.store.sense(target), score, why, sense, evidence)
            for target, score, why, evidence in links
        )
        return [candidate for candidate in found if candidate.sense.term != query]

    @cached_property
    def _unseen(self) -> "UnseenJudge | OovRanker":
        if not self.store.is_judged:
            from medsyn.lexicon.format1.oov import OovRanker

            return OovRanker(self.build, self.store)
        from medsyn.lexicon.new_terms import UnseenJudge

        return UnseenJudge(self.build, self.store)


@lru_cache(maxsize=1)
def _knowledge(build: Path) -> Knowledge:
    try:
        return Knowledge.load(build / folder.JUDGE / folder.KNOWLEDGE)
    except (OSError, EOFError, ValueError, KeyError, zlib.error):
        raise folder.damaged(build / folder.JUDGE) from None


def _as_typed(text: str, senses: list[Sense]) -> list[Sense]:
    """Where "AIDS" is an abbreviation and "aids" a word, the senses in the case of `text`."""
    is_word = [not sense.long_form and sense.text.islower() for sense in senses]
    if not any(is_word) or not all(sense.text.isupper() for sense in senses if sense.long_form):
        return senses
    wanted = [sense for sense, word in zip(senses, is_word, strict=True) if word != text.isupper()]
    return wanted if wanted and (text.isupper() or senses[-1].notes >= _WORD_NOTES) else senses


def _locate(term: str, context: str) -> Example:
    if len(context) > MAX_CONTEXT_CHARACTERS:
        raise UserError(f"The context may have {MAX_CONTEXT_CHARACTERS:,} characters at most.")
    sentence, pattern = one_line(normalised(context)), rf"(?<!\w){re.escape(term)}(?!\w)"
    match = re.search(pattern, sentence) or re.search(pattern, sentence, re.IGNORECASE)
    if match is None:
        return Example(f"{sentence} ", term, "")
    return Example(sentence[: match.start()], term, sentence[match.end() :])


def _best(by_sense: Sequence[list[Candidate]], top: int) -> list[Candidate]:
    """The `top` distinct terms, taken round-robin from the senses."""
    chosen: dict[Term, tuple[int, Candidate]] = {}
    for turn in zip_longest(*(_capped(ranking, top) for ranking in by_sense)):
        for sense, candidate in enumerate(turn):
            if candidate and len(chosen) < top:
                chosen.setdefault(candidate.sense.term, (sense, candidate))

    def order(item: tuple[int, Candidate]) -> tuple[int, bool, float]:
        return item[0], MatchFlags.CONTRAST in item[1].why, -item[1].score

    return [candidate for _, candidate in sorted(chosen.values(), key=order)]


def _capped(ranking: list[Candidate], top: int) -> list[Candidate]:
    """Moves non-synonyms after the first `top // 3` to the end, so they do not crowd the list."""
    late = [candidate for candidate in ranking if not candidate.why.is_synonym][top // 3 :]
    return [candidate for candidate in ranking if candidate not in late] + late
