"""Turns notes into labelled pairs, under each of the conditions that a judge will meet.

Those are: with each choice of vocabularies, with another encoder, and for a phrase that is unseen.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import diags_array

from medsyn.data.records import Note
from medsyn.lexicon.building.tabulate import tabulate_anew
from medsyn.lexicon.building.terms import find_terms
from medsyn.lexicon.concepts import Group
from medsyn.lexicon.fitting import labels
from medsyn.lexicon.fitting.key import Seed
from medsyn.lexicon.fitting.labels import PairLookup
from medsyn.lexicon.fitting.planting import SyntheticVariant
from medsyn.lexicon.knowledge.records import Knowledge
from medsyn.lexicon.scoring.candidates import distinct, find_candidates
from medsyn.lexicon.scoring.features.pairs import PairFeatures
from medsyn.lexicon.scoring.network import Columns
from medsyn.lexicon.scoring.reviewed import decided_pairs
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.table.fitted import Fitted
from medsyn.lexicon.table.lemmas import Lemma, Lemmas, Rows
from medsyn.lexicon.table.projection import Projection
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.spaces import Spaces
from medsyn.lexicon.table.table import Table
from medsyn.lexicon.terms.cooccurrence import Cooccurrence
from medsyn.models.interface import Model
from medsyn.support.arrays import Vectors
from medsyn.support.progress import progress
from medsyn.terminology.records import Vocabulary

_BLOCK = 20_000
_UNSEEN_WEIGHT, _OTHER_ENCODER_WEIGHT, _SHORTHAND_WEIGHT = 0.3, 0.5, 0.6
_USUAL_NOTES = 10  # a variant in more notes than this weighs more: real shorthand is common
_UNSEEN_EVERY = 3  # every third lemma is also shown as unseen, and all that a key labels


class Source(IntEnum):
    """Where a label comes from. The judge is calibrated for the first."""

    KEY = 0
    """A key of known synonyms or, without one, all the vocabularies together."""
    DECISIONS = 1
    PLANTED = 2
    VOCABULARY = 3
    SHORTHAND = 4
    """Real short forms. They calibrate as a key does, since no key has enough of them."""


_WEIGHTS = np.array([1, 3, 0.1, 0.1, 0.4], dtype=np.float32)


class LabelSources(NamedTuple):
    """What there is to take labels from, apart from the vocabularies."""

    variants: Sequence[SyntheticVariant]
    seeds: Sequence[Seed]
    groups: Sequence[Group]
    withheld: set[str]
    """The bags of the names that vocabularies may not label."""
    is_shorthand: bool
    """Whether the notes are mostly planted, and so stand for a site that writes shorthand."""


class LabelledPairs(NamedTuple):
    """All candidate pairs under one condition, and the labelled examples among them."""

    lemmas: Lemmas
    pairs: Rows
    features: Columns
    examples: Rows
    """(examples,), indices into `pairs`. The rest are (examples,) too."""
    example_features: Columns
    values: Vectors
    weights: Vectors
    sources: Rows


def label_pairs(
    notes: Sequence[Note],
    choices: Sequence[Sequence[Vocabulary]],
    model: Model,
    projection: Projection,
    known: LabelSources,
) -> Iterator[LabelledPairs]:
    """Yield the notes' candidate pairs with features and labels, for each choice of vocabularies.

    `choices` start with the fullest, which also labels the pairs of the others. Unless the notes
    are shorthand, one choice is repeated as if there were no pretrained encoder.
    """
    fullest: Knowledge | None = None
    shards = Shards.of(notes)
    for number, vocabularies in enumerate(choices):
        found = find_terms(shards, vocabularies)
        table, contexts, _ = tabulate_anew(found, model, projection)
        fullest = fullest or table.knowledge
        decided = decided_pairs(known.groups, table.lemmas)
        pairs = distinct(
            np.vstack([find_candidates(table, found.alternatives, contexts.rows), decided.pairs]),
            table.lemmas,
        )
        lookup = PairLookup(table.lemmas, pairs)
        labelled = [
            (Source.DECISIONS, labels.by_decisions(lookup, decided)),
            *_labels_by_source(lookup, table, fullest, known),
        ]
        rows = [(*label, source) for source, some in labelled for label in some]
        examples = np.array(rows, dtype=np.float64).reshape(-1, 4)
        yield _with_features(table, pairs, examples, _SHORTHAND_WEIGHT if known.is_shorthand else 1)
        if number == max(0, len(choices) - 2) and not known.is_shorthand:
            usage = table.spaces.usage
            spaces = replace(contexts, fitted=Fitted()).spaces(usage, usage)
            axes = spaces.axes(table.lemmas.frequent)
            other = replace(table, spaces=spaces, axes=axes, has_own_encoder=False)
            yield _with_features(other, pairs, examples, _OTHER_ENCODER_WEIGHT)


def _labels_by_source(
    lookup: PairLookup, table: Table, fullest: Knowledge, known: LabelSources
) -> Iterator[tuple[Source, Iterator[labels.Label]]]:
    """Yield the labels that the key, the synthetic variants and the vocabularies each give.

    Each batch of labels comes with its `Source`.
    """
    lemmas, variants, seeds = table.lemmas, known.variants, known.seeds
    keyed = {lemmas.find(text) for each in seeds for text in (each.seed, *each.synonyms)}
    words = {w for p in variants for w in set(p.variant.casefold().split()) - set(p.term.split())}
    texts = enumerate(lemma.text.casefold().split() for lemma in lemmas.rows)
    made_up = {row for row, text in texts if not words.isdisjoint(text) and row not in keyed}
    unused = {row for row, bag in enumerate(lemmas.bags) if bag in known.withheld}
    unused |= made_up | {row for row in keyed if row is not None}
    informed = replace(table, knowledge=fullest)
    yield Source.KEY, labels.by_key(lookup, seeds, made_up, informed)
    yield Source.PLANTED, labels.by_variants(lookup, [p for p in variants if not p.is_real], table)
    yield Source.SHORTHAND, labels.by_variants(lookup, [p for p in variants if p.is_real], table)
    yield Source.SHORTHAND, labels.by_shares(lookup, table, informed, unused)
    if not seeds:
        yield Source.KEY, labels.by_vocabulary(lookup, informed, unused, is_complete=True)
    elif not table.knowledge.concepts and not known.is_shorthand:
        yield Source.VOCABULARY, labels.by_vocabulary(lookup, informed, unused)


def _with_features(
    table: Table, pairs: Rows, examples: NDArray[np.float64], weight: float
) -> LabelledPairs:
    """Compute the candidate pairs' features and the labels' weights, as `LabelledPairs`.

    `examples` has a row for each `Label`, with its source. Some are repeated at a lower weight,
    with the features that they would have if the notes lacked the labelled term.
    """
    rows, indices, sources = examples[:, [0, 1, 3]].astype(np.int64).T
    features = _pair_features(table, pairs)
    is_unseen = np.zeros(len(table.lemmas), dtype=bool)
    is_unseen[rows[(sources == Source.KEY) | (rows % _UNSEEN_EVERY == 0)]] = True
    again = np.flatnonzero(is_unseen[rows] & (is_unseen[pairs[indices]].sum(axis=1) == 1))
    unseen = _pair_features(_as_if_unseen(table, is_unseen), pairs[indices[again]])
    order = np.append(np.arange(len(rows)), again)
    weights = weight * _WEIGHTS[sources[order]]
    is_planted = np.isin(sources[order], [Source.PLANTED, Source.SHORTHAND])
    usage = np.sqrt(table.lemmas.notes[rows[order]] / _USUAL_NOTES).clip(1, 3)
    weights *= np.where(is_planted, usage, 1)
    weights[len(rows) :] *= _UNSEEN_WEIGHT
    of_examples = {name: np.append(each[indices], unseen[name]) for name, each in features.items()}
    values = examples[order, 2].astype(np.float32)
    return LabelledPairs(
        table.lemmas, pairs, features, indices[order], of_examples, values, weights, sources[order]
    )


def _pair_features(table: Table, pairs: Rows) -> Columns:
    """Compute the judge's features for the pairs, a block at a time, in float16."""
    describe, blocks = PairFeatures(table), np.array_split(pairs, 1 + len(pairs) // _BLOCK)
    parts = [
        {name: values.astype(np.float16) for name, values in describe(block).items()}
        for block in progress(blocks, "Describing pairs", "blocks")
    ]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _as_if_unseen(table: Table, is_unseen: NDArray[np.bool_]) -> Table:
    """Return the table as if the notes lacked some lemmas: with no counts or contexts for them."""
    rows = [
        Lemma.unseen(lemma.text)._replace(words=lemma.words) if is_hidden else lemma
        for lemma, is_hidden in zip(table.lemmas.rows, is_unseen, strict=True)
    ]
    meaning, usage, *contexts = table.spaces
    kept, counts = diags_array(~is_unseen, dtype=np.float32, format="csr"), table.counts
    return replace(
        table,
        lemmas=Lemmas(rows),
        spaces=Spaces(meaning, usage, *(QuantisedVectors.of(kept @ each[:]) for each in contexts)),
        counts=Cooccurrence(
            *(kept @ each for each in counts[:3]), *(kept @ each @ kept for each in counts[3:])
        ),
    )
