"""A model's words, numbered by descending frequency."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from medsyn.data.corpus.batches import SENTENCE_END, SENTENCE_START

UNKNOWN = "<UNK>"


class Vocabulary:
    """Maps words to ids: the sentence boundaries and `<UNK>`, then words by frequency."""

    def __init__(self, words: Sequence[str]) -> None:
        """Number the words in the given order."""
        self.words = list(words)
        self._ids = {word: index for index, word in enumerate(words)}
        self.unknown_id = self._ids[UNKNOWN]

    @classmethod
    def from_counts(cls, counts: Mapping[str, int], min_count: int, max_size: int | None) -> Self:
        """Build a vocabulary of the special tokens and then the commonest words that occur at least
        `min_count` times, up to `max_size` in all.
        """
        frequent = [word for word, count in counts.items() if count >= min_count]
        frequent.sort(key=lambda word: (-counts[word], word))
        return cls([SENTENCE_START, SENTENCE_END, UNKNOWN, *frequent][:max_size])

    def __len__(self) -> int:
        return len(self.words)

    def ids(self, words: Iterable[str]) -> list[int]:
        """Return each word's id, or that of `<UNK>` for an unknown word."""
        return [self._ids.get(word, self.unknown_id) for word in words]
