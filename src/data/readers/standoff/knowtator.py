"""Knowtator's XML, in which ShARe/CLEF 2013 gives its training gold."""

import re
from collections.abc import Iterator

from medsyn.data.readers.documents import Label, ReadStats, StandoffLabel, parse_offset
from medsyn.data.readers.notes.text_notes import note_name
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.data.readers.parsing.xml_file import elements

_CUI = re.compile(r"\s*(C\d+|CUI-less)\s*", re.IGNORECASE)


def read(file: TextFile, stats: ReadStats) -> Iterator[StandoffLabel]:
    """Yield each annotation in a Knowtator XML file as a label, after the name of its note.

    An annotation refers to a class, one of whose slots holds the concept.
    """
    *_, root = elements(file)
    note = note_name(root.get("textSource") or file.path.name)
    classes = {item.get("id"): item for item in root.findall("classMention")}
    values = {
        slot.get("id"): [value.get("value", "") for value in slot.iter("stringSlotMentionValue")]
        for slot in root.findall("stringSlotMention")
    }
    for annotation in root.findall("annotation"):
        [mention, *_] = [item.get("id") for item in annotation.findall("mention")] or [None]
        location = f"{file.path}, mention {mention}"
        spans = [
            (parse_offset(span.get("start"), location), parse_offset(span.get("end"), location))
            for span in annotation.findall("span")
        ]
        if not spans:
            stats.skipped["annotation(s) without a span"] += 1
            continue
        children = list(classes.get(mention, []))
        slots = [child.get("id") for child in children if child.tag == "hasSlotMention"]
        types = [child.get("id") for child in children if child.tag == "mentionClass"]
        filled = [value for slot in slots for value in values.get(slot, [])]
        concept = "|".join(list(filter(_CUI.fullmatch, filled)) or filled)  # not negation's "yes"
        # The quote of several spans is not reliable.
        quote = annotation.findtext("spannedText") if len(spans) == 1 else None
        yield note, Label(location, spans, concept, next(iter(types), None), quote or None)
