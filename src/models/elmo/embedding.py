"""Embeds mentions with a BiLM, running only the layers that the requested views need."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch

from medsyn.data.contexts import Context, find_contexts
from medsyn.data.corpus.batches import SENTENCE_END, SENTENCE_START, SentenceBatch, group_by_length
from medsyn.data.records import Mention
from medsyn.models.common.codes import FrozenCodeVectors
from medsyn.models.elmo.bilm import BiLm, PackedBatch
from medsyn.models.interface import View
from medsyn.models.ops.matmul import is_plain_cpu
from medsyn.models.ops.memory import send
from medsyn.models.vectors import Vectors, pool_words
from medsyn.support.progress import progress

_LayerWords = Iterator[tuple[int, int, Vectors]]
"""A layer, a mention's index, and the vectors of its words: (words, features)."""

_Strings = tuple[str, ...]

_LARGER_ON_CPU = 4
"""There a batch holds the gates of one step, where one in training holds those of all."""


@dataclass
class MentionEmbedder:
    """Pools a BiLM's word vectors into mention vectors. Each distinct sentence is run once."""

    bilm: BiLm
    note_codes: FrozenCodeVectors | None
    """None unless the BiLM takes codes as input."""
    batch_tokens: int

    def embed(self, mentions: Sequence[Mention], views: Sequence[View]) -> list[Vectors]:
        """Return one (mentions, features) array for each view, from one pass over each sentence."""
        contexts = find_contexts(mentions)
        codes = [mention.note.codes if self.note_codes else () for mention in mentions]
        results = [np.empty((len(mentions), self.bilm.dim(v.layer)), np.float32) for v in views]
        layers = {view.layer for view in views}
        sources = []
        if contexts and 0 in layers:
            sources.append(self._without_sentences(contexts, codes))
        if contexts and max(layers) > 0:
            sources.append(self._in_sentences(contexts, codes, max(layers)))
        for source in sources:
            for layer, mention, word_vectors in source:
                for view, vectors in zip(views, results, strict=True):
                    if view.layer == layer:
                        vectors[mention] = pool_words(word_vectors, view.pooling)
        return results

    def _without_sentences(self, contexts: list[Context], codes: list[_Strings]) -> _LayerWords:
        """Yield layer 0, which needs no LSTM: it is their input, repeated for each direction."""
        rows = _number({word for context in contexts for word in context.mention_words})
        table = self.bilm.word_encoder(list(rows)).float().numpy(force=True)
        pooled_codes = self.note_codes(codes).numpy(force=True) if self.note_codes else None
        for mention, context in enumerate(contexts):
            inputs = table[[rows[word] for word in context.mention_words]]
            if pooled_codes is not None:
                inputs = np.hstack([inputs, np.tile(pooled_codes[mention], (len(inputs), 1))])
            yield 0, mention, np.hstack([inputs, inputs])

    def _in_sentences(
        self, contexts: list[Context], codes: list[_Strings], depth: int
    ) -> _LayerWords:
        mentions_in: dict[tuple[_Strings, _Strings], list[int]] = defaultdict(list)
        for mention, context in enumerate(contexts):
            mentions_in[context.sentence, codes[mention]].append(mention)
        inputs = sorted(mentions_in)
        for index, layers in self.sentences(inputs, depth):
            for layer in range(1, depth + 1):
                for mention in mentions_in[inputs[index]]:
                    yield layer, mention, layers[layer][list(contexts[mention].positions)]

    def sentences(
        self, inputs: Sequence[tuple[_Strings, _Strings]], depth: int
    ) -> Iterator[tuple[int, list[Vectors]]]:
        """Yield the index of each (sentence, codes) input, with its layers 0 to `depth`.

        Each layer is (words, 2 * projection_dim). Layer 0 leaves out the codes.
        """
        sentences = [sentence for sentence, _ in inputs]
        rows = _number({SENTENCE_START, SENTENCE_END}.union(*sentences))
        table = self.bilm.word_encoder(list(rows))  # (distinct words, projection_dim)
        budget = self.batch_tokens * (_LARGER_ON_CPU if is_plain_cpu(table) else 1)
        groups = group_by_length(np.array(list(map(len, sentences))), budget)
        with self.bilm.frozen(depth):
            for group in progress(groups, "Embedding", "batches"):
                batch = SentenceBatch.of([sentences[index] for index in group])
                packed, words = PackedBatch.of(batch), table[[rows[word] for word in batch.words]]
                codes = self.note_codes([inputs[i][1] for i in group]) if self.note_codes else None
                layers = [
                    torch.embedding(words, send(packed.words, words.device)),
                    *self.bilm(words, packed, codes, depth),
                ]
                ends = (batch.lengths - 2).cumsum(0).tolist()
                arrays = [each.float().numpy(force=True) for each in packed.unpacked(batch, layers)]
                for index, (start, end) in zip(group.tolist(), pairwise([0, *ends]), strict=True):
                    yield index, [array[start:end] for array in arrays]


def _number(words: set[str]) -> dict[str, int]:
    return {word: row for row, word in enumerate(sorted(words))}
