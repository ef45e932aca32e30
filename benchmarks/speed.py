"""`make bench`: medsyn's speed divided by each peer's. docs/speed.md has the method."""

import argparse
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import contests
import torch
from measuring import in_a_new_process, timed
from torch.utils.flop_counter import FlopCounterMode

from medsyn.models.ops.matmul import product
from medsyn.support.storage import write_json
from medsyn.support.terminal import print_table

CONTESTS = {
    "elmo_embed_small": partial(contests.elmo_embed, "small"),
    "elmo_embed_original": partial(contests.elmo_embed, "original"),
    "elmo_train_small": partial(contests.elmo_train, "small"),
    "elmo_train_original": partial(contests.elmo_train, "original"),
    "rank": partial(contests.rank),
    "bert_embed": partial(contests.bert_embed),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--only", nargs="+", choices=CONTESTS, default=CONTESTS)
    parser.add_argument("--rounds", type=int, default=5)
    has_bf16 = any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)
    parser.add_argument("--bf16", action=argparse.BooleanOptionalAction, default=has_bf16)
    options = parser.parse_args()
    peak, details = peak_gflops(), {}
    for key in options.only:
        # Apart, so that a peer's threads end with their contest.
        details[key] = in_a_new_process(measure, key, options.corpora, options.rounds, options.bf16)
        print(key, json.dumps(details[key]), flush=True)
    ratios = {key: median(each["ratios"]) for key, each in details.items()}
    rows = [
        [
            key,
            f"{each['ours']:,.0f} {each['unit']}",
            f"{each['peer']:,.0f}",
            f"{ratios[key]:.2f} ({min(each['ratios']):.2f} to {max(each['ratios']):.2f})",
            f"{each['gflops'] / peak * torch.get_num_threads() / each['threads']:.0%}",
            f"{each['bf16']:,.0f}" if "bf16" in each else "not run",
        ]
        for key, each in details.items()
    ]
    title = f"A second, on {torch.get_num_threads()} threads with a peak of {peak:.0f} GFLOP/s"
    print_table(title, ["key", "medsyn", "peer", "ratio", "of peak", "medsyn, bf16"], rows)
    write_json(Path("bench.json"), {**ratios, "peak_gflops": peak, "details": details})


def measure(key: str, corpora: Path, rounds: int, bf16: bool) -> dict[str, Any]:
    """Each side's median over `rounds`, taken in turns, and the ratio in each round."""
    with TemporaryDirectory() as scratch:
        contest = CONTESTS[key](corpora, Path(scratch))
        runs = [(timed(contest.ours), timed(contest.peer)) for _ in range(rounds)]
        difference = contest.difference(runs[0][0][1], runs[0][1][1])
        if not difference <= contest.tolerance:
            raise SystemExit(f"{key}: the results differ by {difference}.")
        ours, peer = (median(seconds for seconds, _ in side) for side in zip(*runs, strict=True))
        figures = {"ours": contest.size / ours, "peer": contest.size / peer, "unit": contest.unit}
        figures["ratios"] = [theirs / own for (own, _), (theirs, _) in runs]
        figures["threads"] = torch.get_num_threads()
        flops = flops_of(contest.ours)
        if bf16 and key.startswith("elmo"):
            with torch.autocast("cpu", torch.bfloat16, cache_enabled=False):
                figures["bf16"] = contest.size / timed(contest.ours)[0]
    return figures | {"gflops": flops / ours / 1e9, "difference": difference}


def flops_of(work: Callable[[], object]) -> int:
    """Of its products. With three threads none goes to another thread or to NumPy, out of sight."""
    ways = torch.ops.mkldnn._linear_pointwise, torch.ops.mkldnn._convolution_pointwise
    threads, formulas = torch.get_num_threads(), dict.fromkeys(ways, _flops_of_linear)
    torch.set_num_threads(3)
    with FlopCounterMode(display=False, custom_mapping=formulas) as counter:
        work()
    torch.set_num_threads(threads)
    return int(counter.get_total_flops())


def peak_gflops() -> float:
    """The quickest float32 product of two 1,920-square matrices, by any of torch's routes."""
    square = torch.randn(1920, 1920)
    ways = [
        partial(way, square, other) for way in (torch.mm, product) for other in (square, square.T)
    ]
    return 2 * 1920**3 / min(timed(way)[0] for way in 10 * ways) / 1e9


def _flops_of_linear(rows: torch.Size, weight: torch.Size, *others: object, **named: object) -> int:
    return 2 * rows.numel() * weight[0]


if __name__ == "__main__":
    main()
