"""What a build starts from: nothing, or for an update the last build with its cache in basis/.

If that cache is missing, or was made by other code or settings, an update judges everything.
"""

import zlib
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from medsyn.lexicon.abbreviations.counted_senses import CountedSenses
from medsyn.lexicon.building.terms import FoundTerms
from medsyn.lexicon.counting.counted import Counts
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.scoring.relations import ScoredPairs
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.build_config import BuildOptions
from medsyn.lexicon.storage.table_file import ScorerState, load_table
from medsyn.lexicon.table.fitted import Fitted
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.table import Table
from medsyn.support.collecting import seldom_collecting
from medsyn.support.records_file import UNREADABLE, load_record, save_record
from medsyn.support.storage import fingerprint, source_hash

MOST_NEW_TEXT = 0.1
"""Its share of all the text, past which all lemmas are judged again."""
_TERMS, _SCORED, _FITTED = "terms.npz", "scored.npz", "fitted.npz"
_NONE: Rows = np.empty(0, dtype=np.int64)


class KnownTerms(NamedTuple):
    """The terms that a build counted, and their lemmas."""

    settings: str = ""
    keys: list[str] = []  # noqa: RUF012
    lemma_of: Rows = _NONE
    digests: Rows = _NONE
    """These two are (terms,)."""
    types: Rows = _NONE
    judged_in: Rows = _NONE
    """These two are (lemmas,). This is how many notes each had when it was last judged."""
    notes: Rows = _NONE
    """The hashes of the notes that there were when all lemmas were judged."""


class UpdateCache(NamedTuple):
    """What lets the next update judge only what has changed."""

    terms: KnownTerms
    scored: ScoredPairs | None
    fitted: Fitted

    def save(self, path: Path) -> None:
        """Write the update cache's terms, scored pairs and fitted arrays into a folder."""
        assert self.scored is not None
        save_record(path / _TERMS, self.terms)
        save_record(path / _SCORED, self.scored)
        np.savez(path / _FITTED, allow_pickle=False, **self.fitted)


class EarlierBuild(NamedTuple):
    """The build that an update changes. A full build is an update of an empty one."""

    path: Path | None
    state: ScorerState
    cache: UpdateCache
    embedded: Table
    """A table whose vectors the present model would give again, so that they can be reused."""

    def counts(self) -> Counts | None:
        """Open the build's counts of its terms, or return None if it has none that can be read."""
        return Counts.load(self.path / folder.UPDATE_CACHE) if self.path else None

    def senses(self) -> CountedSenses | None:
        """Open the build's counts by sense, or return None if it has none that can be read."""
        return CountedSenses.load(self.path / folder.UPDATE_CACHE) if self.path else None

    @classmethod
    def empty(cls, judge: Judge, same_model_as: Path | None = None) -> Self:
        """Return an empty build to start from, with the vectors of one with the same model."""
        embedded = Table.empty()
        if same_model_as:
            stored = load_table(same_model_as / folder.JUDGE)
            if np.array_equal(stored.judge.projection.matrix, judge.projection.matrix):
                embedded = stored.table
        state = ScorerState(judge, Table.empty(), csr_array((0, 0), dtype=np.float32), {})
        return cls(None, state, UpdateCache(KnownTerms(), None, Fitted()), embedded)

    @classmethod
    def load(cls, build: Path, shards: Shards, options: BuildOptions) -> Self | None:
        """Load a build for an update, or return None if its cache is stale or much text is new."""
        cache = build / folder.UPDATE_CACHE
        try:
            terms = load_record(cache / _TERMS, KnownTerms)
            new_text = shards.lengths[~np.isin(shards.hashes, terms.notes)].sum()
            if (
                terms.settings != settings_hash(options)
                or new_text > MOST_NEW_TEXT * shards.lengths.sum()
            ):
                return None
            with np.load(cache / _FITTED) as fitted:
                loaded = UpdateCache(
                    terms, load_record(cache / _SCORED, ScoredPairs), Fitted(fitted)
                )
        except UNREADABLE:
            return None
        with seldom_collecting():
            state = load_table(build / folder.JUDGE)
        return cls(build, state, loaded, state.table)


def digests_of(found: FoundTerms) -> Rows:
    """Return a number for each term that changes with its notes or occurrences, not their order."""
    hashes = found.shards.hashes >> 32
    sums = (
        hashes[each.note_ids].sum() + (each.total << 20) + round(4 * each.open_sides)
        for each in found.counted.occurrences
    )
    return np.fromiter(sums, np.int64)


def settings_hash(options: BuildOptions) -> str:
    """Hash the code, judge, vocabularies and limits, which an update must share with its cache."""
    judge, config = options.judge, options.config
    weights = [judge.projection.matrix, judge.first.output, judge.second.output]
    return fingerprint(
        [
            source_hash("lexicon/**/*.py", "text/**/*.py"),
            [zlib.crc32(each.tobytes()) for each in weights],
            [(each.name, each.version) for each in options.vocabularies],
            [config.min_notes, config.max_terms],
        ]
    )
