"""Evaluation splits, in an order that does not depend on the files' format or rows."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from medsyn.data.admissions import collect_codes, complete_note
from medsyn.data.annotations import Annotation, canonical_concept
from medsyn.data.files import DataFiles, PartFiles, SplitName, require_files
from medsyn.data.readers import read_notes
from medsyn.data.records import Admission, Mention, Note
from medsyn.support.errors import UserError
from medsyn.support.storage import fingerprint


@dataclass(frozen=True)
class GoldPart:
    """One pool of mentions, ranked apart from the other parts of its split."""

    name: str
    notes: tuple[Note, ...]
    mentions: tuple[Mention, ...]
    """Sorted by note id, then spans: the order that breaks ties."""
    concepts: tuple[str | None, ...]

    @cached_property
    def queries(self) -> list[int]:
        """The mentions whose concept also occurs under another string."""
        strings: dict[str | None, set[str]] = defaultdict(set)
        for mention, concept in zip(self.mentions, self.concepts, strict=True):
            if concept is not None:
                strings[concept].add(mention.folded_text)
        return [index for index, concept in enumerate(self.concepts) if len(strings[concept]) > 1]

    @cached_property
    def codes_reveal_concepts(self) -> bool:
        """Whether most queries' concepts are among their notes' codes, as in CodiEsp."""
        revealed = sum(
            self.concepts[query] in map(canonical_concept, self.mentions[query].note.codes)
            for query in self.queries
        )
        return revealed > len(self.queries) / 2

    @cached_property
    def fingerprint(self) -> str:
        notes = [(note.id, note.text, note.codes, note.age, note.sex) for note in self.notes]
        mentions = [(mention.note.id, mention.spans) for mention in self.mentions]
        return fingerprint([self.name, notes, mentions, self.concepts])


def read_split(files: DataFiles, split: SplitName) -> list[GoldPart]:
    """Every part of a split, each with at least one query. Empty if the split is not set."""
    parts = []
    for name, part_files in files.parts(split).items():
        require_files(part_files.paths, f"data.{split}")
        part = read_part(name, part_files, files.admissions_by_id)
        if not part.queries:
            raise UserError(
                f"{_names(part_files)}: none of the {len(part.mentions):,} mentions is a query. "
                f"Give data.{split} at least two differently spelled mentions of one concept."
            )
        parts.append(part)
    return parts


def read_split_notes(files: DataFiles, split: SplitName) -> list[Note]:
    """Only the notes of a split, for keeping them out of training."""
    paths = tuple(path for part in files.parts(split).values() for path in part.paths)
    require_files(paths, f"data.{split}")
    return [item.note for path in paths for item in read_notes(path, files.admissions_by_id)]


def read_part(
    name: str, files: PartFiles, admissions: Mapping[str, Admission] | None = None
) -> GoldPart:
    notes: dict[str, Note] = {}
    annotations: list[Annotation] = []
    as_read = [annotated for path in files.paths for annotated in read_notes(path, admissions)]
    coded: dict[str, Admission] = {}
    for annotated in as_read:
        collect_codes(annotated.note, coded)
    for annotated in (item.with_note(complete_note(item.note, coded)) for item in as_read):
        if notes.setdefault(annotated.note.id, annotated.note) != annotated.note:
            raise UserError(
                f"{annotated.place}: a different note already has the id "
                f"{annotated.note.id!r}. Give each note its own id."
            )
        annotations += annotated.annotations

    # A span that is labelled twice is one mention; differing labels make a composite concept.
    labels: dict[Mention, list[str]] = defaultdict(list)
    for annotation in _of_types(annotations, files):
        labels[annotation.mention].append(annotation.concept or "")
    mentions = sorted(labels, key=lambda mention: (mention.note.id, mention.spans))
    return GoldPart(
        name,
        notes=tuple(notes[note_id] for note_id in sorted(notes)),
        mentions=tuple(mentions),
        concepts=tuple(canonical_concept("|".join(labels[mention])) for mention in mentions),
    )


def _of_types(annotations: list[Annotation], files: PartFiles) -> list[Annotation]:
    if not files.types:
        return annotations
    wanted = {name.casefold() for name in files.types}
    kept = [item for item in annotations if (item.type or "").casefold() in wanted]
    if annotations and not kept:
        counts = Counter(item.type or "no type" for item in annotations)
        found = ", ".join(f"{name} ({count:,})" for name, count in counts.most_common(10))
        raise UserError(
            f"{_names(files)}: no mention has the type {' or '.join(files.types)}. "
            f"Unset data.types, or choose from: {found}."
        )
    return kept


def _names(files: PartFiles) -> str:
    return ", ".join(map(str, files.paths))
