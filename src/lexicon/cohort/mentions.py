"""Finds each mention of some concepts in a note, with what the note says of it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from medsyn.data.records import Note
from medsyn.lexicon.exports.selection import Concept, Entry
from medsyn.lexicon.index import Index
from medsyn.lexicon.records import Sense
from medsyn.lexicon.terms.examples import Example
from medsyn.lexicon.terms.matching import Match, Matcher
from medsyn.support.storage import fingerprint
from medsyn.text.assertion.cues import Attribute
from medsyn.text.assertion.lines import rejoined, statement_ends
from medsyn.text.assertion.scope import Sentence, is_affirmed
from medsyn.text.assertion.sections import Sections
from medsyn.text.cleaning.cleaner import clean
from medsyn.text.cleaning.edits import Edit, Rewrite
from medsyn.text.sentences import TITLES, Span
from medsyn.text.term_keys import term_key

if TYPE_CHECKING:
    from medsyn.lexicon.abbreviations.sense_reader import SenseReader

_SPARE_SPACE = re.compile(r"^\s+|\s{2,}")


class Hit(NamedTuple):
    """A mention of a concept."""

    concept: str
    """Its id."""
    term: str
    """As the concept lists it."""
    span: Span
    """In the note as it was read."""
    section: str
    sense: str | None
    attributes: Attribute
    example: Example

    @property
    def is_affirmed(self) -> bool:
        return is_affirmed(self.attributes)


class Finder:
    """With an index, an abbreviation counts only in the sense that its concept means."""

    def __init__(self, concepts: Sequence[Concept], index: Index | None = None) -> None:
        uses = defaultdict[str, list[tuple[str, Entry]]](list)
        for concept in concepts:
            for entry in concept.entries:
                uses[term_key(entry.text)].append((concept.id, entry))
        self._matcher, self._uses = Matcher(list(uses)), list(uses.values())
        self._senses = [_senses_to_tell_apart(index, key) if index else [] for key in uses]
        self._reader: SenseReader | None = None
        if index and any(self._senses):
            from medsyn.lexicon.abbreviations import sense_reader  # slow to import

            self._reader = sense_reader.SenseReader(index.build, list(filter(None, self._senses)))
        wanted = [[(id, each.text, each.sense) for id, each in some] for some in self._uses]
        self.task = fingerprint([wanted, index and index.build.name])
        """What it looks for, as a hash."""
        self.in_other_senses = 0
        """How many mentions were left out for their sense."""

    def hits(self, note: Note) -> list[Hit]:
        cleaned, sections, found = clean(note.text), None, []
        text = cleaned.text.replace("\u2019", "'")
        for (start, end), sentence in rejoined(text, self._matcher.located_sentences(text)):
            if not (matches := self._matcher.matches(sentence)):
                continue
            sections = sections or Sections(text)
            spaces = _SPARE_SPACE.finditer(written := text[start:end])
            spaced = Rewrite(
                written, (Edit(*each.span(), " " * bool(each.start())) for each in spaces)
            )
            lined = sentence
            for at in statement_ends(written):
                at, _ = spaced.forward((at, at + 1))
                lined = f"{lined[:at]}\n{lined[at + 1 :]}"
            cues = Sentence(lined)
            for match, concept, entry, sense in self._of_concepts(matches, sentence, text):
                first, last = spaced.backward((match.start, match.end))
                section = sections.at(start + first)
                attributes = cues.attributes(match.start, match.end, section.attributes)
                span = cleaned.to_source((start + first, start + last))
                example = Example.cut(sentence, match.start, match.end)
                found.append(
                    Hit(concept, entry.text, span, section.name, sense, attributes, example)
                )
        return found

    def _of_concepts(
        self, matches: list[Match], sentence: str, note: str
    ) -> Iterator[tuple[Match, str, Entry, str | None]]:
        """Concepts may overlap. Within one, a longer term hides those inside it."""
        reached: dict[str, int] = {}
        for match in sorted(matches, key=lambda each: (each.start, -each.end)):
            senses, reader = self._senses[match.term], self._reader
            sense = reader.sense_of(senses, match, sentence, note) if reader and senses else None
            is_title = sentence[match.start : match.end] in TITLES
            for concept, entry in self._uses[match.term]:
                if (senses and entry.sense and sense != entry.sense) or (
                    is_title and entry.text.isupper()
                ):
                    self.in_other_senses += 1
                elif match.end > reached.get(concept, 0):
                    reached[concept] = match.end
                    yield match, concept, entry, sense or entry.sense


def _senses_to_tell_apart(index: Index, key: str) -> list[Sense]:
    term = index.store.find(key) if index.store.is_judged else None
    senses = index.store.senses_of(term) if term else []
    return senses if len(senses) > 1 else []
