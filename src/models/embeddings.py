"""The ways in which a model may offer vectors. Importing them does not import torch."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

from medsyn.data.records import Mention
from medsyn.support.arrays import Vectors
from medsyn.text.words import Phrase

if TYPE_CHECKING:
    from medsyn.models.interface import View

MAX_PIECES = 64
"""The most wordpieces of a phrase that a pretrained encoder reads."""
MAPS = "postprocessing.safetensors"
"""The file in a model folder that centres or whitens the vectors."""


@runtime_checkable
class Embeds(Protocol):
    """Any model that can embed mentions, even if it does not score by cosine alone."""

    def embed(self, mentions: Sequence[Mention], view: "View") -> Vectors:
        """Return a vector for each mention in the given view, (mentions, features)."""


class PhraseVectors(NamedTuple):
    """Two unit vectors for each phrase, both (phrases, features)."""

    usage: Vectors
    """Learned from the notes."""
    meaning: Vectors
    """From a pretrained encoder, or the same as `usage` if there is none."""


@runtime_checkable
class EmbedsPhrases(Protocol):
    """A model that can embed a phrase without a note around it."""

    def embed_phrases(self, phrases: Sequence[Phrase]) -> PhraseVectors:
        """Return each phrase's two vectors: one learned from the notes, and one pretrained."""


@runtime_checkable
class WorksAhead(Protocol):
    """A model that can embed phrases while its caller does other work."""

    def expect(self, phrases: Sequence[Phrase]) -> None:
        """Start on the phrases that will be asked for, in that order."""
