"""UMLS's MRCONSO.RRF and RxNorm's RXNCONSO.RRF, which have the same columns."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from operator import itemgetter

from medsyn.support.errors import UserError
from medsyn.terminology.readers.concept_types import ConceptTypes
from medsyn.terminology.readers.files import VocabularyFile, find_file
from medsyn.terminology.records import Abbreviation, Entry, Name, Parent, TermType, Vocabulary

_CUI, _LAT, _TS, _STT, _ISPREF, _SAB, _TTY, _STR, _SUPPRESS = 0, 1, 2, 4, 6, 11, 12, 14, 16
_TUI = 1
_CUI2, _RELA, _REL_SAB, _REL_SUPPRESS = 4, 7, 10, 14
_WIDTHS = {"MRCONSO": 18, "RXNCONSO": 18, "MRSTY": 6, "RXNSTY": 6, "RXNREL": 16, "MRREL": 16}
_NAME_ROW = re.compile(r"^(CL?)?\d+\|[A-Z]{3}\|([^|\n]*\|){15}", re.MULTILINE)
_ROWS_CHECKED = 1000

_SEMANTIC_TYPES: dict[TermType, str] = {
    "finding": "T019 T020 T033 T037 T046 T047 T048 T049 T050 T184 T190 T191",
    "drug": "T121 T125 T127 T195 T200",
    "procedure": "T058 T061",
    "test": "T034 T059 T060 T201",
    "anatomy": "T017 T018 T021 T022 T023 T024 T025 T026 T029 T030 T031",
}
_TYPE_OF_TUI = {tui: kind for kind, tuis in _SEMANTIC_TYPES.items() for tui in tuis.split()}
_ABBREVIATED = {"AA", "AB", "ACR", "AM", "CA2", "CA3", "DEV", "DSV", "MTH_ACR", "QAB", "QEV"}
_RXNORM_SYNONYMS = {"SY", "TMSY", "PSN", "ET"}
_BRAND = ["RXNORM", "BN"]  # as source and term type
_LAY_SOURCES = {"CHV", "MEDLINEPLUS"}

_Row = list[str]
_Files = dict[str, VocabularyFile]
"""The files that a release has, by their stems, such as "MRSTY"."""


def is_rrf(file: VocabularyFile) -> bool:
    """Return whether the start of a file has a row like those of MRCONSO.RRF or RXNCONSO.RRF."""
    return _NAME_ROW.search(file.head) is not None


def open_rrf(file: VocabularyFile) -> Vocabulary:
    """Open UMLS's MRCONSO or RxNorm's RXNCONSO as a vocabulary, with the release's files beside it.

    Only the first rows of each file are checked, since a release has millions.
    """
    first = _NAME_ROW.search(file.head)
    is_umls = bool(first and first[1])
    names = "MRCONSO" if is_umls else "RXNCONSO"
    files = {names: file}
    for stem in ("MRSTY",) if is_umls else ("RXNSTY", "RXNREL"):
        if sibling := find_file(file.path.parent, stem):
            files[stem] = sibling
    for stem in files:
        list(islice(_read_rows(files, stem), _ROWS_CHECKED))
    licence = "UMLS Metathesaurus licence, and each source's terms"
    entries = partial(_read_umls if is_umls else _read_rxnorm, files)
    return replace(file.vocabulary(entries, licence=licence), classes=partial(_read_parents, file))


def _read_parents(names: VocabularyFile) -> Iterator[Parent]:
    """Yield the `isa` links between UMLS concepts in the MRREL file beside the names, if any.

    Other kinds of child may be parts or members of a heading.
    """
    file = find_file(names.path.parent, "MRREL")
    for row in _read_rows({"MRREL": file} if file else {}, "MRREL"):
        if row[_RELA] == "isa" and row[_REL_SUPPRESS] == "N":  # the second is a kind of the first
            yield Parent(f"UMLS:{row[_CUI2]}", f"UMLS:{row[_CUI]}")


def _read_umls(files: _Files) -> Iterator[Entry]:
    """Yield the English names and abbreviations of each concept in a UMLS release."""
    types = _read_types(files, "MRSTY")
    for cui, atoms in _rows_by_concept(files, "MRCONSO"):
        preferred = (a for a in atoms if a[_TS] == "P" and a[_STT] == "PF" and a[_ISPREF] == "Y")
        kind = types.get(_cui_number(cui))
        yield from _concept_entries(f"UMLS:{cui}", atoms, next(preferred, None), kind)


def _read_rxnorm(files: _Files) -> Iterator[Entry]:
    """Yield the names of each concept in an RxNorm release.

    A brand with a single ingredient is filed under that ingredient's concept.
    """
    types, ingredients = _read_types(files, "RXNSTY"), _single_ingredients(files)
    for cui, atoms in _rows_by_concept(files, "RXNCONSO"):
        if cui in ingredients:
            for text in dict.fromkeys(atom[_STR] for atom in atoms):
                yield Name(f"RXNORM:{ingredients[cui]}", text, "brand", "drug")
            continue
        preferred = (a for a in atoms if a[_SAB] == "RXNORM" and a[_TTY] not in _RXNORM_SYNONYMS)
        # RxNorm types many an ingredient only as a chemical.
        kind = types.get(_cui_number(cui)) or "other"
        kind = "drug" if kind == "other" else kind
        yield from _concept_entries(f"RXNORM:{cui}", atoms, next(preferred, None), kind)


def _concept_entries(
    concept: str, atoms: list[_Row], preferred: _Row | None, kind: TermType | None
) -> Iterator[Entry]:
    """Yield one concept's label, abbreviations and other names from its RRF rows, each text once.

    A text that any source calls an abbreviation is not also a name.
    """
    in_full = [atom for atom in atoms if atom[_TTY] not in _ABBREVIATED]
    if preferred is None or preferred[_TTY] in _ABBREVIATED:
        preferred = (in_full or atoms)[0]
    label = preferred[_STR]
    yield Name(concept, label, "label", kind)
    seen = {label.lower()}
    if len(in_full) < len(atoms):
        for atom in atoms:
            text = atom[_STR]
            # With spaces, it is a title cut to fit a field, as in "Chr kidney dis stage V".
            if atom[_TTY] in _ABBREVIATED and " " not in text and text.lower() not in seen:
                seen.add(text.lower())
                yield Abbreviation(text, label)
    # Lay sources come last, so that a name is lay only if no other source has it.
    for atom in sorted(in_full, key=lambda atom: atom[_SAB] in _LAY_SOURCES):
        if (key := atom[_STR].lower()) not in seen:
            seen.add(key)
            yield Name(concept, atom[_STR], "exact", kind, atom[_SAB] in _LAY_SOURCES)


def _rows_by_concept(files: _Files, stem: str) -> Iterator[tuple[str, list[_Row]]]:
    """Group an RRF file's English, unsuppressed rows by concept, as (concept id, rows).

    A release keeps the rows of a concept together.
    """
    usable = (
        row for row in _read_rows(files, stem) if row[_LAT] == "ENG" and row[_SUPPRESS] == "N"
    )
    return ((cui, list(atoms)) for cui, atoms in groupby(usable, itemgetter(_CUI)))


def _read_types(files: _Files, stem: str) -> ConceptTypes:
    """Read each concept's type, such as finding or drug, from a release's semantic types."""
    types = ConceptTypes()
    for row in _read_rows(files, stem):
        if (number := _cui_number(row[_CUI])) >= 0:
            types.add(number, _TYPE_OF_TUI.get(row[_TUI], "other"))
    return types


def _single_ingredients(files: _Files) -> dict[str, str]:
    """Map the id of each RxNorm brand that has only one ingredient to that ingredient's id."""
    if "RXNREL" not in files:
        return {}
    brands = {row[_CUI] for row in _read_rows(files, "RXNCONSO") if row[_SAB : _TTY + 1] == _BRAND}
    ingredients = defaultdict(set)
    for row in _read_rows(files, "RXNREL"):
        # A relation says what the second concept is to the first.
        if row[_RELA] == "tradename_of" and row[_REL_SAB] == "RXNORM" and row[_CUI2] in brands:
            ingredients[row[_CUI2]].add(row[_CUI])
    return {brand: found.pop() for brand, found in ingredients.items() if len(found) == 1}


def _cui_number(cui: str) -> int:
    """Return the number in a concept id such as "C0018802", or -1 if the id has another shape."""
    digits = cui.removeprefix("C")
    return int(digits) if digits.isdecimal() else -1


def _read_rows(files: _Files, stem: str) -> Iterator[_Row]:
    """Yield the cells of each row of one RRF file of a release, or nothing if it lacks the file.

    A row ends in a bar, unless a database wrote it. One of the wrong width raises a UserError.
    """
    if stem not in files:
        return
    file, width = files[stem], _WIDTHS[stem]
    with file.open(newline="\n") as lines:
        for number, line in enumerate(lines, start=1):
            cells = line.split("|")
            if len(cells) == width or (len(cells) == width + 1 and not cells[-1].strip()):
                yield cells
            elif not line.isspace():
                raise UserError(
                    f"{file.path}, line {number}: not a row of {stem}.RRF, which has {width} "
                    "fields between bars. Copy the file again from the release."
                )
