"""C-CDA documents: the narrative of their sections, without the header or the coded entries."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from medsyn.data.dates import from_hl7
from medsyn.data.readers.documents import Document, ReadStats
from medsyn.data.readers.notes.attachments import decoded, preference
from medsyn.data.readers.notes.text_notes import note_name
from medsyn.data.readers.parsing.cells import tidy_patient
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.data.readers.parsing.xml_file import elements
from medsyn.data.records import Note, Place

_BLOCKS = ("paragraph", "item", "list", "table", "tr", "caption", "title", "text")
_BREAKS = dict.fromkeys(_BLOCKS, "\n\n") | {"br": "\n", "td": " | ", "th": " | "}


def recognises(file: TextFile) -> bool:
    is_xml = file.head.lstrip().startswith("<")
    return is_xml and re.search(r"<(\w{1,20}:)?ClinicalDocument[\s>]", file.head) is not None


def read(file: TextFile, stats: ReadStats) -> Iterator[Document]:
    count = 0
    for element in elements(file):
        element.tag = element.tag.rpartition("}")[2]
        if element.tag != "ClinicalDocument":
            continue
        count += 1
        if (text := _text(str(file.path), element)) is None:
            stats.skipped["note(s) whose text is only an address, or a PDF or other file"] += 1
        else:
            note = Note(
                Place(note_name(file.path.name) + (f":{count}" if count > 1 else "")),
                text,
                tidy_patient(_id(element, "recordTarget/patientRole/id")),
                _id(element, "componentOf/encompassingEncounter/id"),
                date=from_hl7(_attribute(element, "effectiveTime", "value") or ""),
                category=_attribute(element, "code", "displayName"),
            )
            yield Document(str(file.path), note)
        element.clear()


def _text(location: str, document: Element) -> str | None:
    if (body := document.find("component/nonXMLBody/text")) is not None:
        media_type, content = body.get("mediaType", "text/plain"), "".join(body.itertext())
        if preference(media_type) is None or not content.strip():
            return None
        is_encoded = body.get("representation") == "B64"
        return decoded(location, content, media_type) if is_encoded else content
    parts = (part for each in document.iter("section") for part in each if part.tag in _BLOCKS)
    text = "".join(piece for part in parts for piece in _narrative(part))
    return re.sub(r"\n(?: ?\n)+ ?", "\n\n", re.sub(" +", " ", text)).strip()


def _narrative(root: Element) -> Iterator[str]:
    """Without recursion, since the depth is the sender's choice."""
    waiting: list[Element | str] = [root]
    while waiting:
        if isinstance(item := waiting.pop(), str):
            yield item
        elif item.get("revised") != "delete":
            yield _BREAKS.get(item.tag, "") + _as_typed(item.text)
            waiting.append("\n\n" if item.tag in _BLOCKS else "")
            for child in reversed(item):
                waiting += [_as_typed(child.tail), child]


def _as_typed(text: str | None) -> str:
    """Keeps one line break of the file's indentation, since some senders put a note's there."""
    return re.sub(r"\s+", lambda gap: "\n" if "\n" in gap[0] else " ", text or "")


def _id(document: Element, path: str) -> str | None:
    known = (each for each in document.iterfind(path) if not each.get("nullFlavor"))
    ids = (each.get("extension") or each.get("root") for each in known)
    return next(filter(None, ids), None)


def _attribute(document: Element, path: str, name: str) -> str | None:
    return next((each.get(name) for each in document.iterfind(path)), None)
