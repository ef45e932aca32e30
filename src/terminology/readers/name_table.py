"""Tables of names: rows that share an id, or pairs of a term and its synonym."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple, TypeVar, get_args

from medsyn.data.readers.parsing.cells import is_missing, require_unrounded_ids
from medsyn.data.readers.parsing.columns import Roles
from medsyn.data.readers.parsing.rows import Table
from medsyn.support.errors import UserError
from medsyn.terminology.readers.cells import optional, required, required_names
from medsyn.terminology.readers.files import VocabularyFile
from medsyn.terminology.readers.icd import are_icd10cm, icd_names, icd_parents
from medsyn.terminology.readers.medcat import STATUS, preferred_names
from medsyn.terminology.readers.mesh import entry_scope, tree_codes, tree_parents, tree_type
from medsyn.terminology.records import Entry, Name, Parent, Scope, TermType, Vocabulary
from medsyn.text.listed_names import names_in

log = logging.getLogger(__name__)

COLUMNS: Roles = {
    "id": ("concept_id", "cui", "id", "code", "concept_code"),
    "name": ("name", "term", "label", "concept_name", "preferred_term", "concept", "description"),
    "synonym": ("synonym", "synonyms", "alias", "aliases", "variant", "variants"),
    "scope": ("scope", "relation"),
    "tree": ("tree", "tree_number", "tree_numbers"),
    "type": ("type",),
    "parent": ("parent", "parents", "parent_id"),
    **STATUS,
}

_SCOPES: dict[str, Scope] = {
    **{scope: scope for scope in get_args(Scope)},
    "preferred": "label",
    **dict.fromkeys(("entry", "synonym"), "exact"),
    **dict.fromkeys(("inclusion", "related", "narrow", "broad", "narrower", "broader"), "close"),
}
_TYPES: dict[str, TermType] = {kind: kind for kind in get_args(TermType)}
_MESH_ID = re.compile(r"D\d{6}(\d{3})?")
_ANY_MESH_ID = re.compile(r"[CD]\d{6}(\d{3})?")  # C is a supplement's; a UMLS id has seven digits

_Value = TypeVar("_Value")


class _Row(NamedTuple):
    """One name from the table, with what its row says of its concept."""

    id: str
    text: str
    scope: Scope
    type: TermType | None
    tree: str
    parents: str


def open_name_table(file: VocabularyFile, table: Table) -> Vocabulary:
    """Open a table of concepts' names, or of terms and their synonyms, as a vocabulary.

    It is read once now, to check it and to learn whether its ids are ICD's, MeSH's or its own.
    """
    headings: dict[str, dict[str, str]] = defaultdict(dict)  # for each id and tree, its label
    has_brands = False
    for row in _read_rows(table):
        labels = headings[row.id]
        if row.scope == "label" or row.tree not in labels:
            labels[row.tree] = row.text
        has_brands |= row.scope == "brand"
    if are_icd10cm(headings):
        return file.vocabulary(lambda: _icd_entries(table, dict.fromkeys(headings)))

    concepts = _concept_codes(file, headings)
    trees: dict[str, set[str]] = defaultdict(set)
    for (_, tree), concept in concepts.items():
        trees[concept].update(_tree_numbers(tree))

    def entries() -> Iterator[Entry]:
        """Yield each name in the table, and then the parent links that its tree numbers imply."""
        for row in _read_rows(table):
            concept = concepts[row.id, row.tree]
            kind = row.type or tree_type(trees[concept]) or ("drug" if has_brands else None)
            yield Name(concept, row.text, entry_scope(row.scope, trees[concept]), kind)
        yield from tree_parents(trees)

    def classes() -> Iterator[Parent]:
        """Yield the links from concepts to parents that the table's parent column states."""
        ids = {id: concept for (id, _), concept in concepts.items()}
        for row in _read_rows(table):
            above = filter(None, map(str.strip, re.split("[|;]", row.parents)))
            yield from (Parent(concepts[row.id, row.tree], ids.get(each, each)) for each in above)

    return replace(file.vocabulary(entries), classes=classes)


def _icd_entries(table: Table, codes: Mapping[str, None]) -> Iterator[Entry]:
    """Yield the names in a table whose ids are ICD-10-CM codes, and then their parent links."""
    for row in _read_rows(table):
        for name in icd_names(row.id, row.text, row.scope):
            yield name._replace(type=row.type) if row.type else name
    yield from icd_parents(codes)


def _concept_codes(
    file: VocabularyFile, headings: Mapping[str, Mapping[str, str]]
) -> dict[tuple[str, str], str]:
    """Map each (id, tree numbers) pair of a table to the code of its concept.

    That is the id, with "MESH:" before one of MeSH's. If ids join headings with different tree
    numbers, it warns and makes the codes from tree numbers instead.
    """
    labels = {(id, tree): label for id in headings for tree, label in headings[id].items()}
    mixed_ids = [id for id, under in headings.items() if len({under[t] for t in under if t}) > 1]
    if mixed_ids:
        log.warning(
            "%s: ids such as %s join headings with different tree numbers, so its concepts go by "
            "tree number instead.",
            file.path,
            mixed_ids[0],
        )
        codes = tree_codes({label: _tree_numbers(tree) for (_, tree), label in labels.items()})
        return {key: codes[label] for key, label in labels.items()}
    is_mesh = any(map(_MESH_ID.fullmatch, headings))
    prefixed = {id: f"MESH:{id}" for id in headings if is_mesh and _ANY_MESH_ID.fullmatch(id)}
    return {(id, tree): prefixed.get(id, id) for id, tree in labels}


@cache
def _tree_numbers(cell: str) -> list[str]:
    """Split a table's cell into the MeSH tree numbers that it lists."""
    return re.findall(r"[^\s,;|]+", cell)


def _read_rows(table: Table) -> Iterator[_Row]:
    """Yield a record for each name and synonym in a table, with its concept's id, scope and type.

    If a row holds both a name and its synonyms, the scope that it states is the synonyms'.
    """
    name_role = "name" if "name" in table.columns else "synonym"
    has_synonyms = "synonym" in table.columns and name_role == "name"
    has_lists = table.columns.get("synonym", "").lower().endswith(("synonyms", "aliases", "ants"))
    preferred = preferred_names(table, name_role)
    spellings: dict[str, str] = {}
    labelled: set[str] = set()
    for location, row in table.rows():
        names = required_names(location, row, name_role)
        if "id" in table.columns:
            id = required(location, row, "id")
            if "+" in id:
                require_unrounded_ids(location, row)
        else:
            id = spellings.setdefault(names[0].casefold(), names[0])
        scope = _choice(location, "scope", row.get("scope"), _SCOPES)
        kind = _choice(location, "type", row.get("type"), _TYPES)
        place = optional(row, "tree"), optional(row, "parent")
        is_label = id not in labelled and names[0] == preferred.get(id, names[0])
        if is_label:
            labelled.add(id)
        stated = None if has_synonyms else scope
        if is_label or "id" in table.columns:
            yield _Row(id, names[0], stated or ("label" if is_label else "exact"), kind, *place)
        for name in names[1:]:
            yield _Row(id, name, stated if stated and stated != "label" else "exact", kind, *place)
        if has_synonyms:
            cell = optional(row, "synonym")
            for item in cell.split(";") if has_lists else [cell]:
                yield from (_Row(id, t, scope or "exact", kind, *place) for t in names_in(item))


def _choice(location: str, role: str, cell: object, known: Mapping[str, _Value]) -> _Value | None:
    """Return what a cell's text means among some allowed values, or None if the cell is empty.

    Any other text raises a UserError that lists them.
    """
    if cell is None:
        return None
    value = known.get(str(cell).strip().lower())
    if value is None and not is_missing(cell):
        raise UserError(
            f"{location}: {cell!r} is not a {role}. Use one of {', '.join(known)}, or rename the "
            "column if it holds something else."
        )
    return value
