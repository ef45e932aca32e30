"""Reads a Solr synonyms file, a table or a vocabulary as concepts."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from medsyn.data.readers.parsing.table import open_table
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.lexicon.codes import sound_codes
from medsyn.lexicon.lists.listed import Listed, as_term, may_be_one_name
from medsyn.lexicon.lists.tables import ROLES, read_table
from medsyn.support.errors import UserError, blame
from medsyn.support.text import one_line
from medsyn.terminology.readers.files import VocabularyFile
from medsyn.terminology.readers.obo import is_obo
from medsyn.terminology.readers.omop import is_concept_table, is_synonym_table
from medsyn.terminology.readers.rrf import is_rrf
from medsyn.terminology.records import Name
from medsyn.terminology.sources import open_vocabulary
from medsyn.text.term_keys import MAX_TERM_CHARACTERS, term_key, tidy_term

log = logging.getLogger(__name__)

MAX_CONCEPTS = 5000

_NOT_SOLR = re.compile(r'\t|^["{\[]|^[^,=]*;[^,=]*$|(?<!\\)\|')
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".parquet", ".jsonl", ".json")


def read_list(path: Path, encoding: str | None) -> list[Listed]:
    if not path.exists():
        raise UserError(f"{path} does not exist. Correct FILE.")
    file, concepts = TextFile(path, encoding), dict[str, Listed]()
    if path.is_dir() or (not file.is_binary and _is_vocabulary(VocabularyFile(path, encoding))):
        found = _of_vocabulary(path)
    else:
        is_table = file.suffix in _TABLES or len(open_table(file, ROLES).columns) > 1
        found = read_table(file) if is_table else _of_solr(file)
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
    codes = (code for name in names for code in sound_codes(name.code))
    concept = Listed(tidy_term(label.text[:MAX_TERM_CHARACTERS]), codes=list(dict.fromkeys(codes)))
    concept.add(texts_of(names), "accepted")
    return concept


def warn_of_lost_codes(codes: Iterable[str]) -> None:
    """Name the codes of a vocabulary that a concept cannot carry. A bare id is no code."""
    if lost := [code for code in codes if re.fullmatch(r"\w+:\S+", code) and not sound_codes(code)]:
        log.warning(
            "Warning: %s code(s) of no known system or form, such as %s, were left out.",
            *(f"{len(lost):,}", one_line(lost[0])),
        )


def texts_of(names: Iterable[Name]) -> list[str]:
    return [tidy_term(name.text) for name in names if len(name.text) <= MAX_TERM_CHARACTERS]


def _is_vocabulary(file: VocabularyFile) -> bool:
    return is_obo(file) or is_rrf(file) or is_concept_table(file) or is_synonym_table(file)


def _of_vocabulary(path: Path) -> Iterator[Listed]:
    names = defaultdict[str, list[Name]](list)
    for entry in open_vocabulary(path).entries():
        if isinstance(entry, Name) and entry.scope != "close":
            names[entry.concept].append(entry)
            if len(names) > 2 * MAX_CONCEPTS:  # enough to be refused
                break
    warn_of_lost_codes(names)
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
            if _NOT_SOLR.search(line.strip()):
                raise UserError(
                    "This is no Solr rule. Part terms with commas, or name a table .csv."
                )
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


def _terms(items: list[str]) -> list[str]:
    if may_be_one_name(items):
        raise UserError(
            "This may be one SNOMED name or several terms. Write a comma inside a name as \\, "
            "or else delete the tag in brackets."
        )
    return [as_term(re.sub(r"\\(.)", r"\1", item)) for item in items if item.strip()]
