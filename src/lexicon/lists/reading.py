"""Reads a Solr synonyms file, a table or a vocabulary as concepts."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from medsyn.data.readers.parsing.table import open_table
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.lexicon.codes import valid_codes
from medsyn.lexicon.lists.listed import ListedConcept, as_term, may_be_one_name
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


def read_list(path: Path, encoding: str | None) -> list[ListedConcept]:
    """Read a Solr file, a table or a vocabulary as concepts, merging those of one name.

    Raise a UserError if it has none, or too many.
    """
    if not path.exists():
        raise UserError(f"{path} does not exist. Correct FILE.")
    file, concepts = TextFile(path, encoding), dict[str, ListedConcept]()
    if path.is_dir() or (not file.is_binary and _is_vocabulary(VocabularyFile(path, encoding))):
        found = _read_vocabulary(path)
    else:
        is_table = file.suffix in _TABLES or len(open_table(file, ROLES).columns) > 1
        found = read_table(file) if is_table else _read_solr(file)
    for each in found:
        whole = concepts.setdefault(term_key(each.name), ListedConcept(each.name))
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


def concept_of_names(names: list[Name]) -> ListedConcept:
    """Make a concept of a vocabulary's names for it: under its label, with its valid codes."""
    label = next((name for name in names if name.scope == "label"), names[0])
    codes = (code for name in names for code in valid_codes(name.code))
    concept = ListedConcept(
        tidy_term(label.text[:MAX_TERM_CHARACTERS]), codes=list(dict.fromkeys(codes))
    )
    concept.add(texts_of(names), "accepted")
    return concept


def warn_of_lost_codes(codes: Iterable[str]) -> None:
    """Log a warning if some of a vocabulary's codes are invalid, and so left out.

    An id without a system's prefix is no code.
    """
    if lost := [code for code in codes if re.fullmatch(r"\w+:\S+", code) and not valid_codes(code)]:
        message = "Warning: %s code(s) of no known system or form, such as %s, were left out."
        log.warning(message, f"{len(lost):,}", one_line(lost[0]))


def texts_of(names: Iterable[Name]) -> list[str]:
    """Return the tidied text of each of a vocabulary's names that is short enough for a term."""
    return [tidy_term(name.text) for name in names if len(name.text) <= MAX_TERM_CHARACTERS]


def _is_vocabulary(file: VocabularyFile) -> bool:
    """Return whether a file is an OBO ontology, a UMLS RRF file or an OMOP vocabulary table."""
    return is_obo(file) or is_rrf(file) or is_concept_table(file) or is_synonym_table(file)


def _read_vocabulary(path: Path) -> Iterator[ListedConcept]:
    """Read a vocabulary as concepts with their names, leaving out the merely close ones.

    It stops once there are so many that the file will be refused.
    """
    names = defaultdict[str, list[Name]](list)
    for entry in open_vocabulary(path).entries():
        if isinstance(entry, Name) and entry.scope != "close":
            names[entry.concept].append(entry)
            if len(names) > 2 * MAX_CONCEPTS:  # enough to be refused
                break
    warn_of_lost_codes(names)
    return map(concept_of_names, names.values())


def _read_solr(file: TextFile) -> Iterator[ListedConcept]:
    """Yield a concept for each rule of a Solr synonyms file, or raise a UserError at a bad line.

    In "a, b => a, b, c", c is narrower. In "a, b => c", the others are spellings of c.
    """
    for location, line in file.lines():
        if line.lstrip().startswith("#"):
            continue
        with blame(location):
            sides = list(map(_solr_terms, _split_unescaped(line, "=>")))
            if len(sides) > 2 or not all(sides):
                raise UserError('Write a rule as "a, b" or as "a => b".')
            if _NOT_SOLR.search(line.strip()):
                raise UserError(
                    "This is no Solr rule. Part terms with commas, or name a table .csv."
                )
        left, right = sides[0], sides[-1]
        is_expansion = set(map(term_key, left)) <= set(map(term_key, right))
        concept = ListedConcept(left[0] if is_expansion else right[0])
        concept.add(left, "accepted")
        concept.add(right, "narrower" if is_expansion else "accepted")
        yield concept


def _split_unescaped(text: str, separator: str) -> list[str]:
    """Split text at each separator that no backslash escapes, keeping the backslashes."""
    parts = [""]
    for piece in re.findall(rf"\\.|{separator}|.", text):
        if piece == separator:
            parts.append("")
        else:
            parts[-1] += piece
    return parts


def _solr_terms(side: str) -> list[str]:
    """Split one side of a Solr rule at its commas into tidy terms, without escapes.

    Raise a UserError if a comma may be inside a SNOMED name.
    """
    items = _split_unescaped(side, ",")
    if may_be_one_name(items):
        raise UserError(
            "This may be one SNOMED name or several terms. Write a comma inside a name as \\, "
            "or else delete the tag in brackets."
        )
    return [as_term(re.sub(r"\\(.)", r"\1", item)) for item in items if item.strip()]
