"""Takes the cost of settling versions: `medsyn cohort` against a checkout that settles none.

Usage: settling.py NOTES.jsonl.gz CHECKOUT, where CHECKOUT is a working tree of 811d8be.

The notes are given ten times over, under ids of their own. The list has six terms, so that reading
is as large a share of the work as it gets. In the second table, every note also has a draft, which
the checkout is spared.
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

COPIES, ROUNDS = 10, 3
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
    texts = [json.loads(line)["text"] for line in lines] * COPIES
    with TemporaryDirectory() as scratch:
        Path(scratch, "terms.txt").write_text("\n".join(TERMS), encoding="utf-8")
        final = write_notes(Path(scratch, "final.csv"), texts, [2])
        drafts = write_notes(Path(scratch, "drafts.csv"), texts, [1, 2])
        runs = {"the checkout": (Path(checkout), final)}
        runs |= {
            name: (Path(__file__).parents[1], path)
            for name, path in (("one version", final), ("two", drafts))
        }
        rounds = [{name: measure(*run) for name, run in runs.items()} for _ in range(ROUNDS)]
    seconds, peak = map(median, zip(*(each["the checkout"] for each in rounds), strict=True))
    print(f"{len(texts):,} notes. The checkout: {seconds:.1f} s, {peak / 2**20:.0f} MB")
    for name in ("one version", "two"):
        ratios = sorted(each[name][0] / each["the checkout"][0] for each in rounds)
        more = (median(each[name][1] for each in rounds) - peak) / len(texts)
        print(
            f"{name}: {median(ratios):.3f} times the time ({ratios[0]:.3f} to {ratios[-1]:.3f}), "
            f"{more:+.0f} bytes a note"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
