"""Writes medical.tsv.gz beside this file. Usage: extract.py FOLDER, as of Debian's wordnet-base.

It takes every noun synset below a few medical roots, so no word is chosen by hand.
"""

import gzip
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from medsyn.terminology.records import Scope, TermType

# A word with the number of its sense. Where two roots reach a synset, the first gives the type.
_ROOTS: dict[TermType, list[tuple[str, int]]] = {
    "test": [("diagnostic_test", 1), ("imaging", 2), ("radiograph", 1), ("vital_sign", 1)],
    "procedure": [("medical_care", 1), ("medical_procedure", 1), ("immunization", 1)],
    "drug": [("drug", 1)],
    "finding": [("physiological_state", 1), ("symptom", 1), ("mental_disorder", 1)],
    "anatomy": [("body_part", 1), ("body_covering", 1)],
    "other": [("body_substance", 1), ("bodily_process", 1), ("medical_instrument", 1)],
}
_FEW_SENSES = 2


def extract(folder: Path) -> Iterator[tuple[str, str, Scope, TermType, str]]:
    """Yield (id, name, scope, type, parents) for each medical noun in WordNet's database files.

    A word that mostly means something else has the scope `close`.
    """
    senses = {row[0]: row[-int(row[2]) :] for row in _read_rows(folder / "index.noun")}
    words, below = {}, {}
    for offset, _, _, count, *rest in _read_rows(folder / "data.noun"):
        words[offset], pointers = rest[: 2 * int(count, 16) : 2], rest[2 * int(count, 16) + 1 :]
        targets = zip(pointers[::4], pointers[1::4], strict=True)
        below[offset] = [target for symbol, target in targets if symbol == "~"]  # hyponyms
    types: dict[str, TermType] = {}
    for kind, roots in _ROOTS.items():
        waiting = [senses[word][number - 1] for word, number in roots]
        while waiting:
            if (offset := waiting.pop()) not in types:
                types[offset] = kind
                waiting += below[offset]
    above = defaultdict[str, list[str]](list)
    for offset in sorted(types):
        for other in below[offset]:
            above[other].append(f"WN30:{offset}")
    for offset, kind in sorted(types.items()):
        for place, word in enumerate(words[offset]):
            meanings = senses[word.lower()]
            medical = [each for each in meanings if each in types]
            is_usual = meanings[0] == offset or (
                medical[0] == offset and len(meanings) <= _FEW_SENSES
            )
            scope: Scope = "close" if not is_usual else "exact" if place else "label"
            if scope == "exact" and kind == "drug" and word.istitle():
                scope = "close"  # its brands are unsafe: it has Augmentin for amoxicillin
            parents = "" if place else "|".join(above[offset])
            yield f"WN30:{offset}", word.replace("_", " "), scope, kind, parents


def _read_rows(path: Path) -> Iterator[list[str]]:
    """Return the fields of each line of a WordNet database file, without its licence or glosses."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return (line.partition(" | ")[0].split() for line in lines if not line.startswith(" "))


if __name__ == "__main__":
    rows = [("id", "name", "scope", "type", "parents"), *extract(Path(sys.argv[1]))]
    table = "".join("\t".join(row) + "\n" for row in rows)
    Path(__file__).with_name("medical.tsv.gz").write_bytes(gzip.compress(table.encode(), mtime=0))
