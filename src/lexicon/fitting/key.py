"""Reads a key: JSON lines, each with a `seed`, its `synonyms`, and perhaps `close` terms."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.support.errors import UserError


class Seed(BaseModel):
    """A line of a key: a term, all its synonyms in the notes, and terms that come close."""

    seed: str
    synonyms: list[str]
    close: list[str] = []


def read_key(path: Path) -> list[Seed]:
    """Read a key file: JSON lines, each with a seed term and its known synonyms.

    Raises `UserError` for a malformed line or an empty file.
    """
    seeds = []
    for location, text in TextFile(path, None).lines():
        try:
            seeds.append(Seed.model_validate_json(text))
        except ValidationError:
            example = '{"seed": "dyspnea", "synonyms": ["SOB"]}'
            raise UserError(f"{location}: not a line of a key. Write it as {example}.") from None
    if not seeds:
        raise UserError(f"{path} holds no seed. Write one on each line, or leave --key out.")
    return seeds
