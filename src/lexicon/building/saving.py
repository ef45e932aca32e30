"""Writes the files that a build and an update make in the same way."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from medsyn.lexicon.building.entries import Entries
from medsyn.lexicon.building.terms import FoundTerms, too_few_notes
from medsyn.lexicon.records import Term
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.build_config import BuildOptions
from medsyn.lexicon.storage.table_file import ScorerState, save_table
from medsyn.lexicon.table.spaces import in_blocks
from medsyn.support.records_file import save_array


class Built(NamedTuple):
    """What there is to tell the user."""

    terms: int
    new: list[Term] | None
    """The commonest first. None for a first build."""
    caveat: str | None
    left_out: int
    copies: int
    judged: int | None = None
    """How many lemmas were, if not all."""

    @classmethod
    def of(cls, entries: Entries, saved: ScorerState, earlier: Collection[str]) -> Self:
        """`earlier` has the keys of the last build's terms."""
        found = entries.judged.found
        new = sorted((t for t in entries.terms if t.key not in earlier), key=lambda t: -t.notes)
        facts = caveat_of(found, saved), found.left_out, found.copies
        return cls(len(entries.note_ids), new if earlier else None, *facts)


@contextmanager
def saving(
    index: Path, entries: Entries, saved: ScorerState, options: BuildOptions
) -> Iterator[Path]:
    """Yield a new build, to which the block adds the store, the model and the basis."""
    if not entries.note_ids:
        raise too_few_notes(options.config.min_notes)
    shards, vocabularies = entries.judged.found.shards, options.vocabularies
    used = [{"name": v.name, "version": v.version, "licence": v.licence} for v in vocabularies]
    with folder.new_build(index, used, shards.without_patient) as build:
        yield build
        (ids, _, meant), meaning = entries.placed, saved.table.spaces.meaning
        vectors = np.zeros((ids.max() + 1, meaning.shape[1]), dtype=np.float16)
        for some in in_blocks(np.arange(len(ids))):
            vectors[ids[some]] = meaning[meant[some]]
        save_array(build / folder.VECTORS, vectors)
        del vectors
        save_array(build / folder.PATIENTS, shards.patients)
        save_table(saved, build / folder.JUDGE)
        options.config._replace(shards=shards.names).save(build)
        if options.ledger is not None:
            options.ledger.save(build / folder.LEDGER)


def caveat_of(found: FoundTerms, saved: ScorerState) -> str | None:
    """Why the scores are no calibrated probabilities, if they are not."""
    if not found.is_english:
        return "the judge was fitted on English notes"
    if not saved.table.has_own_encoder:
        return "the judge was fitted with another encoder"
    return None if saved.judge.is_calibrated else "the judge was fitted without a key"
