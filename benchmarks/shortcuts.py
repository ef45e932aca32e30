"""The parts of figures.py that measure what an update and the clustered search lose."""

import random
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from bench import Bench, Table
from build_notes import files_of
from builds import build, index_of, run_build, run_update, store_of
from measuring import in_a_new_process

from medsyn.lexicon.records import LIKELY
from medsyn.lexicon.scoring.candidates import distinct, near_pairs
from medsyn.lexicon.scoring.features.pairs import PairFeatures
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.table_file import load_table
from medsyn.lexicon.table import neighbours as search
from medsyn.lexicon.table.lemmas import Lemmas

_ADDED, _QUERIES = 0.08, 10_000


def agreement(bench: Bench) -> Table:
    """Compare the new terms' likely synonyms after an update, and after judging everything."""

    def measure() -> list[int]:
        """Build from most notes, add the others in both ways, and count the synonyms."""
        notes = files_of(bench, "mtsamples")[0].read_bytes().splitlines(keepends=True)
        random.Random(0).shuffle(notes)
        added, rest = bench.work / "added.jsonl", bench.work / "rest.jsonl"
        added.write_bytes(b"".join(notes[: round(_ADDED * len(notes))]))
        rest.write_bytes(b"".join(notes[round(_ADDED * len(notes)) :]))
        run_build(bench, [rest], before := index_of(bench, "rest"))
        found = []
        for judge_all in (True, False):
            run_update(before, added, after := index_of(bench, "updated"), judge_all)
            found.append(_new_synonyms(before, after))
        return [len(found[0]), len(found[0] & found[1]), len(found[1] - found[0])]

    counts = [f"{count:,}" for count in bench.step("agreement", measure)]
    return [["Judging everything gives", "Of those, the update gives", "And others"], counts]


def neighbours(bench: Bench) -> Table:
    """Compare the clustered search for neighbours with the exact one, in the largest index."""
    build(bench, "ten-times")
    measure = partial(in_a_new_process, _pairs_kept, index_of(bench, "ten-times"))
    lemmas, accepted, kept = bench.step("neighbours", measure)
    share = f"{kept / max(accepted, 1):.1%}"
    return [["Frequent lemmas", "Pairs that the clustered search finds"], [f"{lemmas:,}", share]]


def _new_synonyms(before: Path, after: Path) -> set[tuple[str, str]]:
    """Return each term that only the later index has, with each of its likely synonyms."""
    known, store = {term.key for term in store_of(before).terms()}, store_of(after)
    return {
        (term.key, store.sense(link.target).term.key)
        for term in store.terms()
        if term.key not in known
        for sense in store.senses_of(term)
        for link in store.links(sense)
        if link.why.is_synonym and link.score >= LIKELY
    }


def _pairs_kept(index: Path) -> tuple[int, int, int]:
    """Count the frequent lemmas, the exact search's accepted pairs, and those that clusters find.

    For a sample of lemmas, the judge gives its first stage to the exact search's neighbours.
    """
    judge, table, *_ = load_table(folder.current_build(index) / folder.JUDGE)
    table = replace(table, lemmas=Lemmas(list(table.lemmas.rows)))
    queries = np.random.default_rng(0).choice(np.flatnonzero(table.lemmas.notes), _QUERIES)
    search.EXACT_UP_TO = 0
    clustered = distinct(near_pairs(replace(table), queries), table.lemmas)
    search.EXACT_UP_TO = len(table.lemmas)
    exact = distinct(near_pairs(table, queries), table.lemmas)
    accepted = exact[judge.first.logits(PairFeatures(table)(exact)) >= 0]
    kept = np.isin(accepted @ [len(table.lemmas), 1], clustered @ [len(table.lemmas), 1])
    return len(table.lemmas.frequent), len(kept), int(kept.sum())
