"""Fits a judge: its projection to vocabularies, and its two stages to labelled pairs."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from medsyn.data.records import Note
from medsyn.lexicon.concepts import Group
from medsyn.lexicon.fitting.contrastive import fit_projection
from medsyn.lexicon.fitting.descent import Examples, fit_network
from medsyn.lexicon.fitting.key import Seed
from medsyn.lexicon.fitting.labelled_pairs import LabelledPairs, LabelSources, Source, label_pairs
from medsyn.lexicon.fitting.planting import choose_variants, plant_variants, telegraphic
from medsyn.lexicon.fitting.synsets import read_synsets, usual_short_forms, withheld_bags
from medsyn.lexicon.scoring.features.graph import Graph, edges_of
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.scoring.network import Columns, Network
from medsyn.lexicon.table.encoder import TermEncoder
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.projection import Projection
from medsyn.models.interface import Model
from medsyn.support.arrays import Vectors
from medsyn.support.errors import UserError
from medsyn.terminology.records import Vocabulary

_BLOCK = 50_000
_LEAST_SYNONYMS = 20
_LONG_WORD = np.log1p(6.5)
# The shares of a term's occurrences that its variant may take.
_SOMETIMES, _MOSTLY = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1), (0, 0.3, 0.6, 0.8, 0.9, 0.95, 1, 1)


class TrainingSet(NamedTuple):
    """All that a judge is fitted to."""

    projection: Projection
    labelled: list[LabelledPairs]
    has_key: bool


def build_training_set(
    notes: Sequence[Note],
    train: Callable[[Sequence[Note]], Model],
    choices: Sequence[Sequence[Vocabulary]],
    seeds: Sequence[Seed],
    groups: Sequence[Group],
) -> TrainingSet:
    """Make a judge's training set, by labelling the candidate pairs in two copies of the notes.

    One copy has some synthetic variants, and the other is rewritten in shorthand. The projection is
    fitted on the way. `choices` of vocabularies start with the fullest. `train` gives each copy its
    encoder.
    """
    spared = [text for each in seeds for text in (each.seed, *each.synonyms, *each.close)]
    spared += [text for each in groups for text in (each.head, *each.verdicts)]
    synsets, projection, labelled = read_synsets(choices[0]), None, list[LabelledPairs]()
    for is_shorthand in (False, True):
        if is_shorthand:
            some = notes[::2]  # which also stands for a smaller site
            variants = choose_variants(some, spared, _MOSTLY, usual_short_forms(choices[0]), seed=1)
            copy = list(map(telegraphic, plant_variants(some, variants)))
        else:
            variants = choose_variants(notes, spared, _SOMETIMES)
            copy = list(plant_variants(notes, variants))
        model = train(copy)
        projection = projection or fit_projection(synsets, TermEncoder(model, []))
        known = LabelSources(variants, seeds, groups, withheld_bags(synsets), is_shorthand)
        labelled += label_pairs(copy, choices, model, projection, known)
    assert projection is not None
    return TrainingSet(projection, labelled, bool(seeds))


def fit_judge(training_set: TrainingSet, held_out: Collection[str] = ()) -> Judge:
    """Fit the judge's two stages to a training set, ignoring pairs with a `held_out` term.

    Raises `UserError` if the set has too few known synonyms.
    """
    labelled = [_hold_out(each, held_out) for each in training_set.labelled]
    found = max(int((each.values[each.sources == Source.KEY] == 1).sum()) for each in labelled)
    if found < _LEAST_SYNONYMS:
        raise UserError(
            f"The notes have only {found} known pairs of synonyms, and a judge needs "
            f"{_LEAST_SYNONYMS}. Add notes, vocabularies or lines of the key."
        )
    first = fit_network(_join_examples(labelled, [each.example_features for each in labelled]))
    with_graph = [{**each.example_features, **_graph_features(each, first)} for each in labelled]
    second = fit_network(_join_examples(labelled, with_graph), seed=1)
    return Judge(training_set.projection, first, second, training_set.has_key)


def _hold_out(labelled: LabelledPairs, texts: Collection[str]) -> LabelledPairs:
    """Return the labelled pairs with a weight of zero on each that involves one of `texts`."""
    rows = [row for row in map(labelled.lemmas.find, texts) if row is not None]
    is_kept = ~np.isin(labelled.pairs[labelled.examples], rows).any(axis=1)
    return labelled._replace(weights=labelled.weights * is_kept)


def _graph_features(labelled: LabelledPairs, first: Network) -> dict[str, Vectors]:
    """Compute the second stage's features of the labelled pairs, from the first stage's scores.

    They describe each pair's place in the graph of all scored candidates.
    """
    blocks = (
        {name: values[start : start + _BLOCK] for name, values in labelled.features.items()}
        for start in range(0, len(labelled.pairs), _BLOCK)
    )
    probabilities = expit(np.concatenate(list(map(first.logits, blocks))))
    edges = edges_of(labelled.pairs, probabilities, len(labelled.lemmas))
    return Graph(labelled.lemmas, edges).features(labelled.pairs[labelled.examples])


def _join_examples(labelled: Sequence[LabelledPairs], features: Sequence[Columns]) -> Examples:
    """Concatenate the features, labels, weights and sources of several sets of labelled pairs."""
    return Examples(
        {name: np.concatenate([each[name] for each in features]) for name in features[0]},
        np.concatenate([each.values for each in labelled]),
        np.concatenate([each.weights for each in labelled]),
        np.concatenate(list(map(_calibration_sources, labelled))),
    )


def _calibration_sources(labelled: LabelledPairs) -> Rows:
    """Return each label's source, with real short forms and synthetic typos counted as the key.

    They then take part in the calibration, since keys have few of either.
    """
    features, sources = labelled.example_features, labelled.sources
    is_misspelt = (features["one_edit"] > 0) & (features["long_letters"] > _LONG_WORD)
    is_key = (sources == Source.SHORTHAND) | ((sources == Source.PLANTED) & is_misspelt)
    return np.where(is_key, Source.KEY, sources)
