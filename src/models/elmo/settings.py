"""ELMo's settings. conf/model/elmo.yaml explains each; conf/preset/ holds the sizes."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from medsyn.models.common.language import LanguageSettings
from medsyn.support.settings import Settings


class EncoderArchitecture(Settings):
    """The sizes of the word encoder."""

    character_dim: PositiveInt
    max_characters: int = Field(ge=3)
    filters: tuple[tuple[PositiveInt, PositiveInt], ...] = Field(min_length=1)
    num_highways: NonNegativeInt
    projection_dim: PositiveInt

    @model_validator(mode="after")
    def _filters_fit(self) -> Self:
        """Raise `ValueError` if a convolution filter is wider than `max_characters`."""
        if max(width for width, _ in self.filters) > self.max_characters:
            raise ValueError("no filter can be wider than max_characters")
        return self


class Architecture(EncoderArchitecture):
    """The settings that the reference implementation's options.json also holds."""

    num_layers: PositiveInt
    cell_dim: PositiveInt
    cell_clip: PositiveFloat
    projection_clip: PositiveFloat
    skip_connections: bool
    dropout: float = Field(ge=0, lt=1)


class ElmoSettings(Architecture, LanguageSettings):
    """The keys of conf/model/elmo.yaml."""

    inputs: Literal["characters", "words"]
    lowercase: bool = False
    loss_scale: PositiveFloat
    warm_rate: PositiveFloat = 1.0
    bfloat16: bool = False
    is_warm: bool = False
    """Whether the word encoder started from `warm_start`."""
