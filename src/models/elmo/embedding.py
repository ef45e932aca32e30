"""Mention vectors from a BiLM, doing no more work than the views need."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from medsyn.data.batches import SENTENCE_END, SENTENCE_START, SentenceBatch, group_by_length
from medsyn.data.contexts import Context
from medsyn.models.elmo.bilm import BiLm
from medsyn.models.interface import View
from medsyn.models.vectors import Vectors, pool_words
from medsyn.support.progress import progress

_LayerWords = Iterator[tuple[int, int, Vectors]]
"""A layer, a mention's index, and the vectors of its words: (words, features)."""


def embed_contexts(
    bilm: BiLm, contexts: Sequence[Context], views: Sequence[View], dim: int, batch_tokens: int
) -> list[Vectors]:
    """One (mentions, dim) array for each view, from one pass over each distinct sentence."""
    results = [np.empty((len(contexts), dim), dtype=np.float32) for _ in views]
    layers = {view.layer for view in views}
    sources = []
    if contexts and 0 in layers:
        sources.append(_without_sentences(bilm, contexts))
    if contexts and max(layers) > 0:
        sources.append(_in_sentences(bilm, contexts, max(layers), batch_tokens))
    for source in sources:
        for layer, mention, word_vectors in source:
            for view, vectors in zip(views, results, strict=True):
                if view.layer == layer:
                    vectors[mention] = pool_words(word_vectors, view.pooling)
    return results


def _without_sentences(bilm: BiLm, contexts: Sequence[Context]) -> _LayerWords:
    """Layer 0 is the word encoder's output twice over, so it needs no LSTM."""
    rows = _number({word for context in contexts for word in context.mention_words})
    table = bilm.word_encoder(list(rows)).repeat(1, 2).float().cpu().numpy()
    for mention, context in enumerate(contexts):
        yield 0, mention, table[[rows[word] for word in context.mention_words]]


def _in_sentences(
    bilm: BiLm, contexts: Sequence[Context], depth: int, batch_tokens: int
) -> _LayerWords:
    mentions_in: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for mention, context in enumerate(contexts):
        mentions_in[context.sentence].append(mention)
    sentences = sorted(mentions_in)
    rows = _number({SENTENCE_START, SENTENCE_END}.union(*sentences))
    table = bilm.word_encoder(list(rows))  # (distinct words, projection_dim)

    groups = group_by_length(np.array([len(sentence) for sentence in sentences]), batch_tokens)
    for group in progress(groups, "Embedding", "batches"):
        batch = SentenceBatch.of([sentences[index] for index in group])
        table_rows = torch.tensor([rows[word] for word in batch.words])[batch.tokens]
        output = bilm(table[table_rows.to(table.device)], batch.lengths.to(table.device), depth)
        for layer in range(1, depth + 1):
            after_start = output.layers[layer][:, 1:].float().cpu().numpy()
            for index, word_vectors in zip(group, after_start, strict=True):
                for mention in mentions_in[sentences[index]]:
                    yield layer, mention, word_vectors[list(contexts[mention].positions)]


def _number(words: set[str]) -> dict[str, int]:
    return {word: row for row, word in enumerate(sorted(words))}
