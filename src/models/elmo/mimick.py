"""ELMo's word encoder alone, trained to give Word2vec's vector for a word from its spelling.

The method is that of Pinter et al. 2017. A language model needs hundreds of millions of tokens to
teach a character encoder what words mean. Skip-gram learns that from a few million, and the encoder
copies it in minutes. It keeps its sense of spelling, since it cannot copy every word exactly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor
from torch.nn import functional

from medsyn.data.contexts import find_contexts
from medsyn.data.corpus.loader import Loader, StepBatch, TrainingData
from medsyn.data.records import Mention
from medsyn.models.elmo.settings import EncoderArchitecture
from medsyn.models.elmo.word_encoder import WordEncoder
from medsyn.models.interface import POOLINGS, Model, View
from medsyn.models.neural import NeuralModel, NeuralSettings, Vocabularies
from medsyn.models.ops.matmul import bfloat16_if_quick
from medsyn.models.postprocessing import Affine
from medsyn.models.vectors import Inputs, Vectors, pool_known_words
from medsyn.models.word2vec import Word2vec
from medsyn.support.errors import UserError

_HALF_WEIGHT_AT = 3e-3  # the frequency of a word whose vector is half as long as a rare word's
_MOST_COUNTED = 1000  # occurrences, past which a word is practised no more often


class MimickSettings(EncoderArchitecture, NeuralSettings):
    """The keys of conf/model/mimick.yaml."""

    lowercase: bool
    max_vocabulary: PositiveInt
    batch_words: PositiveInt
    bfloat16: bool = False


@dataclass
class WordBatch:
    """Words to practise, as rows of the vocabulary."""

    rows: list[int]

    @property
    def size(self) -> int:
        """The number of words."""
        return len(self.rows)


class WordLoader(Loader[WordBatch]):
    """Shuffled batches of words. An epoch has each as often as the square root of its count."""

    def __init__(self, counts: Sequence[int], batch_words: int, seed: int) -> None:
        """List each row of the vocabulary as often as an epoch practises it."""
        repeats = np.ceil(np.sqrt(np.minimum(counts, _MOST_COUNTED))).astype(np.int64)
        self._rows = np.repeat(np.arange(len(counts)), repeats)
        self._batch_words, self._seed = batch_words, seed

    def __len__(self) -> int:
        """Return the number of batches in an epoch."""
        return -(-len(self._rows) // self._batch_words)

    def batches(self, epoch: int, start: int = 0, stride: int = 1) -> Iterator[WordBatch]:
        """Yield every `stride`-th batch of an epoch, beginning with batch `start`."""
        rows = np.random.default_rng([self._seed, epoch]).permutation(self._rows)
        for first in range(0, len(rows), self._batch_words)[start::stride]:
            yield WordBatch(rows[first : first + self._batch_words].tolist())


class Mimick(NeuralModel):
    """Embeds a mention by pooling its words' encodings. It is ELMo's warm start.

    `word2vec` is a trained model's folder, or an untrained Word2vec that the job trains first.
    """

    name = "mimick"
    label = "Word encoder from Word2vec"
    settings: MimickSettings
    targets: Tensor
    """(words, projection_dim): the vectors to copy."""
    moves_batches = False
    training_settings = NeuralModel.training_settings | {"batch_words", "bfloat16"}

    def __init__(self, word2vec: Model | str | None = None, **settings: object) -> None:
        """Parse the settings, and record the Word2vec as a prerequisite."""
        super().__init__()
        self.settings = MimickSettings.parse(settings, "model")
        self.require("word2vec", word2vec)
        self._teacher: Word2vec | None = None

    @property
    def views(self) -> Sequence[View]:
        """The one layer, under each pooling."""
        return [View(0, pooling) for pooling in POOLINGS]

    def adopt(self, trained: Sequence[Model]) -> None:
        """Take a trained Word2vec of the encoder's size as the teacher. Refuse any other model."""
        [prerequisite], dim = trained, self.settings.projection_dim
        if not isinstance(prerequisite, Word2vec) or prerequisite.settings.dim != dim:
            raise UserError(f"The word encoder copies a Word2vec of {dim} dimensions. Name one.")
        self._teacher = prerequisite

    def prepare(self, data: TrainingData) -> None:
        """Choose the commonest of Word2vec's words, and make their targets from its vectors.

        Numbers are left out, since their spelling does not tell what they stand near.
        """
        if self._teacher is None:
            raise UserError("Set model.word2vec to the folder of a trained Word2vec, or leave it.")
        counts, known = data.corpus.counts(self.settings.lowercase), self._teacher.words
        words = [word for word in known if counts.get(word) and not any(map(str.isdigit, word))]
        words = sorted(words, key=lambda word: -counts[word])[: self.settings.max_vocabulary]
        if not words:
            raise UserError("Word2vec knows no word of these notes. Train it on data.notes.")
        frequencies = np.array([counts[word] for word in words]) / data.corpus.num_tokens
        self.build({"words": words})
        self.targets.copy_(_targets(self._teacher.word_vectors(words), frequencies))
        self._teacher = None  # so that it is not sent to other ranks

    def build(self, vocabularies: Vocabularies) -> None:
        """Create the word encoder, and an empty table of targets."""
        super().build(vocabularies)
        self.word_encoder = WordEncoder(self.settings, self.settings.lowercase)
        shape = len(vocabularies["words"]), self.settings.projection_dim
        self.register_buffer("targets", torch.zeros(shape))

    def loader(self, data: TrainingData, seed: int) -> WordLoader:
        """Return a loader of the vocabulary's words that occur in the data."""
        counts = data.corpus.counts(self.settings.lowercase)
        own = [counts.get(word, 0) for word in self.vocabularies["words"]]
        return WordLoader(own, self.settings.batch_words, seed)

    def loss(self, batch: WordBatch) -> Tensor:
        """Return the mean squared error of the words' encodings."""
        words = self.vocabularies["words"]
        encoded = self.word_encoder([words[row] for row in batch.rows])
        return functional.mse_loss(encoded.float(), self.targets[batch.rows])

    def training_step(self, step_batch: StepBatch) -> Tensor:
        """Return the step's training loss, in bfloat16 if the settings and the processor allow."""
        with bfloat16_if_quick(self.settings.bfloat16):
            return super().training_step(step_batch)

    def inputs_of(self, view: View) -> Inputs:
        """Say that a mention's vector depends on its words alone."""
        return "words"

    def embed(self, mentions: Sequence[Mention], view: View) -> Vectors:
        """Pool the encodings of each mention's words."""
        phrases = [context.mention_words for context in find_contexts(mentions)]
        if not (words := sorted({word for phrase in phrases for word in phrase})):
            return np.zeros((len(mentions), self.settings.projection_dim), dtype=np.float32)
        with self.inference():
            table = self.word_encoder(words).float().numpy(force=True)
        rows = {word: row for row, word in enumerate(words)}
        return pool_known_words(table, [[rows[w] for w in each] for each in phrases], view.pooling)


def _targets(vectors: Vectors, frequencies: np.ndarray) -> Tensor:
    """Whiten Word2vec's vectors, and give each a length by its word's rarity.

    A mean of them then counts "of" and "the" for little (Arora et al. 2017). A rare word's features
    have a variance of 1, which suits the LSTMs that will read them.
    """
    directions = functional.normalize(torch.tensor(Affine.fit(vectors, "whiten").apply(vectors)))
    weights = torch.tensor(_HALF_WEIGHT_AT / (_HALF_WEIGHT_AT + frequencies))
    targets: Tensor = directions * weights[:, None] * vectors.shape[1] ** 0.5
    return targets
