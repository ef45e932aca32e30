"""Codes of terminologies, written as SYSTEM:CODE: their systems, and checks on what is typed."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from stdnum import luhn, verhoeff

from medsyn.support.errors import UserError


class System(NamedTuple):
    """A terminology's code system. `form` is a regular expression for its codes."""

    form: str
    example: str
    iri: str
    """What a code is appended to."""
    fhir: str
    has_right_check_digit: Callable[[str], bool] = bool
    """Tests a check digit."""


def _obo(name: str, form: str, example: str) -> System:
    """Describe the code system of an OBO ontology, with its IRI and FHIR URL made from its name."""
    base = "http://purl.obolibrary.org/obo/"
    return System(form, example, f"{base}{name}_", f"{base}{name.lower()}.owl")


_BIOPORTAL, _HL7 = "http://purl.bioontology.org/ontology/", "http://hl7.org/fhir/sid/"
_ICD9, _ICD10, _ICD10CM = r"E\d{3}|V\d\d|\d{3}", r"[A-Z]\d\w", r"[A-Z]\d\w|[A-Z]{2}\d"
_CATEGORIES = {
    "ICD9CM": _ICD9,
    "ICD9DX": _ICD9,
    "ICD9PROC": r"\d\d",
    "ICD10": _ICD10,
    "ICD10CM": _ICD10CM,
}
"""What stands before a code's dot, which billing tables leave out."""
_ICD9_KINDS = ("ICD9DX", "ICD9PROC")
_TREE_NUMBER = r"[A-Z]\d\d(\.\d{3})*"
_OMOP = System(
    r"\d{1,10}",
    "316139",
    "https://athena.ohdsi.org/search-terms/terms/",
    "https://athena.ohdsi.org",
)
SYSTEMS = {
    "SCTID": System(
        r"\d{6,18}",
        "84114007",
        "http://snomed.info/id/",
        "http://snomed.info/sct",
        verhoeff.is_valid,
    ),
    "ICD9CM": System(
        rf"({_ICD9})(\.\d\d?)?|\d\d\.\d\d?", "428.0", f"{_BIOPORTAL}ICD9CM/", f"{_HL7}icd-9-cm"
    ),
    "ICD10": System(rf"{_ICD10}(\.\d\d?)?", "I50.9", f"{_BIOPORTAL}ICD10/", f"{_HL7}icd-10"),
    "ICD10CM": System(
        rf"({_ICD10CM})(\.\w{{1,4}})?", "I50.9", f"{_BIOPORTAL}ICD10CM/", f"{_HL7}icd-10-cm"
    ),
    "LOINC": System(
        r"\d{1,7}-\d",
        "2160-0",
        "https://loinc.org/",
        "http://loinc.org",
        lambda code: luhn.is_valid(code.replace("-", "")),
    ),
    "MESH": System(
        rf"[CDQ]\d{{6}}(\d{{3}})?|{_TREE_NUMBER}",
        "D006333",
        "http://id.nlm.nih.gov/mesh/",
        "https://www.nlm.nih.gov/mesh",
    ),
    "RXNORM": System(
        r"\d{1,8}", "11289", f"{_BIOPORTAL}RXNORM/", "http://www.nlm.nih.gov/research/umls/rxnorm"
    ),
    "UMLS": System(
        r"C\d{7}",
        "C0018801",
        "https://uts.nlm.nih.gov/uts/umls/concept/",
        "http://www.nlm.nih.gov/research/umls",
    ),
    "OMOP": _OMOP,
    "OMOPSOURCE": _OMOP,  # a concept that is not standard
    "DRUGBANK": System(
        r"DB\d{5}", "DB00682", "https://go.drugbank.com/drugs/", "https://go.drugbank.com"
    ),
    "HP": _obo("HP", r"\d{7}", "0001635"),
    "DOID": _obo("DOID", r"\d{1,7}", "6000"),
    "SYMP": _obo("SYMP", r"\d{7}", "0000613"),
    "MONDO": _obo("MONDO", r"\d{7}", "0005252"),
    "UBERON": _obo("UBERON", r"\d{7}", "0000948"),
    "CL": _obo("CL", r"\d{7}", "0000746"),
    "CHEBI": _obo("CHEBI", r"\d{1,7}", "10033"),
    "MAXO": _obo("MAXO", r"\d{7}", "0000004"),
    "NCIT": _obo("NCIT", r"C\d{1,7}", "C50577"),
    "WN30": System(r"\d{8}", "14370122", "urn:medsyn:wn30:", "urn:medsyn:wn30"),
    "LOCAL": System(r"[A-Z0-9.-]+", "HF-1", "urn:medsyn:local:", "urn:medsyn:local"),
}
_ALIASES = {
    "SNOMED": "SCTID",
    "SNOMEDCT": "SCTID",
    "SCT": "SCTID",
    "ICD9": "ICD9CM",
    "RXCUI": "RXNORM",
    "HPO": "HP",
}
_WRITTEN = re.compile(r"([A-Za-z][\w -]*?)\s*(?::|\s)\s*([A-Za-z0-9.-]+)")


def code_parts(code: str) -> tuple[str, str] | None:
    """Split "SNOMED CT: 84114007" or "icd-10 I50" into system and code, or return None."""
    with suppress(UserError):
        return _parts(code)
    return None


def checked_codes(text: str) -> list[str]:
    """Parse the codes that a user typed into a list of SYSTEM:CODE, or raise a UserError.

    Each code's form and check digit are tested. One without a system has the last one's.
    """
    codes, prefix = list[str](), ""
    for item in filter(None, map(str.strip, re.split("[,;|]", text))):
        if written := _WRITTEN.fullmatch(item):
            prefix = f"{written[1]}:"
        name, local = _parts(item if written or ":" in item else prefix + item)
        if not re.fullmatch((system := SYSTEMS[name]).form, local):
            raise UserError(f"{local!r} is no code of {name}, which look like {system.example}.")
        if not system.has_right_check_digit(local):
            raise UserError(f"The check digit of {name}:{local} is wrong. Look for a typing error.")
        codes.append(f"{name}:{local}")
    return list(dict.fromkeys(codes))


def valid_codes(text: str) -> list[str]:
    """Parse text into a list of SYSTEM:CODE, or return an empty list if any code is invalid."""
    with suppress(UserError):
        return checked_codes(text)
    return []


def codes_of_id(concept: str) -> list[str]:
    """Return the codes in a table's concept id, or none if the id merely groups names.

    An id that starts with a known system must be a valid code, or a UserError is raised.
    """
    prefix, colon, _ = concept.partition(":")
    is_code = colon and _system_named(prefix) in (*SYSTEMS, *_ICD9_KINDS)
    return checked_codes(concept) if is_code else valid_codes(concept)


def fhir_coding(name: str, local: str) -> tuple[str, str]:
    """Return a code's system URL and value as FHIR writes them.

    FHIR's MeSH has no tree numbers, so those get a system of our own.
    """
    if name == "MESH" and re.fullmatch(_TREE_NUMBER, local):
        return "urn:medsyn:mesh-tree", local
    system = SYSTEMS[name].fhir
    return system, f"{name}:{local}" if system.endswith(".owl") else local


def _parts(code: str) -> tuple[str, str]:
    """Split a code into its system's usual name and its value, adding an ICD code's missing dot.

    Raise a UserError if the system is unknown, or if the dot could stand in two places.
    """
    written = _WRITTEN.fullmatch(code.strip())
    if not written or (name := _system_named(written[1])) not in (*SYSTEMS, *_ICD9_KINDS):
        raise UserError(f"Write {code!r} as SYSTEM:CODE, with one of {', '.join(SYSTEMS)}.")
    local = written[2].upper()
    if name == "ICD9CM" and re.fullmatch(r"\d{4}", local):
        raise UserError(
            f"ICD9CM:{local} may be the diagnosis {local[:3]}.{local[3:]} or the procedure "
            f"{local[:2]}.{local[2:]}. Write its dot, or write ICD9DX or ICD9PROC as its system."
        )
    if category := _CATEGORIES.get(name):
        local = re.sub(rf"^({category})(\w+)$", r"\1.\2", local)
    return "ICD9CM" if name in _ICD9_KINDS else name, local


def _system_named(written: str) -> str:
    """Return the usual name of a code system, such as SCTID for "snomed ct"."""
    name = re.sub(r"[\s_-]", "", written.upper())
    return _ALIASES.get(name, name)
