"""A table for people: one row for each term of each concept."""

from collections.abc import Iterator

from medsyn.lexicon.exports.formats import Format
from medsyn.lexicon.exports.selection import Concept
from medsyn.support.text import as_csv, spreadsheet_row

HEADINGS = [
    *("id", "concept", "code", "term", "relation", "status", "score", "notes", "patients"),
    *("reviewer", "time"),
]


class Csv(Format):
    """A CSV file that is safe to open in a spreadsheet."""

    signature = f"^{as_csv([HEADINGS])}\n"

    def lines(self, concepts: list[Concept]) -> Iterator[str]:
        """Yield a CSV header, and a row for each of the concepts' terms, with counts and review."""
        yield "\ufeff" + as_csv([HEADINGS])  # without the mark, Excel garbles accents
        for concept in concepts:
            named = [concept.id, concept.label, "; ".join(concept.codes)]
            for entry in concept.entries:
                relation = "narrower" if entry.is_narrower else "synonym"
                status = "reviewed" if entry.score is None else "unreviewed"
                cells = [entry.text, relation, status, entry.score, entry.notes, entry.patients]
                decision = entry.decision
                review = [decision.reviewer, decision.time] if decision else ["", ""]
                yield spreadsheet_row([*named, *cells, *review], line_end="")
