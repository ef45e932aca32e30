"""`make bench`: medsyn's speed divided by each peer's. docs/speed.md has the method."""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import contests
import torch
from bench import Bench, Table, markdown, spread
from measuring import in_a_new_process, timed
from torch.utils.flop_counter import FlopCounterMode
from workload import CASES, notes, optimiser_of, prepared, train_on

from medsyn.models.ops.matmul import product
from medsyn.support.storage import write_json

CONTESTS = {
    "elmo_embed_small": partial(contests.elmo_embed, "small"),
    "elmo_embed_original": partial(contests.elmo_embed, "original"),
    "elmo_train_laptop": partial(contests.elmo_train, "laptop"),
    "elmo_train_small": partial(contests.elmo_train, "small"),
    "elmo_train_original": partial(contests.elmo_train, "original"),
    "rank": partial(contests.rank),
    "bert_embed": partial(contests.bert_embed),
}
_PEERS = {"elmo": "allennlp 2.10.1", "rank": "faiss `IndexFlatIP`", "bert": "transformers"}
_DAY = 24 * 3600
_HAS_BF16 = any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)


def peers(bench: Bench) -> Table:
    """The part of figures.py that runs every contest."""
    keys = ["elmo_train_small"] if bench.tiny else list(CONTESTS)
    return _table({key: _contest(bench, key) for key in keys})


def study(bench: Bench) -> Table:
    """The part of figures.py that estimates the days of training in the paper's study."""
    elmo = _contest(bench, "elmo_train_small" if bench.tiny else "elmo_train_original")["ours"]
    measure = partial(_context2vec_rate, bench.corpora, 1 if bench.tiny else 10)
    rates = [("ELMo", 4e9, elmo), ("Context2vec", 1.6e9, bench.step("context2vec", measure))]
    return [["Trainings", "Tokens a second", "Time"]] + [
        [f"{name}, {tokens / 1e6:,.0f}M tokens", f"{rate:,.0f}", f"{tokens / rate / _DAY:.0f} days"]
        for name, tokens, rate in rates
    ]


def main() -> None:
    """Run some contests, and print and save their figures without changing the docs."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--only", nargs="+", choices=CONTESTS, default=CONTESTS)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--bf16", action=argparse.BooleanOptionalAction, default=_HAS_BF16)
    options, details = parser.parse_args(), {}
    for key in options.only:
        details[key] = in_a_new_process(measure, key, options.corpora, options.rounds, options.bf16)
        print(key, details[key], flush=True)
    ratios = {key: median(each["ratios"]) for key, each in details.items()}
    write_json(Path("bench.json"), {**ratios, "peak_gflops": peak_gflops(), "details": details})
    print(markdown(_table(details)))


def measure(key: str, corpora: Path, rounds: int, bf16: bool) -> dict[str, Any]:
    """Return each side's median over `rounds`, taken in turns, and the ratio in each round."""
    peak = peak_gflops() / torch.get_num_threads()  # of a thread, since a contest may use fewer
    with TemporaryDirectory() as scratch:
        contest = CONTESTS[key](corpora, Path(scratch))
        runs = [(timed(contest.ours), timed(contest.peer)) for _ in range(rounds)]
        difference = contest.difference(runs[0][0][1], runs[0][1][1])
        if not difference <= contest.tolerance:
            raise SystemExit(f"{key}: the results differ by {difference}.")
        ours, peer = (median(seconds for seconds, _ in side) for side in zip(*runs, strict=True))
        figures = {"ours": contest.size / ours, "peer": contest.size / peer, "unit": contest.unit}
        figures["ratios"] = [theirs / own for (own, _), (theirs, _) in runs]
        flops = flops_of(contest.ours)
        if bf16 and key.startswith("elmo"):
            with torch.autocast("cpu", torch.bfloat16, cache_enabled=False):
                figures["bf16"] = contest.size / timed(contest.ours)[0]
    rates = {"gflops": flops / ours / 1e9, "peak_gflops": peak * torch.get_num_threads()}
    return figures | rates | {"difference": difference, "threads": torch.get_num_threads()}


def _table(details: dict[str, dict[str, Any]]) -> Table:
    """Format each contest's figures, with a column for bf16 if any has one."""
    headings = ["Key", "Peer", "medsyn, a second", "Peer's", "Ratio", "Share of peak", "In bf16"]
    rows = [
        [
            f"`{key}`",
            _PEERS[key.split("_")[0]],
            f"{each['ours']:,.0f} {each['unit']}",
            f"{each['peer']:,.0f}",
            spread(each["ratios"]),
            f"{each['gflops'] / each['peak_gflops']:.0%} of {each['peak_gflops']:.0f} GFLOP/s",
            f"{each['bf16']:,.0f}" if "bf16" in each else "",
        ]
        for key, each in details.items()
    ]
    return [row[: None if any(row[-1] for row in rows) else -1] for row in [headings, *rows]]


def _contest(bench: Bench, key: str) -> dict[str, Any]:
    """Return a contest's figures, from a process of its own, with which a peer's threads end."""
    work = partial(in_a_new_process, measure, key, bench.corpora, bench.rounds, _HAS_BF16)
    return bench.step(f"{key}-{bench.rounds}-rounds", work)


def _context2vec_rate(corpora: Path, steps: int) -> float:
    """Return the tokens a second of training at the original size, after a first step."""
    with TemporaryDirectory() as scratch:
        data = notes(corpora / CASES, Path(scratch))
        model = prepared(data, "model=context2vec", "preset=original")
        optimiser, batches = optimiser_of(model), list(islice(model.loader(data, seed=0), steps))
    train_on(model, optimiser, batches[:1])
    seconds, _ = timed(partial(train_on, model, optimiser, batches))
    return float(sum(batch.size for batch in batches) / seconds)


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
