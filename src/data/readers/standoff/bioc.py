"""BioC, as XML or JSON: documents made of passages, each at an offset."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any
from xml.etree.ElementTree import Element

from medsyn.data.readers.documents import Document, Label, ReadStats, parse_offset
from medsyn.data.readers.parsing.table import read_json_file
from medsyn.data.readers.parsing.text_file import MAX_NOTE_CHARACTERS, TextFile, too_long
from medsyn.data.readers.parsing.xml_file import elements
from medsyn.data.readers.standoff.alignment import best_offset_map
from medsyn.data.records import Note
from medsyn.support.errors import UserError

_CONCEPT_KEYS = ("mesh", "identifier", "concept_id", "concept", "cui", "umls")

_Node = dict[str, Any]
"""A document, passage, sentence or annotation, as BioC's JSON has it."""


def is_json(file: TextFile) -> bool:
    """Return whether a file is BioC JSON, which has the key "passages"."""
    head = file.head.lstrip()
    return head.startswith(("{", "[")) and re.search(r'"passages"\s*:', head) is not None


def read_xml(file: TextFile, stats: ReadStats) -> Iterator[Document]:
    """Yield each document of a BioC XML file as a note with its labels."""
    for element in elements(file):
        if element.tag == "document":
            yield _document(file, _as_json(element), stats)
            element.clear()


def read_json(file: TextFile, stats: ReadStats) -> Iterator[Document]:
    """Yield the documents of a BioC JSON file: a collection, a document, or a list of either."""
    content = read_json_file(file)
    try:
        for item in content if isinstance(content, list) else [content]:
            for document in item.get("documents", item.get("PubTator3", [item])):
                yield _document(file, document, stats)
    except (AttributeError, TypeError):
        raise UserError(f"{file.path} is not laid out as BioC JSON. Export it again.") from None


def _as_json(element: Element) -> _Node:
    """Convert a BioC XML element, with all that it holds, to the dict that BioC JSON would have."""
    node: _Node = {key: element.findtext(key) for key in ("id", "offset", "text")}
    node["infons"] = {infon.get("key", ""): infon.text for infon in element.findall("infon")}
    node["locations"] = [child.attrib for child in element.findall("location")]
    for tag in ("passage", "sentence", "annotation"):
        node[f"{tag}s"] = [_as_json(child) for child in element.findall(tag)]
    return node


def _document(file: TextFile, document: _Node, stats: ReadStats) -> Document:
    """Convert a BioC document to a note with its labels, rebuilding its text from the passages at
    their offsets.
    """
    note_id = str(document.get("id") or "").strip()
    if not note_id:
        raise UserError(f"{file.path}: a document has no id. Give each one its own.")
    location = f"{file.path}, document {note_id}"
    passages = document.get("passages") or []
    sentences = [sentence for passage in passages for sentence in passage.get("sentences") or []]
    with_text = [p for p in passages if p.get("text")]
    with_text += [s for p in passages if not p.get("text") for s in p.get("sentences") or []]
    pieces = sorted(
        (parse_offset(n.get("offset"), location), n.get("text") or "") for n in with_text
    )

    labels = []
    for node in (document, *passages, *sentences):
        for annotation in node.get("annotations") or []:
            infons = {key.lower(): value for key, value in (annotation.get("infons") or {}).items()}
            if infons.get("compositerole") == "IndividualMention":
                stats.skipped["part(s) of a composite mention"] += 1
            else:
                labels.append(_label(location, annotation, infons))
    # The passages' offsets count whatever the annotations' do.
    texts = [_join(location, pieces, len)]
    neighbours = pairwise(pieces)
    if all(start + _utf8_size(text) < following for (start, text), (following, _) in neighbours):
        texts.insert(0, _join(location, pieces, _utf8_size))
    text = min(dict.fromkeys(texts), key=lambda text: best_offset_map(text, labels)[0])
    return Document(location, Note(note_id, text), labels)


def _utf8_size(text: str) -> int:
    """Return the length of a text in UTF-8 bytes."""
    return len(text.encode())


def _join(location: str, pieces: list[tuple[int, str]], size: Callable[[str], int]) -> str:
    """Rebuild a document's text by placing each piece at its offset, as measured by `size`."""
    parts, end = [], 0
    for offset, text in pieces:
        if offset > MAX_NOTE_CHARACTERS:
            raise too_long(location)
        parts += [" " * (offset - end), text]
        end = max(end, offset) + size(text)
    return "".join(parts)


def _label(location: str, annotation: _Node, infons: dict[str, Any]) -> Label:
    """Convert a BioC annotation to a label with its spans, concept, type and quoted text."""
    spans = []
    for fragment in annotation.get("locations") or []:
        start, length = (parse_offset(fragment.get(key), location) for key in ("offset", "length"))
        spans.append((start, start + length))
    concept = next((str(infons[key]) for key in _CONCEPT_KEYS if infons.get(key)), None)
    return Label(location, spans, concept, infons.get("type"), annotation.get("text") or None)
