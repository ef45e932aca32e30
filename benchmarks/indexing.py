"""The time and memory of `medsyn build`, an update and a query. Usage: indexing.py CORPORA OUT

It builds text-large. The peer is gensim's Phrases and Word2vec on the same notes, which mines and
trains but ranks nothing. The update adds a hundredth as much text, from the case reports.
"""

import gzip
import json
import random
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from gensim.models import Phrases, Word2Vec
from gensim.utils import simple_preprocess
from measuring import COMMAND, run, timed

from medsyn.data.corpus.training_notes import TrainingNotes
from medsyn.data.files import DataFiles
from medsyn.data.readers.documents import ReadStats
from medsyn.lexicon.index import open_index

UNSEEN = ("hart failur", "short of breth", "swollen left pinky toe", "QXLT", "sugar diabetes")


def seconds(work: Callable[..., object], *arguments: object) -> float:
    return timed(partial(work, *arguments))[0]


def large_files(corpora: Path) -> list[Path]:
    return sorted(corpora.glob("text-large/*.jsonl.gz"))


def texts_in(files: Sequence[Path]) -> list[str]:
    lines = (line for file in files for line in gzip.decompress(file.read_bytes()).splitlines())
    return [json.loads(line)["text"] for line in lines]


def gensim(files: Sequence[Path]) -> None:
    read = TrainingNotes(DataFiles.parse({"notes": files}), []).notes(ReadStats())
    lines = [simple_preprocess(line) for note in read for line in note.text.splitlines()]
    Word2Vec(list(Phrases(lines).freeze()[lines]), sg=1, workers=2)


def print_queries(path: Path) -> None:
    index = open_index(path)
    terms = sorted(index.store.terms(), key=lambda term: -term.notes)
    known = [term.text for term in terms[:5] + random.Random(0).sample(terms, 5)]
    unseen = [query for query in UNSEEN if not index.store.find(query)]
    print(f"{len(terms):,} terms")
    for kind, queries in (("known", known), ("unseen", 2 * unseen)):
        cold = [seconds(run, COMMAND, "synonyms", str(path), "--", query) for query in queries]
        print(f"{kind} term, from a cold start: median {median(cold):.2f} s, worst {max(cold):.2f}")


def write_more(corpora: Path, path: Path) -> None:
    room = sum(map(len, texts_in(large_files(corpora)))) // 100
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(texts_in([corpora / "text/cases.jsonl.gz"])):
            if (room := room - len(text)) > 0:
                print(json.dumps({"id": f"more{number}", "text": text}), file=file)


def main(corpora: Path, out: Path) -> None:
    files, build = large_files(corpora), [COMMAND, "build", "--out", str(out / "index")]
    full, peak = timed(partial(run, *build, *map(str, files)))
    print(f"build: {full:.0f} s, {peak:.2f} GB", flush=True)
    print_queries(out / "index")
    write_more(corpora, out / "more.jsonl")
    update = seconds(run, *build, str(out / "more.jsonl"), "--update")
    print(f"update: {update:.0f} s, {update / full:.2f} of a build", flush=True)
    peer = seconds(gensim, files)
    print(f"gensim: {peer:.0f} s; build / gensim: {full / peer:.2f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
