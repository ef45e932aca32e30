"""`medsyn synonyms`: a term's candidates, as tables or JSON."""

from dataclasses import asdict
from functools import partial
from itertools import product
from pathlib import Path

from medsyn.lexicon.index import open_index
from medsyn.lexicon.records import LIKELY, Explanation, Synonym
from medsyn.support.errors import UserError
from medsyn.support.terminal import print_json, print_table
from medsyn.support.text import one_line
from medsyn.text.listed_names import names_in
from medsyn.text.word_forms import wording_key

_HEADINGS = ("term", "score", "reason", "notes", "patients", "more notes", "example")
_UNSURE = 0.1
_FORMS_SHOWN = 3
_TITLES = {
    "likely": "Synonyms of",
    "unsure": "Less likely synonyms of",
    "narrower": "Narrower than",
    "broader": "Broader than",
    "related": "Related to",
    "contrast": "In contrast to",
}


def synonyms(
    index: Path,
    term: str | None,
    terms: Path | None,
    context: str | None,
    explain: str | None,
    top: int,
    as_json: bool,
) -> None:
    """Print the candidates of a term or of a file's terms, or how one candidate got its score."""
    opened = open_index(index)
    queries = dict.fromkeys(
        name for each in _entries(term, terms) for name in names_in(each) or [""]
    )
    if as_json:
        ask = (
            partial(opened.synonyms, top=top)
            if explain is None
            else partial(opened.explain, other=explain)
        )
        print_json(
            [{"query": q, **asdict(each)} for q in queries for each in ask(q, context=context)]
        )
        return
    for query in queries:
        if explain is None:
            _print_tables(query, opened.synonyms(query, top, context))
        else:
            _print_steps(query, explain, opened.explain(query, explain, context))
    if opened.store.caveat:
        print(f"These scores are not calibrated: {opened.store.caveat}.")


def with_forms(synonym: Synonym) -> str:
    """Return a row's term for a table, with its commonest other forms in brackets."""
    forms = synonym.forms[:_FORMS_SHOWN]
    if more := len(synonym.forms) - len(forms):
        forms.append(f"{more} more")
    return one_line(f"{synonym.term} ({', '.join(forms)})" if forms else synonym.term)


def _print_steps(query: str, other: str, explanations: list[Explanation]) -> None:
    """Print a table of the steps to a pair's score, for each sense in which the pair is linked."""
    if not explanations:
        print(
            one_line(
                f"{other} is no candidate for {query}: it was never proposed, or ranks too low."
            )
        )
    for each in explanations:
        found, sense = each.synonym, f", as {each.synonym.sense}" if each.synonym.sense else ""
        term = f"{found.term}, as {each.candidate_sense}," if each.candidate_sense else found.term
        title = f"{term} for {query}{sense}: {found.relation}, {found.score:.3f}"
        rows = ([step.name, f"{step.score:.3f}", step.description] for step in each.steps)
        print_table(one_line(title), ("step", "score", "what it does"), rows)
        print(one_line(f"Reasons: {'; '.join([', '.join(found.reasons), *found.evidence])}"))


def _section(query: str, candidate: Synonym) -> str | None:
    """Return which table a candidate is printed in, or None if it is too unlikely to be shown.

    A form of the query is always shown, since a cohort counts it.
    """
    if candidate.relation != "synonym":
        return candidate.relation
    if candidate.score >= LIKELY:
        return "likely"
    is_form = wording_key(candidate.term) == wording_key(query)
    return "unsure" if is_form or candidate.score >= _UNSURE else None


def _print_tables(query: str, found: list[Synonym]) -> None:
    """Print a query's candidates in a table for each sense and relation, the likely ones first."""
    section = partial(_section, query)
    if "likely" not in map(section, found):
        print(f"Found no synonym of {one_line(query)}.")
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
    """Return the queries: the one term, or the lines of the file. Exactly one must be given."""
    if term is not None and terms is None:
        return [term]
    if term is None and terms is not None:
        from medsyn.data.readers.term_list import read_term_list  # slow for one quick query

        return read_term_list(terms)
    raise UserError("Give either a TERM or --terms FILE.")


def _cells(synonym: Synonym) -> list[str]:
    """Return the cells of one candidate's row in a printed table."""
    counts = (f"{count:,}" for count in (synonym.notes, synonym.patients, synonym.more_notes))
    example = ("[negated] " if synonym.negated else "") + one_line(synonym.example or "")
    return [
        with_forms(synonym),
        f"{synonym.score:.2f}",
        ", ".join(synonym.reasons),
        *counts,
        example,
    ]
