"""Shows terms to a model, which scores mentions, and sorts out each abbreviation's senses."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from medsyn.data.records import Mention, Note
from medsyn.lexicon.records import Sense, Term
from medsyn.lexicon.terms.examples import Example
from medsyn.lexicon.terms.occurrences import EXAMPLES_KEPT, Occurrences
from medsyn.models.interface import Scorer
from medsyn.text.abbreviations import MAX_SHORT_LETTERS, has_capitals
from medsyn.text.words import Phrase, plain_phrase

_MAX_SENSES = 4
_LEAST_SHARE = 0.2
_LEAST_NOTES = 3
GUESS, _DISAGREEMENT = 0.15, 0.2


class SenseCandidate(NamedTuple):
    """Some sentences of a term that are taken to share a meaning."""

    term: Term
    examples: list[Example]
    mention: Mention
    notes: float
    """About how many notes it stands for."""
    is_defined: bool


def as_mention(text: str, examples: Sequence[Example], long_form: str | None = None) -> Mention:
    """The term in a made-up note of its sentences, so that a model sees them all at once."""
    before, _, after = examples[0] if examples else Example("", text, "")
    if long_form:
        before = f"{long_form} ({text.upper()}).\n\n{before}"
    content = "\n\n".join([before + text + after, *(each.sentence for each in examples[1:])])
    return Mention(Note(text, content), ((len(before), len(before) + len(text)),))


def readings_of(term: Term, found: Occurrences) -> Iterator[SenseCandidate]:
    """At least one. Where an abbreviation is not defined, each sentence may have another sense."""
    is_short = len(term.text) <= MAX_SHORT_LETTERS and has_capitals(term.text)
    for meaning, notes in found.meanings.most_common(2 * _MAX_SENSES) or [((), 0)]:
        examples = found.examples(meaning)
        apart = is_short and examples and not meaning
        for some in (parts := [[each] for each in examples] if apart else [examples]):
            mention = as_mention(term.text, some, " ".join(meaning))
            yield SenseCandidate(term, some, mention, notes / len(parts), bool(meaning))


def senses_in(readings: Sequence[SenseCandidate], scorer: Scorer) -> list[tuple[Sense, int]]:
    """Each sense, with the index of the reading that stands for it."""
    by_term: dict[Term, dict[Phrase, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, reading in enumerate(readings):
        by_term[reading.term][scorer.sense(reading.mention)].append(index)
    senses: list[tuple[Sense, int]] = []
    for term, meanings in by_term.items():
        for meaning in _credible(meanings, readings):
            indices = meanings[meaning]
            long_form = None if meaning == plain_phrase(term.text) else " ".join(meaning)
            examples = [example for index in indices for example in readings[index].examples]
            is_guess = long_form and not any(readings[index].is_defined for index in indices)
            agreement = len(indices) / sum(map(len, meanings.values()))
            doubt = GUESS + _DISAGREEMENT * (1 - agreement) if is_guess else 0
            sense = Sense(len(senses), term, long_form, examples[:EXAMPLES_KEPT], doubt)
            senses.append((sense, indices[0]))
    return senses


def _credible(
    meanings: dict[Phrase, list[int]], readings: Sequence[SenseCandidate]
) -> Iterator[Phrase]:
    """The commonest, and any other that is more than one stray guess."""
    notes = Counter({m: sum(readings[i].notes for i in each) for m, each in meanings.items()})
    for rank, (meaning, count) in enumerate(notes.most_common(_MAX_SENSES)):
        support = [readings[index] for index in meanings[meaning]]
        is_common = count >= _LEAST_SHARE * notes.total()
        if any(reading.is_defined for reading in support):
            is_credible = is_common or count >= _LEAST_NOTES
        else:
            is_credible = is_common and len(support) > 1
        if rank == 0 or is_credible:
            yield meaning
