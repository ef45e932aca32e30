"""ELMo's network: one word encoder under a forward and a backward LSTM stack."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from medsyn.data.corpus.batches import SentenceBatch
from medsyn.models.elmo.lstm import ProjectedLstm
from medsyn.models.elmo.settings import Architecture
from medsyn.models.ops.memory import to_device


@dataclass
class PackedBatch:
    """A batch of sentences packed for both LSTM directions, like torch's `PackedSequence`.

    A *row* is one word of one sentence, as one direction reads it. Rows are ordered by time step,
    and within a step from the longest sentence down, so that no work is spent on padding.
    """

    sizes: list[int]
    """How many sentences are still being read at each step."""
    sentences: Tensor  # (rows,)
    positions: Tensor  # (2, rows), forward and backward
    words: Tensor  # (2, rows), indices into the batch's words

    @classmethod
    def of(cls, batch: SentenceBatch, to_the_end: bool = False) -> Self:
        """Order a batch's tokens by time step for both LSTM directions, without padding.

        Each direction reads its last boundary token only with `to_the_end`, since that token
        predicts nothing and is in no mention.
        """
        lengths, longest_first = batch.lengths.sort(descending=True, stable=True)
        steps = lengths if to_the_end else lengths - 1
        is_read = torch.arange(int(steps[0]))[:, None] < steps  # (steps, sentences)
        step, rank = is_read.nonzero(as_tuple=True)
        sentences, positions = longest_first[rank], torch.stack([step, lengths[rank] - 1 - step])
        sizes = is_read.sum(dim=1).tolist()
        return cls(sizes, sentences, positions, batch.tokens[sentences, positions])

    def next_words(self, batch: SentenceBatch) -> Tensor:
        """Return the word that each row predicts, (2, rows)."""
        return batch.tokens[self.sentences, self.positions + torch.tensor([[1], [-1]])]

    def unpacked(self, batch: SentenceBatch, layers: Sequence[Tensor]) -> list[Tensor]:
        """Put packed layer outputs back in sentence order, with the two directions concatenated.

        Each (2, rows, features) becomes (words, 2 * features), without the boundary tokens.
        """
        rows = torch.empty(*batch.tokens.shape, 2, dtype=torch.int64)
        numbers = torch.arange(self.positions.numel()).view(2, -1)
        rows[self.sentences, self.positions, torch.tensor([[0], [1]])] = numbers
        positions = torch.arange(batch.tokens.shape[1])
        is_word = (positions > 0) & (positions < batch.lengths[:, None] - 1)
        rows = to_device(rows[is_word], layers[0].device)
        return [functional.embedding(rows, each.flatten(0, 1)).flatten(1) for each in layers]


class BiLm(nn.Module):
    """The bidirectional language model, without its softmax."""

    def __init__(
        self, architecture: Architecture, word_encoder: nn.Module, code_dim: int = 0
    ) -> None:
        """Stack the projected LSTM layers on top of the given word encoder."""
        super().__init__()
        self.word_encoder = word_encoder
        self._projection_dim, self._code_dim = architecture.projection_dim, code_dim
        self.lstms = nn.ModuleList(
            ProjectedLstm(self.dim(layer) // 2, architecture)
            for layer in range(architecture.num_layers)
        )
        self.dropout = nn.Dropout(architecture.dropout)
        self._skip_connections = architecture.skip_connections

    def dim(self, layer: int) -> int:
        """Return the size of a layer's vectors, with both directions concatenated."""
        return 2 * (self._projection_dim + (self._code_dim if layer == 0 else 0))

    def forward(
        self,
        words: Tensor,
        packed: PackedBatch,
        codes: Tensor | None = None,
        depth: int | None = None,
    ) -> list[Tensor]:
        """Run the LSTM layers 1 to `depth` over a packed batch, and return each one's outputs.

        Each is (2, rows, projection_dim). `words`, (distinct words, projection_dim), are the
        batch's encoded words. `codes`, (sentences, code_dim), are concatenated to every word. Every
        sentence starts from the same state.
        """
        lookup = to_device(packed.words, words.device)
        by_word = not (self.training or self._code_dim)
        layers: list[Tensor] = []
        for lstm in self._layers[:depth]:
            if layers:
                inputs = self.dropout(layers[-1])
                outputs = lstm(inputs, packed.sizes, lookup if by_word else None)
                layers.append(outputs + inputs if self._skip_connections else outputs)
            elif by_word:  # a word's share of the gates is the same wherever it stands
                layers.append(lstm(words.expand(2, -1, -1), packed.sizes, lookup, by_word=True))
            else:
                inputs = self.dropout(self._inputs(words, lookup, packed, codes))
                layers.append(lstm(inputs, packed.sizes))
        return layers

    @contextmanager
    def frozen(self, depth: int) -> Iterator[None]:
        """Cache the first `depth` LSTMs' weights in a faster layout while the block runs."""
        with ExitStack() as stack:
            for lstm in self._layers[:depth]:
                stack.enter_context(lstm.frozen())
            yield

    @torch.no_grad()
    def run_stateful(self, sentence: Sequence[str]) -> Tensor:
        """Run one sentence, and keep its end state as the next one's start, as the reference does.

        Returns the top layer, (words, 2 * projection_dim).
        """
        batch = SentenceBatch.of([sentence])
        packed, words = PackedBatch.of(batch, to_the_end=True), self.word_encoder(batch.words)
        inputs = self._inputs(words, packed.words, packed, words.new_zeros(1, self._code_dim))
        for index, lstm in enumerate(self._layers):
            outputs, state = lstm.run_plain(inputs, packed.sizes, lstm.start_state)
            lstm.start_hidden, lstm.start_cell = state
            inputs = outputs + inputs if index and self._skip_connections else outputs
        return packed.unpacked(batch, [inputs])[0]

    def _inputs(
        self, words: Tensor, lookup: Tensor, packed: PackedBatch, codes: Tensor | None
    ) -> Tensor:
        """Gather the first LSTM's inputs: each row's word vector, with any code vector appended."""
        inputs = functional.embedding(lookup, words)
        if codes is None or not self._code_dim:
            return inputs
        beside = codes.index_select(0, to_device(packed.sentences, words.device))
        return torch.cat([inputs, beside.expand(2, -1, -1)], dim=-1)

    @property
    def _layers(self) -> list[ProjectedLstm]:
        """The LSTM layers as a list, typed for mypy."""
        return [lstm for lstm in self.lstms if isinstance(lstm, ProjectedLstm)]
