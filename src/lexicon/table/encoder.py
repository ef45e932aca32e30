"""Turns terms into vectors, with any model. It is the one place where terms become its input."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from medsyn.data.records import Mention, Note
from medsyn.lexicon.terms.examples import Example
from medsyn.models.embeddings import Embeds, EmbedsPhrases, PhraseVectors, WorksAhead
from medsyn.models.quick.phrases import QuickPhrases
from medsyn.support.arrays import Vectors, unit
from medsyn.text.words import plain_phrase

if TYPE_CHECKING:
    from medsyn.models.interface import Model, Scorer


class TermInput(NamedTuple):
    """What a model is told about a term."""

    text: str
    examples: Sequence[Example] = ()
    """A model that reads sentences is shown the first."""

    def as_mention(self) -> Mention:
        """Return the term as a mention in a made-up note: its first example, or the term alone."""
        before, _, after, _ = self.examples[0] if self.examples else Example("", "", "")
        note = Note(self.text, before + self.text + after, is_clean=True)
        return Mention(note, ((len(before), len(before) + len(self.text)),))


class TermEncoder:
    """Gives terms unit vectors with any model. `reference` are some common terms.

    A model that only scores gives each term its scores against those. Vectors that are not made
    for phrases are centred on the reference, since their raw cosines are all high.
    """

    def __init__(self, model: "Model | EmbedsPhrases", reference: Sequence[str]) -> None:
        self._model, self._reference = model, list(map(TermInput, reference))
        self.reads_examples = not isinstance(model, EmbedsPhrases)

    @classmethod
    def open(cls, folder: Path, reference: Sequence[str]) -> Self:
        """Load the encoder from a model's folder, without torch if that model allows it."""
        if quick := QuickPhrases.open(folder):
            return cls(quick, [])
        from medsyn.models.store import load_model  # which takes seconds

        return cls(load_model(folder), reference)

    def __call__(self, terms: Sequence[TermInput]) -> PhraseVectors:
        """Return each term's unit vectors of usage and of meaning."""
        if isinstance(self._model, EmbedsPhrases):
            return self._model.embed_phrases([plain_phrase(term.text) for term in terms])
        vectors = unit(self._raw_vectors(terms) - self._centre)
        return PhraseVectors(vectors, vectors)

    def expect(self, texts: Sequence[str]) -> None:
        """Name the terms that will be asked for, which some models can start on meanwhile."""
        if isinstance(self._model, WorksAhead):
            self._model.expect(list(map(plain_phrase, texts)))

    @cached_property
    def probe(self) -> Vectors:
        """Its vector of meaning for one fixed phrase, which identifies it."""
        return np.asarray(self([TermInput("shortness of breath")]).meaning[0])

    def _raw_vectors(self, terms: Sequence[TermInput]) -> Vectors:
        """Return the model's embeddings of the terms, or else their scores on the reference."""
        model = self._model
        assert not isinstance(model, EmbedsPhrases)
        if isinstance(model, Embeds):
            shown = terms if model.with_sentence else [TermInput(term.text) for term in terms]
            return model.embed([term.as_mention() for term in shown], model.view())
        return self._scorer.score([term.as_mention() for term in terms])[:, self._scorer.columns]

    @cached_property
    def _centre(self) -> Vectors:
        """The mean raw vector of the reference terms, which is subtracted from every vector."""
        return np.asarray(self._raw_vectors(self._reference).mean(axis=0))

    @cached_property
    def _scorer(self) -> "Scorer":
        """The model's scorer, with the reference terms as its pool of candidates."""
        model = self._model
        assert not isinstance(model, EmbedsPhrases)
        return model.scorer(model.view(), [term.as_mention() for term in self._reference])
