"""recipe.json in a build: its shards and settings, from which `build --update` goes on."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from medsyn.data.versions.ledger import Ledger
from medsyn.lexicon.concepts import Group
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.storage import folder
from medsyn.support.storage import read_json, require_format, write_json
from medsyn.terminology.records import Vocabulary
from medsyn.text.term_keys import term_key

BUILD_CONFIG_FORMAT = 2
"""It is also that of the cleaned shards and of the ledger."""
TRAINING_CHARACTERS = 15_000_000
"""More text than the steps of a build's encoder can draw their pairs from."""
RECIPE = "recipe.json"


class BuildConfig(NamedTuple):
    """The flags of `medsyn build` and what it has read."""

    shards: Sequence[str] = ()
    vocabulary: Sequence[str] = ()
    categories: Sequence[str] = ()
    terms: Sequence[str] = ()
    judge: str | None = None
    min_notes: int | None = None
    max_terms: int | None = None
    backbone: str | None = None
    has_given_model: bool = False
    columns: Mapping[str, str] = {}
    encoding: str | None = None
    date_order: str | None = None
    patient_columns: Sequence[str] = ()
    """The columns and formats that the patients' ids have come from."""
    has_format_1_notes: bool = False
    """Whether the ledger was made from shards, which lacked the ids of messages and documents."""

    @classmethod
    def of(cls, index: Path) -> Self:
        path = folder.current_build(index) / RECIPE
        try:
            fields = read_json(path)
            require_format(fields.pop("format"), BUILD_CONFIG_FORMAT, path)
            return cls(**fields)
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            raise folder.damaged(path) from None

    def save(self, build: Path) -> None:
        write_json(build / RECIPE, {"format": BUILD_CONFIG_FORMAT, **self._asdict()})


class BuildOptions(NamedTuple):
    """A config, with what it names opened."""

    vocabularies: Sequence[Vocabulary]
    judge: Judge
    config: BuildConfig = BuildConfig()
    ledger: Ledger | None = None

    def given(self, groups: Iterable[Group]) -> dict[str, str]:
        """The user's own terms and the reviewed ones, by their keys."""
        reviewed = (text for each in groups for text in each.members)
        return {term_key(text): text for text in (*self.config.terms, *reviewed)}
