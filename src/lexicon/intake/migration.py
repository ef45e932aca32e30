"""Brings a build's config and shards of format 1 to format 2, in place.

Format 1 kept no ledger, and had the removed patients in the config. Each step can be repeated, and
the config is written last, so a kill does no harm.
"""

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
from medsyn.lexicon.storage.build_config import RECIPE, BuildConfig
from medsyn.support.errors import UserError
from medsyn.support.hashing import stable_hash
from medsyn.support.records_file import UNREADABLE, load_record, save_record
from medsyn.support.storage import atomic_file, read_json


class _Catalogue1(NamedTuple):
    ids: list[str]
    patients: list[str | None]
    dates: list[str | None]
    identities: NDArray[np.int64]
    """(notes, 3): hashes of the whole note, of its id and patient, and of its id and text."""
    lengths: NDArray[np.int64]
    cleaned_of: list[list[str]]


class _InBothFormats(NamedTuple):
    ids: list[str]
    patients: list[str | None]
    dates: list[str | None]
    identities: NDArray[np.int64]
    lengths: NDArray[np.int64]
    cleaned_of: list[list[str]]
    hashes: NDArray[np.int64]


def migrate(index: Path) -> None:
    """Do nothing unless the index's config has format 1. A build repairs what cannot be read."""
    try:
        build = folder.current_build(index)
        fields = read_json(build / RECIPE)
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
        ledger = Ledger.of([record for path in paths for record in _migrated(path)])
        with atomic_file(build / folder.LEDGER) as partial:
            ledger.save(partial)
    config.save(build)


def _migrated(path: Path) -> Iterator[Record]:
    """Rewrite a shard's catalogue, and yield the records of its notes."""
    old = load_record(path, _Catalogue1)
    dates = Dates(lambda: old.dates, None)
    days = [_iso(dates, text) for text in old.dates]
    known = old._replace(dates=[day or text for day, text in zip(days, old.dates, strict=True)])
    save_record(path, _InBothFormats(*known, old.identities[:, 0]))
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


def _iso(dates: Dates, text: str | None) -> str | None:
    with suppress(UserError):
        return dates.iso(text) if text else None
    return None
