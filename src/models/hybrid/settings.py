"""The keys of conf/model/hybrid.yaml."""

from pydantic import NonNegativeFloat, PositiveInt, field_validator

from medsyn.models.neural import NeuralSettings
from medsyn.support.settings import Settings


class Weights(Settings):
    """The weight of each signal in the hybrid's score. docs/hybrid.md describes them."""

    learned: NonNegativeFloat
    backbone: NonNegativeFloat
    alignment: NonNegativeFloat
    topic: NonNegativeFloat
    same_note: NonNegativeFloat
    glossed: NonNegativeFloat
    listed: NonNegativeFloat
    contrast: NonNegativeFloat
    hubness: NonNegativeFloat


class HybridSettings(NeuralSettings):
    """The hybrid's architecture, training settings and score weights."""

    backbone: str | None
    dim: PositiveInt
    buckets: PositiveInt
    max_tokens: PositiveInt
    window: PositiveInt
    batch_pairs: PositiveInt
    gloss_weight: NonNegativeFloat
    expand_abbreviations: bool
    weights: Weights

    @field_validator("backbone")
    @classmethod
    def _read_none(cls, backbone: str | None) -> str | None:
        """Read the backbone "none", in any case, as no backbone, and reject an empty name."""
        if backbone is not None and not backbone.strip():
            raise ValueError("is empty. Name an encoder, or none")
        return None if str(backbone).lower() == "none" else backbone
