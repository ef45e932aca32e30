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


def is_rrf(file: VocabularyFile) -> bool:
    return _NAME_ROW.search(file.head) is not None


def open_rrf(file: VocabularyFile) -> Vocabulary:
    """Checks only the first rows of each file, since a release has millions."""
    first = _NAME_ROW.search(file.head)
    is_umls = bool(first and first[1])
    names = "MRCONSO" if is_umls else "RXNCONSO"
    files = {names: file}
    for stem in ("MRSTY",) if is_umls else ("RXNSTY", "RXNREL"):
        if sibling := find_file(file.path.parent, stem):
            files[stem] = sibling
    for stem in files:
        list(islice(_rows(files, stem), _ROWS_CHECKED))
    licence = "UMLS Metathesaurus licence, and each source's terms"
    vocabulary = file.vocabulary(partial(_umls if is_umls else _rxnorm, files), licence=licence)
    return replace(vocabulary, classes=partial(_kinds, file))


def _kinds(names: VocabularyFile) -> Iterator[Parent]:
    """Only `isa`: other children may be parts or members of a heading."""
    file = find_file(names.path.parent, "MRREL")
    for row in _rows({"MRREL": file} if file else {}, "MRREL"):
        if row[_RELA] == "isa" and row[_REL_SUPPRESS] == "N":  # the second is a kind of the first
            yield Parent(f"UMLS:{row[_CUI2]}", f"UMLS:{row[_CUI]}")


def _umls(files: dict[str, VocabularyFile]) -> Iterator[Entry]:
    types = _types(files, "MRSTY")
    for cui, atoms in _concepts(files, "MRCONSO"):
        preferred = (a for a in atoms if a[_TS] == "P" and a[_STT] == "PF" and a[_ISPREF] == "Y")
        yield from _entries(f"UMLS:{cui}", atoms, next(preferred, None), types.get(_number(cui)))


def _rxnorm(files: dict[str, VocabularyFile]) -> Iterator[Entry]:
    types, ingredients = _types(files, "RXNSTY"), _single_ingredients(files)
    for cui, atoms in _concepts(files, "RXNCONSO"):
        if cui in ingredients:
            for text in dict.fromkeys(atom[_STR] for atom in atoms):
                yield Name(f"RXNORM:{ingredients[cui]}", text, "brand", "drug")
            continue
        preferred = (a for a in atoms if a[_SAB] == "RXNORM" and a[_TTY] not in _RXNORM_SYNONYMS)
        # RxNorm types many an ingredient only as a chemical.
        kind = types.get(_number(cui)) or "other"
        kind = "drug" if kind == "other" else kind
        yield from _entries(f"RXNORM:{cui}", atoms, next(preferred, None), kind)


def _entries(
    concept: str, atoms: list[_Row], preferred: _Row | None, kind: TermType | None
) -> Iterator[Entry]:
    """Each string once. One that any source calls an abbreviation is no name."""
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


def _concepts(files: dict[str, VocabularyFile], stem: str) -> Iterator[tuple[str, list[_Row]]]:
    """A release keeps the rows of a concept together."""
    usable = (row for row in _rows(files, stem) if row[_LAT] == "ENG" and row[_SUPPRESS] == "N")
    return ((cui, list(atoms)) for cui, atoms in groupby(usable, itemgetter(_CUI)))


def _types(files: dict[str, VocabularyFile], stem: str) -> ConceptTypes:
    types = ConceptTypes()
    for row in _rows(files, stem):
        if (number := _number(row[_CUI])) >= 0:
            types.add(number, _TYPE_OF_TUI.get(row[_TUI], "other"))
    return types


def _single_ingredients(files: dict[str, VocabularyFile]) -> dict[str, str]:
    """The ingredient of each brand name that has only one."""
    if "RXNREL" not in files:
        return {}
    brands = {row[_CUI] for row in _rows(files, "RXNCONSO") if row[_SAB : _TTY + 1] == _BRAND}
    ingredients = defaultdict(set)
    for row in _rows(files, "RXNREL"):
        # A relation says what the second concept is to the first.
        if row[_RELA] == "tradename_of" and row[_REL_SAB] == "RXNORM" and row[_CUI2] in brands:
            ingredients[row[_CUI2]].add(row[_CUI])
    return {brand: found.pop() for brand, found in ingredients.items() if len(found) == 1}


def _number(cui: str) -> int:
    digits = cui.removeprefix("C")
    return int(digits) if digits.isdecimal() else -1


def _rows(files: dict[str, VocabularyFile], stem: str) -> Iterator[_Row]:
    """None if the release lacks the file. A row ends in a bar, unless a database wrote it."""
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
