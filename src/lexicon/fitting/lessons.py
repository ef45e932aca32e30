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
from medsyn.lexicon.fitting.labels import Neighbours, Seed
from medsyn.lexicon.fitting.planting import Plant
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
_USUAL_NOTES = 10  # a planted form in more counts more, since real shorthand is common
_UNSEEN_EVERY = 3  # of the rows that no key labels


class Source(IntEnum):
    """Where a label comes from. The first sets the calibration."""

    KEY = 0
    """Or, without a key, the vocabularies taken as one."""
    DECISIONS = 1
    PLANTED = 2
    VOCABULARY = 3
    SHORTHAND = 4
    """Real short forms. They calibrate as a key does, since no key has enough of them."""


_WEIGHTS = np.array([1, 3, 0.1, 0.1, 0.4], dtype=np.float32)


class Material(NamedTuple):
    """What there is to learn from, beside the notes."""

    plants: Sequence[Plant]
    seeds: Sequence[Seed]
    groups: Sequence[Group]
    withheld: set[str]
    """The bags of the names that vocabularies may not label."""
    is_shorthand: bool
    """Whether the notes are mostly planted, and so stand for a site that writes shorthand."""


class Lesson(NamedTuple):
    """All candidate pairs under one condition, and the examples among them."""

    lemmas: Lemmas
    pairs: Rows
    features: Columns
    examples: Rows
    """(examples,), indices into `pairs`. The rest are (examples,) too."""
    example_features: Columns
    values: Vectors
    weights: Vectors
    sources: Rows


def lessons(
    notes: Sequence[Note],
    choices: Sequence[Sequence[Vocabulary]],
    model: Model,
    projection: Projection,
    material: Material,
) -> Iterator[Lesson]:
    """`choices` of vocabularies start with the fullest, which labels the pairs of an empty one."""
    fullest: Knowledge | None = None
    shards = Shards.of(notes)
    for number, vocabularies in enumerate(choices):
        found = find_terms(shards, vocabularies)
        table, contexts, _ = tabulate_anew(found, model, projection)
        fullest = fullest or table.knowledge
        decided = decided_pairs(material.groups, table.lemmas)
        pairs = distinct(
            np.vstack([find_candidates(table, found.alternatives, contexts.rows), decided.pairs]),
            table.lemmas,
        )
        near = Neighbours(table.lemmas, pairs)
        labelled = [
            (Source.DECISIONS, labels.by_decisions(near, decided)),
            *_labelled(near, table, fullest, material),
        ]
        rows = [(*label, source) for source, some in labelled for label in some]
        examples = np.array(rows, dtype=np.float64).reshape(-1, 4)
        yield _lesson(table, pairs, examples, _SHORTHAND_WEIGHT if material.is_shorthand else 1)
        if number == max(0, len(choices) - 2) and not material.is_shorthand:
            usage = table.spaces.usage
            spaces = replace(contexts, fitted=Fitted()).spaces(usage, usage)
            axes = spaces.axes(table.lemmas.frequent)
            other = replace(table, spaces=spaces, axes=axes, has_own_encoder=False)
            yield _lesson(other, pairs, examples, _OTHER_ENCODER_WEIGHT)


def _labelled(
    near: Neighbours, table: Table, fullest: Knowledge, material: Material
) -> Iterator[tuple[Source, Iterator[labels.Label]]]:
    lemmas, (plants, seeds, _, withheld, is_shorthand) = table.lemmas, material
    keyed = {lemmas.find(text) for each in seeds for text in (each.seed, *each.synonyms)}
    words = {w for p in plants for w in set(p.variant.casefold().split()) - set(p.term.split())}
    texts = enumerate(lemma.text.casefold().split() for lemma in lemmas.rows)
    made_up = {row for row, text in texts if not words.isdisjoint(text) and row not in keyed}
    unused = {row for row, bag in enumerate(lemmas.bags) if bag in withheld or row in keyed}
    knowing = replace(table, knowledge=fullest)
    yield Source.KEY, labels.by_key(near, seeds, made_up, knowing)
    yield Source.PLANTED, labels.by_planting(near, [p for p in plants if not p.is_real], table)
    yield Source.SHORTHAND, labels.by_planting(near, [p for p in plants if p.is_real], table)
    yield Source.SHORTHAND, labels.by_shares(near, table, knowing, unused | made_up)
    if not seeds:
        yield Source.KEY, labels.by_vocabulary(near, knowing, unused | made_up, is_complete=True)
    elif not table.knowledge.concepts and not is_shorthand:
        yield Source.VOCABULARY, labels.by_vocabulary(near, knowing, unused | made_up)


def _lesson(table: Table, pairs: Rows, examples: NDArray[np.float64], weight: float) -> Lesson:
    """`examples` has a row for each `Label`, with its source. Some are repeated as if unseen."""
    rows, indices, sources = examples[:, [0, 1, 3]].astype(np.int64).T
    features = _described(table, pairs)
    is_forgotten = np.zeros(len(table.lemmas), dtype=bool)
    is_forgotten[rows[(sources == Source.KEY) | (rows % _UNSEEN_EVERY == 0)]] = True
    again = np.flatnonzero(is_forgotten[rows] & (is_forgotten[pairs[indices]].sum(axis=1) == 1))
    unseen = _described(_forgetting(table, is_forgotten), pairs[indices[again]])
    order = np.append(np.arange(len(rows)), again)
    weights = weight * _WEIGHTS[sources[order]]
    is_planted = np.isin(sources[order], [Source.PLANTED, Source.SHORTHAND])
    usage = np.sqrt(table.lemmas.notes[rows[order]] / _USUAL_NOTES).clip(1, 3)
    weights *= np.where(is_planted, usage, 1)
    weights[len(rows) :] *= _UNSEEN_WEIGHT
    return Lesson(
        *(table.lemmas, pairs, features, indices[order]),
        {name: np.append(values[indices], unseen[name]) for name, values in features.items()},
        *(examples[order, 2].astype(np.float32), weights, sources[order]),
    )


def _described(table: Table, pairs: Rows) -> Columns:
    describe, blocks = PairFeatures(table), np.array_split(pairs, 1 + len(pairs) // _BLOCK)
    parts = [
        {name: values.astype(np.float16) for name, values in describe(block).items()}
        for block in progress(blocks, "Describing pairs", "blocks")
    ]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _forgetting(table: Table, is_forgotten: NDArray[np.bool_]) -> Table:
    """The table as if the notes lacked some of its lemmas."""
    rows = [
        Lemma.unseen(lemma.text)._replace(words=lemma.words) if forget else lemma
        for lemma, forget in zip(table.lemmas.rows, is_forgotten, strict=True)
    ]
    meaning, usage, *contexts = table.spaces
    kept, counts = diags_array(~is_forgotten, dtype=np.float32, format="csr"), table.counts
    return replace(
        table,
        lemmas=Lemmas(rows),
        spaces=Spaces(meaning, usage, *(QuantisedVectors.of(kept @ each[:]) for each in contexts)),
        counts=Cooccurrence(
            *(kept @ each for each in counts[:3]), *(kept @ each @ kept for each in counts[3:])
        ),
    )
