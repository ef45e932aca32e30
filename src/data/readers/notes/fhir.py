"""FHIR's DocumentReference and DiagnosticReport, as JSON: alone, in a Bundle, or a bulk export."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from medsyn.data.readers.documents import Document, ReadStats
from medsyn.data.readers.notes.attachments import decoded, preference
from medsyn.data.readers.parsing.cells import tidy_patient
from medsyn.data.readers.parsing.columns import NOTES, match_columns
from medsyn.data.readers.parsing.table import is_json, json_rows, read_json_file
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.data.records import Note, Place
from medsyn.support.errors import UserError

_Resource = dict[str, Any]
_WITHDRAWN = {"entered-in-error", "cancelled"}  # some senders call any older note "superseded"


def recognises(file: TextFile) -> bool:
    """A table that was flattened from FHIR may still have the key, but its text is a string."""
    if not (is_json(file) and re.search(r'(?<!\\)"resourceType"\s*:', file.head)):
        return False
    with suppress(UserError):
        _, row = next(json_rows(file))
        return not isinstance(row.get(match_columns(row, NOTES).get("text", "")), str)
    return True


def read(file: TextFile, stats: ReadStats) -> Iterator[Document]:
    for location, item in _items(file):
        try:
            resources = list(_resources(item))
            binaries = {_last_part(url): each for url, each in resources if "data" in each}
            for url, resource in resources:
                if note := _note(location, url, resource, binaries, stats):
                    yield Document(location, note)
        except (AttributeError, TypeError, LookupError):
            raise UserError(f"{location}: not laid out as FHIR. Export it again.") from None


def _items(file: TextFile) -> Iterator[tuple[str, Any]]:
    first_line = file.head.lstrip().partition("\n")[0].strip()
    if first_line.endswith("}") or first_line.startswith("[") or "\n" not in file.head.strip():
        return json_rows(file)
    return iter([(str(file.path), read_json_file(file))])


def _resources(item: _Resource, url: str = "") -> Iterator[tuple[str, _Resource]]:
    """Each resource with the address by which the others of its Bundle refer to it."""
    if item["resourceType"] == "Bundle":
        for entry in item.get("entry") or []:
            if entry.get("resource"):
                yield from _resources(entry["resource"], entry.get("fullUrl") or "")
    else:
        yield url or str(item.get("id", "")), item


def _note(
    location: str, url: str, resource: _Resource, binaries: dict[str, _Resource], stats: ReadStats
) -> Note | None:
    if resource["resourceType"] not in ("DocumentReference", "DiagnosticReport"):
        stats.skipped["FHIR resource(s) that are no notes"] += 1
        return None
    if _WITHDRAWN & {resource.get("status"), resource.get("docStatus")}:
        stats.skipped["note(s) flagged as errors"] += 1
        return None
    contained = {f"#{each.get('id')}": each for each in resource.get("contained") or []}
    text = _attached(location, resource, binaries, contained)
    if (text := text or resource.get("conclusion")) is None:
        stats.skipped["note(s) whose text is only an address, or a PDF or other file"] += 1
        return None
    context = resource.get("context") or {}  # a list of encounters from R5 on
    encounters = context if isinstance(context, list) else context.get("encounter")
    period = resource.get("effectivePeriod") or {}
    date = resource.get("date") or resource.get("effectiveDateTime") or period.get("start")
    kind = resource.get("type") or resource.get("code") or {}
    category = kind.get("text") or (kind.get("coding") or [{}])[0].get("display")
    return Note(
        str(resource.get("id") or _last_part(url) or "") or Place(location),
        text.strip(),
        tidy_patient(_referred(resource.get("subject"), contained)),
        _referred(resource.get("encounter") or encounters, contained),
        date=date and str(date),
        category=category and str(category),
    )


def _attached(location: str, resource: _Resource, *at_hand: dict[str, _Resource]) -> str | None:
    """Attachments are one document in several formats, so those of the plainest are read."""
    attachments = [each.get("attachment") or {} for each in resource.get("content") or []]
    found: dict[int, list[tuple[str, str]]] = {}
    for attachment in [*attachments, *(resource.get("presentedForm") or [])]:
        name = _last_part(attachment.get("url") or "")
        whole = next((each[name] for each in at_hand if name in each), {}) | attachment
        media_type = whole.get("contentType") or "text/plain"
        if whole.get("data") and (rank := preference(media_type)) is not None:
            found.setdefault(rank, []).append((whole["data"], media_type))
    if not found:
        return None
    return "\n\n".join(decoded(location, *each) for each in dict.fromkeys(found[min(found)]))


def _referred(
    given: _Resource | list[_Resource] | None, contained: dict[str, _Resource]
) -> str | None:
    if not given:
        return None
    reference = given[0] if isinstance(given, list) else given
    if (address := reference.get("reference") or "").startswith("#"):  # means nothing elsewhere
        own = contained.get(address, {}).get("identifier") or [{}]
        return (value := own[0].get("value")) and str(value)
    identifier = (reference.get("identifier") or {}).get("value")
    return _last_part(address) or (identifier and str(identifier))


def _last_part(address: str) -> str:
    """The id in "Patient/7/_history/2", "urn:uuid:7" or "Patient?identifier=mrn|7"."""
    return re.split("[/:|]", address.partition("/_history")[0])[-1]
