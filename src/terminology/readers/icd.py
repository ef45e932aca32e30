"""ICD-10-CM: its tabular list in XML, and what its codes and titles imply."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from xml.etree import ElementTree

from medsyn.terminology.records import Entry, Name, Parent, Scope, TermType

PREFIX = "ICD10CM:"

_CODE = re.compile(r"[A-Z][0-9A-Z]{2}(\.[0-9A-Z]{1,4})?")
# By ICD's conventions, parentheses hold words that may be left out, and brackets other wordings.
_ASIDE = re.compile(r"\(s\)|\s*(?<!\S)(\([^()]*\)|\[[^\[\]]*\])(?![^\s,])")
_UNSPECIFIED = re.compile(r"(, unspecified( organism| site| type)?|,? NOS)$")


def are_icd10cm(codes: Collection[str]) -> bool:
    """Return whether some codes are ICD-10-CM's: all have its shape, and one is long enough.

    WHO's ICD-10 has codes of the same shape, but none with three characters after the dot.
    """
    return all(map(_CODE.fullmatch, codes)) and any(len(code) > 6 for code in codes)


def icd_names(code: str, text: str, scope: Scope) -> Iterator[Name]:
    """Yield an ICD code's title as a name, and also without its asides and "unspecified", if any.

    "Anemia, unspecified" thus also gives "Anemia", as a note would have it.
    """
    # From V on come external causes and reasons for contact.
    kind: TermType = "finding" if code < "V" else "other"
    yield Name(PREFIX + code, text, scope, kind)
    plain = _ASIDE.sub("", text).strip() if "(" in text or "[" in text else text
    if "unspecified" in plain or plain.endswith("NOS"):
        plain = _UNSPECIFIED.sub("", plain)
    if plain and plain != text:
        yield Name(PREFIX + code, plain, "exact" if scope == "label" else scope, kind)


def icd_parents(codes: Collection[str]) -> Iterator[Parent]:
    """Yield a link from each ICD code to its parent: the longest other code that it begins with."""
    for code in codes:
        for end in range(len(code) - 1, 2, -1):
            if code[:end] in codes:
                yield Parent(PREFIX + code, PREFIX + code[:end])
                break


def read_tabular_list(path: Path) -> Iterator[Entry]:
    """Yield the names, inclusion terms and parent links in ICD-10-CM's tabular list in XML.

    It is only for the installed file: the parser for untrusted XML is several times slower.
    """
    for diagnosis in ElementTree.parse(path).iter("diag"):
        code = diagnosis.findtext("name", "")
        yield from icd_names(code, diagnosis.findtext("desc", "").strip(), "label")
        for terms in diagnosis.findall("inclusionTerm") + diagnosis.findall("includes"):
            for note in terms:
                if text := (note.text or "").strip():
                    yield from icd_names(code, text, "close")
        for child in diagnosis.findall("diag"):
            yield Parent(PREFIX + child.findtext("name", ""), PREFIX + code)
