"""Held-out perplexity of ELMo against a Kneser-Ney bigram model with the same vocabulary.

    python benchmarks/perplexity.py CORPORA OUT/model [OUT/training/*/checkpoints/last.ckpt]

The models must have been trained with data=open. Both kinds learn from the same sentences, and
predict the same targets in the test splits' abstracts, in both directions.
"""

import argparse
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import torch
from hydra import compose, initialize_config_module
from kneser_ney import KneserNeyBigram

from medsyn.data.corpus.batches import SENTENCE_END, SENTENCE_START, SentenceLoader
from medsyn.data.corpus.datamodule import NotesDataModule
from medsyn.data.corpus.prepared import Corpus, write_corpus
from medsyn.data.corpus.vocabulary import Vocabulary
from medsyn.data.files import DataFiles
from medsyn.data.gold.splits import read_split
from medsyn.jobs.config import plain
from medsyn.models.elmo.module import Elmo
from medsyn.models.store import load_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        training, held_out = _prepare(arguments.corpora, Path(scratch))
        print(f"{training.num_tokens:,} training tokens, {held_out.num_tokens:,} held out")
        for path in arguments.models:
            model = load_model(path)
            assert isinstance(model, Elmo)
            ours = _elmo_perplexity(model, held_out)
            bigram = _bigram_perplexity(model.vocabulary, training, held_out)
            print(
                f"{path}: {len(model.vocabulary):,} words, ELMo {ours:.1f}, "
                f"Kneser-Ney {bigram:.1f}, ratio {ours / bigram:.2f}"
            )


def _prepare(corpora: Path, scratch: Path) -> tuple[Corpus, Corpus]:
    with initialize_config_module("medsyn.conf", version_base="1.3"):
        config = compose("train", ["data=open"])
    config.data.root = str(corpora)
    files = DataFiles.parse({k: v for k, v in plain(config.data).items() if k != "root"})
    tune, test = (
        [n for part in read_split(files, s) for n in part.notes] for s in ("tune", "test")
    )
    # The third part is the second with sentences removed.
    parts = [part for part in read_split(files, "test") if part.name != "undefined"]
    write_corpus((note for part in parts for note in part.notes), scratch)
    return NotesDataModule(files, tune, test, scratch).corpus, Corpus(scratch)


def _elmo_perplexity(model: Elmo, held_out: Corpus) -> float:
    with model.inference():
        losses = [model.token_losses(batch) for batch in SentenceLoader(held_out, 4096, seed=0)]
    return math.exp(torch.cat(losses, dim=1).double().mean())


def _bigram_perplexity(vocabulary: Vocabulary, training: Corpus, held_out: Corpus) -> float:
    def ids(sentences: Iterable[list[str]], direction: int) -> Iterator[list[int]]:
        for words in sentences:
            yield vocabulary.ids([SENTENCE_START, *words, SENTENCE_END])[::direction]

    losses = []
    for direction in (1, -1):
        bigram = KneserNeyBigram(ids(training, direction), len(vocabulary))
        losses += [loss for words in ids(held_out, direction) for loss in bigram.losses(words)]
    return math.exp(fmean(losses))


if __name__ == "__main__":
    main()
