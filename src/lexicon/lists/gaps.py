"""What the notes say that the reviewed concepts lack."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from medsyn.lexicon.concepts import Group
from medsyn.lexicon.index import Index
from medsyn.lexicon.records import Synonym
from medsyn.lexicon.suggestions import suggest
from medsyn.support.progress import progress


class Gap(NamedTuple):
    concept: str
    candidate: Synonym


def find_gaps(index: Index, groups: Iterable[Group], min_score: float) -> list[Gap]:
    """The undecided synonyms that would find more notes, by how many."""
    gaps = [
        gap
        for group in progress(groups, "Looking for gaps", "concepts")
        for gap in _of_concept(index, group, min_score)
    ]
    return sorted(gaps, key=lambda gap: (-gap.candidate.more_notes, -gap.candidate.score))


def _of_concept(index: Index, group: Group, min_score: float) -> Iterator[Gap]:
    """A narrower term's synonyms count too, such as the brands in a class of drugs."""
    found, seen = index.notes_of(group), set(group.verdicts)
    narrower = (Group(text) for text in group.terms("narrower") if index.store.find(text))
    is_unknown = not any(map(index.store.find, group.synonyms))
    for each in (group, *narrower):
        for candidate, _, _, is_ambiguous in suggest(index, each, is_unknown and each is group):
            key = candidate.sense.term.key
            is_likely = candidate.why.is_synonym and candidate.score >= min_score
            if is_likely and not is_ambiguous and key not in seen:
                seen.add(key)
                if (described := index.describe(candidate, found)).more_notes:
                    yield Gap(group.head, described)
