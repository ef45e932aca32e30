"""Where a model that learns from pairs of synonyms gets them."""

from typing import Any

from pydantic import PositiveInt, field_validator

from medsyn.support.settings import Settings


class PairSources(Settings):
    """The keys under `pairs` in conf/model/contrastive.yaml. Training reads them for the model."""

    vocabularies: tuple[str, ...]
    types: tuple[str, ...]
    max_words: PositiveInt
    definitions: bool
    gold: Any
    withhold: bool

    @field_validator("vocabularies", "types", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        """Turn a single string into a list of one, and null into an empty list."""
        return [value] if isinstance(value, str) else value or []

    @property
    def has_vocabularies(self) -> bool:
        """Whether any vocabulary supplies pairs. An empty list means the default set."""
        return not self.vocabularies or any(name.lower() != "none" for name in self.vocabularies)
