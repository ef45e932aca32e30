"""Times `medsyn cohort` against medspaCy for 1,000 concepts, and takes its memory at two sizes.

Usage: cohort_speed.py NOTES.jsonl.gz VOCABULARIES PYTHON, where PYTHON has medspacy 1.3.1.

The concepts are the diseases and drugs that the notes name most. Both find sentences, sections,
mentions and attributes on one core, after loading. Only medsyn's time includes reading, cleaning
and writing.
"""

import gzip
import json
import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from medsyn.cli import main as medsyn
from medsyn.terminology.records import Name
from medsyn.terminology.sources import open_vocabulary

CONCEPTS, ROUNDS, EVERY = 1000, 3, 8
PEER = Path(__file__).with_name("medspacy_peer.py")


def commonest_names(texts: list[str], vocabularies: Path) -> list[str]:
    files = (vocabularies / name for name in ("mesh-diseases.tsv.gz", "drugs.tsv.gz"))
    entries = (entry for file in files for entry in open_vocabulary(file).entries())
    names = {entry.text.lower() for entry in entries if isinstance(entry, Name)}
    words = [word.strip(".,;:") for text in texts for word in text.lower().split()]
    phrases = (" ".join(words[at : at + size]) for at in range(len(words)) for size in (1, 2, 3))
    return [name for name, _ in Counter(filter(names.__contains__, phrases)).most_common(CONCEPTS)]


def command(texts: list[str], terms: list[str], folder: Path) -> list[str]:
    rows = (json.dumps({"id": n, "patient": n % 500, "text": t}) for n, t in enumerate(texts))
    (folder / "notes.jsonl").write_text("\n".join(rows), encoding="utf-8")
    (folder / "terms.txt").write_text("\n".join(terms), encoding="utf-8")
    paths = [str(folder / name) for name in ("notes.jsonl", "terms.txt", "hits.csv")]
    return ["cohort", paths[0], "--terms", paths[1], "--out", paths[2], "--workers", "1"]


def seconds(arguments: list[str]) -> float:
    start = time.process_time()
    with redirect_stdout(StringIO()):
        medsyn(arguments)
    return time.process_time() - start


def peak_megabytes(arguments: list[str]) -> float:
    """From the process's own status: a child's usage would start at its parent's."""
    script = "import sys, medsyn.cli as c; c.main(sys.argv[1:]); print(open(STATUS).read())"
    run = [sys.executable, "-c", script.replace("STATUS", "'/proc/self/status'"), *arguments]
    return int(subprocess.check_output(run, text=True).split("VmHWM:")[1].split()[0]) / 1024


def main(notes: str, vocabularies: str, python: str) -> None:
    lines = gzip.decompress(Path(notes).read_bytes()).splitlines()
    texts = [json.loads(line)["text"] for line in lines]
    terms, some = commonest_names(texts, Path(vocabularies)), texts[::EVERY]
    work, words = json.dumps({"terms": terms, "texts": some}), len(" ".join(some).split())
    with TemporaryDirectory() as scratch:
        arguments, ratios = command(some, terms, Path(scratch)), []
        seconds(arguments)  # which loads the modules
        for _ in range(ROUNDS):
            one_core = os.environ | {"OMP_NUM_THREADS": "1"}
            peer = subprocess.check_output(
                [python, PEER, "speed"], input=work, text=True, env=one_core
            )
            theirs, ours = json.loads(peer)["seconds"], seconds(arguments)
            ratios.append(theirs / ours)
            print(f"Words a second: medsyn {words / ours:,.0f}, medspaCy {words / theirs:,.0f}")
        spread = f"{min(ratios):.1f} to {max(ratios):.1f}"
        print(f"{len(terms):,} concepts: {median(ratios):.1f} times as fast ({spread})")
        for copies in (1, 10):
            peak = peak_megabytes(command(texts * copies, terms, Path(scratch)))
            print(f"{len(texts) * copies:,} notes: {peak:.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
