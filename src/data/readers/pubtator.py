"""PubTator: a title line, an abstract line, then one tab-separated line a mention."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from medsyn.data.annotations import AnnotatedNote, Annotation, canonical_concept
from medsyn.data.readers.lines import read_lines
from medsyn.data.records import Mention, Note
from medsyn.support.errors import UserError, blame

log = logging.getLogger(__name__)

_PASSAGE = re.compile(r"\s*(?P<id>[^|\t]+)\|(?P<kind>[ta])\|(?P<text>.*)", re.IGNORECASE)
_MENTION = re.compile(
    r"(?P<id>[^\t]+)\t *(?P<start>\d+) *\t *(?P<end>\d+) *\t(?P<quote>[^\t]*)"
    r"\t(?P<type>[^\t]*)(?:\t(?P<concept>[^\t]*).*)?"
)
_RELATION = re.compile(r"[^\t]+\t[A-Za-z][^\t]*\t.+")


@dataclass
class _Document:
    id: str
    place: str
    title: str
    abstract: str | None = None
    mention_lines: list[tuple[str, re.Match[str]]] = field(default_factory=list)


def recognises(first_line: str) -> bool:
    return _PASSAGE.match(first_line) is not None


def read(path: Path) -> Iterator[AnnotatedNote]:
    respelled = 0
    for document in _documents(path):
        # Offsets count exactly one character between title and abstract.
        text = f"{document.title} {document.abstract}" if document.abstract else document.title
        note = Note(document.id, text)
        annotations = []
        for place, line in document.mention_lines:
            with blame(place):
                mention = Mention(note, ((int(line["start"]), int(line["end"])),))
                _check_quote(mention, line["quote"])
            respelled += mention.text != line["quote"]
            # Newer exports join the ids of a composite with commas.
            concept = canonical_concept((line["concept"] or "").replace(",", "|"))
            annotations.append(Annotation(mention, concept, line["type"].strip() or None))
        yield AnnotatedNote(note, tuple(annotations), document.place)
    if respelled:
        log.info("%s: %d mention(s) quoted with other symbols; offsets kept.", path.name, respelled)


def _documents(path: Path) -> Iterator[_Document]:
    document: _Document | None = None
    for place, line in read_lines(path):
        passage, mention = _PASSAGE.match(line), _MENTION.fullmatch(line)
        if passage and passage["kind"].lower() == "t":
            if document:
                yield document
            document = _Document(passage["id"].strip(), place, passage["text"])
        elif row := passage or mention:
            if document is None or row["id"].strip() != document.id:
                raise UserError(f"{place}: move this line under the title of {row['id']!r}.")
            if mention:
                document.mention_lines.append((place, mention))
            elif document.abstract is None:
                document.abstract = row["text"]
            else:
                raise UserError(f"{place}: {document.id!r} has two abstracts. Remove one.")
        elif not _RELATION.fullmatch(line):
            raise UserError(
                f"{place}: not a PubTator line. Keep each abstract on one line, and separate "
                "a mention's id, start, end, text, type and concept with tabs."
            )
    if document:
        yield document


def _check_quote(mention: Mention, quote: str) -> None:
    """Exports respell symbols, such as Greek letters and quote marks, but no ASCII letter."""
    found = mention.text
    same_letters = len(found) == len(quote) and all(
        ours == theirs or not (ours.isascii() and ours.isalnum())
        for ours, theirs in zip(found, quote, strict=True)
    )
    if not same_letters:
        raise UserError(
            f"Document {mention.note.id!r} has {found!r} at these offsets, not {quote!r}. "
            "Offsets count characters in the title, one space and the abstract."
        )
