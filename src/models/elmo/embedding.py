"""Embeds mentions with a BiLM, running only the layers that the requested views need."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import torch

from medsyn.data.contexts import Context, find_contexts
from medsyn.data.corpus.batches import SENTENCE_END, SENTENCE_START, SentenceBatch, group_by_length
from medsyn.data.records import Mention
from medsyn.models.common.codes import FrozenCodeVectors
from medsyn.models.elmo.bilm import BiLm, PackedBatch
from medsyn.models.interface import View
from medsyn.models.ops.matmul import is_plain_cpu
from medsyn.models.ops.memory import to_device
from medsyn.models.vectors import Vectors, pool_words
from medsyn.support.progress import progress

_WordVectors = Iterator[tuple[int, int, Vectors]]
"""A layer, a mention's index, and the vectors of its words: (words, features)."""

_Strings = tuple[str, ...]

_LARGER_ON_CPU = 4
"""How much larger a CPU batch may be than in training: it holds only one step's gates."""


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
            sources.append(self._layer_0(contexts, codes))
        if contexts and max(layers) > 0:
            sources.append(self._upper_layers(contexts, codes, max(layers)))
        for layer, mention, word_vectors in chain(*sources):
            for view, vectors in zip(views, results, strict=True):
                if view.layer == layer:
                    vectors[mention] = pool_words(word_vectors, view.pooling)
        return results

    def _layer_0(self, contexts: list[Context], codes: list[_Strings]) -> _WordVectors:
        """Yield the layer 0 vectors of each mention's words, which need no LSTM and no sentence.

        They are the LSTMs' input, repeated for each direction.
        """
        rows = _number_words({word for context in contexts for word in context.mention_words})
        table = self.bilm.word_encoder(list(rows)).float().numpy(force=True)
        pooled_codes = self.note_codes(codes).numpy(force=True) if self.note_codes else None
        for mention, context in enumerate(contexts):
            inputs = table[[rows[word] for word in context.mention_words]]
            if pooled_codes is not None:
                inputs = np.hstack([inputs, np.tile(pooled_codes[mention], (len(inputs), 1))])
            yield 0, mention, np.hstack([inputs, inputs])

    def _upper_layers(
        self, contexts: list[Context], codes: list[_Strings], depth: int
    ) -> _WordVectors:
        """Yield the vectors of each mention's words at layers 1 to `depth`, read in its sentence.

        Each distinct pair of a sentence and codes is run once.
        """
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
        """Run the BiLM over (sentence, codes) inputs, and yield each one's index and word vectors.

        There is an array for each of layers 0 to `depth`, (words, 2 * projection_dim). Layer 0
        leaves out the codes.
        """
        sentences = [sentence for sentence, _ in inputs]
        rows = _number_words({SENTENCE_START, SENTENCE_END}.union(*sentences))
        table = self.bilm.word_encoder(list(rows))  # (distinct words, projection_dim)
        budget = self.batch_tokens * (_LARGER_ON_CPU if is_plain_cpu(table) else 1)
        groups = group_by_length(np.array(list(map(len, sentences))), budget)
        with self.bilm.frozen(depth):
            for group in progress(groups, "Embedding", "batches"):
                batch = SentenceBatch.of([sentences[index] for index in group])
                packed, words = PackedBatch.of(batch), table[[rows[word] for word in batch.words]]
                codes = self.note_codes([inputs[i][1] for i in group]) if self.note_codes else None
                layer_0 = torch.embedding(words, to_device(packed.words, words.device))
                layers = [layer_0, *self.bilm(words, packed, codes, depth)]
                ends = (batch.lengths - 2).cumsum(0).tolist()
                arrays = [each.float().numpy(force=True) for each in packed.unpacked(batch, layers)]
                for index, (start, end) in zip(group.tolist(), pairwise([0, *ends]), strict=True):
                    yield index, [array[start:end] for array in arrays]


def _number_words(words: set[str]) -> dict[str, int]:
    """Map each word to its position in sorted order."""
    return {word: row for row, word in enumerate(sorted(words))}
