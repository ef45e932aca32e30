"""Context2vec as a LightningModule."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor

from medsyn.data.contexts import Context, find_contexts
from medsyn.data.corpus.batches import SentenceBatch, casefolded, group_by_length
from medsyn.data.corpus.loader import TrainingData
from medsyn.data.corpus.prepared import Corpus
from medsyn.data.records import Mention
from medsyn.models.common.language import LanguageModel, LanguageSettings
from medsyn.models.context2vec.network import Context2vecNetwork
from medsyn.models.interface import View
from medsyn.models.neural import Vocabularies
from medsyn.models.vectors import Inputs, Vectors, pool_known_words
from medsyn.support.progress import progress

_CONTEXT_LAYER = 1
_NOISE_POWER = 0.75
_GAP = "<GAP>"


class _Slot(NamedTuple):
    """The input of the context encoder for one mention."""

    sentence: tuple[str, ...]
    """The sentence, with one gap token in place of the mention."""
    codes: tuple[str, ...]


class Context2vecSettings(LanguageSettings):
    """The keys of conf/model/context2vec.yaml."""

    input_dim: PositiveInt
    dim: PositiveInt


class Context2vec(LanguageModel):
    """Learns word and context vectors by negative sampling: a context predicts its missing word."""

    name = "context2vec"
    label = "Context2vec"
    code_pooling = "avg"
    settings: Context2vecSettings

    def __init__(self, **settings: object) -> None:
        super().__init__()
        self.settings = Context2vecSettings.parse(settings, "model")

    @property
    def views(self) -> Sequence[View]:
        return [View(0, "avg"), View(0, "max"), View(_CONTEXT_LAYER, "avg")]

    def word_counts(self, corpus: Corpus) -> Counter[str]:
        return corpus.folded_word_counts()

    def prepare(self, data: TrainingData) -> None:
        super().prepare(data)
        counts = self.word_counts(data.corpus)
        totals = np.bincount(self.vocabulary.ids(counts), list(counts.values()))
        self.network.noise.copy_(torch.from_numpy(totals**_NOISE_POWER))
        if self.settings.epochs == 0:
            # Training starts the targets at zero, which as a control would rank by tie order.
            torch.nn.init.normal_(self.network.targets)

    def build(self, vocabularies: Vocabularies) -> None:
        super().build(vocabularies)
        settings = self.settings
        self.network = Context2vecNetwork(
            len(self.vocabulary), settings.input_dim, settings.dim, settings.code_dim
        )

    def loss(self, batch: SentenceBatch) -> Tensor:
        return self.word_losses(batch).mean()

    def word_losses(self, batch: SentenceBatch) -> Tensor:
        """Return each word's negative-sampling loss, (words,)."""
        positions = torch.arange(batch.tokens.shape[1], device=self.device)
        words = (positions > 0) & (positions < batch.lengths[:, None] - 1)
        contexts = self._contexts(batch, words)
        # Validation draws the same negatives each time, and leaves training's randomness alone.
        generator = None if self.training else torch.Generator(self.device).manual_seed(0)
        negatives = self.network.noise.multinomial(
            len(contexts) * self.settings.negatives, replacement=True, generator=generator
        )
        targets = self._ids(batch)[words]
        return self.network.losses(contexts, targets, negatives.view(len(contexts), -1))

    def inputs_of(self, view: View) -> Inputs:
        return "anything" if view.layer == _CONTEXT_LAYER else "words"

    def embed(self, mentions: Sequence[Mention], view: View) -> Vectors:
        """Layer 0 pools the words' target vectors. Layer 1 encodes the sentence around them."""
        layer, pooling = self.view(*view)
        contexts = find_contexts(mentions)
        if layer == _CONTEXT_LAYER:
            with self.inference():
                return self._embed_slots(list(map(self._slot, mentions, contexts)))
        ids = (self.vocabulary.ids(map(str.casefold, c.mention_words)) for c in contexts)
        rows = [[row for row in each if row != self.vocabulary.unknown_id] for each in ids]
        return pool_known_words(self.network.targets.numpy(force=True), rows, pooling)

    def _embed_slots(self, slots: list[_Slot]) -> Vectors:
        distinct = sorted(set(slots))  # so that equal contexts are computed once, and tie
        vectors = np.empty((len(distinct), self.settings.dim), dtype=np.float32)
        lengths = np.array([len(slot.sentence) for slot in distinct], dtype=np.int64)
        groups = group_by_length(lengths, self.settings.batch_tokens)
        for group in progress(groups, "Embedding", "batches"):
            sentences, codes = zip(*(distinct[index] for index in group), strict=True)
            batch = SentenceBatch.of(sentences, codes).to(self.device)
            contexts = self._contexts(batch, batch.tokens == batch.words.index(_GAP))
            vectors[group] = contexts.float().numpy(force=True)
        rows = {slot: row for row, slot in enumerate(distinct)}
        return vectors[[rows[slot] for slot in slots]]

    def _slot(self, mention: Mention, context: Context) -> _Slot:
        """Replace everything from the mention's first word to its last with one gap."""
        words, first, last = context.sentence, context.positions[0], context.positions[-1]
        codes = mention.note.codes if self.reads_codes else ()
        return _Slot((*words[:first], _GAP, *words[last + 1 :]), codes)

    def _contexts(self, batch: SentenceBatch, slots: Tensor) -> Tensor:
        codes = self.note_codes(batch.codes)
        contexts: Tensor = self.network(self._ids(batch), batch.lengths, codes, slots)
        return contexts

    def _ids(self, batch: SentenceBatch) -> Tensor:
        ids = self.vocabulary.ids(casefolded(batch.words))
        return torch.tensor(ids, device=self.device)[batch.tokens]
