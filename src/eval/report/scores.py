"""The tables of scores: the paper's Tables 1 and 2, the controls, and the tests between systems."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import Any

from medsyn.data.gold.part import GoldPart
from medsyn.eval.report.cells import Cell
from medsyn.eval.report.study import Study
from medsyn.eval.report.table import PValue, ReportTable, Value
from medsyn.eval.significance import bootstrap_interval, z_test

OPTIMISTIC = "†"


def name_of(cell: Cell) -> str:
    """Return the cell's label, with a dagger if its score is optimistic."""
    return cell.label + (f" {OPTIMISTIC}" if cell.record.optimistic else "")


def tuning_table(study: Study) -> ReportTable:
    """Build Table 1: every trained system and view on the tuning split."""
    cells = [cell for cell in study.cells if not cell.record.untrained]
    chosen = {(cell.label, cell.view) for cell in study.chosen}
    return ReportTable(
        "table1",
        "Table 1: every system on the tuning split",
        f"{_describe_sizes(study.tune)} The best of each family is chosen for the test split.",
        [
            _system_columns(cell)
            | _score_columns(cell, study.tune)
            | {"Chosen": "yes" if (cell.label, cell.view) in chosen else ""}
            for cell in cells
        ],
        highlighted={row for row, cell in enumerate(cells) if (cell.label, cell.view) in chosen},
    )


def chosen_table(study: Study) -> ReportTable:
    """Build Table 2: the best of each family, on the test split if there is one."""
    split, parts, cells = study.compared
    rows = []
    for cell in cells:
        row = (
            _system_columns(cell)
            | {"MRR": cell.mrr}
            | _interval_columns(parts, cell.reciprocal_ranks())
        )
        rows.append(row | _score_columns(cell, parts) | {"JW top-1": cell.mean("jw_top1")})
    note = (
        f"{_describe_sizes(parts)} JW is the mean Jaro-Winkler similarity of correct top-1 pairs."
    )
    if not study.test:
        note += " There is no test split, so these figures gain from having been chosen."
    title = f"Table 2: the best of each family on the {split} split"
    return ReportTable("table2", title, note, rows)


def significance_table(study: Study) -> ReportTable:
    """Compare the system with the best tuning MRR against each other chosen system."""
    split, parts, cells = study.compared
    best = max(range(len(cells)), key=lambda index: study.chosen[index].mrr, default=0)
    rows = []
    for (index, part), other in product(enumerate(parts), cells[:best] + cells[best + 1 :]):
        leader = cells[best]
        gains = leader.reciprocal_ranks()[index] - other.reciprocal_ranks()[index]
        row: dict[str, Value] = {"Part": part.name if len(parts) > 1 else None}
        row |= {"Leader": name_of(leader), "Against": name_of(other)}
        row |= {"MRR gain": float(gains.mean())} | _interval_columns([part], [gains])
        for key, heading in (("top1", "Top-1"), ("coverage", "Coverage")):
            ours, theirs = (cell.mean(key, part.name) or 0.0 for cell in (leader, other))
            row[f"{heading} gain"] = ours - theirs
            row[f"{heading} p"] = PValue(z_test(ours, theirs, len(part.queries)))
        rows.append(row)
    return ReportTable(
        "significance",
        f"The leader against the others on the {split} split",
        "The leader has the best tuning MRR. The p-values are from the paper's two-sided z-test, "
        "which takes repeated mentions as independent. The paired bootstrap interval resamples "
        "whole concepts, and is the better guide.",
        rows,
    )


def pairs_table(study: Study) -> ReportTable:
    """Compare every pair of chosen systems by MRR, with a paired bootstrap interval."""
    split, parts, cells = study.compared
    return ReportTable(
        "pairs",
        f"Every pair on the {split} split",
        "The first system's MRR less the second's, with a paired bootstrap interval.",
        [
            {"System": name_of(first), "Against": name_of(second)}
            | _gain_columns(first, second, parts)
            for first, second in combinations(cells, 2)
        ],
        folded=True,
    )


def controls_table(study: Study) -> ReportTable:
    """Compare each system with its untrained control on the tuning split."""
    pairs = [
        (study.with_outcomes(cell), study.with_outcomes(control))
        for control in study.cells
        for cell in study.cells
        if control.view == cell.view and control.record.is_control_of(cell.record)
    ]
    return ReportTable(
        "controls",
        "Untrained controls on the tuning split",
        "Random weights already match spellings, so only the gain over them shows learning.",
        [
            _system_columns(cell)
            | {"MRR": cell.mrr, "Untrained": control.mrr}
            | _gain_columns(cell, control, study.tune)
            for cell, control in pairs
        ],
    )


def _system_columns(cell: Cell) -> dict[str, Value]:
    """Return the columns that name a row's system, layer and pooling."""
    return {"System": name_of(cell), "Layer": cell.view.layer, "Pooling": cell.view.pooling}


def _score_columns(cell: Cell, parts: Sequence[GoldPart]) -> dict[str, Value]:
    """Return a system's columns of MRR, seeds, coverage, top-1, linking and each part's MRR."""
    scores: dict[str, Value] = {
        "MRR": cell.mrr,
        "SD over seeds": cell.mrr_spread,
        "Seeds": len(cell.runs) if len(cell.runs) > 1 else None,
        "Coverage": cell.mean("coverage"),
        "Top-1": cell.mean("top1"),
        "Linking at 1": cell.mean("link_acc1"),
        "Linking at 5": cell.mean("link_acc5"),
    }
    if len(parts) > 1:
        scores |= {f"MRR {part.name}": cell.mean("mrr", part.name) for part in parts}
    return scores


def _gain_columns(first: Cell, second: Cell, parts: Sequence[GoldPart]) -> dict[str, Value]:
    """Return the columns with one system's MRR less another's, and its paired 95% interval."""
    pairs = zip(first.reciprocal_ranks(), second.reciprocal_ranks(), strict=True)
    gains = [ours - theirs for ours, theirs in pairs]
    return {"MRR gain": first.mrr - second.mrr} | _interval_columns(parts, gains)


def _interval_columns(parts: Sequence[GoldPart], values: Sequence[Any]) -> dict[str, Value]:
    """Return the columns with the 95% bootstrap interval of the mean of per-query values."""
    low, high = bootstrap_interval(parts, values)
    return {"95% low": low, "95% high": high}


def _describe_sizes(parts: Sequence[GoldPart]) -> str:
    """Return a sentence that gives the number of queries in each part of a split."""
    if len(parts) == 1:
        return f"{len(parts[0].queries):,} queries."
    sizes = ", ".join(f"{part.name} ({len(part.queries):,} queries)" for part in parts)
    return f"Means over {sizes}."
