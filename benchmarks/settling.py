"""Takes the cost of settling versions: `medsyn cohort` against a checkout that settles none.

Usage: settling.py NOTES.jsonl.gz CHECKOUT, where CHECKOUT is a working tree of 811d8be.

The notes are given ten times over, under ids of their own. The list has six terms, so that reading
is as large a share of the work as it gets. In the second table, every note also has a draft, which
the checkout is spared. The growth of memory is that from three copies, which have all the patients.
"""

import csv
import gzip
import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

COPIES, FEWER_COPIES, ROUNDS = 10, 3, 3
TERMS = ["pulmonary embolism", "pneumonia", "diabetes", "chest pain", "asthma", "stroke"]
SCRIPT = """
import sys, time, medsyn.cli
medsyn.cli.main(sys.argv[1:])
print(time.process_time(), open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def write_notes(path: Path, texts: list[str], versions: list[int]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        (writer := csv.writer(file)).writerow(["note_id", "mrn", "date", "version", "text"])
        for version in versions:
            writer.writerows(
                [number, number % 5000, "2024-03-01", version, text if version == 2 else "Draft."]
                for number, text in enumerate(texts)
            )
    return path


def measure(checkout: Path, notes: Path) -> tuple[float, int]:
    """The seconds of processor time, and the peak bytes, of a process of its own."""
    terms, out = notes.with_name("terms.txt"), notes.with_name("hits.csv")
    command = ["cohort", notes, "--terms", terms, "--out", out, "--workers", "1"]
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve() / ".typing")}
    said = subprocess.check_output(
        [sys.executable, "-c", SCRIPT, *map(str, command)], env=environment
    )
    seconds, kilobytes = said.split()[-2:]
    return float(seconds), 1024 * int(kilobytes)


def main(notes: str, checkout: str) -> None:
    lines = gzip.decompress(Path(notes).read_bytes()).splitlines()
    texts = [json.loads(line)["text"] for line in lines]
    here, scratch = Path(__file__).parents[1], TemporaryDirectory()
    runs = {"checkout": (Path(checkout), [2]), "one version": (here, [2]), "two": (here, [1, 2])}

    def run(name: str, copies: int) -> tuple[float, int]:
        tree, versions = runs[name]
        return measure(tree, write_notes(Path(scratch.name, "notes.csv"), texts * copies, versions))

    with scratch:
        Path(scratch.name, "terms.txt").write_text("\n".join(TERMS), encoding="utf-8")
        fewer = {name: run(name, FEWER_COPIES)[1] for name in runs}
        rounds = [{name: run(name, COPIES) for name in runs} for _ in range(ROUNDS)]
    print(f"{len(texts) * COPIES:,} notes")
    for name in runs:
        seconds, peak = map(median, zip(*(each[name] for each in rounds), strict=True))
        ratios = sorted(each[name][0] / each["checkout"][0] for each in rounds)
        growth = (peak - fewer[name]) / (len(texts) * (COPIES - FEWER_COPIES))
        print(
            f"{name}: {seconds:.1f} s, {median(ratios):.3f} times ({ratios[0]:.3f} to "
            f"{ratios[-1]:.3f}); {peak / 2**20:.1f} MB, growing by {growth:.0f} bytes a note"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
