"""basis/ in a build: what lets an update judge only what is new.

It is a cache. If it is missing, or was made by other code or settings, an update judges everything.
"""

import zlib
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from medsyn.lexicon.building.entries import Judged
from medsyn.lexicon.building.terms import FoundTerms
from medsyn.lexicon.scoring.relations import ScoredPairs
from medsyn.lexicon.storage.build_config import BuildOptions
from medsyn.lexicon.table.fitted import Fitted
from medsyn.lexicon.table.lemmas import Rows
from medsyn.support.records_file import UNREADABLE, load_record, save_record
from medsyn.support.storage import fingerprint, source_hash

_TERMS, _VERDICTS, _FITTED = "terms.npz", "verdicts.npz", "fitted.npz"


class Known(NamedTuple):
    """The terms that a build counted, and their lemmas."""

    settings: str
    keys: list[str]
    lemma_of: Rows
    digests: Rows
    """These two are (terms,)."""
    types: Rows
    judged_in: Rows
    """These two are (lemmas,). This is how many notes each had when it was last judged."""
    notes: Rows
    """The hashes of the notes that there were when all lemmas were judged."""


class UpdateCache(NamedTuple):
    known: Known
    verdicts: ScoredPairs
    fitted: Fitted

    @classmethod
    def of(cls, judged: Judged, options: BuildOptions) -> Self:
        found, (table, lemma_of, contexts), links = judged.found, judged.tabulated, judged.links
        terms = found.keys, lemma_of, digests_of(found)
        lemmas = judged.types, table.lemmas.notes
        known = Known(_settings(options), *terms, *lemmas, found.shards.hashes)
        return cls(known, links.verdicts.only(links.matters), contexts.fitted)

    @classmethod
    def load(cls, folder: Path, options: BuildOptions) -> Self | None:
        try:
            if (known := load_record(folder / _TERMS, Known)).settings != _settings(options):
                return None
            with np.load(folder / _FITTED) as fitted:
                return cls(known, load_record(folder / _VERDICTS, ScoredPairs), Fitted(fitted))
        except UNREADABLE:
            return None

    def save(self, folder: Path) -> None:
        save_record(folder / _TERMS, self.known)
        save_record(folder / _VERDICTS, self.verdicts)
        np.savez(folder / _FITTED, allow_pickle=False, **self.fitted)


def digests_of(found: FoundTerms) -> Rows:
    """(terms,). One changes with the term's notes or occurrences, but not with the notes' order."""
    hashes = found.shards.hashes >> 32
    sums = (
        hashes[each.note_ids].sum() + (each.total << 20) + round(4 * each.open_sides)
        for each in found.counted.occurrences
    )
    return np.fromiter(sums, np.int64)


def _settings(options: BuildOptions) -> str:
    (projection, *networks, _), config = options.judge, options.config
    weights = [projection.matrix, *(each.output for each in networks)]
    return fingerprint(
        [
            source_hash("lexicon/**/*.py", "text/**/*.py"),
            [zlib.crc32(each.tobytes()) for each in weights],
            [(each.name, each.version) for each in options.vocabularies],
            [config.min_notes, config.max_terms],
        ]
    )
