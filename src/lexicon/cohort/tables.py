"""The files of a cohort's mentions: a table for people, and OMOP's NOTE_NLP."""

from collections.abc import Sequence
from datetime import datetime
from importlib.metadata import version
from itertools import count

from medsyn.data.records import Note
from medsyn.lexicon.cohort.mentions import Hit
from medsyn.lexicon.exports.selection import Concept
from medsyn.support.text import for_spreadsheet
from medsyn.text.assertion.cues import Attribute

_ATTRIBUTES = [str(each.name).lower() for each in Attribute]
_FLAGS = [["true" if bits & each else "false" for each in Attribute] for bits in range(32)]
_SNIPPET = 250  # the width of NOTE_NLP's columns


class Hits:
    """A row for each mention, safe to open in a spreadsheet."""

    headings: Sequence[str] = (
        *("note", "patient", "admission", "date", "concept", "term", "start", "end", "section"),
        *("sense", *_ATTRIBUTES, "affirmed", "sentence"),
    )

    def row(self, note: Note, patient: str | None, concept: Concept, hit: Hit) -> list[object]:
        """`patient` is the note's, as it is to be written."""
        texts = (note.id, patient, note.admission, note.date, concept.label, hit.term)
        return [
            *(for_spreadsheet(text or "") for text in texts),
            *hit.span,
            hit.section,
            for_spreadsheet(hit.sense or ""),
            *_FLAGS[hit.attributes],
            "true" if hit.is_affirmed else "false",
            for_spreadsheet(hit.example.sentence),
        ]


class NoteNlp(Hits):
    """The columns of OMOP CDM 5.4. A concept with no OMOP code gets 0, as the model asks."""

    headings = (
        *("note_nlp_id", "note_id", "section_concept_id", "snippet", "offset", "lexical_variant"),
        *("note_nlp_concept_id", "note_nlp_source_concept_id", "nlp_system", "nlp_date"),
        *("nlp_datetime", "term_exists", "term_temporal", "term_modifiers"),
    )

    def __init__(self) -> None:
        self._ids, self._now = count(1), datetime.now().replace(microsecond=0)
        self._system = f"medsyn {version('medsyn')}"

    def row(self, note: Note, patient: str | None, concept: Concept, hit: Hit) -> list[object]:
        before, term, after = hit.example
        omop = (code[5:] for code in concept.codes if code.startswith("OMOP:"))
        source = (code[11:] for code in concept.codes if code.startswith("OMOPSOURCE:"))
        modifiers = zip(_ATTRIBUTES, _FLAGS[hit.attributes], strict=True)
        return [
            *(next(self._ids), for_spreadsheet(note.id), 0),
            for_spreadsheet(before[-_SNIPPET // 2 :] + term + after)[:_SNIPPET],
            *(hit.span[0], for_spreadsheet(term)[:_SNIPPET], next(omop, 0), next(source, 0)),
            self._system,
            *(self._now.date(), self._now, "Y" if hit.is_affirmed else "N"),
            "past" if Attribute.HISTORICAL in hit.attributes else "present",
            ";".join([f"concept={concept.id}", *map("=".join, modifiers)]),
        ]


TABLES = {"csv": Hits, "note_nlp": NoteNlp}
