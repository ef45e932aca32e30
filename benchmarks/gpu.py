"""ELMo's training speed on a GPU in bf16, beside the same model on cuDNN's LSTM.

    python benchmarks/gpu.py CORPORA [--batch-tokens 7680 30720]

The peer swaps in `nn.LSTM(proj_size)` and keeps the rest. It cannot clip, so it is not ELMo,
and autocast may give cuDNN fp16 in place of bf16.
"""

import argparse
import copy
from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import torch
from bench import Bench, Table, markdown, spread
from measuring import timed
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence
from workload import CASES, notes, optimiser_of, prepared, take_step

from medsyn.data.corpus.batches import SentenceBatch
from medsyn.models.elmo.lstm import ProjectedLstm
from medsyn.models.elmo.module import Elmo
from medsyn.models.elmo.settings import Architecture

_BATCH_TOKENS, _STEPS = (7680, 30720), 40

_Rates = dict[str, list[list[float]]]
"""For each size of batch, medsyn's tokens a second in each round, and the peer's."""


class TorchLstm(ProjectedLstm):
    def __init__(self, sizes: Architecture) -> None:
        nn.Module.__init__(self)
        dim = sizes.projection_dim
        self.own = nn.ModuleList(nn.LSTM(dim, sizes.cell_dim, proj_size=dim) for _ in range(2))

    def forward(
        self, inputs: Tensor, sizes: list[int], words: Tensor | None = None, by_word: bool = False
    ) -> Tensor:
        """A `PackedBatch`'s rows are in the order of a packed sequence."""
        packed = (PackedSequence(rows, torch.tensor(sizes)) for rows in inputs)
        return torch.stack([own(rows)[0].data for own, rows in zip(self.own, packed, strict=True)])


def tokens_a_second(
    model: Elmo, batches: Sequence[SentenceBatch], device: str, rounds: int
) -> list[float]:
    """Return the rate of each pass, after one that compiles the cell and fills the allocator."""
    optimiser, settings = optimiser_of(model.to(device)), model.settings

    def train() -> None:
        for batch in batches:
            with torch.autocast(device, torch.bfloat16, cache_enabled=False):  # as Lightning
                loss = model.loss(batch) * settings.loss_scale
            take_step(loss, optimiser, settings.max_gradient_norm)
        torch.get_device_module(device).synchronize()

    train()
    return [sum(batch.size for batch in batches) / timed(train)[0] for _ in range(rounds)]


def training(bench: Bench) -> Table:
    """The part of figures.py that trains the original size at two sizes of batch."""
    preset, steps = ("laptop", 1) if bench.tiny else ("original", _STEPS)
    work = partial(measure, bench.corpora, _BATCH_TOKENS, steps, preset, "cuda", bench.rounds)
    return _table(bench.gpu_step("gpu-training", work))


def measure(
    corpora: Path, budgets: Sequence[int], steps: int, preset: str, device: str, rounds: int
) -> _Rates:
    """Return medsyn's rates and the peer's, for each size of batch."""
    rates = {}
    with TemporaryDirectory() as cache:
        data = notes(corpora / CASES, Path(cache))
        for budget in budgets:
            model = prepared(data, f"preset={preset}", f"model.batch_tokens={budget}")
            peer = copy.deepcopy(model)
            peer.bilm.lstms = nn.ModuleList(TorchLstm(model.settings) for _ in model.bilm.lstms)
            batches = list(islice(cycle(model.loader(data, seed=0)), steps))
            rates[f"{budget:,}"] = [
                tokens_a_second(each, batches, device, rounds) for each in (model, peer)
            ]
    return rates


def _table(rates: _Rates) -> Table:
    """Format each side's median rate, and their ratio."""
    return [["Tokens in a batch", "medsyn, tokens a second", "With `nn.LSTM`", "Ratio"]] + [
        [
            budget,
            *(f"{median(side):,.0f}" for side in sides),
            spread([ours / theirs for ours, theirs in zip(*sides, strict=True)]),
        ]
        for budget, sides in rates.items()
    ]


def main() -> None:
    """Print the table, without changing the docs."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--batch-tokens", dest="budgets", type=int, nargs="+")
    parser.add_argument("--steps", type=int, default=_STEPS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--preset", default="original")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.set_defaults(budgets=_BATCH_TOKENS)
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("there is no GPU")
    print(markdown(_table(measure(**vars(options)))))


if __name__ == "__main__":
    main()
