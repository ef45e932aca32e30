"""All the FHIR files of a run, among which one resource may refer to another."""

import json
import re
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from medsyn.data.readers.parsing.table import json_rows, read_json_file
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.support.errors import UserError

Resource = dict[str, Any]


def top_level_items(file: TextFile) -> Iterator[tuple[str, Resource]]:
    """Yield the location and the JSON of each line of a FHIR bulk file, or of the file's one
    resource.
    """
    first_line = file.head.lstrip().partition("\n")[0].strip()
    if first_line.endswith("}") or first_line.startswith("[") or "\n" not in file.head.strip():
        return json_rows(file)
    return iter([(str(file.path), read_json_file(file))])


def resources(item: Resource, url: str = "") -> Iterator[tuple[str, Resource]]:
    """Yield a resource, or each resource in a Bundle and its nested Bundles, with the `fullUrl` by
    which others may refer to it.
    """
    if item["resourceType"] == "Bundle":
        for entry in item.get("entry") or []:
            if entry.get("resource"):
                yield from resources(entry["resource"], entry.get("fullUrl") or "")
    else:
        yield url, item


def id_in(address: str) -> str:
    """Return the id in a FHIR reference: the 7 of "Patient/7/_history/2" or "urn:uuid:7"."""
    return re.split("[/:]", address.partition("/_history")[0])[-1]


def as_token(identifier: Resource) -> str:
    """Format a FHIR identifier as "system|value", as a search writes it."""
    return f"{identifier.get('system') or ''}|{identifier.get('value') or ''}"


@contextmanager
def laid_out_as_fhir(location: str) -> Iterator[None]:
    """Turn an error that malformed FHIR causes in the block into a `UserError` that names the
    location.
    """
    try:
        yield
    except (AttributeError, TypeError, LookupError):
        raise UserError(f"{location}: not laid out as FHIR. Export it again.") from None


@dataclass
class _Pages:
    """Tracks the pages of FHIR search results in the files, to tell whether any is missing."""

    own: set[str] = field(default_factory=set)
    following: set[str] = field(default_factory=set)
    totals: set[int] = field(default_factory=set)
    entries: int = 0
    has_first: bool = False
    has_last: bool = False

    def add(self, bundle: Resource) -> None:
        """Record one page of search results: its links, its stated total and its number
        of matches.
        """
        links = _links(bundle)
        self.own.update(filter(None, [links.get("self")]))
        self.following.update(filter(None, [links.get("next")]))
        self.totals.add(int(bundle.get("total") or 0) if is_a_page(bundle) else 0)
        modes = ((entry.get("search") or {}).get("mode") for entry in bundle.get("entry") or [])
        self.entries += sum(mode in (None, "match") for mode in modes)
        self.has_first |= "next" in links and "previous" not in links
        self.has_last |= "next" not in links

    @property
    def are_all_there(self) -> bool:
        """Return whether no page of the search results is missing, going by their links or else
        their stated totals.
        """
        if self.has_first and self.following <= self.own:
            return True
        if total := sum(self.totals):
            return self.entries >= total
        return not self.own and self.has_first and self.has_last  # all that there is to go by


def is_a_page(item: Resource) -> bool:
    """Return whether a resource is a Bundle that links to a next or previous page of search
    results.
    """
    return item["resourceType"] == "Bundle" and not {"next", "previous"}.isdisjoint(_links(item))


def _has_notes(bundle: Resource) -> bool:
    """Return whether a Bundle holds a DocumentReference or DiagnosticReport, or is empty."""
    kinds = {resource["resourceType"] for _, resource in resources(bundle)}
    return not kinds or bool(kinds & {"DocumentReference", "DiagnosticReport"})


def _links(bundle: Resource) -> dict[str, str]:
    """Map the relation of each of a Bundle's links to its URL, taking "prev" as "previous"."""
    links = {each.get("relation"): each.get("url") for each in bundle.get("link") or []}
    return links | ({"previous": links["prev"]} if "prev" in links else {})


class Export:
    """Looks resources up in any of `files`. They are read through once, when first needed."""

    def __init__(self) -> None:
        self.files: list[TextFile] = []

    def binary(self, url: str) -> Resource:
        """Find the Binary resource that an attachment's URL names in any of the FHIR files, or
        return {}.
        """
        return self.find(url) or self.find(f"Binary/{id_in(url)}")

    def require_all_pages(self, location: str) -> None:
        """Raise a `UserError` if the files hold only some pages of a FHIR search's results."""
        _, pages = self._catalogue
        if not pages.are_all_there:
            raise UserError(
                f"{location} is one page of a search, and other pages are missing. Save each page "
                "that its `next` link leads to, and give them together."
            )

    def find(self, name: str) -> Resource:
        """Find the Binary or Patient with this URL or identifier in any of the FHIR files, or
        return {} if none or several have it.
        """
        query = "SELECT DISTINCT resource FROM named WHERE name = ? LIMIT 2"
        database, _ = self._catalogue
        found = database.execute(query, (ascii(name),)).fetchall()
        return dict(json.loads(found[0][0])) if len(found) == 1 else {}

    @cached_property
    def _catalogue(self) -> tuple[sqlite3.Connection, _Pages]:
        """Read all the FHIR files once, and return a temporary database of their Binary and Patient
        resources, and the search pages seen.
        """
        database, pages = sqlite3.connect(""), _Pages()  # a private file, which SQLite removes
        weakref.finalize(self, database.close)
        database.executescript(
            "CREATE TABLE named (name, resource); CREATE INDEX n ON named (name)"
        )
        for location, item in (each for file in self.files for each in top_level_items(file)):
            with laid_out_as_fhir(location):
                if is_a_page(item) or (item.get("type") == "searchset" and _has_notes(item)):
                    pages.add(item)
                for url, resource in resources(item):
                    rows = _lookup_rows(url, resource)
                    database.executemany("INSERT INTO named VALUES (?, ?)", rows)
        return database, pages


def _lookup_rows(url: str, resource: Resource) -> Iterator[tuple[str, str]]:
    """Yield each name by which a Binary or Patient resource can be looked up, with the needed
    fields of the resource as JSON.
    """
    if resource["resourceType"] == "Binary":
        names, fields = [url, f"Binary/{resource.get('id')}"], ("contentType", "data")
    elif resource["resourceType"] == "Patient":
        names = [url, *map(as_token, resource.get("identifier") or [])]
        fields = ("id", "identifier")
    else:
        return
    kept = json.dumps({key: resource[key] for key in fields if key in resource})
    yield from ((ascii(name), kept) for name in names if name)
