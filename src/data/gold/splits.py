"""Reads the evaluation splits, in an order that does not depend on the files' format or rows."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from medsyn.data.admissions import collect_codes, complete_note
from medsyn.data.annotations import AnnotatedNote, Annotation, canonical_concept
from medsyn.data.files import DataFiles, PartFiles, SplitName
from medsyn.data.gold.admission_matching import link_admissions
from medsyn.data.gold.part import GoldPart
from medsyn.data.readers.dataset import read_annotated
from medsyn.data.readers.documents import ReadStats
from medsyn.data.readers.formats import find_sources
from medsyn.data.readers.mrsty import concepts_of_types
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.data.records import Admission, Mention, Note
from medsyn.support.errors import UserError
from medsyn.text.sentences import Span

log = logging.getLogger(__name__)

_concepts_of_types = cache(concepts_of_types)  # millions of rows, asked for by every job


def read_split(
    files: DataFiles, split: SplitName, to_score: bool = True, called: str | None = None
) -> list[GoldPart]:
    """Read the notes and gold mentions of each part of the tuning or test split, and log their
    counts.

    With `to_score`, a part without queries is an error.
    """
    parts = []
    for name, part_files in (files.tune if split == "tune" else files.test).items():
        stats = files.new_stats()
        inputs = find_sources(part_files.paths, f"data.{split}", files)
        annotated = read_annotated(inputs, files.admissions_by_id, files, stats)
        part = gather_part(name, annotated, part_files, files, stats)
        title = f"The {called or split} split" + ("" if name == split else f", {name}")
        summary = stats.describe(*count_mentions(part, files.beside_published(split)))
        if to_score and not part.queries:
            raise UserError(
                f"{_paths_of(part_files)}: no mention is a query. Give data.{split} at least two "
                f"differently spelled mentions of one concept. Found {summary}"
            )
        log.info("%s: %s", title, summary)
        parts.append(part)
    return parts


def count_mentions(part: GoldPart, comparison: str = "") -> list[str]:
    """Return the counts of mentions and queries as phrases for `ReadStats.describe`."""
    return [f"{len(part.mentions):,} mentions", f"{len(part.queries):,} queries{comparison}"]


def gather_part(
    name: str, as_read: Iterable[AnnotatedNote], part: PartFiles, files: DataFiles, stats: ReadStats
) -> GoldPart:
    """Build a `GoldPart` from annotated notes: filter by type, merge duplicates and sort."""
    notes: dict[str, Note] = {}
    annotations: list[Annotation] = []
    as_read = list(as_read)
    for note, annotated in zip(_with_codes(as_read, files), as_read, strict=True):
        if note.id in notes:
            stats.skipped["repeated note(s)"] += 1
        else:
            stats.count(note)
        if notes.setdefault(note.id, note) != note:
            raise UserError(
                f"{annotated.location}: a different note already has the id {note.id!r}. "
                "Give each note its own id."
            )
        annotations += annotated.annotations

    # A span that is labelled twice is one mention; differing labels make a composite concept.
    labels: dict[tuple[str, tuple[Span, ...]], list[str]] = defaultdict(list)
    kept = _of_semantic_types(_of_types(annotations, part, stats), files, stats)
    for annotation in kept:
        mention = annotation.mention
        labels[mention.note.id, mention.spans].append(annotation.concept or "")
    stats.skipped["repeated mention(s)"] += len(kept) - len(labels)
    places = sorted(labels)
    stats.remarks["mention(s) without a concept"] += sum(not any(own) for own in labels.values())
    return GoldPart(
        name,
        notes=tuple(notes[note_id] for note_id in sorted(notes)),
        mentions=tuple(Mention(notes[note_id], spans) for note_id, spans in places),
        concepts=tuple(canonical_concept("|".join(labels[place])) for place in places),
    )


def _with_codes(as_read: list[AnnotatedNote], files: DataFiles) -> Iterator[Note]:
    """Yield each gold note with the codes of its admission, matching the admission first if that is
    configured.
    """
    links = link_admissions([item.note for item in as_read], files) if files.link_admissions else {}
    coded: dict[str, Admission] = {}
    for item in as_read:
        collect_codes(item.note, coded)
    for item in as_read:
        note = complete_note(item.note, coded)
        if note.id in links:
            note = complete_note(replace(note, admission=links[note.id]), files.admissions_by_id)
        yield note


def _of_types(annotations: list[Annotation], part: PartFiles, stats: ReadStats) -> list[Annotation]:
    """Keep the annotations of the chosen entity types, and raise a `UserError` if that
    leaves none.
    """
    if not part.types:
        return annotations
    wanted = {name.casefold() for name in part.types}
    kept = [item for item in annotations if (item.type or "").casefold() in wanted]
    if annotations and not kept:
        counts = Counter(item.type or "no type" for item in annotations)
        found = ", ".join(f"{name} ({count:,})" for name, count in counts.most_common(10))
        raise UserError(
            f"{_paths_of(part)}: no mention has the type {' or '.join(part.types)}. "
            f"Unset data.types, or choose from: {found}."
        )
    stats.skipped["mention(s) of another type"] += len(annotations) - len(kept)
    return kept


def _of_semantic_types(
    annotations: list[Annotation], files: DataFiles, stats: ReadStats
) -> list[Annotation]:
    """Keep the annotations with a concept of the chosen UMLS semantic types.

    Those without a concept stay, as in the paper. A composite concept needs one matching part.
    """
    if not files.mrsty:
        return annotations
    tables = (TextFile(path, files.encoding) for path in files.mrsty)
    known = set[str]().union(*(_concepts_of_types(table, files.semantic_types) for table in tables))
    kept = [a for a in annotations if a.concept is None or known.intersection(a.concept.split("|"))]
    stats.skipped["mention(s) outside the semantic types"] += len(annotations) - len(kept)
    return kept


def _paths_of(files: PartFiles) -> str:
    """Join the paths of a split's part with commas, for a message."""
    return ", ".join(map(str, files.paths))
