"""Trains the hybrid for a build: the batches and the loss of `medsyn train`, in cheaper steps.

Importing Lightning, and moving the whole table of n-grams at each step, would take most of the
time. The model folder is the same as any other hybrid's.
"""

from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from safetensors.torch import save

from medsyn.data.corpus.prepared import Corpus, write_corpus
from medsyn.data.records import Note
from medsyn.models.hybrid.backbone_copy import copy_backbone
from medsyn.models.hybrid.encoder import Encoder
from medsyn.models.hybrid.pair_batches import PairLoader
from medsyn.models.hybrid.plain_text import PlainText
from medsyn.models.hybrid.settings import HybridSettings
from medsyn.models.hybrid.sparse_steps import SparseSteps
from medsyn.models.hybrid.word_stats import WordStats
from medsyn.models.manifest import FOLDER_FORMAT, Manifest
from medsyn.models.ops.threads import one_thread
from medsyn.support.progress import progress
from medsyn.support.storage import write_bytes, write_json
from medsyn.text.cleaning.version import CLEANER_VERSION


def write_hybrid(notes: Iterable[Note], settings: HybridSettings, seed: int, folder: Path) -> None:
    """Train a hybrid on clean notes, and write it into an empty folder."""
    if settings.backbone:  # first, so that a wrong one fails before the training
        copy_backbone(settings.backbone, folder / "backbone")
    with TemporaryDirectory(dir=folder) as corpus:
        write_corpus(notes, Path(corpus))
        text = PlainText.sample(Corpus(Path(corpus)), settings.max_tokens)
    vocabularies = WordStats.vocabularies_of(text)
    with torch.random.fork_rng(devices=[]):  # which leaves the caller's random numbers alone
        torch.default_generator.manual_seed(seed)
        encoder = Encoder(vocabularies, settings.buckets, settings.dim)
    encoder.usage.count(text)
    with one_thread():
        _fit(encoder, text, settings, seed)

    write_json(folder / "vocabulary.json", vocabularies)
    write_bytes(folder / "weights.safetensors", save(encoder.state_dict(prefix="encoder.")))
    Manifest(
        format=FOLDER_FORMAT,
        model="hybrid",
        settings=settings.model_dump(mode="json"),
        cleaner=CLEANER_VERSION,
        held_out=[],
        layer=0,
        pooling="avg",
        sha256={},
    ).seal(folder)


def _fit(encoder: Encoder, text: PlainText, settings: HybridSettings, seed: int) -> None:
    """Train the encoder, at a rate that warms up and then falls linearly to zero."""
    loader = PairLoader(text, settings.window, settings.batch_pairs, seed)
    steps = min(settings.max_steps, settings.epochs * len(loader))
    batches = islice(chain.from_iterable(map(loader.numbered, range(settings.epochs))), steps)
    training = SparseSteps(encoder, text.words, loader.bracketed, settings.gloss_weight)
    for step, batch in enumerate(progress(batches, "Training", "steps", steps)):
        training.step(batch, settings.learning_rate * settings.linear_rate(step, steps))
