"""`medsyn cohort`: each mention of some concepts in notes, and the patients who have them."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import chain, islice
from operator import methodcaller
from pathlib import Path

from medsyn.cli.cohort_notes import CohortNotes
from medsyn.cli.reading import note_files
from medsyn.data.readers.term_list import read_term_list
from medsyn.lexicon.cohort.mentions import Finder
from medsyn.lexicon.cohort.search import Search
from medsyn.lexicon.cohort.summary import Summary
from medsyn.lexicon.cohort.tables import TABLES
from medsyn.lexicon.cohort.window import Window
from medsyn.lexicon.exports.selection import Concept, doubts, listed_concepts, reviewed_concepts
from medsyn.lexicon.index import Index, open_index
from medsyn.support.destinations import destination
from medsyn.support.errors import UserError
from medsyn.support.outputs import claimed, require_file
from medsyn.support.storage import atomic_text
from medsyn.support.terminal import print_table
from medsyn.support.text import one_line, spreadsheet_row
from medsyn.support.workers import open_workers

_ROWS_SHOWN = 30
_NO_WHOLE_NUMBER = "note(s) whose id is no whole number, as NOTE_NLP's must be"


def cohort(
    notes: list[Path],
    index: Path | None,
    terms: Path | None,
    concept: list[str],
    out: Path,
    format: str,
    patients: Path | None,
    gains: Path | None,
    since: date | None,
    until: date | None,
    date_order: str | None,
    min_mentions: int,
    dialect: str,
    workers: int | None,
    ray: str | None,
    category: list[str],
    encoding: str | None,
    column: list[str],
    force: bool,
) -> None:
    if since and until and since > until:
        raise UserError("--since is after --until. Swap them.")
    table = TABLES[format]()
    query = out.with_name(f"{out.stem}.sql") if format == "note_nlp" else None
    outputs = [(out, table.headings), (patients, Summary.PATIENTS), (gains, Summary.TERMS)]
    starts = [(path, ",".join(headings)) for path, headings in outputs] + [(query, "-- medsyn")]
    with _own([(path, start) for path, start in starts if path], [*notes, terms], force):
        opened = open_index(index) if index else None
        concepts = _concepts(opened, terms, concept, encoding)
        files = note_files(notes, encoding, column, category, date_order)
        read = CohortNotes(files, Window(since, until), by_patient=bool(patients))
        summary, mentions = Summary(concepts, min_mentions, read.patients), 0
        by_id, unfinished = {c.id: c for c in concepts}, out.with_name(f".{out.name}.unfinished")
        with open_workers(workers, ray) as pool, atomic_text(out) as file:
            file.write(spreadsheet_row(table.headings))
            search = Search(Finder(concepts, opened), pool, unfinished)
            for note, hits in search.hits(read):
                patient = note.patient and read.patients.label(note.patient)
                rows = (table.row(note, patient, by_id[hit.concept], hit) for hit in hits)
                file.writelines(map(spreadsheet_row, rows))
                summary.add(note, hits)
                mentions += len(hits)
                if query and hits and not note.id.removeprefix("-").isdecimal():
                    read.stats.remarks[_NO_WHOLE_NUMBER] += 1
        _write(patients, Summary.PATIENTS, summary.by_patient())
        _write(gains, Summary.TERMS, summary.by_term())
        if query:
            from medsyn.lexicon.exports.sql import affirmed_query  # slow to import

            with atomic_text(query) as file:
                file.write(affirmed_query(concepts, opened, dialect, min_mentions))
        shutil.rmtree(unfinished, ignore_errors=True)

    read.stats.skipped["mention(s) of an abbreviation in another sense"] = search.in_other_senses
    print(read.describe())
    _show("Notes by concept", Summary.CONCEPTS, summary.by_concept())
    if any(len(each.entries) > 1 for each in concepts):
        _show("What each term adds to its concept's name", Summary.TERMS, summary.by_term())
    print(
        f"Wrote {mentions:,} mentions to {out}" + (f", and a query to {query}." if query else ".")
    )


def _concepts(
    index: Index | None, terms: Path | None, names: list[str], encoding: str | None
) -> list[Concept]:
    if terms:
        if names:
            raise UserError(
                "--concept picks among an index's concepts. Give --index, or leave it out."
            )
        return listed_concepts(read_term_list(terms, encoding))
    assert index is not None
    concepts = reviewed_concepts(index, names)
    for warning in doubts(concepts):
        print(f"Warning: {warning}.", file=sys.stderr)
    if not index.store.is_judged:
        print(
            "Warning: this index tells no senses apart. Run `medsyn build` again.", file=sys.stderr
        )
    return concepts


@contextmanager
def _own(outputs: list[tuple[Path, str]], inputs: list[Path | None], force: bool) -> Iterator[None]:
    """Claim the outputs for the block. Each comes with what an earlier one starts with."""
    if len({destination(path) for path, _ in outputs}) < len(outputs):
        raise UserError("Two outputs would be one file. Give each a name of its own.")
    for path, start in outputs:
        if any(each and os.path.realpath(each) == os.path.realpath(path) for each in inputs):
            raise UserError(f"{path} is an input. Give the output another name.")
        require_file(path, methodcaller("startswith", start), "such an output", force)
    with claimed(*(path for path, _ in outputs)):
        yield


def _write(path: Path | None, headings: Sequence[str], rows: Iterable[list[object]]) -> None:
    if path:
        with atomic_text(path) as file:
            file.writelines(map(spreadsheet_row, chain([headings], rows)))


def _show(title: str, headings: Sequence[str], rows: Iterable[list[object]]) -> None:
    first = list(islice(rows, _ROWS_SHOWN + 1))
    cells = ([f"{c:,}" if isinstance(c, int) else one_line(str(c)) for c in row] for row in first)
    more = f" (the first {_ROWS_SHOWN})" * (len(first) > _ROWS_SHOWN)
    print_table(title + more, headings, islice(cells, _ROWS_SHOWN))
