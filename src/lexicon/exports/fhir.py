"""A FHIR Bundle: a CodeSystem of the concepts with their terms, and a ValueSet for each."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import starmap
from typing import Any

from medsyn.lexicon.codes import fhir_coding
from medsyn.lexicon.exports.formats import Format
from medsyn.lexicon.exports.provenance import provenance, review_date
from medsyn.lexicon.exports.selection import Concept, term_id
from medsyn.lexicon.exports.vocabularies import linked_codes, unlinked_codes

_LEXICON = "urn:medsyn:lexicon"
_SYNONYM = {"system": "http://snomed.info/sct", "code": "900000000000013009", "display": "Synonym"}
_Json = dict[str, Any]


class Fhir(Format):
    """Valid in R4B and R5. A narrower term is a child of its concept."""

    takes_a_name_alone = True

    def is_own(self, head: str, is_known: Callable[[str], bool]) -> bool:
        return f'"fullUrl": "{_LEXICON}"' in head

    def lines(self, concepts: list[Concept]) -> Iterator[str]:
        shared = {"status": "draft", "description": provenance(self.index, concepts)}
        shared |= {"date": date} if (date := review_date(concepts)) else {}
        system = {
            **{"resourceType": "CodeSystem", "id": "lexicon", "url": _LEXICON, **shared},
            **{"caseSensitive": True, "hierarchyMeaning": "is-a", "content": "complete"},
            "concept": list(map(_definition, concepts)),
        }
        resources = [system, *(_value_set(concept) | shared for concept in concepts)]
        entries = [{"fullUrl": each["url"], "resource": each} for each in resources]
        bundle = {"resourceType": "Bundle", "type": "collection", "entry": entries}
        yield json.dumps(bundle, indent=2, ensure_ascii=False)

    def warnings(self, concepts: list[Concept]) -> list[str]:
        return unlinked_codes(concepts)


def _definition(concept: Concept) -> _Json:
    """FHIR allows no empty list."""
    lists = {
        "designation": [{"use": _SYNONYM, "value": text} for text in concept.synonyms[1:]],
        "concept": [{"code": f"{concept.id}.{term_id(t)}", "display": t} for t in concept.narrower],
    }
    return {"code": concept.id, "display": concept.label} | {k: v for k, v in lists.items() if v}


def _value_set(concept: Concept) -> _Json:
    codes = defaultdict[str, list[_Json]](list)
    for system, code in starmap(fhir_coding, linked_codes(concept)):
        codes[system].append({"code": code})
    own = {
        "system": _LEXICON,
        "filter": [{"property": "concept", "op": "is-a", "value": concept.id}],
    }
    include = [own, *({"system": system, "concept": some} for system, some in codes.items())]
    return {
        **{"resourceType": "ValueSet", "id": concept.id, "url": f"{_LEXICON}:{concept.id}"},
        **{"title": concept.label, "compose": {"include": include}},
    }
