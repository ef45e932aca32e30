"""`medsyn synonyms`: a term's candidates, as tables or JSON."""

from dataclasses import asdict
from itertools import product
from pathlib import Path

from medsyn.lexicon.index import open_index
from medsyn.lexicon.records import Synonym
from medsyn.support.errors import UserError
from medsyn.support.terminal import print_json, print_table
from medsyn.support.text import one_line

_HEADINGS = ("term", "score", "reason", "notes", "patients", "more notes", "example")
_TITLES = {
    "synonym": "Possible synonyms of",
    "narrower": "Narrower than",
    "broader": "Broader than",
    "contrast": "In contrast to",
}


def synonyms(
    index: Path, term: str | None, terms: Path | None, context: str | None, top: int, as_json: bool
) -> None:
    opened = open_index(index)
    answers = {query: opened.synonyms(query, top, context) for query in _queries(term, terms)}
    if as_json:
        print_json([{"query": q, **asdict(each)} for q in answers for each in answers[q]])
        return
    for query, found in answers.items():
        if not found:
            print(f"Nothing is close to {one_line(query)}.")
        for sense, relation in product(dict.fromkeys(each.sense for each in found), _TITLES):
            some = [each for each in found if (each.sense, each.relation) == (sense, relation)]
            title = f"{_TITLES[relation]} {query}" + (f", as {sense}" if sense else "")
            if some:
                print_table(one_line(title), _HEADINGS, map(_cells, some))


def _queries(term: str | None, terms: Path | None) -> list[str]:
    if term is not None and terms is None:
        return [term]
    if term is None and terms is not None:
        from medsyn.data.readers.term_list import read_term_list  # slow for one quick query

        return read_term_list(terms)
    raise UserError("Give either a TERM or --terms FILE.")


def _cells(synonym: Synonym) -> list[str]:
    counts = (f"{count:,}" for count in (synonym.notes, synonym.patients, synonym.more_notes))
    example = "[negated] " * synonym.negated + one_line(synonym.example or "")
    return [
        one_line(synonym.term),
        f"{synonym.score:.2f}",
        ", ".join(synonym.reasons),
        *counts,
        example,
    ]
