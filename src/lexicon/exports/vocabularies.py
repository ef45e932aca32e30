"""The terminology formats: SKOS in Turtle, and SSSOM."""

import json
import re
from collections.abc import Callable, Iterator

import yaml

from medsyn.lexicon.exports.formats import Format
from medsyn.lexicon.exports.selection import Concept, Entry, term_id
from medsyn.support.storage import fingerprint
from medsyn.support.text import as_csv, for_spreadsheet

_NAMESPACE = "urn:medsyn:"
_CODE_SYSTEMS = {
    "SCTID": "http://snomed.info/id/",
    "ICD9CM": "http://purl.bioontology.org/ontology/ICD9CM/",
    "ICD10": "http://purl.bioontology.org/ontology/ICD10/",
    "ICD10CM": "http://purl.bioontology.org/ontology/ICD10CM/",
    "LOINC": "https://loinc.org/",
    "MESH": "http://id.nlm.nih.gov/mesh/",
    "RXNORM": "http://purl.bioontology.org/ontology/RXNORM/",
    "UMLS": "https://uts.nlm.nih.gov/uts/umls/concept/",
}
# pandas' defaults, less those that start like a formula.
_READ_AS_MISSING = {
    *("NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A"),
    *("NULL", "null", "None", "NaN", "nan", "1.#IND", "1.#QNAN"),
}
_SSSOM_COLUMNS = (
    *("subject_id", "subject_label", "subject_type", "predicate_id", "object_id", "object_label"),
    *("mapping_justification", "author_label", "mapping_date", "similarity_score"),
)


class Skos(Format):
    """SKOS concepts in Turtle. Each narrower term becomes a concept of its own."""

    def is_own(self, head: str, is_known: Callable[[str], bool]) -> bool:
        return f"\n@prefix medsyn: <{_NAMESPACE}> .\n" in head

    def lines(self, concepts: list[Concept]) -> Iterator[str]:
        yield "@prefix skos: <http://www.w3.org/2004/02/skos/core#> ."
        yield f"@prefix medsyn: <{_NAMESPACE}> ."
        named = {concept.id for concept in concepts}
        for concept in concepts:
            facts = [f"skos:prefLabel {_literal(concept.label)}"]
            facts += [f"skos:altLabel {_literal(text)}" for text in concept.synonyms[1:]]
            facts += [f"skos:narrower medsyn:{term_id(text)}" for text in concept.narrower]
            facts += [f"skos:notation {_literal(concept.code)}"] if concept.code else []
            if parts := _code_parts(concept.code):
                facts.append(f"skos:closeMatch <{_CODE_SYSTEMS[parts[0]]}{parts[1]}>")
            yield f"\nmedsyn:{concept.id} a skos:Concept ;\n  " + " ;\n  ".join(facts) + " ."
        narrower = {term_id(text): text for concept in concepts for text in concept.narrower}
        for name, text in narrower.items():
            if name not in named:
                yield f"\nmedsyn:{name} a skos:Concept ;\n  skos:prefLabel {_literal(text)} ."


class Sssom(Format):
    """SSSOM mappings from each term to its concept's code, or to the concept if it has none."""

    def is_own(self, head: str, is_known: Callable[[str], bool]) -> bool:
        return f"\n#mapping_set_id: {_NAMESPACE}" in head

    def lines(self, concepts: list[Concept]) -> Iterator[str]:
        rows = [_mapping(concept, entry) for concept in concepts for entry in concept.entries]
        systems = {parts[0] for concept in concepts if (parts := _code_parts(concept.code))}
        header = {
            "curie_map": {"medsyn": _NAMESPACE}
            | {name: _CODE_SYSTEMS[name] for name in sorted(systems)},
            "mapping_set_id": f"{_NAMESPACE}mappings:{fingerprint(rows)}",
            "license": "https://w3id.org/sssom/license/unspecified",
        }
        yield from (f"#{line}" for line in yaml.safe_dump(header).splitlines())
        yield from (as_csv([row], delimiter="\t") for row in (_SSSOM_COLUMNS, *rows))

    def reason_to_exclude(self, term: str) -> str | None:
        if term in _READ_AS_MISSING:
            return "sssom would read it as a missing value"
        return None if for_spreadsheet(term) == term else "a spreadsheet would run it as a formula"

    def warnings(self, concepts: list[Concept]) -> list[str]:
        systems = ", ".join(_CODE_SYSTEMS)
        return [
            f"left out the code {concept.code!r}: write it as SYSTEM:CODE, with one of {systems}"
            for concept in concepts
            if concept.code and not _code_parts(concept.code)
        ]


def _mapping(concept: Concept, entry: Entry) -> list[object]:
    parts, decision = _code_parts(concept.code), entry.decision
    method = (
        "ManualMappingCuration" if entry.score is None else "SemanticSimilarityThresholdMatching"
    )
    return [
        *(f"medsyn:t{term_id(entry.text)[1:]}", entry.text, "rdfs literal"),
        "skos:broadMatch" if entry.is_narrower else "skos:closeMatch",
        ":".join(parts) if parts else f"medsyn:{concept.id}",
        concept.label,
        f"semapv:{method}",
        *((for_spreadsheet(decision.reviewer), decision.time[:10]) if decision else ("", "")),
        entry.score,
    ]


def _code_parts(code: str) -> tuple[str, str] | None:
    """Split "SNOMED CT: 84114007" or "icd-10:I50" into system and code. None if unknown."""
    written, _, local = code.partition(":")
    system = re.sub("^SNOMED(CT)?$", "SCTID", re.sub(r"[\s_-]", "", written.upper()))
    is_known = system in _CODE_SYSTEMS and re.fullmatch(r"[A-Za-z0-9.-]+", local.strip())
    return (system, _dotted(system, local.strip())) if is_known else None


def _dotted(system: str, code: str) -> str:
    """An ICD code as BioPortal's IRIs have it. Billing tables leave the dot out."""
    category = {"ICD9CM": r"E\d{3}|V\d\d|\d{3}", "ICD10": r"[A-Z]\d\w", "ICD10CM": r"[A-Z]\d\w"}
    if system not in category:
        return code
    return re.sub(rf"^({category[system]})(\w+)$", r"\1.\2", code.upper())


def _literal(text: str) -> str:
    """Quote a Turtle string. JSON's escapes are all valid in Turtle."""
    return json.dumps(text, ensure_ascii=False)
