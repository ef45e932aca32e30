"""A table for people: one row for each term of each concept."""

from collections.abc import Callable, Iterator

from medsyn.lexicon.exports.formats import Format
from medsyn.lexicon.exports.selection import Concept
from medsyn.support.text import as_csv, spreadsheet_row

HEADINGS = [
    *("id", "concept", "code", "term", "relation", "status", "score", "notes", "patients"),
    *("reviewer", "time"),
]


class Csv(Format):
    """A CSV file that is safe to open in a spreadsheet."""

    def is_own(self, head: str, is_known: Callable[[str], bool]) -> bool:
        return head.startswith(as_csv([HEADINGS]) + "\n")

    def lines(self, concepts: list[Concept]) -> Iterator[str]:
        yield "\ufeff" + as_csv([HEADINGS])  # without the mark, Excel garbles accents
        for concept in concepts:
            for text, notes, patients, is_narrower, decision, score, *_ in concept.entries:
                cells = [
                    *(concept.id, concept.label, "; ".join(concept.codes), text),
                    "narrower" if is_narrower else "synonym",
                    *(("reviewed", "") if score is None else ("unreviewed", score)),
                    *(notes, patients),
                    *((decision.reviewer, decision.time) if decision else ("", "")),
                ]
                yield spreadsheet_row(cells, line_end="")
