"""A second pass over the notes, which gives each occurrence of an abbreviation a sense or none."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from medsyn.data.records import Note
from medsyn.lexicon.records import LIKELY
from medsyn.lexicon.scoring.lemmas import Rows
from medsyn.lexicon.scoring.senses import (
    DEFINED,
    PLAUSIBLE,
    Disambiguator,
    Meaning,
    looks_like_a_word,
    posteriors,
)
from medsyn.lexicon.scoring.table import Table
from medsyn.lexicon.terms.matching import (
    Match,
    Matcher,
    as_matched,
    definitions_stated,
    is_something_else,
    is_written_as_acronym,
    runs_on,
)
from medsyn.lexicon.terms.occurrences import Occurrences, example_rank
from medsyn.models.vectors import Vectors
from medsyn.support.progress import progress
from medsyn.text.abbreviations.short_forms import has_vowel
from medsyn.text.lemmas import bag_of

NO_SENSE = -1
_BATCH = 1000  # occurrences of one short form, among which the senses' shares are estimated
_SURE = 0.75
_PLAIN = 4.0  # in favour of the only sense of a short form of three or more letters
_WORD = -1.5
_LEAST_SHARE, _USUAL = 0.05, 0.3


class _Occurrence(NamedTuple):
    note_id: int
    sentence: str
    match: Match
    evidence: Vectors


class SenseCounts(NamedTuple):
    """By a term's number and its meaning's, or `NO_SENSE`."""

    occurrences: dict[tuple[int, int], Occurrences]
    confidence: dict[tuple[int, int], list[float]]
    """By a short form's row and its meaning's number: the posterior of each occurrence."""


def count_senses(
    notes: Iterable[Note],
    keys: Sequence[str],
    lemma_of: Rows,
    table: Table,
    meanings: Mapping[int, list[Meaning]],
) -> SenseCounts:
    terms = [term for term, row in enumerate(lemma_of.tolist()) if row in meanings]
    matcher, reader = Matcher([keys[term] for term in terms]), Disambiguator(table)
    counts = SenseCounts(defaultdict(Occurrences), defaultdict(list))
    waiting: dict[int, list[_Occurrence]] = defaultdict(list)
    for note_id, note in enumerate(progress(notes, "Telling senses apart", "notes")):
        sentences = matcher.sentences(text := as_matched(note.text))
        found = [(each, matches) for each in sentences if (matches := matcher.matches(each))]
        defined = {key: bag_of(long) for each, _ in found for key, long in definitions_stated(each)}
        whole = reader.context(text if found else "")
        for sentence, matches in found:
            near = reader.context(sentence)
            for match in (each._replace(term=terms[each.term]) for each in matches):
                some = meanings[row := int(lemma_of[match.term])]
                evidence = reader.evidence(row, some, (match.before, match.after), near, whole)
                if bag := defined.get(table.lemmas.keys[row]):
                    bags = ({table.lemmas.bags[long] for long in each.rows} for each in some)
                    evidence += DEFINED * np.array([1 if bag in each else -1 for each in bags])
                waiting[row].append(_Occurrence(note_id, sentence, match, evidence))
                if len(waiting[row]) >= _BATCH:
                    _assign(row, waiting.pop(row), table, some, counts)
    for row, occurrences in waiting.items():
        _assign(row, occurrences, table, meanings[row], counts)
    return counts


def _assign(
    row: int, some: list[_Occurrence], table: Table, meanings: list[Meaning], counts: SenseCounts
) -> None:
    lemma, evidence = table.lemmas.rows[row], np.array([each.evidence for each in some])
    in_capitals = np.array([is_written_as_acronym(each.sentence, each.match) for each in some])
    is_open = np.array([not is_something_else(each.sentence, *each.match[1:3]) for each in some])
    if has_vowel(lemma.key) and in_capitals.any():  # "odds" is not the plural of "ODD"
        written = (each.sentence[each.match.start : each.match.end] for each in some)
        is_open &= [each != f"{lemma.key}s" for each in written]
    chances = np.zeros((len(some), len(meanings) + 1))
    is_plain = len(lemma.key) > 2 and len(meanings) == 1 and meanings[0].chance >= LIKELY
    # Where "AIDS" is usual, "aids" may be a word. Where "sob" is usual, the judge has seen that.
    may_be_word = has_vowel(lemma.key) and in_capitals.mean() > _USUAL
    least = LIKELY if looks_like_a_word(lemma) else PLAUSIBLE
    lower_case = np.array([0.0 if each.chance >= least else -np.inf for each in meanings])
    if looks_like_a_word(lemma) and table.defined[row] and not table.listed[row]:
        lower_case[:] = -np.inf  # a note that defines "BRIEF" says nothing of "brief"
    lower_case += _WORD if may_be_word else _PLAIN * is_plain
    for kept, odds in ((in_capitals, _PLAIN * is_plain), (~in_capitals, lower_case)):
        if (kept := kept & is_open).any():
            chances[kept] = posteriors(evidence[kept] + odds, meanings)
    best = np.where(chances[:, :-1].max(axis=1) >= _SURE, chances.argmax(axis=1), NO_SENSE)
    for number, meaning in enumerate(meanings):
        notes = {some[index].note_id for index in np.flatnonzero(best == number)}
        is_stray = len(notes) < 2 or np.mean(best == number) < _LEAST_SHARE
        if is_stray and meaning.chance < PLAUSIBLE:
            best[(best == number) & (evidence[:, number] < DEFINED / 2)] = NO_SENSE
    for (note_id, sentence, match, _), number, chance in zip(
        some, best.tolist(), chances, strict=True
    ):
        rank = (runs_on(match.after) << 32) + example_rank(sentence)
        counts.occurrences[match.term, number].add(note_id, rank, sentence, match)
        counts.confidence[row, number].append(chance[number])
