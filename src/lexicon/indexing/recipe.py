"""recipe.json in a build: its shards and settings, from which `build --update` goes on."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from medsyn.lexicon import folder
from medsyn.lexicon.concepts import Group
from medsyn.lexicon.scoring.judge import Judge
from medsyn.support.errors import UserError
from medsyn.support.storage import read_json, require_format, write_json
from medsyn.terminology.records import Vocabulary
from medsyn.text.term_keys import term_key

RECIPE_FORMAT = 1
"""It is also that of the cleaned shards."""
TRAINING_CHARACTERS = 15_000_000
"""More text than the steps of a build's encoder can draw their pairs from."""
_FILE = "recipe.json"


class Recipe(NamedTuple):
    """The flags of `medsyn build` that do not say how files are read, and what it has read."""

    shards: Sequence[str] = ()
    removed: Sequence[int] = ()
    """Hashes of the removed patients, whose notes an update does not take in again."""
    vocabulary: Sequence[str] = ()
    categories: Sequence[str] = ()
    terms: Sequence[str] = ()
    judge: str | None = None
    min_notes: int | None = None
    max_terms: int | None = None
    backbone: str | None = None
    has_given_model: bool = False

    @classmethod
    def of(cls, index: Path) -> Self:
        path = folder.current_build(index) / _FILE
        if not (path.exists() and (index / folder.SHARDS).is_dir()):
            raise UserError(
                f"{index} lacks the shards that an update needs. Run `medsyn build` on all the "
                "notes once, without --update."
            )
        try:
            fields = read_json(path)
            require_format(fields.pop("format"), RECIPE_FORMAT, path)
            return cls(**fields)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise folder.damaged(path) from None

    def save(self, build: Path) -> None:
        write_json(build / _FILE, {"format": RECIPE_FORMAT, **self._asdict()})


class BuildOptions(NamedTuple):
    """A recipe, with what it names opened."""

    vocabularies: Sequence[Vocabulary]
    judge: Judge
    recipe: Recipe = Recipe()

    def given(self, groups: Iterable[Group]) -> dict[str, str]:
        """The user's own terms and the reviewed ones, by their keys."""
        reviewed = (text for each in groups for text in each.members)
        return {term_key(text): text for text in (*self.recipe.terms, *reviewed)}
