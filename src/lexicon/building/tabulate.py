"""Extends the judge's table by the fresh lemmas: embeds them, and describes their contexts."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from medsyn.lexicon.building.earlier import EarlierBuild
from medsyn.lexicon.building.lemmas import ChangedLemmas, update_lemmas
from medsyn.lexicon.building.terms import FoundTerms
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.table.contexts import Contexts
from medsyn.lexicon.table.encoder import TermEncoder, TermInput
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.projection import Projection
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.table import Table
from medsyn.lexicon.table.term_types import SEED_WORDS
from medsyn.support.collecting import release_heap
from medsyn.support.workers import Workers

if TYPE_CHECKING:
    from medsyn.models.embeddings import EmbedsPhrases
    from medsyn.models.interface import Model

_MeaningAndUsage = tuple[QuantisedVectors, QuantisedVectors]


class Tabulated(NamedTuple):
    """A table, with what made the rows that are fresh in it."""

    table: Table
    contexts: Contexts
    encoder: TermEncoder


def tabulate(
    found: FoundTerms,
    changed: ChangedLemmas,
    model: "Model | EmbedsPhrases",
    earlier: EarlierBuild,
) -> Tabulated:
    """Return the earlier table with new vectors for the fresh lemmas, and with the new counts."""
    lemmas, fresh = changed.lemmas, np.array(sorted(changed.fresh), dtype=np.int64)
    encoder, projection = TermEncoder(model, lemmas.reference), earlier.state.judge.projection
    terms = _as_inputs(found, changed.lemma_of, [each.text for each in lemmas.rows], encoder)
    # No vector is reused from a model that reads examples, since the examples may have changed.
    embedded = Table.empty() if encoder.reads_examples else earlier.embedded
    workers = found.shards.workers.local if earlier.path else None  # an update's model is in NumPy
    vectors = _start_embedding(terms, encoder, projection, embedded, workers)
    counts, surroundings = found.counted.pooled(changed.lemma_of, len(lemmas))
    meaning, usage = vectors()
    release_heap()
    contexts = Contexts(lemmas, counts, surroundings, fresh, earlier.cache.fitted)
    spaces = contexts.spaces(meaning, usage)
    table = earlier.state.table.extended(
        lemmas,
        fresh,
        spaces,
        counts=counts,
        knowledge=found.knowledge,
        definitions=found.definitions,
        has_own_encoder=projection.fits(encoder),
        terseness=found.terseness,
        axes=contexts.fitted.once("axes", lambda: spaces.axes(lemmas.frequent)),
    )
    table.spaces = table.spaces.in_memory()
    if earlier.path:
        table.reuse_pool(earlier.state.table.pool, fresh)
    return Tabulated(table, contexts, encoder)


def tabulate_anew(found: FoundTerms, model: "Model", projection: Projection) -> Tabulated:
    """Return the table that a first build would make of the found terms, for fitting a judge."""
    empty = EarlierBuild.empty(Judge.load()._replace(projection=projection))
    return tabulate(
        found, update_lemmas(found, {}, empty.cache.terms, empty.state.table), model, empty
    )


def _as_inputs(
    found: FoundTerms, lemma_of: Rows, texts: list[str], encoder: TermEncoder
) -> list[TermInput]:
    """Return each lemma's text for the encoder, with an example sentence if it reads those."""
    terms = list(map(TermInput, texts))
    if encoder.reads_examples:
        for row, own in zip(lemma_of.tolist(), found.counted.occurrences, strict=True):
            if own.total and own.spelling == texts[row]:
                terms[row] = TermInput(texts[row], own.examples[:1])
    return terms


def _start_embedding(
    terms: list[TermInput],
    encoder: TermEncoder,
    projection: Projection,
    embedded: Table,
    workers: Workers | None,
) -> Callable[[], _MeaningAndUsage]:
    """Start on the terms that `embedded` lacks, and return what waits for all the vectors."""
    known = embedded.lemmas.rows
    row_of = {lemma.text: row for row, lemma in enumerate(known)}
    rows = np.array([row_of.get(term.text, -1) for term in terms])
    new = sorted(np.flatnonzero(rows < 0).tolist(), key=lambda at: len(terms[at].text))
    rows[new] = len(known) + np.arange(len(new))
    is_fitted = projection.fits(encoder)  # first, or it would wait for its phrase's turn
    encoder.expect([*(terms[at].text for at in new), *SEED_WORDS])

    def wait() -> _MeaningAndUsage:
        """Return the terms' vectors of meaning and of usage."""
        parts = [(embedded.spaces.meaning, embedded.spaces.usage)] if known else []
        if new:
            parts.append(projection.embed(encoder, [terms[at] for at in new], is_fitted, workers))
        meaning, usage = map(QuantisedVectors.joined, zip(*parts, strict=True))
        return meaning.take(rows), usage.take(rows)

    return wait
