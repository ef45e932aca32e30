"""The hybrid's training text: a sample of a corpus's distinct sentences, as normalised words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from medsyn.data.corpus.prepared import Corpus
from medsyn.support.progress import progress
from medsyn.text.abbreviations.definitions import Definition, find_definitions
from medsyn.text.abbreviations.short_forms import is_in_capitals
from medsyn.text.parentheticals import find_parentheticals
from medsyn.text.words import Phrase, plain_word, plain_words


@dataclass(frozen=True)
class PlainText:
    """Sampled sentences as word ids, with the abbreviations and parentheticals found in them."""

    words: list[str]
    """The vocabulary, most frequent first."""
    tokens: NDArray[np.int32]
    """(tokens,), indices into `words`."""
    sentences: NDArray[np.int32]
    """(tokens,), the number of each token's sentence."""
    written: Counter[str]
    """Word counts with case kept. A sentence that is all in capitals counts as lower case."""
    definitions: Counter[Definition]
    parentheticals: list[tuple[Phrase, Phrase]]

    @classmethod
    def sample(cls, corpus: Corpus, max_tokens: int) -> Self:
        """Sample distinct sentences of the corpus, up to about `max_tokens`, and index their words.

        Their definitions and parentheticals are collected too. The sample does not depend on the
        seed, so that all seeds share one vocabulary.
        """
        sentences = list(_distinct_sentences(corpus, max_tokens))
        written = Counter(word for sentence in sentences for word in _undo_all_caps(sentence))
        counts: Counter[str] = Counter()
        for word, count in written.items():
            counts[plain_word(word)] += count
        words = sorted(filter(None, counts), key=lambda word: (-counts[word], word))
        ids = {word: index for index, word in enumerate(words)}
        plain = list(map(plain_words, sentences))
        bracketed = [sentence for sentence in sentences if "(" in sentence or "[" in sentence]
        return cls(
            words,
            np.fromiter((ids[word] for sentence in plain for word in sentence), np.int32),
            np.repeat(np.arange(len(plain), dtype=np.int32), list(map(len, plain))),
            written,
            Counter(found for sentence in bracketed for found in find_definitions(sentence)),
            sorted({found for sentence in bracketed for found in find_parentheticals(sentence)}),
        )


def _undo_all_caps(sentence: Sequence[str]) -> Iterable[str]:
    """Lower-case a sentence's words if it is written in capitals, and else leave them."""
    return map(str.lower, sentence) if is_in_capitals(sentence) else sentence


def _distinct_sentences(corpus: Corpus, max_tokens: int) -> Iterator[tuple[str, ...]]:
    """Yield the corpus's distinct sentences in a fixed random order, up to `max_tokens`."""
    seen: set[tuple[str, ...]] = set()
    order = np.random.default_rng(0).permutation(np.arange(len(corpus), dtype=np.uint32))
    for sentence in map(tuple, corpus.read(progress(order, "Sampling", "sentences"))):
        if max_tokens <= 0:
            return
        if sentence not in seen:
            seen.add(sentence)
            max_tokens -= len(sentence)
            yield sentence
