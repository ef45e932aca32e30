"""`medsyn inspect`: what medsyn reads from some files, and what it skips."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from medsyn.data.annotations import AnnotatedNote
from medsyn.data.cleaning import clean_note
from medsyn.data.files import DataFiles, PartFiles
from medsyn.data.gold.splits import count_mentions, gather_part
from medsyn.data.patients import as_written
from medsyn.data.readers.dataset import read_annotated
from medsyn.data.readers.documents import ReadStats
from medsyn.data.readers.formats import find_sources
from medsyn.data.readers.inputs import InputFiles
from medsyn.data.readers.options import parse_columns
from medsyn.support.progress import progress
from medsyn.support.text import one_line
from medsyn.text.cleaning.cleaner import clean

_QUICK_BYTES = 10_000_000
_LAYOUTS, _NOTES, _SHOWN = 5, 2, 300


def inspect(
    paths: list[Path],
    encoding: str | None,
    column: list[str],
    types: list[str],
    date_order: str | None,
) -> None:
    """Print what medsyn reads and skips in some files: counts, columns and the first notes.

    All paths are read together, since notes, annotations and codes are often in separate files.
    """
    settings = {
        "encoding": encoding,
        "columns": parse_columns(column),
        "on_mismatch": "skip",
        "date_order": date_order,
    }
    part = PartFiles.parse({"paths": paths, "types": types})
    inputs = find_sources(part.paths, "the path", DataFiles.parse(settings))
    named_tables = [path for path in inputs.admission_tables if path in part.paths]
    files = DataFiles.parse(settings | {"notes": paths, "admissions": named_tables})
    inputs.require_columns(files)
    stats = files.new_stats()
    # Counting all of a large export takes minutes, and a wrong guess should show before that.
    is_large = sum(source.path.stat().st_size for source in inputs.sources) > _QUICK_BYTES
    if is_large:
        print(_preview(inputs), flush=True)

    def with_mentions() -> Iterator[AnnotatedNote]:
        """Yield the annotated notes and only count the rest, so a large corpus fits in memory."""
        notes = read_annotated(inputs, files.admissions_by_id, files, stats, whole_tables=True)
        for annotated in progress(notes, "Reading", "notes"):
            clean_note(annotated.note, stats)
            if annotated.annotations:
                yield annotated
            elif annotated.note.text.strip():
                stats.count(annotated.note)
            else:
                stats.skipped["note(s) without text"] += 1

    counts = count_mentions(gather_part("", with_mentions(), part, files, stats))
    if admissions := files.admissions_by_id.values():
        codes = {code for admission in admissions for code in admission.codes}
        counts.append(f"{len(admissions):,} admissions with {len(codes):,} codes in the tables")
    if stats.notes and not stats.patients:
        stats.warnings.append(
            "no note names a patient. Name the column with --column patient=NAME."
        )
    print(stats.describe(*counts))
    if not is_large and (preview := _preview(inputs)):
        print(preview)


def _preview(inputs: InputFiles) -> str:
    """Describe the first file of each layout: its columns' roles and its first cleaned notes."""
    layouts = {(s.format, *s.columns): s for s in reversed(inputs.sources) if s.documents}
    lines = []
    for source in list(layouts.values())[::-1][:_LAYOUTS]:
        lines.append(f"\n{source.path}: {source.format}")
        if source.roles:
            lines.append(f"  columns: {', '.join(map('='.join, source.roles.items()))}")
            if unused := [name for name in source.columns if name not in source.roles.values()]:
                lines.append(f"  not used: {', '.join(unused)}"[:_SHOWN])
        documents = source.documents(ReadStats()) if source.documents else iter([])
        for document in islice((each for each in documents if each.note.text), _NOTES):
            note, patient = document.note, inputs.patient_of(document)
            cleaned = clean(note.text)
            found = f", cleaned of {', '.join(sorted(cleaned.found))}" if cleaned.found else ""
            lines.append(f"  note {note.id}, patient {as_written(patient or 'unknown')}{found}:")
            lines.append(f"    {one_line(cleaned.text[: 10 * _SHOWN])[:_SHOWN]}")
    return "\n".join(lines)
