"""The Word2vec baseline: gensim's skip-gram with negative sampling, pooled over a mention."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import gensim
import numpy as np
from pydantic import NonNegativeInt, PositiveInt
from safetensors.numpy import load_file, save, save_file

from medsyn.data.contexts import find_contexts
from medsyn.data.corpus.prepared import Corpus
from medsyn.data.records import Mention
from medsyn.models.interface import POOLINGS, SelfTrainingModel, View
from medsyn.models.vectors import Inputs, VectorModel, Vectors, pool_known_words
from medsyn.support.errors import UserError
from medsyn.support.progress import progress
from medsyn.support.settings import Settings
from medsyn.support.storage import read_json, write_bytes, write_json

log = logging.getLogger(__name__)

# A word more frequent than about this is skipped at random. The first is gensim's default, and the
# last is Mikolov et al.'s for a billion words.
_THRESHOLDS = np.geomspace(1e-3, 1e-5, 21).tolist()


class Word2vecSettings(Settings):
    """The keys of conf/model/word2vec.yaml."""

    dim: PositiveInt
    window: PositiveInt
    negatives: PositiveInt
    min_count: PositiveInt
    epochs: NonNegativeInt
    max_tokens: PositiveInt | None = None
    lowercase: bool
    workers: PositiveInt


class Word2vec(VectorModel, SelfTrainingModel):
    """Embeds a mention by pooling the skip-gram vectors of its known words."""

    name = "word2vec"
    label = "Word2vec"
    settings: Word2vecSettings
    training_settings = frozenset({"window", "negatives", "epochs", "max_tokens", "workers"})

    def __init__(self, **settings: object) -> None:
        """Parse the settings, and start with an empty vocabulary."""
        self.settings = Word2vecSettings.parse(settings, "model")
        self._ids: dict[str, int] = {}
        self._vectors: Vectors = np.zeros((0, self.settings.dim), dtype=np.float32)

    @property
    def views(self) -> Sequence[View]:
        """The one layer, under each pooling."""
        return [View(0, pooling) for pooling in POOLINGS]

    def fit(self, corpus: Corpus, seed: int) -> None:
        """Train skip-gram vectors on the corpus with gensim.

        A continued model keeps its vocabulary, and starts from its word vectors.
        """
        settings = self.settings
        counts = corpus.counts(settings.lowercase)
        if self.started_from:
            counts = {word: counts.get(word, 1) for word in self._ids}
        elif max(counts.values()) < settings.min_count:
            raise UserError(
                f"No word occurs {settings.min_count} times in the training notes. "
                "Add notes, or lower model.min_count."
            )
        min_count = 1 if self.started_from else settings.min_count
        trainer = gensim.models.Word2Vec(
            sg=1,
            vector_size=settings.dim,
            window=settings.window,
            negative=settings.negatives,
            min_count=min_count,
            sample=self._threshold([count for count in counts.values() if count >= min_count]),
            workers=settings.workers,
            seed=seed,
        )
        trainer.build_vocab_from_freq(counts)
        if self.started_from:  # only the word vectors were saved: the contexts' start at zero
            trainer.wv.vectors[:] = self._vectors[[self._ids[w] for w in trainer.wv.index_to_key]]
        self._train(trainer, corpus, seed)
        self._ids = self._ids if self.started_from else dict(trainer.wv.key_to_index)
        self._vectors = trainer.wv[list(self._ids)]

    @property
    def words(self) -> list[str]:
        """The words that have vectors."""
        return list(self._ids)

    def word_vectors(self, words: Sequence[str]) -> Vectors:
        """Return the vector of each of some of `words`, (words, dim)."""
        return self._vectors[[self._ids[word] for word in words]]

    def inputs_of(self, view: View) -> Inputs:
        """Say that a mention's vector depends on its words alone."""
        return "words"

    def embed(self, mentions: Sequence[Mention], view: View) -> Vectors:
        """Pool the vectors of each mention's known words. A mention with none gets zeros."""
        keys = (map(self._fold_case, context.mention_words) for context in find_contexts(mentions))
        rows = [[self._ids[key] for key in each if key in self._ids] for each in keys]
        return pool_known_words(self._vectors, rows, view.pooling)

    def save_state(self, folder: Path) -> None:
        """Write the vocabulary and the word vectors into `folder`."""
        write_json(folder / "vocabulary.json", sorted(self._ids, key=self._ids.__getitem__))
        save_file({"vectors": self._vectors}, folder / "weights.safetensors")

    def load_state(self, folder: Path) -> None:
        """Read the vocabulary and the word vectors from `folder`."""
        self._ids = {word: row for row, word in enumerate(read_json(folder / "vocabulary.json"))}
        self._vectors = load_file(folder / "weights.safetensors")["vectors"]

    def _threshold(self, counts: Sequence[int]) -> float:
        """Return the mildest subsampling of frequent words that keeps within `max_tokens`.

        If none does, that is the strongest. Rare words lose nothing by it, as they would with fewer
        epochs.
        """
        most, epochs = self.settings.max_tokens or np.inf, self.settings.epochs
        fitting = (each for each in _THRESHOLDS if epochs * tokens_kept(counts, each) <= most)
        return float(next(fitting, _THRESHOLDS[-1]))

    def _train(self, trainer: gensim.models.Word2Vec, corpus: Corpus, seed: int) -> None:
        """Run the epochs that are left after the last checkpoint, and write one after each."""
        checkpoint = self.checkpoints / "last.safetensors" if self.checkpoints else None
        tables, done = {"words": trainer.wv.vectors, "contexts": trainer.syn1neg}, 0
        if checkpoint and checkpoint.exists():
            log.info("Resuming from %s", checkpoint)
            saved = load_file(checkpoint)
            done = saved["epochs"].item()
            for name, table in tables.items():
                table[:] = saved[name]
        rates = np.linspace(trainer.alpha, trainer.min_alpha, self.settings.epochs + 1).tolist()
        for epoch in range(done, self.settings.epochs):
            trainer.random = np.random.RandomState([seed, epoch])
            trainer.train(
                Sentences(corpus, self._fold_case),
                total_examples=len(corpus),
                epochs=1,
                start_alpha=rates[epoch],
                end_alpha=rates[epoch + 1],
            )
            if checkpoint:
                write_bytes(checkpoint, save(tables | {"epochs": np.array([epoch + 1])}))

    def _fold_case(self, word: str) -> str:
        """Return the word case-folded if the model ignores case, and else as it is."""
        return word.casefold() if self.settings.lowercase else word


def tokens_kept(counts: Sequence[int], threshold: float) -> float:
    """Return how many tokens of an epoch gensim is expected to keep at a subsampling threshold."""
    each, level = np.asarray(counts), threshold * sum(counts)
    return float(np.minimum(each, np.sqrt(each * level) + level).sum())


@dataclass
class Sentences:
    """The corpus as an iterable of word lists, which gensim restarts for each epoch."""

    corpus: Corpus
    key: Callable[[str], str]

    def __iter__(self) -> Iterator[list[str]]:
        """Yield each sentence of the corpus as a list of vocabulary keys, with a progress bar."""
        for sentence in progress(self.corpus, "Word2vec epoch", "sentences"):
            yield [self.key(word) for word in sentence]
