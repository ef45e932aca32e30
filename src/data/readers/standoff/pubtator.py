"""PubTator: a title line, an abstract line, then one tab-separated line a mention."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from medsyn.data.readers.documents import Document, Label, ReadStats
from medsyn.data.readers.parsing.table import is_json
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.data.records import Note
from medsyn.support.errors import UserError

_PASSAGE = re.compile(r"\s*(?P<id>[^|\t\n]+)\|(?P<kind>[ta])\|(?P<text>.*)", re.IGNORECASE)
_MENTION = re.compile(
    r"(?P<id>[^\t]+)\t *(?P<start>\d+) *\t *(?P<end>\d+) *\t(?P<quote>[^\t]*)"
    r"\t(?P<type>[^\t]*)(?:\t(?P<concept>[^\t]*).*)?"
)
_RELATION = re.compile(r"[^\t]+\t[A-Za-z][^\t]*\t.+")


@dataclass
class _Abstract:
    """A PubTator article whose lines are still being read."""

    id: str
    location: str
    title: str
    body: str | None = None
    labels: list[Label] = field(default_factory=list)

    def to_document(self) -> Document:
        """Return the article as a note with its labels. Its text is the title, a space and the
        abstract.
        """
        # Offsets count exactly one character between title and abstract.
        text = f"{self.title} {self.body}" if self.body else self.title
        return Document(self.location, Note(self.id, text), self.labels)


def recognises(file: TextFile) -> bool:
    """Return whether a file starts with a PubTator title or abstract line."""
    return not is_json(file) and _PASSAGE.match(file.head) is not None


def read(file: TextFile, stats: ReadStats) -> Iterator[Document]:
    """Yield each article of a PubTator file as a note with its labels, and refuse a malformed or
    misplaced line.
    """
    abstract: _Abstract | None = None
    for location, line in file.lines():
        passage, mention = _PASSAGE.match(line), _MENTION.fullmatch(line)
        if passage and passage["kind"].lower() == "t":
            if abstract:
                yield abstract.to_document()
            abstract = _Abstract(passage["id"].strip(), location, passage["text"])
        elif row := passage or mention:
            if abstract is None or row["id"].strip() != abstract.id:
                raise UserError(f"{location}: move this line under the title of {row['id']!r}.")
            if mention:
                spans, kind = [(int(row["start"]), int(row["end"]))], row["type"].strip() or None
                abstract.labels.append(Label(location, spans, row["concept"], kind, row["quote"]))
            elif abstract.body is None:
                abstract.body = row["text"]
            else:
                raise UserError(f"{location}: {abstract.id!r} has two abstracts. Remove one.")
        elif not _RELATION.fullmatch(line):
            raise UserError(
                f"{location}: not a PubTator line. Keep each abstract on one line, and separate "
                "a mention's id, start, end, text, type and concept with tabs."
            )
    if abstract:
        yield abstract.to_document()
