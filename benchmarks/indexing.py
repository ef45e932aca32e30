"""The time and memory of `medsyn build`, and of a query. Usage: indexing.py NOTES OUT

The peer for the build is gensim's Phrases and Word2vec on the same notes, which mines and trains
but ranks nothing. The peer for a cold query is a Python that only imports NumPy.
"""

import random
import sys
from collections.abc import Callable
from functools import partial
from statistics import median

from gensim.models import Phrases, Word2Vec
from gensim.utils import simple_preprocess
from measuring import COMMAND, run, timed

from medsyn.data.corpus.training_notes import TrainingNotes
from medsyn.data.files import DataFiles
from medsyn.data.readers.documents import ReadStats
from medsyn.lexicon.index import open_index


def seconds(work: Callable[..., object], *arguments: object) -> float:
    return timed(partial(work, *arguments))[0]


def gensim(notes: str) -> None:
    read = TrainingNotes(DataFiles.parse({"notes": notes}), []).notes(ReadStats())
    lines = [simple_preprocess(line) for note in read for line in note.text.splitlines()]
    Word2Vec(list(Phrases(lines).freeze()[lines]), sg=1, workers=2)


def main(notes: str, out: str) -> None:
    build, peak = timed(partial(run, COMMAND, "build", notes, "--out", out))
    index = open_index(out)
    terms = sorted(index.store.terms(), key=lambda term: -term.notes)
    queries = [term.text for term in terms[:100] + random.Random(0).sample(terms, 100)]
    cold = [seconds(run, COMMAND, "synonyms", out, "--", query) for query in queries[::20]]
    bare = median(seconds(run, sys.executable, "-c", "import numpy") for _ in cold)
    warm = [1000 * seconds(index.synonyms, query) for query in queries]
    unseen = [seconds(index.synonyms, query) for query in ("hart failur", "short of breth")]
    print(f"build: {len(terms):,} terms, {build:.0f} s, {peak:.2f} GB")
    print(f"cold query: median {median(cold):.2f} s, worst {max(cold):.2f} s")
    print(f"warm query: median {median(warm):.1f} ms, worst {max(warm):.1f} ms")
    print(f"unseen term: first {unseen[0]:.1f} s, next {unseen[1]:.1f} s")
    print(f"cold query / importing NumPy: {median(cold) / bare:.1f}")
    print(f"build / gensim: {build / seconds(gensim, notes):.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
