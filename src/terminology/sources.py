"""From the values of `--vocabulary` to the vocabularies that a build uses."""

from collections.abc import Sequence
from pathlib import Path

from medsyn.support.errors import UserError
from medsyn.terminology.defaults import default_vocabularies
from medsyn.terminology.fetching import LICENCES, fetched_path, open_fetched
from medsyn.terminology.readers.formats import main_file
from medsyn.terminology.readers.formats import open_vocabulary as open_vocabulary
from medsyn.terminology.records import Vocabulary


def choose_vocabularies(flags: Sequence[str]) -> list[Vocabulary]:
    """Open the vocabularies that the values of `--vocabulary` select.

    They are the default set, unless a value is `none`, and then each file, folder or downloaded
    ontology that is named, once.
    """
    named = [flag for flag in flags if flag.lower() != "none"]
    chosen: dict[Path, Vocabulary] = {}
    for flag in named:
        path, name = Path(flag).expanduser(), flag.lower()
        if name in LICENCES and not path.is_file():
            chosen[fetched_path(name).resolve()] = open_fetched(name)
        elif not flag or not path.exists():
            raise UserError(
                f"--vocabulary {flag}: no such file or folder. Give a path, `none`, or one of "
                f"{', '.join(LICENCES)}."
            )
        elif (key := main_file(path).path.resolve()) not in chosen:
            chosen[key] = open_vocabulary(path)
    return [*(default_vocabularies() if len(named) == len(flags) else []), *chosen.values()]
