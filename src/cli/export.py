"""`medsyn export`: the reviewed synonyms, in a format that other tools read."""

import sys
from pathlib import Path

from medsyn.data.readers.options import parse_columns
from medsyn.lexicon.exports.export import Selection
from medsyn.lexicon.exports.export import export as write_export
from medsyn.lexicon.exports.formats import FormatOptions
from medsyn.support.outputs import claimed


def export(
    index: Path,
    format: str,
    out: Path,
    unreviewed: float | None,
    min_patients: int,
    keep_symbols: bool,
    keep_rare: bool,
    concept: list[str],
    dialect: str,
    table: str,
    column: list[str],
    force: bool,
) -> None:
    selection = Selection(concept, unreviewed, min_patients, keep_rare)
    options = FormatOptions(keep_symbols, dialect, table, parse_columns(column))
    with claimed(out):
        concepts, warnings = write_export(index, format, out, selection, options, force)
    for warning in warnings:
        print(f"Warning: {warning}.", file=sys.stderr)
    entries = [entry for concept in concepts for entry in concept.entries]
    unchecked = sum(entry.score is not None for entry in entries)
    terms = f"{len(entries):,} terms ({unchecked:,} unreviewed)"
    print(f"Wrote {terms} in {len(concepts):,} groups to {out}.")
