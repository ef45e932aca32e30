"""Turns the concept judge's scores into candidates, with their relations, reasons and evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from rapidfuzz.fuzz import ratio

from medsyn.lexicon.concept_judge import rules
from medsyn.lexicon.concept_judge.search import Search
from medsyn.lexicon.records import LIKELY, Candidate, Sense
from medsyn.models.match_flags import NOT_SYNONYM, MatchFlags
from medsyn.support.arrays import Integers, Vectors, owners

if TYPE_CHECKING:
    from medsyn.lexicon.concept_judge.coding import CodeEvidence

_LEAST_SCORE = 0.001
_WORTH_LISTING = 0.02
_OUTWEIGHS_RELATION = 0.1
"""From this score, a term is a possible synonym, whatever else the pair judge took it for."""
_CLEAR_GAIN = 2
"""For that, its score must also be this many times the pair judge's.

A sibling often has a pair score near 0.1, and a slight rise says nothing against that relation.
"""
_USED_ALIKE = 0.6
_SLIP_FROM = 0.3
_TELLING_RATIO = 1.0


class Forms(NamedTuple):
    """The forms of all of a search's wordings, one wording after another."""

    senses: list[Sense]
    owners: Integers
    """The number of each one's wording."""
    linked: list[Candidate | None]
    """The pair judge's candidate for each, where it has one."""

    @classmethod
    def of(cls, search: Search) -> Self:
        """List the forms of a search's wordings."""
        senses = [form for wording in search.wordings for form in wording.forms]
        linked = {each.sense.id: each for each in search.linked}
        sizes = [len(wording.forms) for wording in search.wordings]
        return cls(senses, owners(sizes), [linked.get(sense.id) for sense in senses])


@dataclass
class Verdicts:
    """A search's forms. `steps` has their scores after the regression and after each rule."""

    search: Search
    forms: Forms
    facts: rules.Facts
    codes: "CodeEvidence | None"
    steps: Sequence[Vectors]
    with_traces: bool

    def candidates(self) -> list[Candidate]:
        """Return the pair judge's candidates and the promising new ones, synonyms first."""
        least = np.where(self.facts.features["holds_name"], LIKELY, _WORTH_LISTING)
        is_kept = (self.steps[-1] >= least) | [each is not None for each in self.forms.linked]
        by_pair_score = np.argsort(-self.facts.pair_scores, kind="stable")
        found = map(self._candidate, by_pair_score[is_kept[by_pair_score]].tolist())
        return sorted(found, key=lambda each: (not each.why.is_synonym, -each.score))

    def _candidate(self, at: int) -> Candidate:
        """Return one candidate with its final score, and with all that speaks for it."""
        sense, linked = self.forms.senses[at], self.forms.linked[at]
        score = max(_LEAST_SCORE, round(float(self.steps[-1][at]), 3))
        before = linked or Candidate(sense, 0, MatchFlags(0), self.search.known.long_form)
        if linked and self.facts.is_settled[at]:
            return linked
        reasons, evidence = before.why & ~NOT_SYNONYM, list(before.evidence)
        if self.facts.features["form_of_given"][at]:
            reasons &= ~MatchFlags.ABBREVIATION  # though the letters of "dizzy" fit "dizziness"
        for reason, line in self._support(at):
            evidence += [line] if line and reason not in before.why else []
            reasons |= reason
        why = (reasons or MatchFlags.MEANING) | self._relation(at, before, score)
        return before._replace(
            score=score,
            why=why,
            evidence=evidence,
            trace=self._trace(at, before),
            misspells=self._misspelt(at),
        )

    def _relation(self, at: int, before: Candidate, score: float) -> MatchFlags:
        """Return what a candidate is if it is no synonym, or else no flag."""
        earlier, features = before.why & NOT_SYNONYM, self.facts.features
        if score >= LIKELY:
            return MatchFlags(0)
        if score >= _OUTWEIGHS_RELATION and score >= _CLEAR_GAIN * before.score:
            return MatchFlags(0)
        if not earlier and features["contrary"][at] and score < _OUTWEIGHS_RELATION:
            return MatchFlags.CONTRAST
        if not earlier and features["look_alike"][at] and not self.facts.is_name[at]:
            return MatchFlags.RELATED
        if not earlier and score < _OUTWEIGHS_RELATION and features["holds_name"][at]:
            return MatchFlags.NARROWER
        if not earlier and features["fragment"][at]:
            return MatchFlags.RELATED
        return earlier

    def _support(self, at: int) -> Iterator[tuple[MatchFlags, str | None]]:
        """Yield each reason that the concept judge has for a candidate, with a line of evidence."""
        has = {name: values[at] for name, values in self.facts.features.items()}
        owner = self.forms.owners[at]
        wording = self.search.wordings[owner]
        if has["form_of_listed"]:
            yield MatchFlags.VOCABULARY, self.search.known.by_wording[wording.key].source
        if has["form_of_given"] or has["typo"]:
            yield MatchFlags.SPELLING, None
        if has["short_for_name"]:
            yield MatchFlags.ABBREVIATION, f"short for {wording.lead.long_form}"
        if has["may_be_short"] and has["capitals"]:
            yield MatchFlags.ABBREVIATION, None
        if has["shorthand"]:
            name = self.search.shorthand[wording.lead.lemma]
            yield MatchFlags.ABBREVIATION, f"used as {name.text.lower()} is, and short for it"
        if has["shorthand"] or has["used_alike"] >= _USED_ALIKE:
            yield MatchFlags.CONTEXT, None
        if self.codes and self.codes.log_ratios[owner] >= _TELLING_RATIO:
            counts = f"{self.codes.with_code[owner]} of {self.codes.further[owner]} further notes"
            yield MatchFlags.CODES, f"{counts} are coded {' or '.join(self.codes.codes)}"

    def _misspelt(self, at: int) -> str | None:
        """Return the name that a rare candidate misspells, if it is likely to misspell one."""
        features = self.facts.features
        if not (features["typo"][at] and features["rare"][at] and self.steps[-1][at] >= _SLIP_FROM):
            return None
        written = self.forms.senses[at].text.lower()
        names = (name.as_written for name in self.search.main_names)
        return max(names, key=lambda name: ratio(written, name.lower()))

    def _trace(self, at: int, before: Candidate) -> list[tuple[str, float]]:
        """Return the pair judge's steps for a candidate, then those here that changed its score."""
        if not self.with_traces or (before.score and not before.trace):
            return []
        trace, last = list(before.trace), before.score
        for name, scores in zip(rules.OWN_STEPS, self.steps, strict=True):
            if abs((score := float(scores[at])) - last) >= _LEAST_SCORE / 2:
                trace.append((name, last := score))
        return trace
