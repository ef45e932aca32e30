"""Codes of terminologies, written as SYSTEM:CODE: their systems, and checks on what is typed."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from stdnum import luhn, verhoeff

from medsyn.support.errors import UserError


class System(NamedTuple):
    form: str
    example: str
    iri: str
    """What a code is appended to."""
    fhir: str
    is_sound: Callable[[str], bool] = bool
    """Tests a check digit."""


def _obo(name: str, digits: str, example: str) -> System:
    base = "http://purl.obolibrary.org/obo/"
    return System(rf"\d{digits}", example, f"{base}{name}_", f"{base}{name.lower()}.owl")


_BIOPORTAL, _HL7 = "http://purl.bioontology.org/ontology/", "http://hl7.org/fhir/sid/"
_ICD9, _ICD10 = r"E\d{3}|V\d\d|\d{3}", r"[A-Z]\d\w"
_CATEGORIES = {"ICD9CM": _ICD9, "ICD10": _ICD10, "ICD10CM": _ICD10}
SYSTEMS = {
    "SCTID": System(
        r"\d{6,18}",
        "84114007",
        "http://snomed.info/id/",
        "http://snomed.info/sct",
        verhoeff.is_valid,
    ),
    "ICD9CM": System(rf"({_ICD9})(\.\d\d?)?", "428.0", f"{_BIOPORTAL}ICD9CM/", f"{_HL7}icd-9-cm"),
    "ICD10": System(rf"{_ICD10}(\.\d\d?)?", "I50.9", f"{_BIOPORTAL}ICD10/", f"{_HL7}icd-10"),
    "ICD10CM": System(
        rf"{_ICD10}(\.\w{{1,4}})?", "I50.9", f"{_BIOPORTAL}ICD10CM/", f"{_HL7}icd-10-cm"
    ),
    "LOINC": System(
        r"\d{1,7}-\d",
        "2160-0",
        "https://loinc.org/",
        "http://loinc.org",
        lambda code: luhn.is_valid(code.replace("-", "")),
    ),
    "MESH": System(
        r"[CDQ]\d{6}(\d{3})?",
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
    "OMOP": System(
        r"\d{1,10}",
        "316139",
        "https://athena.ohdsi.org/search-terms/terms/",
        "https://athena.ohdsi.org",
    ),
    "DRUGBANK": System(
        r"DB\d{5}", "DB00682", "https://go.drugbank.com/drugs/", "https://go.drugbank.com"
    ),
    "HP": _obo("HP", "{7}", "0001635"),
    "DOID": _obo("DOID", "{1,7}", "6000"),
    "SYMP": _obo("SYMP", "{7}", "0000613"),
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
    """Split "SNOMED CT: 84114007" or "icd-10 I50" into system and code. None if unknown."""
    if not (written := _WRITTEN.fullmatch(code.strip())):
        return None
    system, local = re.sub(r"[\s_-]", "", written[1].upper()), written[2].upper()
    if category := _CATEGORIES.get(system := _ALIASES.get(system, system)):
        local = re.sub(rf"^({category})(\w+)$", r"\1.\2", local)  # billing tables have no dot
    return (system, local) if system in SYSTEMS else None


def checked_codes(text: str) -> list[str]:
    """The codes that a user typed, each as SYSTEM:CODE. One without a system has the last one's."""
    codes: list[str] = []
    for item in filter(None, map(str.strip, re.split("[,;|]", text))):
        has_no_system = codes and not _WRITTEN.fullmatch(item)
        parts = code_parts(f"{codes[-1].partition(':')[0]}:{item}" if has_no_system else item)
        if not parts:
            raise UserError(f"Write {item!r} as SYSTEM:CODE, with one of {', '.join(SYSTEMS)}.")
        name, local = parts
        if not re.fullmatch((system := SYSTEMS[name]).form, local):
            raise UserError(f"{local!r} is no code of {name}, which look like {system.example}.")
        if not system.is_sound(local):
            raise UserError(f"The check digit of {name}:{local} is wrong. Look for a typing error.")
        codes.append(f"{name}:{local}")
    return list(dict.fromkeys(codes))


def sound_codes(text: str) -> list[str]:
    """As `checked_codes`, but empty for what it would refuse."""
    with suppress(UserError):
        return checked_codes(text)
    return []
