"""Puts the chosen concepts through a format, less the terms that may not or cannot go."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from medsyn.lexicon.exports import matchers, solr, tables, vocabularies, word2vec
from medsyn.lexicon.exports.selection import Concept, Entry, select, term_id
from medsyn.lexicon.index import Index
from medsyn.support.errors import UserError
from medsyn.support.storage import atomic_text

_RARE = "fewer than {} patients (--min-patients)"
_UNCOUNTED = "not yet counted in the notes. Run `medsyn build` again"
_TERMS_NAMED = 20


class Format(NamedTuple):
    lines: Callable[[list[Concept]], Iterable[str]]
    objection: Callable[[str], str | None] = lambda term: None
    """Why the format would corrupt a term, if it would."""
    cautions: Callable[[list[Concept]], list[str]] = lambda concepts: []


class Outcome(NamedTuple):
    concepts: list[Concept]
    warnings: list[str]


def export(
    index: Index, name: str, out: Path, unreviewed: float | None, min_patients: int, symbols: bool
) -> Outcome:
    chosen = list(select(index, unreviewed))
    if not chosen:
        raise UserError(
            "There is nothing to export. Accept terms in `medsyn review`, or take unreviewed ones "
            "with --unreviewed and a score that some reach."
        )
    if index.path.resolve() in out.resolve().parents or out.is_dir():
        raise UserError(f"{out} is a folder, or inside the index. Give --out a file outside it.")
    lines, objection, cautions = _format(name, index, symbols)
    left_out: dict[str, str] = {}

    def may_go(entry: Entry) -> bool:
        if entry.patients < min_patients:
            left_out[entry.text] = _RARE.format(min_patients) if entry.is_counted else _UNCOUNTED
        elif reason := objection(entry.text):
            left_out[entry.text] = reason
        return entry.text not in left_out

    warnings: list[str] = []
    concepts = list(_filtered(chosen, may_go, warnings))
    warnings = [*_by_reason(left_out), *warnings, *cautions(concepts)]
    content = "".join(f"{line}\n" for line in lines(concepts)) if concepts else ""
    if not content:
        raise UserError("; ".join(["No group has enough terms to export", *warnings]) + ".")
    with atomic_text(out) as file:
        file.write(content)
    return Outcome(concepts, warnings)


def _by_reason(left_out: dict[str, str]) -> Iterator[str]:
    for reason in dict.fromkeys(left_out.values()):
        terms = [repr(term) for term in left_out if left_out[term] == reason]
        more = f" and {len(terms) - _TERMS_NAMED:,} more" if len(terms) > _TERMS_NAMED else ""
        yield f"left out {', '.join(terms[:_TERMS_NAMED])}{more}: {reason}"


def _format(name: str, index: Index, symbols: bool) -> Format:
    if name == "word2vec":
        vectors = word2vec.Vectors(index.store)
        return Format(vectors.lines, vectors.objection)
    search = Format(solr.lines) if symbols else Format(solr.lines, solr.objection)
    return {
        "solr": search,
        "elasticsearch": search,
        "opensearch": search,
        "spacy": Format(matchers.spacy_lines, cautions=matchers.shared_terms),
        "medspacy": Format(matchers.medspacy_lines, cautions=matchers.shared_terms),
        "skos": Format(vocabularies.skos_lines),
        "sssom": Format(
            vocabularies.sssom_lines, vocabularies.sssom_objection, vocabularies.unmapped_codes
        ),
        "csv": Format(tables.csv_lines),
    }[name]


def _filtered(
    concepts: list[Concept], may_go: Callable[[Entry], bool], warnings: list[str]
) -> Iterator[Concept]:
    """A concept that loses its name takes its next synonym's, so that the name does not leak."""
    uses: Counter[str] = Counter()
    for concept in concepts:
        entries = list(filter(may_go, concept.entries))
        if entries and entries[0].is_narrower:
            warnings.append(f"left out the group {concept.label!r}: only narrower terms remain")
        elif entries:
            first_id = term_id(entries[0].text)
            uses[first_id] += 1
            suffix = f"-{uses[first_id]}" if uses[first_id] > 1 else ""
            yield Concept(concept.code, entries, first_id + suffix)
