"""Reads the notes in the input files, and joins them with their mentions and admissions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from medsyn.data.annotations import AnnotatedNote
from medsyn.data.readers.current import CurrentNotes
from medsyn.data.readers.documents import Label, ReadStats
from medsyn.data.readers.inputs import InputFiles, SourceFile
from medsyn.data.readers.notes.text_notes import note_name
from medsyn.data.readers.options import ReadOptions
from medsyn.data.readers.standoff.alignment import annotate, with_line_feeds
from medsyn.data.records import Admission, Note
from medsyn.support.errors import UserError


def read_notes(
    current: CurrentNotes, stats: ReadStats, keep_line_ends: bool = False
) -> Iterator[Note]:
    """Yield the current notes of the files, without annotations, and with line feeds as line ends
    unless `keep_line_ends`.
    """
    for _, document in current.documents(stats):
        note = document.note
        is_kept = keep_line_ends or "\r" not in note.text
        yield note if is_kept else replace(note, text=with_line_feeds(note.text))


def read_annotated(
    inputs: InputFiles,
    admissions: Mapping[str, Admission],
    options: ReadOptions,
    stats: ReadStats,
    whole_tables: bool = False,
) -> Iterator[AnnotatedNote]:
    """Yield the notes with their inline and standoff annotations.

    If there are standoff annotations, the rows of a table that have none are skipped, unless
    `whole_tables` is set.
    """
    standoff = _standoff_labels(inputs, stats)
    unused = set(standoff)
    for source, document in CurrentNotes(inputs, admissions).documents(stats):
        if labels := standoff.get(document.note.id):
            unused.discard(document.note.id)
            document = document._replace(labels=[*document.labels, *labels])
        elif standoff and source.columns and not (document.labels or whole_tables):
            # The annotated notes are often a few rows of a whole hospital's table.
            stats.skipped["note(s) of a table that no annotation names"] += 1
            continue
        yield annotate(document, options, stats)
    if unused and options.on_mismatch == "stop":
        name = min(unused)
        raise UserError(
            f"{standoff[name][0].location}: the note {name!r} is not among the given files. "
            "Add the notes to the split's paths; data.on_mismatch=skip leaves such mentions out."
        )
    stats.skipped["mention(s) of a missing note"] += sum(len(standoff[name]) for name in unused)


def _standoff_labels(inputs: InputFiles, stats: ReadStats) -> dict[str, list[Label]]:
    """Group standoff labels by note id.

    If several text files share a name, a label goes to the one nearest its own file.
    """
    by_name: dict[str, list[SourceFile]] = defaultdict(list)
    for source in inputs.sources:
        if source.note_id:
            by_name[note_name(source.path.name)].append(source)
    labels: dict[str, list[Label]] = defaultdict(list)
    for source in inputs.sources:
        if source.labels:
            stats.formats[source.format] += 1
            for name, label in source.labels(stats):
                labels[_nearest(source.path, by_name[name]) or name].append(label)
    return dict(labels)


def _nearest(path: Path, texts: list[SourceFile]) -> str | None:
    """Return the note id of the text file that shares the most folders with an annotation file, or
    None if there is none.

    A tie is a `UserError`.
    """
    shared = [len(set(path.parents) & set(text.path.parents)) for text in texts]
    nearest = [text for text, count in zip(texts, shared, strict=True) if count == max(shared)]
    if len(nearest) > 1:
        raise UserError(f"{path} fits both {nearest[0].path} and {nearest[1].path}. Leave one out.")
    return nearest[0].note_id if nearest else None
