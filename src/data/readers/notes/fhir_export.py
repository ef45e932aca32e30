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


def items(file: TextFile) -> Iterator[tuple[str, Resource]]:
    """Each line of a bulk file, or the file's one resource, with its location."""
    first_line = file.head.lstrip().partition("\n")[0].strip()
    if first_line.endswith("}") or first_line.startswith("[") or "\n" not in file.head.strip():
        return json_rows(file)
    return iter([(str(file.path), read_json_file(file))])


def resources(item: Resource, url: str = "") -> Iterator[tuple[str, Resource]]:
    """Each resource with its `fullUrl`, by which the others of its Bundle may refer to it."""
    if item["resourceType"] == "Bundle":
        for entry in item.get("entry") or []:
            if entry.get("resource"):
                yield from resources(entry["resource"], entry.get("fullUrl") or "")
    else:
        yield url, item


def last_part(address: str) -> str:
    """The id in "Patient/7/_history/2" or "urn:uuid:7"."""
    return re.split("[/:]", address.partition("/_history")[0])[-1]


def token(identifier: Resource) -> str:
    """An identifier as a search writes it."""
    return f"{identifier.get('system') or ''}|{identifier.get('value') or ''}"


@contextmanager
def laid_out_as_fhir(location: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, TypeError, LookupError):
        raise UserError(f"{location}: not laid out as FHIR. Export it again.") from None


@dataclass
class _Pages:
    """The pages of searches that the files hold."""

    own: set[str] = field(default_factory=set)
    following: set[str] = field(default_factory=set)
    totals: set[int] = field(default_factory=set)
    entries: int = 0
    has_first: bool = False
    has_last: bool = False

    def add(self, bundle: Resource) -> None:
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
        if self.has_first and self.following <= self.own:
            return True
        if total := sum(self.totals):
            return self.entries >= total
        return not self.own and self.has_first and self.has_last  # all that there is to go by


def is_a_page(item: Resource) -> bool:
    return item["resourceType"] == "Bundle" and not {"next", "previous"}.isdisjoint(_links(item))


def _has_notes(bundle: Resource) -> bool:
    kinds = {resource["resourceType"] for _, resource in resources(bundle)}
    return not kinds or bool(kinds & {"DocumentReference", "DiagnosticReport"})


def _links(bundle: Resource) -> dict[str, str]:
    links = {each.get("relation"): each.get("url") for each in bundle.get("link") or []}
    return links | ({"previous": links["prev"]} if "prev" in links else {})


class Export:
    """Looks resources up in any of `files`. They are read through once, when first needed."""

    def __init__(self) -> None:
        self.files: list[TextFile] = []

    def binary(self, url: str) -> Resource:
        """The Binary that an attachment's `url` names, or nothing."""
        return self.find(url) or self.find(f"Binary/{last_part(url)}")

    def require_all_pages(self, location: str) -> None:
        _, pages = self._catalogue
        if not pages.are_all_there:
            raise UserError(
                f"{location} is one page of a search, and other pages are missing. Save each page "
                "that its `next` link leads to, and give them together."
            )

    def find(self, name: str) -> Resource:
        """A name that two different resources have finds neither."""
        query = "SELECT DISTINCT resource FROM named WHERE name = ? LIMIT 2"
        database, _ = self._catalogue
        found = database.execute(query, (ascii(name),)).fetchall()
        return dict(json.loads(found[0][0])) if len(found) == 1 else {}

    @cached_property
    def _catalogue(self) -> tuple[sqlite3.Connection, _Pages]:
        database, pages = sqlite3.connect(""), _Pages()  # a private file, which SQLite removes
        weakref.finalize(self, database.close)
        database.executescript(
            "CREATE TABLE named (name, resource); CREATE INDEX n ON named (name)"
        )
        for location, item in (each for file in self.files for each in items(file)):
            with laid_out_as_fhir(location):
                if is_a_page(item) or (item.get("type") == "searchset" and _has_notes(item)):
                    pages.add(item)
                for url, resource in resources(item):
                    database.executemany("INSERT INTO named VALUES (?, ?)", _named(url, resource))
        return database, pages


def _named(url: str, resource: Resource) -> Iterator[tuple[str, str]]:
    if resource["resourceType"] == "Binary":
        names, fields = [url, f"Binary/{resource.get('id')}"], ("contentType", "data")
    elif resource["resourceType"] == "Patient":
        names, fields = [url, *map(token, resource.get("identifier") or [])], ("id", "identifier")
    else:
        return
    kept = json.dumps({key: resource[key] for key in fields if key in resource})
    yield from ((ascii(name), kept) for name in names if name)
