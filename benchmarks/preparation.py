"""Speed and memory of preparing a corpus, on some notes and on ten times as many.

    python benchmarks/preparation.py corpora/text-large

The peer is gensim's tokeniser over the same notes, which finds no sentences and writes nothing.
The tenfold text repeats each note with its longer words respelled, so that its vocabulary grows
faster than a real corpus's would.
"""

import argparse
import gzip
import json
import re
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import in_a_new_process, peak_gigabytes

from medsyn.data.corpus.training_notes import TrainingNotes
from medsyn.data.files import DataFiles
from medsyn.data.readers.documents import ReadStats
from medsyn.data.records import Note

_COPIES = 10
_HELD_OUT = [Note("held out", "So that every note is checked, as in real use.")]

_Measure = tuple[int, float, float]
"""Tokens, seconds, and peak gigabytes."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path)
    notes = parser.parse_args().notes
    with TemporaryDirectory() as scratch:
        tenfold = _multiply(notes, Path(scratch) / "tenfold.jsonl.gz")
        runs = {
            "gensim's tokeniser": in_a_new_process(_peer, notes),
            "medsyn": in_a_new_process(_prepare, notes),
            "medsyn, tenfold": in_a_new_process(_prepare, tenfold),
        }
    for name, (tokens, seconds, memory) in runs.items():
        print(
            f"{name}: {tokens:,} tokens in {seconds:.1f} s, {tokens / seconds:,.0f} a second, "
            f"{memory:.2f} GB"
        )
    peer, once, tenfold_seconds = (seconds for _, seconds, _ in runs.values())
    print(f"speed against the peer {peer / once:.2f}, tenfold time {tenfold_seconds / once:.1f}")


def _prepare(notes: Path) -> _Measure:
    from medsyn.data.corpus.datamodule import NotesDataModule

    with TemporaryDirectory() as cache:
        start = time.perf_counter()
        corpus = NotesDataModule(_files(notes), _HELD_OUT, [], Path(cache)).corpus
        return corpus.num_tokens, time.perf_counter() - start, peak_gigabytes()


def _peer(notes: Path) -> _Measure:
    from gensim.utils import tokenize

    start = time.perf_counter()
    stream = TrainingNotes(_files(notes), []).notes(ReadStats())
    tokens = sum(len(list(tokenize(note.text))) for note in stream)
    return tokens, time.perf_counter() - start, peak_gigabytes()


def _multiply(notes: Path, path: Path) -> Path:
    with gzip.open(path, "wt", encoding="utf-8", compresslevel=1) as file:
        for note in TrainingNotes(_files(notes), []).notes(ReadStats()):
            pieces = re.split(r"(?<=[a-z]{9})\b", note.text)
            for copy in range(_COPIES):
                text = ("abcdefghij"[copy] if copy else "").join(pieces)
                file.write(json.dumps({"id": f"{note.id}-{copy}", "text": text}) + "\n")
    return path


def _files(notes: Path) -> DataFiles:
    return DataFiles.parse({"notes": notes})


if __name__ == "__main__":
    main()
