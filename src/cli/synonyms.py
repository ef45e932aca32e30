"""`medsyn synonyms`: a term's candidates, as tables or JSON."""

from collections.abc import Callable
from dataclasses import asdict
from itertools import product
from pathlib import Path

from medsyn.lexicon.index import open_index
from medsyn.lexicon.records import LIKELY, Synonym
from medsyn.support.errors import UserError
from medsyn.support.terminal import print_json, print_table
from medsyn.support.text import one_line
from medsyn.text.listed_names import names_in

_HEADINGS = ("term", "score", "reason", "notes", "patients", "more notes", "example")
_UNSURE = 0.1
_TITLES = {
    "likely": "Synonyms of",
    "unsure": "Less likely synonyms of",
    "synonym": "Possible synonyms of",
    "narrower": "Narrower than",
    "broader": "Broader than",
    "related": "Related to",
    "contrast": "In contrast to",
}


def synonyms(
    index: Path, term: str | None, terms: Path | None, context: str | None, top: int, as_json: bool
) -> None:
    opened = open_index(index)
    queries = (name for entry in _entries(term, terms) for name in names_in(entry) or [""])
    answers = {query: opened.synonyms(query, top, context) for query in queries}
    if as_json:
        print_json([{"query": q, **asdict(each)} for q in answers for each in answers[q]])
        return
    for query, found in answers.items():
        if not opened.store.is_judged:
            _print_tables(query, found, lambda each: each.relation)
            if not found:
                print(f"Nothing is close to {one_line(query)}.")
            continue
        if "likely" not in map(_section, found):
            print(f"Found no synonym of {one_line(query)}.")
        _print_tables(query, found, _section)
    if opened.store.is_judged and opened.store.caveat:
        print(f"These scores are not calibrated: {opened.store.caveat}.")


def _section(candidate: Synonym) -> str | None:
    """None for a candidate that is too unlikely to be worth a reader's time."""
    if candidate.relation != "synonym":
        return candidate.relation
    return (
        "likely" if candidate.score >= LIKELY else "unsure" if candidate.score >= _UNSURE else None
    )


def _print_tables(
    query: str, found: list[Synonym], section: Callable[[Synonym], str | None]
) -> None:
    senses = list(dict.fromkeys(each.sense for each in found))
    tables = sorted(product(senses, _TITLES), key=lambda table: table[1] != "likely")
    for sense, name in tables:
        if some := [each for each in found if (each.sense, section(each)) == (sense, name)]:
            title = f"{_TITLES[name]} {query}" + (f", as {sense}" if sense else "")
            print_table(one_line(title), _HEADINGS, map(_cells, some))
            for each in some:
                if each.evidence and each.relation == "synonym":
                    print(one_line(f"{each.term}: {'; '.join(each.evidence)}"))


def _entries(term: str | None, terms: Path | None) -> list[str]:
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
