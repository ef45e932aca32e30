"""HL7 v2 messages, alone or in a batch. Each report (OBR) or document (TXA) is a note."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from medsyn.data.dates import from_hl7, seconds_of
from medsyn.data.readers.documents import Document, ReadStats
from medsyn.data.readers.notes.hl7_segments import Segment, messages
from medsyn.data.readers.notes.hl7_text import (
    TEXT_TYPES,
    WITHDRAWN_RESULTS,
    Line,
    lines_of,
    text_of,
)
from medsyn.data.readers.notes.identifiers import Identifier, choose_patient
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.data.records import Note
from medsyn.data.versions.stated import IdKind, Order, Status, Version

_ADDENDA, _EDITS, _REPLACEMENTS = ("T05", "T06"), ("T07", "T08"), ("T09", "T10")
_CANCELLATION = "T11"
_UNAVAILABLE = ("CA", "OB", "DE")
"""Of table 0273: cancelled and obsolete. Some senders have "deleted" too."""
_ORDER_STATUSES = {
    **dict.fromkeys("PR", Status.PRELIMINARY),
    "F": Status.FINAL,
    **dict.fromkeys("CM", Status.CORRECTED),
}
"""Of OBR-25, table 0123."""
_RESULT_STATUSES = {
    **dict.fromkeys("PRS", Status.PRELIMINARY),
    **dict.fromkeys("FU", Status.FINAL),
    **dict.fromkeys("CA", Status.CORRECTED),
}
"""Of OBX-11, table 0085."""
_DELETED, _APPENDED = "D", "B"
_ADDENDUM = re.compile(r"\bADT\b|addend", re.IGNORECASE)
_NO_SEGMENT = Segment("", "|^~\\&")


@dataclass
class _Report:
    """The segments that describe one report, the latest of each name, and those of its text."""

    described: dict[str, Segment]
    body: list[Segment] = field(default_factory=list)

    def __getitem__(self, name: str) -> Segment:
        """Return the report's segment of this name, or an empty segment if it has none."""
        return self.described.get(name, _NO_SEGMENT)

    @property
    def event(self) -> str:
        """Return the message's trigger event from MSH-9, such as "T02"."""
        return self["MSH"].parts(9)[1].upper()

    @property
    def results(self) -> list[Segment]:
        """List the report's OBX segments."""
        return [each for each in self.body if each.name == "OBX"]

    @property
    def facility(self) -> str:
        """Return the sending facility's name or id, from MSH-4."""
        return self["MSH"].parts(4)[0] or self["MSH"].parts(4)[1]

    def has_only(self, statuses: Collection[str]) -> bool:
        """Return whether the report has OBX segments, and each has one of these result statuses."""
        return bool(self.results) and all(each.code(11) in statuses for each in self.results)


def read(file: TextFile, stats: ReadStats) -> Iterator[Document]:
    """Yield a note or a withdrawal notice for each report in a file of HL7 v2 messages, and count
    the messages without text.
    """
    for location, segments in messages(file):
        documents = [_document(location, report, stats) for report in _reports(segments)]
        found = [each for each in documents if each is not None]
        stats.skipped["HL7 message(s) without text"] += not found
        yield from found


def _reports(segments: list[Segment]) -> Iterator[_Report]:
    """Split an HL7 message's segments into reports: one for each order and patient, or one in all
    if it is about a document (TXA).
    """
    report, is_document = _Report({}), any(each.name == "TXA" for each in segments)
    for segment in segments:
        if segment.name in ("OBX", "NTE"):
            report.body.append(segment)
            continue
        starts_another = segment.name in ("PID", "OBR") and not is_document
        if starts_another and not _repeats_order(report, segment):
            if report.body or "OBR" in report.described:
                yield report
            kept = ("MSH",) if segment.name == "PID" else ("MSH", "PID", "PV1")
            report = _Report({name: report[name] for name in kept})
        report.described[segment.name] = segment
    yield report


def _repeats_order(report: _Report, segment: Segment) -> bool:
    """Return whether a segment is an OBR that only repeats the report's own order, as some senders
    do before each section.
    """
    order = [segment.whole(3), segment.whole(4)]
    is_same = order == [report["OBR"].whole(3), report["OBR"].whole(4)]
    return segment.name == "OBR" and is_same and bool(order[0])


def _document(location: str, report: _Report, stats: ReadStats) -> Document | None:
    """Convert an HL7 report to a note with its version, or return None if it has no text and does
    not withdraw, correct or replace another.
    """
    lines = list(lines_of(report.body, stats))
    kind = report["TXA"].parts(2) if report["TXA"].whole(2) else report["OBR"].parts(4)
    text = text_of(location, lines, title=kind[1])
    number, version = (
        _document_version(report, text)
        if report["TXA"].whole(12)
        else _result_version(report, lines)
    )
    if version.status == Status.WITHDRAWN:
        text = ""
    is_corrected = version.status == Status.CORRECTED and any(
        each.code(2) in ("ED", "RP") for each in report.body
    )  # by a PDF, so that the earlier text is out of date though there is no new one
    if not (text or is_corrected or version.replaces or version.status == Status.WITHDRAWN):
        return None
    served = from_hl7(report["TXA"].parts(4)[0]) or from_hl7(report["OBR"].parts(7)[0])
    note = Note(
        number or report["MSH"].whole(10) or location,
        text,
        _patient(report, stats),
        report["PV1"].parts(19)[0] or None,
        date=served or from_hl7(report["MSH"].parts(7)[0]),
        category=kind[1] or kind[0] or None,
        sex=report["PID"].parts(8)[0] or None,
    )
    version = version._replace(
        time=_time(report), has_text=bool(text) or is_corrected, has_service_date=bool(served)
    )
    if not number:  # a message's own id is soon used again, so it only shows a repeat
        version = version._replace(key=f"message {note.id} {note.patient} {text}")
    return Document(location, note, version=version)


def _document_version(report: _Report, text: str) -> tuple[str, Version]:
    """Return the number and the version of an HL7 document, from its TXA segment and the message's
    event.

    The version says whether it is an addendum, an edit, a replacement or a cancellation.
    """
    document, event = report["TXA"], report.event
    namespace = document.parts(12)[1] or report.facility
    name, parent = (_qualified_id("document", document.parts(at), namespace) for at in (12, 13))
    version = Version(IdKind.NOTE, name, order=Order.STREAM)
    if event in _ADDENDA and parent in (None, name):  # it has no number but its parent's
        version = version._replace(key=f"{name} addendum {text}", aliases=(f"{name} addenda",))
    elif event in _REPLACEMENTS and parent not in (None, name):
        version = version._replace(replaces=(f"{parent}", f"{parent} addenda"))
    else:
        is_edit = event in _EDITS + _REPLACEMENTS
        aliases = (f"{parent} numbered addenda",) if event in _ADDENDA else ()
        version = version._replace(aliases=aliases, status=Status.CORRECTED if is_edit else None)
    is_cancelled = event == _CANCELLATION or document.code(19) in _UNAVAILABLE
    if is_cancelled or report.has_only(WITHDRAWN_RESULTS):
        replaces = (*version.replaces, f"{name} addenda", f"{name} numbered addenda")
        version = version._replace(status=Status.WITHDRAWN, replaces=replaces)
    return document.parts(12)[0] or document.parts(12)[2], version


def _result_version(report: _Report, lines: list[Line]) -> tuple[str, Version]:
    """Return the order number and the version of an HL7 result, from its OBR and OBX segments.

    The version has its status, and says whether it is an addendum. One order may have several
    reports, told apart by OBR-4.
    """
    order, results = report["OBR"], report.results
    given = order.parts(3) if order.parts(3)[0] else order.parts(2)
    name, service = _qualified_id("order", given, report.facility), order.parts(4)[0]
    key = f"{name} {service}"
    version = Version(IdKind.UNSURE, key, (name,) if name else (), order=Order.STREAM)
    codes = {each.parts(3)[0] for each in results if each.code(2) in TEXT_TYPES}
    if order.code(25) in WITHDRAWN_RESULTS or report.has_only(WITHDRAWN_RESULTS):
        # Without OBR-4 it withdraws all of the order's reports.
        replaces = (f"{key} addenda" if service else name,) if name else ()
        is_of_parts = order.code(25) not in WITHDRAWN_RESULTS and report.has_only([_DELETED])
        parts = frozenset(codes if is_of_parts else ())
        return given[0], version._replace(status=Status.WITHDRAWN, replaces=replaces, parts=parts)
    if lines and _is_addendum(lines, report):
        own_key = f"{key} addendum {[line.text for line in lines]}"
        return given[0], version._replace(key=own_key, aliases=(*version.aliases, f"{key} addenda"))
    statuses = [_RESULT_STATUSES.get(each.code(11)) for each in results]
    status = max(filter(None, [_ORDER_STATUSES.get(order.code(25)), *statuses]), default=None)
    parts = frozenset(codes or ["NTE"]) if lines else frozenset()
    return given[0], version._replace(status=status, parts=parts)


def _is_addendum(lines: list[Line], report: _Report) -> bool:
    """Return whether an HL7 result is an addendum, going by its headings, its first words or its
    OBX statuses.
    """
    is_named_so = all(_ADDENDUM.search(f"{line.code} {line.heading}") for line in lines)
    starts_so = lines[0].text.lstrip(" *-=").lower().startswith("addend")
    return is_named_so or starts_so or report.has_only([_APPENDED])


def _qualified_id(kind: str, parts: list[str], usual_namespace: str) -> str | None:
    """Return the number of a document or an order with its kind and the namespace in which it is
    unique, or None if it has no number.
    """
    number = parts[0] or parts[2]
    return f"{kind} {number} {parts[1] or usual_namespace}" if number else None


def _time(report: _Report) -> float | None:
    """Return when an HL7 report last changed, or else when its message was sent, in seconds since
    1970.
    """
    changed = report["OBR"].parts(22)[0] if not report["TXA"].whole(12) else ""
    return seconds_of(changed) or seconds_of(report["MSH"].parts(7)[0])


def _patient(report: _Report, stats: ReadStats) -> str | None:
    """Choose the patient's id among those in an HL7 report's PID segment, leaving out SSNs.

    An id that names no authority is the sending facility's own.
    """
    patient, ids = report["PID"], []
    ssn = patient.code(19).replace("-", "")
    for number, _, _, assigner, kind, *_ in patient.repetitions(3 if patient.whole(3) else 2):
        names = list(filter(None, assigner.split(patient.ampersand)[:2])) or [report.facility]
        kind = "SS" if ssn and number.replace("-", "") == ssn else kind
        ids.append(Identifier(number.strip(), "&".join(names), kind, report.facility in names))
    return choose_patient(ids, stats)
