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


class Format(NamedTuple):
    lines: Callable[[list[Concept]], Iterable[str]]
    objection: Callable[[str], str | None] = lambda term: None
    """Why the format would corrupt a term, if it would."""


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
    lines, objection = _format(name, index, symbols)
    rare: set[str] = set()
    objections: dict[str, str] = {}

    def may_go(entry: Entry) -> bool:
        if entry.patients < min_patients:
            rare.add(entry.text)
        elif reason := objection(entry.text):
            objections[entry.text] = reason
        return entry.text not in rare and entry.text not in objections

    concepts = list(_filtered(chosen, may_go))
    warnings = [f"left out {term!r}: {reason}" for term, reason in objections.items()]
    if rare:
        warnings += [
            f"left out {len(rare):,} term(s) with fewer than {min_patients} patients "
            "(--min-patients)"
        ]
    if name == "sssom":
        warnings += vocabularies.unmapped_codes(concepts)
    if not concepts:
        raise UserError(f"There is nothing left to export: {'; '.join(warnings)}.")
    with atomic_text(out) as file:
        file.writelines(f"{line}\n" for line in lines(concepts))
    return Outcome(concepts, warnings)


def _format(name: str, index: Index, symbols: bool) -> Format:
    if name == "word2vec":
        vectors = word2vec.Vectors(index.store)
        return Format(vectors.lines, vectors.objection)
    search = Format(solr.lines) if symbols else Format(solr.lines, solr.objection)
    return {
        "solr": search,
        "elasticsearch": search,
        "opensearch": search,
        "spacy": Format(matchers.spacy_lines),
        "medspacy": Format(matchers.medspacy_lines),
        "skos": Format(vocabularies.skos_lines),
        "sssom": Format(vocabularies.sssom_lines, vocabularies.sssom_objection),
        "csv": Format(tables.csv_lines),
    }[name]


def _filtered(concepts: list[Concept], may_go: Callable[[Entry], bool]) -> Iterator[Concept]:
    """A concept that loses its name takes its next synonym's, so that the name does not leak."""
    uses: Counter[str] = Counter()
    for concept in concepts:
        entries = list(filter(may_go, concept.entries))
        if entries and not entries[0].is_narrower:
            first_id = term_id(entries[0].text)
            uses[first_id] += 1
            suffix = f"-{uses[first_id]}" if uses[first_id] > 1 else ""
            yield Concept(concept.code, entries, first_id + suffix)
