"""Reads a Solr synonyms file, a table or a vocabulary as concepts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from medsyn.data.readers.parsing.cells import is_missing
from medsyn.data.readers.parsing.rows import Table
from medsyn.data.readers.parsing.table import open_table
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.lexicon.codes import checked_codes, sound_codes
from medsyn.lexicon.concepts import Verdict
from medsyn.support.errors import UserError, blame
from medsyn.terminology.readers.files import VocabularyFile
from medsyn.terminology.readers.obo import is_obo
from medsyn.terminology.readers.omop import is_concept_table
from medsyn.terminology.readers.rrf import is_rrf
from medsyn.terminology.records import Name
from medsyn.terminology.sources import open_vocabulary
from medsyn.text.cleaning.characters import ungarbled
from medsyn.text.term_keys import MAX_TERM_CHARACTERS, term_key, tidy_term

MAX_CONCEPTS = 5000

_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".parquet", ".jsonl")
_ROLES = {
    "concept": ("concept", "concept_name", "preferred_term", "name", "label", "group", "long"),
    "term": ("term", "synonym", "alias", "variant", "short"),
    "terms": ("terms", "synonyms", "aliases", "variants"),
    "synonym": ("synonym", "alias", "variant"),
    "id": ("concept_id", "id", "cui"),
    "code": ("code", "codes"),
    "relation": ("relation", "scope"),
}
_RELATIONS: dict[str, Verdict | None] = {
    **dict.fromkeys(("", "synonym", "exact", "label", "preferred", "entry", "brand"), "accepted"),
    **dict.fromkeys(("narrower", "narrow"), "narrower"),
    **dict.fromkeys(("close", "related", "broad", "broader", "inclusion"), None),
}


@dataclass
class Listed:
    """A concept as a list has it."""

    name: str
    terms: dict[str, Verdict] = field(default_factory=dict)
    codes: list[str] = field(default_factory=list)
    _keys: set[str] = field(default_factory=set)

    def add(self, texts: Iterable[str], verdict: Verdict) -> None:
        """A term keeps the first verdict and spelling that it gets."""
        self._keys.add(term_key(self.name))
        for text in texts:
            if (key := term_key(text)) not in self._keys:
                self._keys.add(key)
                self.terms[text] = verdict


def read_list(path: Path, encoding: str | None) -> list[Listed]:
    if not path.exists():
        raise UserError(f"{path} does not exist. Correct FILE.")
    file, concepts = TextFile(path, encoding), dict[str, Listed]()
    if path.is_dir() or (not file.is_binary and _is_vocabulary(VocabularyFile(path, encoding))):
        found = _of_vocabulary(path)
    else:
        table = open_table(file, _ROLES)
        is_table = file.suffix in _TABLES or len(table.columns) > 1
        found = _of_table(file, table) if is_table else _of_solr(file)
    for each in found:
        whole = concepts.setdefault(term_key(each.name), Listed(each.name))
        for text, verdict in each.terms.items():
            whole.add([text], verdict)
        whole.codes += [code for code in each.codes if code not in whole.codes]
        if len(concepts) > MAX_CONCEPTS:
            raise UserError(
                f"{path} has over {MAX_CONCEPTS:,} concepts. Take a class with --under."
            )
    if not concepts:
        raise UserError(f"{path} holds no term. Write each concept on a line, with commas.")
    return list(concepts.values())


def of_names(names: list[Name]) -> Listed:
    """A vocabulary's concept, under its label."""
    label = next((name for name in names if name.scope == "label"), names[0])
    codes = (code for name in names for code in sound_codes(name.concept))
    concept = Listed(tidy_term(label.text[:MAX_TERM_CHARACTERS]), codes=list(dict.fromkeys(codes)))
    concept.add(texts_of(names), "accepted")
    return concept


def texts_of(names: Iterable[Name]) -> list[str]:
    return [tidy_term(name.text) for name in names if len(name.text) <= MAX_TERM_CHARACTERS]


def _is_vocabulary(file: VocabularyFile) -> bool:
    return is_obo(file) or is_rrf(file) or is_concept_table(file)


def _of_vocabulary(path: Path) -> Iterator[Listed]:
    names = defaultdict[str, list[Name]](list)
    for entry in open_vocabulary(path).entries():
        if isinstance(entry, Name) and entry.scope != "close":
            names[entry.concept].append(entry)
            if len(names) > 2 * MAX_CONCEPTS:  # enough to be refused
                break
    return map(of_names, names.values())


def _of_solr(file: TextFile) -> Iterator[Listed]:
    """In "a, b => a, b, c", c is narrower. In "a, b => c", the others are spellings of c."""
    for location, line in file.lines():
        if line.lstrip().startswith("#"):
            continue
        with blame(location):
            sides = [_terms(_split(side, ",")) for side in _split(line, "=>")]
            if len(sides) > 2 or not all(sides):
                raise UserError('Write a rule as "a, b" or as "a => b".')
            if "\t" in line.strip():
                raise UserError("A tab. Part the terms with commas, or name a table .tsv.")
        left, right = sides[0], sides[-1]
        is_expansion = set(map(term_key, left)) <= set(map(term_key, right))
        concept = Listed(left[0] if is_expansion else right[0])
        concept.add(left, "accepted")
        concept.add(right, "narrower" if is_expansion else "accepted")
        yield concept


def _split(text: str, separator: str) -> list[str]:
    parts = [""]
    for piece in re.findall(rf"\\.|{separator}|.", text):
        parts += [""] if piece == separator else []
        parts[-1] += "" if piece == separator else piece
    return parts


def _terms(items: Iterable[str]) -> list[str]:
    return [_tidy(re.sub(r"\\(.)", r"\1", item)) for item in items if item.strip()]


def _of_table(file: TextFile, table: Table) -> Iterator[Listed]:
    columns = table.columns
    if columns.keys().isdisjoint(("concept", "term", "terms")):
        raise UserError(
            f"{file.path} has no column `concept` or `term`. Add that header, or name a Solr file "
            f".txt. Its columns are: {', '.join(name[:30] for name in table.names[:30])}."
        )
    names: dict[str, str] = {}  # by id
    last = ""
    for location, row in table.rows():
        cells = {
            role: "" if is_missing(c) and role in ("id", "code") else str(c or "")
            for role, c in row.items()
        }
        with blame(location):
            listed = re.split(
                r"[;|\n]" if re.search(r"[;|\n]", cells.get("terms", "")) else ",",
                cells.get("terms", ""),
            )
            given = [
                cells.get("concept", ""),
                cells.get("term", ""),
                cells.get("synonym", ""),
                *listed,
            ]
            if not (texts := [_tidy(text) for text in given if text.strip()]):
                continue
            # A spreadsheet often names a concept only in its first row.
            is_continued = "concept" in columns and not cells.get("concept", "").strip()
            last = last if is_continued and last else texts[0]
            name = names.setdefault(cells["id"], last) if cells.get("id") else last
            if (relation := cells.get("relation", "").strip().lower()) not in _RELATIONS:
                raise UserError(f"{relation!r} is no relation. Use synonym or narrower.")
            codes = [*sound_codes(cells.get("id", "")), *checked_codes(cells.get("code", ""))]
        concept = Listed(name, codes=codes)
        if verdict := _RELATIONS[relation]:
            concept.add(texts, verdict)
        yield concept


def _tidy(text: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return tidy_term(re.sub(r"^'(?=[=+@-])", "", ungarbled(text)))
