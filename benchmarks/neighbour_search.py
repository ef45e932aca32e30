"""How many of the exact search's synonyms the clustered one keeps. Usage: neighbour_search.py INDEX

For a sample of lemmas, the index's judge gives its first stage to the neighbours from each search.
It counts only the pairs that neighbours propose, though vocabularies and spelling find many again.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from medsyn.lexicon.scoring.candidates import distinct, near_pairs
from medsyn.lexicon.scoring.features.pairs import PairFeatures
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.table_file import load_table
from medsyn.lexicon.table import neighbours
from medsyn.lexicon.table.lemmas import Lemmas

QUERIES = 10_000


def main(index: Path) -> None:
    judge, table, *_ = load_table(folder.current_build(index) / folder.JUDGE)
    table = replace(table, lemmas=Lemmas(list(table.lemmas.rows)))
    queries = np.random.default_rng(0).choice(np.flatnonzero(table.lemmas.notes), QUERIES)
    neighbours.EXACT_UP_TO = 0
    clustered = distinct(near_pairs(replace(table), queries), table.lemmas)
    neighbours.EXACT_UP_TO = len(table.lemmas)
    exact = distinct(near_pairs(table, queries), table.lemmas)
    accepted = exact[judge.first.logits(PairFeatures(table)(exact)) >= 0]
    kept = np.isin(accepted @ [len(table.lemmas), 1], clustered @ [len(table.lemmas), 1])
    pool = len(table.lemmas.frequent)
    print(f"among {pool:,} frequent lemmas: {kept.sum():,} of {len(kept):,}, {kept.mean():.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
