"""FHIR's DocumentReference and DiagnosticReport, as JSON: alone, in a Bundle, or a bulk export."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

from medsyn.data.dates import seconds_of
from medsyn.data.patients import patient_id
from medsyn.data.readers.documents import Document, ReadStats
from medsyn.data.readers.notes.attachments import WITHOUT_TEXT, decode_text, plainness_rank
from medsyn.data.readers.notes.fhir_export import (
    Export,
    Resource,
    as_token,
    id_in,
    is_a_page,
    laid_out_as_fhir,
    resources,
    top_level_items,
)
from medsyn.data.readers.notes.identifiers import Identifier, choose_patient
from medsyn.data.readers.parsing.columns import NOTES, match_columns
from medsyn.data.readers.parsing.table import is_json, json_rows
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.data.records import Note
from medsyn.data.versions.stated import IdKind, Status, Twin, Version
from medsyn.support.errors import UserError

_NOTES = {"DiagnosticReport": Twin.REPORT, "DocumentReference": Twin.REFERENCE}
_STATUSES = {
    **dict.fromkeys(("entered-in-error", "cancelled"), Status.WITHDRAWN),
    **dict.fromkeys(("amended", "corrected", "appended"), Status.CORRECTED),
    **dict.fromkeys(("registered", "partial", "preliminary"), Status.PRELIMINARY),
    "final": Status.FINAL,
}
_ADDRESS = re.compile(r"(?:(?P<server>.+)/)?(?P<type>[A-Z][A-Za-z]+)/[^/]+(/_history/[^/]+)?")


def recognises(file: TextFile) -> bool:
    """Return whether a file is FHIR JSON.

    A table that was flattened from FHIR may still have the key `resourceType`, but its text is a
    string.
    """
    if not (is_json(file) and re.search(r'(?<!\\)"resourceType"\s*:', file.head)):
        return False
    with suppress(UserError):
        _, row = next(json_rows(file))
        return not isinstance(row.get(match_columns(row, NOTES).get("text", "")), str)
    return True


def read(export: Export, file: TextFile, stats: ReadStats) -> Iterator[Document]:
    """Yield a note for each DocumentReference and DiagnosticReport in a FHIR file, and a notice for
    each deleted one.
    """
    for location, item in top_level_items(file):
        with laid_out_as_fhir(location):
            if is_a_page(item):
                export.require_all_pages(location)
            bundled = list(resources(item))
            by_url = {url: resource for url, resource in bundled if url}
            for url, resource in bundled:
                if resource["resourceType"] in _NOTES:
                    yield _Entry(location, url, resource, by_url, export, stats).document()
                else:
                    stats.skipped["FHIR resource(s) that are no notes"] += 1
            yield from _deletions(location, item)


def _deletions(location: str, bundle: Resource) -> Iterator[Document]:
    """Yield a withdrawal notice for each note that a Bundle's DELETE requests name, as those of a
    bulk export do.
    """
    for request in (entry.get("request") or {} for entry in bundle.get("entry") or []):
        address = _ADDRESS.fullmatch(request.get("url") or "")
        if request.get("method") == "DELETE" and address and address["type"] in _NOTES:
            note = Note(id_in(address[0]), "")
            key = f"{address['type']}/{note.id}"
            version = Version(IdKind.NOTE, key, status=Status.WITHDRAWN, has_text=False)
            yield Document(location, note, version=version)


@dataclass
class _Entry:
    """A FHIR resource that is a note, with the Bundle and the files in which its references are
    looked up.
    """

    location: str
    url: str
    resource: Resource
    bundle: dict[str, Resource]
    export: Export
    stats: ReadStats

    def document(self) -> Document:
        """Convert the FHIR resource to a note with its text, patient, encounter, date and
        version.
        """
        resource, status = self.resource, self._status()
        text = self._attached_text() or resource.get("conclusion")
        if text is None and status != Status.WITHDRAWN:
            self.stats.skipped[WITHOUT_TEXT] += 1
        own_id, served = str(resource.get("id") or id_in(self.url)), self._service_date()
        date = served or resource.get("issued") or resource.get("date")
        kind = resource.get("type") or resource.get("code") or {}
        category = kind.get("text") or (kind.get("coding") or [{}])[0].get("display")
        note = Note(
            own_id or self.location,
            (text or "").strip(),
            self._patient(),
            self._encounter(),
            date=date and str(date),
            category=category and str(category),
        )
        meta = resource.get("meta") or {}
        number = str(meta.get("versionId") or "")
        key, replaced = f"{resource['resourceType']}/{own_id}", set(self._replaced())
        aliases = self._aliases(key) - replaced  # its versions may share an identifier
        if status == Status.WITHDRAWN:  # a mistaken replacement leaves a note that is current
            replaced = {f"{name} superseded" for name in replaced}
        is_numbered = number.isdecimal() and (text is not None or self._has_no_text_form())
        version = Version(
            IdKind.NOTE if own_id else IdKind.NONE,
            key,
            tuple(sorted(aliases)),
            tuple(sorted(replaced - {key})),
            number=float(number) if is_numbered else None,
            time=seconds_of(str(meta.get("lastUpdated") or resource.get("issued") or "")),
            status=status,
            has_text=text is not None,
            has_service_date=bool(served),
            twin=_NOTES[resource["resourceType"]] if text else None,
        )
        return Document(self.location, note, version=version)

    def _aliases(self, key: str) -> set[str]:
        """Return the other names by which a later resource may replace this one: its identifiers,
        and marked copies if it is superseded.
        """
        identifiers = [self.resource.get("masterIdentifier"), *self.resource.get("identifier", [])]
        names = set(map(as_token, filter(None, identifiers)))
        if self.resource.get("status") == "superseded":
            names |= {f"{name} superseded" for name in (key, *names)}
        return names

    def _has_no_text_form(self) -> bool:
        """Return whether the resource has attachments and all are PDFs or the like, as opposed to
        text that is only not at hand.
        """
        kinds = [each.get("contentType") or "text/plain" for each in self._attachments()]
        return bool(kinds) and all(plainness_rank(kind) is None for kind in kinds)

    def _attachments(self) -> list[Resource]:
        """List the resource's attachments, from its `content` and its `presentedForm`."""
        contents = [each.get("attachment") or {} for each in self.resource.get("content") or []]
        return [*contents, *(self.resource.get("presentedForm") or [])]

    def _status(self) -> Status | None:
        """Return whether the resource is preliminary, final, corrected or withdrawn: the later of
        its `status` and `docStatus`.

        `superseded` counts as no status, since some senders call every older note so.
        """
        found = (_STATUSES.get(self.resource.get(key) or "") for key in ("status", "docStatus"))
        return max(filter(None, found), default=None)

    def _service_date(self) -> str | None:
        """Return when the care that the resource describes took place, or None.

        A DocumentReference's `date` is only when the reference was made.
        """
        resource, context = self.resource, self.resource.get("context")
        in_context = context.get("period") if isinstance(context, dict) else None
        period = in_context or resource.get("period") or resource.get("effectivePeriod") or {}
        date = resource.get("effectiveDateTime") or period.get("start") or period.get("end")
        return str(date) if date else None

    def _replaced(self) -> Iterator[str]:
        """Yield the key or identifier of each document that this resource says it replaces."""
        for relation in self.resource.get("relatesTo") or []:
            code = relation.get("code")  # a CodeableConcept from R5 on
            codings = code.get("coding", []) if isinstance(code, dict) else [{"code": code}]
            if "replaces" not in [coding.get("code") for coding in codings]:
                continue
            if address := relation["target"].get("reference"):
                own_id = self.bundle.get(address, {}).get("id")
                yield f"DocumentReference/{own_id or id_in(address)}"
            elif identifier := relation["target"].get("identifier"):
                yield as_token(identifier)

    def _attached_text(self) -> str | None:
        """Decode and join the resource's attachments of the plainest text format, or return None if
        none is text.

        Attachments are one document in several formats.
        """
        found: dict[int, list[tuple[str, str]]] = {}
        for attachment in self._attachments():
            whole = self._binary(attachment) | attachment
            media_type = whole.get("contentType") or "text/plain"
            if whole.get("data") and (rank := plainness_rank(media_type)) is not None:
                found.setdefault(rank, []).append((whole["data"], media_type))
        if not found:
            return None
        plainest = dict.fromkeys(found[min(found)])
        return "\n\n".join(decode_text(self.location, *each) for each in plainest)

    def _binary(self, attachment: Resource) -> Resource:
        """Return the Binary resource that an attachment's URL names, or {} if it is not found or
        the attachment holds its own data.
        """
        if attachment.get("data") or not (url := attachment.get("url")):
            return {}
        return self._find_local(url) or self.export.binary(url)

    def _find_local(self, address: str) -> Resource:
        """Return the resource that a reference names among those contained in this one or in its
        Bundle, or else {}.
        """
        contained = {f"#{each.get('id')}": each for each in self.resource.get("contained") or []}
        return contained.get(address) or self.bundle.get(address) or {}

    def _patient(self) -> str | None:
        """Return the id of the resource's patient, with its server as the authority, or else the
        patient's record number.
        """
        subject = self.resource.get("subject") or {}
        address = subject.get("reference") or ""
        if address.startswith("#"):  # whose id means nothing elsewhere
            return self._patient_among(self._find_local(address).get("identifier") or [])
        if address.startswith("urn:"):
            patient = self._find_local(address) or self.export.find(address)
            if patient.get("id") or not patient.get("identifier"):
                return patient_id(str(patient.get("id") or id_in(address)))
            return self._patient_among(patient["identifier"])
        if "identifier=" in address:
            system, _, value = unquote(address.partition("identifier=")[2]).rpartition("|")
            return self._patient_among([{"system": system, "value": value}])
        if not address:
            return self._patient_among([subject.get("identifier") or {}])
        target, own = _ADDRESS.fullmatch(address), _ADDRESS.fullmatch(self.url)
        if target and target["type"] != "Patient":
            return None
        return patient_id(id_in(address), (target and target["server"]) or (own and own["server"]))

    def _patient_among(self, identifiers: list[Resource]) -> str | None:
        """Return the id of the Patient resource that has one of these identifiers, or else the best
        record number among them.
        """
        ids = []
        for each in identifiers:
            if each.get("value") and (own_id := self.export.find(as_token(each)).get("id")):
                return patient_id(str(own_id))
            code = ((each.get("type") or {}).get("coding") or [{}])[0].get("code")
            ids.append(Identifier(str(each.get("value") or ""), each.get("system") or None, code))
        return choose_patient(ids, self.stats)

    def _encounter(self) -> str | None:
        """Return the id of the encounter that the resource refers to, or None."""
        context = self.resource.get("context") or {}  # a list of encounters from R5 on
        in_context = context if isinstance(context, list) else context.get("encounter")
        if not (given := self.resource.get("encounter") or in_context):
            return None
        reference = given[0] if isinstance(given, list) else given
        address = reference.get("reference") or ""
        if address.startswith("#"):
            value = (self._find_local(address).get("identifier") or [{}])[0].get("value")
        else:
            named = self._find_local(address).get("id") or id_in(address).rpartition("|")[2]
            value = named or (reference.get("identifier") or {}).get("value")
        return str(value) if value else None
