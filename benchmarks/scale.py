"""The part of figures.py for memory at scale, the cost of loading, and the time to `--help`."""

import gzip
import json
from collections import deque
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from bench import Bench, Table
from measuring import COMMAND, Usage, in_a_new_process, peak_gigabytes, run, timed
from workload import CASES, configured, notes, optimiser_of, prepared, train_on

from medsyn.data.corpus.loader import Batch
from medsyn.data.corpus.training_notes import TrainingNotes
from medsyn.data.files import DataFiles
from medsyn.data.readers.documents import ReadStats
from medsyn.models.word2vec import Sentences

_MENTIONS_OF_A_STRING, _MENTIONS_IN_A_NOTE, _STRINGS_OF_A_CONCEPT = 10, 50, 5
_NEURAL = (
    *("elmo", "elmo_med2vec_in", "elmo_med2vec_out"),
    *("context2vec", "context2vec_med2vec", "med2vec", "hybrid"),
)


def at_scale(bench: Bench) -> Table:
    """Measure an evaluation, training's memory and loading, and `--help`."""
    mentions, preset, steps = (500, "laptop", 1) if bench.tiny else (500_000, "original", 40)
    corpora = bench.corpora
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        used = bench.step("evaluation", partial(_evaluation, corpora, scratch, mentions, preset))
        peaks = bench.step("training-memory", partial(_memory, corpora, scratch, steps))
        shares = bench.step("loading", partial(_loading, corpora, scratch, steps))
    waits = bench.step("help", lambda: [run([COMMAND, "--help"])["seconds"] for _ in range(11)])
    strings, worst = mentions // _MENTIONS_OF_A_STRING, max(shares, key=shares.__getitem__)
    return [
        ["What", "Measured"],
        [
            f"`medsyn evaluate` on {mentions:,} generated mentions of {strings:,} strings",
            f"{used['seconds']:.0f} s, {used['gigabytes']:.2f} GB",
        ],
        *([f"training {what}", f"{peak:.2f} GB"] for what, peak in peaks.items()),
        [f"loading's share of training, at most (`{worst}`)", f"{shares[worst]:.1%}"],
        ["`medsyn --help`", f"{median(waits):.2f} s"],
    ]


def _evaluation(corpora: Path, scratch: Path, mentions: int, preset: str) -> Usage:
    """Return the usage of the whole of `medsyn evaluate`, with an untrained ELMo."""
    counts = notes(corpora / CASES, scratch).corpus.folded_word_counts()
    gold = _write_gold([word for word in counts if word.isalpha()], mentions, scratch / "gold.txt")
    sizes = ("model=elmo", f"preset={preset}", "model.epochs=0", "layer=0", "pooling=avg")
    run([COMMAND, "train", *sizes, f"cache={scratch}", f"out={scratch / 'trained'}"])
    command = [COMMAND, "evaluate", f"checkpoint={scratch / 'trained/model'}", f"cache={scratch}"]
    return run([*command, "data=files", f"data.tune={gold}", f"out={scratch / 'ranked'}"], True)


def _memory(corpora: Path, scratch: Path, steps: int) -> dict[str, float]:
    """Return the peak of training on text-large, and on ten copies with the same vocabulary."""
    once, tenfold = corpora / "text-large", scratch / "tenfold.jsonl.gz"
    with gzip.open(tenfold, "wt", encoding="utf-8", compresslevel=1) as file:
        for note in TrainingNotes(DataFiles.parse({"notes": once}), []).notes(ReadStats()):
            copies = ({"id": f"{note.id}-{copy}", "text": note.text} for copy in range(10))
            file.writelines(json.dumps(copy) + "\n" for copy in copies)
    sizes = {path: notes(path, scratch).corpus.num_tokens for path in (once, tenfold)}
    peak = partial(in_a_new_process, _training_peak)
    return {
        f"`{model}` on {size / 1e6:.3g}M tokens": peak(model, path, scratch, steps)
        for model in ("elmo", "hybrid")
        for path, size in sizes.items()
    }


def _loading(corpora: Path, scratch: Path, steps: int) -> dict[str, float]:
    """Return loading's share of each model's training, with the preset of the shortest steps."""
    data, shares = notes(corpora / "codiesp/train.jsonl.gz", scratch), {}
    for name in _NEURAL:
        model = prepared(data, f"model={name}")
        optimiser, batches = optimiser_of(model), list[Batch]()
        load = timed(partial(batches.extend, islice(model.loader(data, seed=0), steps)))[0]
        shares[name] = load / (load + timed(partial(train_on, model, optimiser, batches))[0])
    word2vec = configured("model=word2vec", "model.epochs=1")
    load = timed(partial(deque, Sentences(data.corpus, str.casefold), 0))[0]
    return shares | {"word2vec": load / timed(partial(word2vec.fit, data.corpus, 0))[0]}


def _training_peak(name: str, path: Path, cache: Path, steps: int) -> float:
    """Return the peak memory of some steps, and of the loading alone for the rest of the epoch."""
    data = notes(path, cache)
    model = prepared(data, f"model={name}", *(["model.warm_start=null"] if name == "elmo" else []))
    batches = iter(model.loader(data, seed=0))
    train_on(model, optimiser_of(model), islice(batches, steps))
    deque(batches, 0)
    return peak_gigabytes()


def _write_gold(words: list[str], mentions: int, path: Path) -> Path:
    """Write PubTator with strings of two words, each at least once and the rest by Zipf's law."""
    random, count = np.random.default_rng(0), mentions // _MENTIONS_OF_A_STRING
    pairs = random.choice(len(words) ** 2, count, replace=False)
    strings = [f"{words[pair // len(words)]} {words[pair % len(words)]}" for pair in pairs]
    chances = 1 / np.arange(1, count + 1)
    repeats = random.choice(count, mentions - count, p=chances / chances.sum())
    drawn = random.permutation(np.concatenate([np.arange(count), repeats]))
    with path.open("w", encoding="utf-8") as file:
        for note, own in enumerate(drawn.reshape(-1, _MENTIONS_IN_A_NOTE).tolist()):
            file.write(f"{note}|t|Note\n{note}|a|{''.join(f'{strings[i]}. ' for i in own)}\n")
            start = len("Note ")
            for index in own:
                end, concept = start + len(strings[index]), index // _STRINGS_OF_A_CONCEPT
                file.write(f"{note}\t{start}\t{end}\t{strings[index]}\tDisease\tC{concept}\n")
                start = end + len(". ")
            file.write("\n")
    return path
