"""The notes that the measured builds and updates read."""

import gzip
import json
import math
import random
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from string import ascii_lowercase

from bench import Bench
from measuring import in_a_new_process

from medsyn.support.storage import build_once, read_json, write_json

PLANTED = "vantrelic spondosis"
_SOURCES = {
    "openi": "../coded/openi",
    "mtsamples": "../notes/mtsamples",
    "large": "text-large/*",
    "ten-times": "text-large/*",
}
_COPIES, _RARE, _ALIKE = 10, 100, 50
_WORD = re.compile(r"\b([a-z]{4,})\b")


def files_of(bench: Bench, name: str) -> list[Path]:
    """Return the files of a collection, which have only ids and texts."""
    if name == "large":
        return _sources(bench.corpora, _SOURCES[name])
    return [folder_of(bench, name) / "notes.jsonl"]


def sizes_of(bench: Bench, name: str) -> dict[str, int]:
    """Return how many words and characters a collection has, and notes with the planted term."""
    return dict(read_json(folder_of(bench, name) / "sizes.json"))


def folder_of(bench: Bench, name: str) -> Path:
    """Return the folder of a collection, which is written once."""
    write = partial(in_a_new_process, _write_collection, bench.corpora, name)
    return build_once(bench.work / "notes" / name, write)


def _write_collection(corpora: Path, name: str, folder: Path) -> None:
    """Write a collection's notes and sizes, and in more.jsonl a hundredth as much other text."""
    texts = _texts(corpora, _SOURCES[name])
    notes = _tenfold(list(texts)) if name == "ten-times" else texts
    write_json(folder / "sizes.json", sizes := _write_notes(folder / "notes.jsonl", notes))
    _write_notes(
        folder / "more.jsonl", _texts(corpora, "text/*"), "more", sizes["characters"] / 100
    )


def _write_notes(
    path: Path, texts: Iterable[str], prefix: str = "", room: float = math.inf
) -> Counter[str]:
    """Write texts as notes until they fill `room` characters, and return their sizes."""
    sizes = Counter[str]()
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(texts):
            print(json.dumps({"id": f"{prefix}{number}", "text": text}), file=file)
            sizes.update(words=len(text.split()), characters=len(text), planted=+(PLANTED in text))
            if sizes["characters"] >= room:
                break
    return sizes


def _sources(corpora: Path, pattern: str) -> list[Path]:
    """Return the files of JSON lines that match a pattern."""
    if not (files := sorted(corpora.glob(f"{pattern}.jsonl.gz"))):
        raise SystemExit(f"{corpora / pattern}.jsonl.gz is missing.")
    return files


def _texts(corpora: Path, pattern: str) -> Iterator[str]:
    """Yield the text of each note in the files that match a pattern."""
    for file in _sources(corpora, pattern):
        yield from (json.loads(n)["text"] for n in gzip.decompress(file.read_bytes()).splitlines())


def _tenfold(texts: Sequence[str]) -> Iterator[str]:
    """Yield the texts and nine altered copies, with a term planted in the last hundredth alone."""
    total = _COPIES * len(texts)
    for number, text in enumerate(chain(texts, _altered_copies(texts))):
        yield text + f"\n\nOne had {PLANTED}." * (number in range(total * 99 // 100, total, 2))


def _altered_copies(texts: Sequence[str]) -> Iterator[str]:
    """Yield copies of the texts that bring new words and phrases, as more real text would.

    In each, the rarer words swap places with others as rare, and as many get a new spelling as
    Heaps' law asks for, with the exponent that the text itself has.
    """
    pieces = [list(map(sys.intern, _WORD.split(text))) for text in texts]
    chance, counts = random.Random(0), Counter(word for own in pieces for word in own[1::2])
    exponent = math.log2(len(counts) / len({word for own in pieces[::2] for word in own[1::2]}))
    rare = [word for word, count in counts.most_common() if count < _RARE]
    for copy in range(1, _COPIES):
        groups = (rare[start : start + _ALIKE] for start in range(0, len(rare), _ALIKE))
        others = [word for group in groups for word in chance.sample(group, len(group))]
        new = round(len(counts) * ((copy + 1) ** exponent - copy**exponent))
        for at in chance.sample(range(len(others)), min(new, len(others))):
            others[at] = "".join(chance.choices(ascii_lowercase, k=4)) + others[at][2:]
        swap = dict(zip(rare, others, strict=True))
        yield from ("".join(map(swap.get, own, own)) for own in pieces)
