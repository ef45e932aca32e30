"""Builds ten times text-large. Usage: ten_times.py CORPORA OUT [BUILD'S FLAGS]

Plain copies would bring no new word or phrase. So in each further copy the rarer words swap places
with others as rare, and as many get a new spelling as Heaps' law asks for, with the exponent that
the text itself has. One term is planted in the last hundredth alone.
"""

import json
import math
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from string import ascii_lowercase

from indexing import large_files, print_queries, texts_in
from measuring import COMMAND, in_a_new_process, run, timed

from medsyn.lexicon.index import open_index

COPIES, RARE, ALIKE = 10, 100, 50
PLANTED, EVERY = "vantrelic spondosis", 2
_WORD = re.compile(r"\b([a-z]{4,})\b")


def copies(texts: Sequence[str]) -> Iterator[str]:
    chance, counts = random.Random(0), Counter(w for text in texts for w in _WORD.findall(text))
    exponent = math.log2(len(counts) / len({w for text in texts[::2] for w in _WORD.findall(text)}))
    rare = [word for word, count in counts.most_common() if count < RARE]
    print(f"{len(counts):,} words in lower case, growing to {len(counts) * COPIES**exponent:,.0f}")
    yield from texts
    for copy in range(1, COPIES):
        groups = (rare[start : start + ALIKE] for start in range(0, len(rare), ALIKE))
        others = [word for group in groups for word in chance.sample(group, len(group))]
        new = round(len(counts) * ((copy + 1) ** exponent - copy**exponent))
        for at in chance.sample(range(len(others)), new):
            others[at] = "".join(chance.choices(ascii_lowercase, k=4)) + others[at][2:]
        swap = dict(zip(rare, others, strict=True))
        yield from (
            "".join([swap.get(part) or part for part in _WORD.split(text)]) for text in texts
        )


def write_notes(corpora: Path, path: Path) -> int:
    """Returns how many notes have the planted term."""
    texts = texts_in(large_files(corpora))
    planted = range(COPIES * len(texts) * 99 // 100, COPIES * len(texts), EVERY)
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(copies(texts)):
            more = f"\n\nOne had {PLANTED}." * (number in planted)
            print(json.dumps({"id": str(number), "text": text + more}), file=file)
    return len(planted)


def main(corpora: Path, out: Path, flags: Sequence[str]) -> None:
    out.mkdir(parents=True, exist_ok=True)
    planted = in_a_new_process(write_notes, corpora, notes := out / "notes.jsonl")
    build = [COMMAND, "build", str(notes), "--out", str(out / "index"), *flags]
    seconds, peak = timed(partial(run, *build))
    print(f"build: {seconds:.0f} s, {peak:.2f} GB")
    term = open_index(out / "index").store.find(PLANTED)
    print(f"the planted term: in {term.notes if term else 0} of its {planted} notes")
    print_queries(out / "index")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
