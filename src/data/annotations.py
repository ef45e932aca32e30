"""Gold annotations as the readers return them. They are for scoring: models cannot import this."""

import re
from dataclasses import dataclass

from medsyn.data.records import Mention, Note

_NO_CONCEPT = {"CUI-LESS", "-1", "-", "NULL", "NONE"}


@dataclass(frozen=True, slots=True)
class Annotation:
    """A mention with its gold concept and entity type."""

    mention: Mention
    concept: str | None
    type: str | None = None


@dataclass(frozen=True, slots=True)
class AnnotatedNote:
    """A note with its gold annotations."""

    note: Note
    annotations: tuple[Annotation, ...]
    location: str
    """The file and line that the note came from, for messages."""


def canonical_concept(identifier: str | None) -> str | None:
    """Normalise a concept id: `mesh:b + A` gives `A|B`, and `A|-1` gives None."""
    parts = re.split(r"[|+,]", (identifier or "").upper())
    ids = {re.sub("^(MESH|UMLS):", "", part.strip()).strip() for part in parts} - {""}
    if not ids or ids & _NO_CONCEPT:
        return None
    return "|".join(sorted(ids))
