"""`medsyn cohort`: each mention of some concepts in notes, and the patients who have them."""

import csv
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import islice
from operator import methodcaller
from pathlib import Path

from medsyn.cli.flags import spell_with_flags
from medsyn.cli.reading import note_files
from medsyn.data.corpus.training_notes import TrainingNotes
from medsyn.data.files import DataFiles
from medsyn.data.readers.current import CurrentNotes
from medsyn.data.readers.term_list import read_term_list
from medsyn.data.records import Note
from medsyn.lexicon.cohort.mentions import Finder
from medsyn.lexicon.cohort.search import Search
from medsyn.lexicon.cohort.summary import Summary
from medsyn.lexicon.cohort.tables import TABLES
from medsyn.lexicon.cohort.window import Window
from medsyn.lexicon.exports.selection import Concept, doubts, listed_concepts, reviewed_concepts
from medsyn.lexicon.index import Index, open_index
from medsyn.support.errors import UserError, message_of
from medsyn.support.outputs import require_file
from medsyn.support.progress import progress
from medsyn.support.storage import atomic_text
from medsyn.support.terminal import print_table
from medsyn.support.text import for_spreadsheet, one_line
from medsyn.support.workers import open_workers

_ROWS_SHOWN = 30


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
    opened = open_index(index) if index else None
    concepts, table = _concepts(opened, terms, concept, encoding), TABLES[format]()
    query = out.with_name(f"{out.stem}.sql") if format == "note_nlp" else None
    outputs = [(out, table.headings), (patients, Summary.PATIENTS), (gains, Summary.TERMS)]
    starts = [(path, ",".join(headings)) for path, headings in outputs] + [(query, "-- medsyn")]
    _require_own([(path, start) for path, start in starts if path], [*notes, terms], force)
    if since and until and since > until:
        raise UserError("--since is after --until. Swap them.")

    files = note_files(notes, encoding, column, category, date_order)
    source, stats = TrainingNotes(files, [], keep_line_ends=True), files.new_stats()
    window, current = Window(since, until), source.current
    if not window.is_open:
        _require_dates(current, files)
    if patients and current.survey.have_text and not source.name_patients:
        raise UserError("The notes name no patient. Name the column with --column patient=NAME.")
    summary, mentions = Summary(concepts, min_mentions, current.patients), 0
    by_id = {each.id: each for each in concepts}

    def in_window() -> Iterator[Note]:
        read = source.notes(stats, clean=False, may_be_none=current.are_all_withdrawn)
        for note in progress(read, "Finding mentions", "notes", source.count):
            if reason := window.reason_to_skip(note):
                stats.skipped[f"note(s) {reason}"] += 1
            else:
                yield note

    unfinished = out.with_name(f".{out.name}.unfinished")
    with open_workers(workers, ray) as pool, atomic_text(out) as file:
        (writer := csv.writer(file, lineterminator="\n")).writerow(table.headings)
        search = Search(Finder(concepts, opened), pool, unfinished)
        for note, hits in search.hits(in_window()):
            patient = note.patient and current.patients.label(note.patient)
            writer.writerows(table.row(note, patient, by_id[hit.concept], hit) for hit in hits)
            summary.add(note, hits)
            mentions += len(hits)
            if query and hits and not note.id.removeprefix("-").isdecimal():
                stats.remarks["note(s) whose id is no whole number, as NOTE_NLP's must be"] += 1
    for path, headings, rows in (
        (patients, Summary.PATIENTS, summary.by_patient),
        (gains, Summary.TERMS, summary.by_term),
    ):
        if path:
            _write(path, headings, rows())
    if query:
        from medsyn.lexicon.exports.sql import affirmed_query  # slow to import

        with atomic_text(query) as file:
            file.write(affirmed_query(concepts, opened, dialect, min_mentions))
    shutil.rmtree(unfinished, ignore_errors=True)

    stats.skipped["mention(s) of an abbreviation in another sense"] = search.in_other_senses
    stats.remarks["note(s) that name no patient"] = stats.without_patient
    del stats.remarks["note(s) without codes"]
    if patients and (error := current.survey.date_error):
        stats.warnings.append(
            f"{current.survey.unread_dates:,} date(s) were not read, so their patients have no "
            f"first and last date. {message_of(error, spell_with_flags)}"
        )
    print(stats.describe())
    _show("Notes by concept", Summary.CONCEPTS, summary.by_concept())
    if any(len(each.entries) > 1 for each in concepts):
        _show("What each term adds to its concept's name", Summary.TERMS, summary.by_term())
    print(
        f"Wrote {mentions:,} mentions to {out}" + (f", and a query to {query}." if query else ".")
    )


def _require_dates(current: CurrentNotes, files: DataFiles) -> None:
    """A window must not leave a note out for a date that is there, and was not understood."""
    current.inputs.require_date_columns(files)
    if error := current.survey.date_error:
        raise error
    if current.survey.have_text and not current.survey.have_dates:
        raise UserError(
            "No note has a date for --since or --until to work on. Name the column with "
            "--column date=NAME."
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


def _require_own(outputs: list[tuple[Path, str]], inputs: list[Path | None], force: bool) -> None:
    """Each file, with what an earlier one of its kind starts with."""
    if len({path.resolve() for path, _ in outputs}) < len(outputs):
        raise UserError("Two outputs would be one file. Give each a name of its own.")
    for path, start in outputs:
        if any(each and each.resolve() == path.resolve() for each in inputs):
            raise UserError(f"{path} is an input. Give the output another name.")
        require_file(path, methodcaller("startswith", start), "such an output", force)


def _write(path: Path, headings: Sequence[str], rows: Iterable[list[object]]) -> None:
    with atomic_text(path) as file:
        (writer := csv.writer(file, lineterminator="\n")).writerow(headings)
        writer.writerows([for_spreadsheet(c) if isinstance(c, str) else c for c in r] for r in rows)


def _show(title: str, headings: Sequence[str], rows: Iterable[list[object]]) -> None:
    first = list(islice(rows, _ROWS_SHOWN + 1))
    cells = ([f"{c:,}" if isinstance(c, int) else one_line(str(c)) for c in row] for row in first)
    more = f" (the first {_ROWS_SHOWN})" * (len(first) > _ROWS_SHOWN)
    print_table(title + more, headings, islice(cells, _ROWS_SHOWN))
