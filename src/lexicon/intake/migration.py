"""Brings a build's settings and shards of format 1 to format 2, in place.

Format 1 kept no ledger, and had the removed patients in recipe.json. Each step can be repeated, and
that file is written last, so a kill does no harm.
"""

from collections import namedtuple
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.data.dates import Dates
from medsyn.data.versions.ledger import Ledger
from medsyn.data.versions.records import Record, day_number
from medsyn.data.versions.stated import IdKind
from medsyn.lexicon.intake.removals import Removal, Removals
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.build_config import CONFIG_FILE, BuildConfig
from medsyn.support.errors import UserError
from medsyn.support.hashing import stable_hash
from medsyn.support.records_file import UNREADABLE, load_record, save_record
from medsyn.support.storage import atomic_file, read_json


class _Catalogue(NamedTuple):
    """A shard's catalogue in format 1."""

    ids: list[str]
    patients: list[str | None]
    dates: list[str | None]
    identities: NDArray[np.int64]
    """(notes, 3): hashes of the whole note, of its id and patient, and of its id and text."""
    lengths: NDArray[np.int64]
    cleaned_of: list[list[str]]


_InBothFormats = namedtuple("_InBothFormats", [*_Catalogue._fields, "hashes"])  # type: ignore[misc]


def migrate_shards(index: Path) -> None:
    """Migrate an index's shards and settings from format 1, and do nothing for any other.

    What cannot be read is left for a full build to repair.
    """
    try:
        build = folder.current_build(index)
        fields = read_json(build / CONFIG_FILE)
        if fields.pop("format") != 1:
            return
        removed, config = fields.pop("removed"), BuildConfig(**fields, has_format_1_notes=True)
    except folder.NewerFormatError:
        raise
    except (UserError, *UNREADABLE):
        return
    if not (index / folder.REMOVED).exists():
        Removals([Removal(number) for number in removed]).save(index)
    with suppress(*UNREADABLE):  # the user may have deleted the shards
        paths = [
            index / folder.SHARDS / f"{Path(name).name}.catalogue.npz" for name in config.shards
        ]
        ledger = Ledger.of([record for path in paths for record in _migrate_catalogue(path)])
        with atomic_file(build / folder.LEDGER) as partial:
            ledger.save(partial)
    config.save(build)


def _migrate_catalogue(path: Path) -> Iterator[Record]:
    """Rewrite a shard's catalogue, and yield the records of its notes."""
    old = load_record(path, _Catalogue)
    dates = Dates(lambda: old.dates, None)
    days = [_iso_date(dates, text) for text in old.dates]
    written = [day or text for day, text in zip(days, old.dates, strict=True)]
    save_record(path, _InBothFormats._make([*old._replace(dates=written), old.identities[:, 0]]))
    columns = old.ids, old.patients, old.dates, days, old.identities.tolist()
    for note_id, patient, date, day, identity in zip(*columns, strict=True):
        whole, with_patient, with_text = identity
        if with_text != whole:
            key, kind = stable_hash(note_id), IdKind.UNSURE
        else:  # a file went by its path, and a row without an id by its text
            key, kind = with_patient, IdKind.NONE if with_patient == whole else IdKind.FILE
        patient_hash = stable_hash(patient) if patient else None
        date_hash = stable_hash(date) if date else None
        yield Record(key, kind, with_text, whole, patient_hash, day=day_number(day), date=date_hash)


def _iso_date(dates: Dates, text: str | None) -> str | None:
    """Return a date's text in ISO form, or None if it is missing or cannot be read."""
    with suppress(UserError):
        return dates.iso(text) if text else None
    return None
