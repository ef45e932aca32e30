"""The one place where terms become a model's input.

Models read mentions in notes. A term has many sentences and no note, so it is given a
synthetic one that holds them all.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.data.records import Mention, Note
from medsyn.lexicon.terms.examples import Example
from medsyn.models.embeddings import Embeds, EmbedsPhrases, PhraseVectors
from medsyn.support.arrays import Vectors, unit
from medsyn.text.words import Phrase, plain_phrase

if TYPE_CHECKING:
    from medsyn.models.interface import Model

_BLOCK = 4096


class TermInput(NamedTuple):
    """What a model is told about a term."""

    text: str
    examples: Sequence[Example]
    long_form: str | None = None


class TermEncoder:
    """Gives terms unit vectors with any model. `reference` are some common terms.

    A model that only scores gives each term its scores against those. Vectors that are not made
    for phrases are centred on the reference, since their raw cosines are all high.
    """

    def __init__(self, model: "Model | EmbedsPhrases", reference: Sequence[str]) -> None:
        self._model, self._reference = model, [TermInput(text, []) for text in reference]

    def __call__(self, terms: Sequence[TermInput]) -> PhraseVectors:
        if isinstance(self._model, EmbedsPhrases):
            return self._model.embed_phrases([plain_phrase(term.text) for term in terms])
        terms = [*self._reference, *terms]
        if (vectors := embed_terms(self._model, terms)) is None:
            scorer, starts = TermScorer(self._model, self._reference), range(0, len(terms), _BLOCK)
            vectors = np.vstack([scorer.score(terms[start : start + _BLOCK]) for start in starts])
        reference, vectors = np.split(vectors, [len(self._reference)])
        vectors = unit(vectors - reference.mean(axis=0))
        return PhraseVectors(vectors, vectors)


class TermScorer:
    """Scores terms against a pool of terms. Candidates are given by their index in the pool."""

    def __init__(self, model: "Model", pool: Sequence[TermInput]) -> None:
        self._in_context = model.scorer(model.view(), list(map(_as_mention, pool)))
        self._scorer, self.pool = self._in_context.for_phrases(), pool

    def score(self, queries: Sequence[TermInput], in_context: bool = False) -> NDArray[np.float32]:
        """(queries, pool). `in_context` also counts how alike the terms' sentences are."""
        scorer = self._in_context if in_context else self._scorer
        return scorer.score(list(map(_as_mention, queries)))[:, scorer.columns]

    def expand(self, term: TermInput) -> Phrase:
        """The term's words, with any abbreviation spelled out as the model reads it."""
        return self._scorer.sense(_as_mention(term))

    def explain(self, query: TermInput, candidates: NDArray[np.int64]) -> NDArray[np.uint8]:
        """A `MatchFlags` for each candidate."""
        return self._scorer.explain(_as_mention(query), self._scorer.columns[candidates])


def embed_terms(model: "Model", terms: Sequence[TermInput]) -> Vectors | None:
    """(terms, features), or None from a model that has no vectors."""
    if isinstance(model, Embeds):
        shown = terms if model.with_sentence else [TermInput(term.text, []) for term in terms]
        return model.embed(list(map(_as_mention, shown)), model.view())
    return None


def _as_mention(term: TermInput) -> Mention:
    text, examples, long_form = term
    before, _, after = examples[0] if examples else Example("", text, "")
    if long_form:
        before = f"{long_form} ({text.upper()}).\n\n{before}"
    content = "\n\n".join([before + text + after, *(each.sentence for each in examples[1:])])
    return Mention(Note(text, content, is_clean=True), ((len(before), len(before) + len(text)),))
