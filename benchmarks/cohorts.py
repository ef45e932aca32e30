"""Scores a cohort against cohorts.tsv. Usage: cohorts.py HITS.csv mtsamples|syngp500

HITS.csv is from `medsyn cohort`, with the concepts of examples/cohort/concepts.txt. cohorts.tsv has
each note that holds one of their terms, in syngp500 and in half of mtsamples. It is model-labelled:
does the note say that the patient has the condition, or had it?
"""

import csv
import sys
from pathlib import Path


def main(hits: str, collection: str) -> None:
    with Path(hits).open(encoding="utf-8", newline="") as file:
        found = {(r["concept"], r["note"]) for r in csv.DictReader(file) if r["affirmed"] == "true"}
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as file:
        rows = (row for row in csv.DictReader(file, delimiter="\t") if row["notes"] == collection)
        labels = {(row["concept"], row["note"]): row["affirmed"] == "true" for row in rows}
    for concept in dict.fromkeys(concept for concept, _ in labels):
        notes = {key for key in labels if key[0] == concept}
        true, said = set(filter(labels.get, notes)), found & notes
        print(
            f"{concept}: {len(notes)} notes, {len(said)} called affirmed, {len(true)} true, "
            f"{len(true & said)} both"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
