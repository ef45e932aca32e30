"""The work that medsyn and a peer each do in `make bench`. Their results must agree."""

import copy
import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from allennlp_elmo import AllennlpElmo
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, AutoTokenizer
from workload import CASES, configured, notes, optimiser_of, prepared, take_step

from medsyn.data.corpus.batches import SentenceBatch, group_by_length
from medsyn.data.files import DataFiles
from medsyn.data.gold.splits import read_split
from medsyn.models.bert.windows import find_windows
from medsyn.models.elmo.embedding import MentionEmbedder
from medsyn.models.interface import View
from medsyn.models.search.neighbours import nearest

_BATCH = "model.batch_tokens=2560"  # the reference's, on each device
_LAPTOP = ["model.lowercase=false", "model.warm_start=null"]  # neither changes the work of a step
_EMBEDDED_TOKENS, _STEPS, _LAPTOP_STEPS = 20_000, 2, 10
_VECTORS, _FEATURES, _TOP = 25_000, 512, 50
_BLAS_KERNELS = {"AVX512": "SkylakeX", "AVX2": "Haswell"}
_BERT, _MENTIONS, _BERT_BATCH = "google-bert/bert-base-cased", 500, 2048


@dataclass
class Contest:
    size: int
    unit: str
    ours: Callable[[], Any]
    peer: Callable[[], Any]
    difference: Callable[[Any, Any], float]
    tolerance: float


def elmo_embed(preset: str, corpora: Path, scratch: Path) -> Contest:
    data = notes(corpora / CASES, scratch)
    model = prepared(data, f"preset={preset}", _BATCH)
    model.export(scratch)
    peer = AllennlpElmo(scratch, trains=False)
    ends = takewhile(lambda end: end <= _EMBEDDED_TOKENS, accumulate(map(len, data.corpus)))
    sentences = [tuple(data.corpus[index]) for index, _ in enumerate(ends)]
    lengths, budget = np.array(list(map(len, sentences))), model.settings.batch_tokens

    def ours() -> dict[int, Any]:
        with model.inference():
            embedder = MentionEmbedder(model.bilm, None, budget)
            return dict(embedder.sentences([(sentence, ()) for sentence in sentences], depth=2))

    @torch.inference_mode()
    def theirs() -> dict[int, Any]:
        found = {}
        for group in group_by_length(lengths, budget):
            layers = peer.layers([sentences[index] for index in group])
            for row, index in enumerate(group.tolist()):
                found[index] = [layer[row, 1 : lengths[index] + 1].numpy() for layer in layers]
        return found

    def difference(first: dict[int, Any], second: dict[int, Any]) -> float:
        return max(float(np.abs(np.subtract(first[key], second[key])).max()) for key in second)

    return Contest(int(lengths.sum()), "tokens", ours, theirs, difference, 1e-4)


def elmo_train(preset: str, corpora: Path, scratch: Path) -> Contest:
    """The peer gets a copy of medsyn's softmax."""
    data = notes(corpora / CASES, scratch)
    is_laptop = preset == "laptop"
    model = prepared(data, f"preset={preset}", *(_LAPTOP if is_laptop else [_BATCH]))
    model.export(scratch)
    peer, softmax = AllennlpElmo(scratch, trains=True), copy.deepcopy(model.softmax)
    settings, optimiser = model.settings, optimiser_of(model)
    parameters = [*peer.bilm.parameters(), *softmax.parameters()]
    peer_optimiser = type(optimiser)(parameters, **optimiser.defaults)
    batches = list(islice(model.loader(data, seed=0), _LAPTOP_STEPS if is_laptop else _STEPS))

    def peer_loss(batch: SentenceBatch) -> Tensor:
        rows = zip(batch.tokens.tolist(), batch.lengths.tolist(), strict=True)
        sentences = [[batch.words[token] for token in row[1 : end - 1]] for row, end in rows]
        top = torch.nn.functional.dropout(peer.layers(sentences)[-1], model.bilm.dropout.p)
        forward, backward = top.chunk(2, dim=-1)
        ids = torch.tensor(model.vocabulary.ids(batch.words))[batch.tokens]
        pairs = torch.arange(1, ids.shape[1]) < batch.lengths[:, None]
        directions = [(forward[:, :-1], ids[:, 1:]), (backward[:, 1:], ids[:, :-1])]
        return torch.cat([softmax(hidden[pairs], own[pairs]) for hidden, own in directions]).mean()

    def train(loss_of: Callable[[SentenceBatch], Tensor], own: torch.optim.Optimizer) -> None:
        for batch in batches:
            take_step(loss_of(batch) * settings.loss_scale, own, settings.max_gradient_norm)

    def gradient(loss_of: Callable[[SentenceBatch], Tensor], weight: Tensor) -> Tensor:
        torch.manual_seed(0)
        return torch.autograd.grad(loss_of(batches[0]), weight)[0]

    # The characters' gradient has passed through everything. The peer's first row is padding.
    model.bilm.dropout.p = 0
    found = gradient(model.loss, model.bilm.word_encoder.characters.weight)
    expected = gradient(peer_loss, peer.bilm._token_embedder._char_embedding_weights)[1:]
    difference = float((found - expected).norm() / expected.norm())
    model.bilm.dropout.p = settings.dropout

    return Contest(
        sum(batch.size for batch in batches),
        "tokens",
        lambda: train(model.loss, optimiser),
        lambda: train(peer_loss, peer_optimiser),
        lambda *results: difference,
        1e-3,
    )


def rank(corpora: Path, scratch: Path) -> Contest:
    """On one thread each, since faiss gains nothing from a second on some machines."""
    torch.set_num_threads(1)
    # faiss's OpenBLAS takes newer processors for ones without AVX, and is then far slower.
    if kernels := _BLAS_KERNELS.get(torch.backends.cpu.get_cpu_capability()):
        os.environ.setdefault("OPENBLAS_CORETYPE", kernels)
    import faiss

    units = np.random.default_rng(0).standard_normal((_VECTORS, _FEATURES), np.float32)
    units /= np.linalg.norm(units, axis=1, keepdims=True)

    def ours() -> list[Any]:
        found = nearest(units, np.arange(_VECTORS), _TOP)
        return [np.sort(each.scores)[::-1][:_TOP] for each in found]

    def theirs() -> Any:
        faiss.omp_set_num_threads(torch.get_num_threads())
        index = faiss.IndexFlatIP(_FEATURES)
        index.add(units)
        return index.search(units, _TOP)[0]

    return Contest(_VECTORS, "queries", ours, theirs, _largest_difference, 1e-5)


def bert_embed(corpora: Path, scratch: Path) -> Contest:
    """The peer has only the layer that is needed, and gets each distinct sentence once, cut."""
    files = DataFiles.parse({"tune": corpora / "bc5cdr/CDR_DevelopmentSet.PubTator.txt"})
    mentions = read_split(files, "tune")[0].mentions[:_MENTIONS]
    model = configured("model=bert", f"model.pretrained={_BERT}")
    peer = AutoModel.from_pretrained(_BERT, num_hidden_layers=1, add_pooling_layer=False)
    windows = find_windows(mentions, AutoTokenizer.from_pretrained(_BERT), 512, "mention")
    sequences = sorted(windows)

    @torch.inference_mode()
    def theirs() -> Any:
        vectors = np.zeros((len(mentions), peer.config.hidden_size), np.float32)
        for group in group_by_length(np.array(list(map(len, sequences))), _BERT_BATCH):
            ids = pad_sequence([torch.tensor(sequences[index]) for index in group], True)
            states = peer(ids, attention_mask=ids > 0, output_hidden_states=True).hidden_states[1]
            for index, pieces in zip(group, states, strict=True):
                for mention, positions in windows[sequences[index]]:
                    vectors[mention] = pieces[positions].mean(dim=0)
        return vectors

    def ours() -> Any:
        return model.embed(mentions, View(1, "avg"))

    return Contest(len(mentions), "mentions", ours, theirs, _largest_difference, 1e-4)


def _largest_difference(first: Any, second: Any) -> float:
    return float(np.abs(np.subtract(first, second)).max())
