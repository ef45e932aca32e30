"""Writes a result as metrics.json and rankings.jsonl. The second holds patient text."""

import json
from pathlib import Path
from typing import Any

from medsyn.data.gold import GoldPart
from medsyn.eval.ranking import Outcome
from medsyn.eval.scoring import Result
from medsyn.support.progress import progress
from medsyn.support.storage import atomic_text, write_json

METRICS, RANKINGS = "metrics.json", "rankings.jsonl"


def write_result(result: Result, folder: Path, model: str, split: str) -> None:
    """metrics.json comes last, so a folder that has it is finished."""
    remove_result(folder)
    with atomic_text(folder / RANKINGS) as file:
        for part, outcomes in zip(result.parts, result.outcomes, strict=True):
            mentions = _describe_mentions(part)
            for outcome in progress(outcomes, "Writing", "queries"):
                file.write(json.dumps(_row(part, mentions, outcome), ensure_ascii=False) + "\n")
    labels = {"model": model, "split": split, **result.view._asdict()}
    write_json(folder / METRICS, labels | result.figures)


def remove_result(folder: Path) -> None:
    for name in (METRICS, RANKINGS):
        (folder / name).unlink(missing_ok=True)


def _describe_mentions(part: GoldPart) -> list[dict[str, Any]]:
    return [
        {"text": mention.text, "note": mention.note.id, "spans": mention.spans, "concept": concept}
        for mention, concept in zip(part.mentions, part.concepts, strict=True)
    ]


def _row(part: GoldPart, mentions: list[dict[str, Any]], outcome: Outcome) -> dict[str, Any]:
    candidates = zip(outcome.top.mentions.tolist(), outcome.top.scores.tolist(), strict=True)
    return {
        "part": part.name,
        "query": mentions[outcome.query],
        "rank": outcome.rank or None,
        "candidates": [mentions[index] | {"score": round(score, 7)} for index, score in candidates],
    }
