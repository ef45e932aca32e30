"""Fits a judge: its projection to vocabularies, and its two networks to labelled pairs."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from medsyn.data.records import Note
from medsyn.lexicon.concepts import Group
from medsyn.lexicon.fitting.contrastive import fit_projection
from medsyn.lexicon.fitting.descent import Examples, fit_network
from medsyn.lexicon.fitting.labels import Seed
from medsyn.lexicon.fitting.lessons import Lesson, Material, Source, lessons
from medsyn.lexicon.fitting.planting import choose_plants, planted, telegraphic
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


class Course(NamedTuple):
    """All that a judge is fitted to."""

    projection: Projection
    lessons: list[Lesson]
    has_key: bool


def prepare(
    notes: Sequence[Note],
    train: Callable[[Sequence[Note]], Model],
    choices: Sequence[Sequence[Vocabulary]],
    seeds: Sequence[Seed],
    groups: Sequence[Group],
) -> Course:
    """Label pairs in two copies of the notes: one with some planted variants, and one in shorthand.

    `choices` of vocabularies start with the fullest. `train` gives each copy its encoder.
    """
    spared = [text for each in seeds for text in (each.seed, *each.synonyms, *each.close)]
    spared += [text for each in groups for text in (each.head, *each.verdicts)]
    synsets, projection, taught = read_synsets(choices[0]), None, list[Lesson]()
    for is_shorthand in (False, True):
        if is_shorthand:
            some = notes[::2]  # which also stands for a smaller site
            plants = choose_plants(some, spared, _MOSTLY, usual_short_forms(choices[0]), seed=1)
            copy = list(map(telegraphic, planted(some, plants)))
        else:
            plants = choose_plants(notes, spared, _SOMETIMES)
            copy = list(planted(notes, plants))
        model = train(copy)
        projection = projection or fit_projection(synsets, TermEncoder(model, []))
        material = Material(plants, seeds, groups, withheld_bags(synsets), is_shorthand)
        taught += lessons(copy, choices, model, projection, material)
    assert projection is not None
    return Course(projection, taught, bool(seeds))


def fit_judge(course: Course, held_out: Collection[str] = ()) -> Judge:
    """Fit the two networks, to no pair that has one of the `held_out` terms."""
    taught = [_without(lesson, held_out) for lesson in course.lessons]
    found = max(int((each.values[each.sources == Source.KEY] == 1).sum()) for each in taught)
    if found < _LEAST_SYNONYMS:
        raise UserError(
            f"The notes have only {found} known pairs of synonyms, and a judge needs "
            f"{_LEAST_SYNONYMS}. Add notes, vocabularies or lines of the key."
        )
    first = fit_network(_examples(taught, [each.example_features for each in taught]))
    with_graph = [{**each.example_features, **_graph_features(each, first)} for each in taught]
    second = fit_network(_examples(taught, with_graph), seed=1)
    return Judge(course.projection, first, second, course.has_key)


def _without(lesson: Lesson, texts: Collection[str]) -> Lesson:
    rows = [row for row in map(lesson.lemmas.find, texts) if row is not None]
    is_kept = ~np.isin(lesson.pairs[lesson.examples], rows).any(axis=1)
    return lesson._replace(weights=lesson.weights * is_kept)


def _graph_features(lesson: Lesson, first: Network) -> dict[str, Vectors]:
    blocks = (
        {name: values[start : start + _BLOCK] for name, values in lesson.features.items()}
        for start in range(0, len(lesson.pairs), _BLOCK)
    )
    chances = expit(np.concatenate(list(map(first.logits, blocks))))
    edges = edges_of(lesson.pairs, chances, len(lesson.lemmas))
    return Graph(lesson.lemmas, edges).features(lesson.pairs[lesson.examples])


def _examples(taught: Sequence[Lesson], features: Sequence[Columns]) -> Examples:
    return Examples(
        {name: np.concatenate([each[name] for each in features]) for name in features[0]},
        np.concatenate([each.values for each in taught]),
        np.concatenate([each.weights for each in taught]),
        np.concatenate(list(map(_calibrated_as, taught))),
    )


def _calibrated_as(lesson: Lesson) -> Rows:
    """Real short forms and planted misspellings count as a key, since keys have few of either."""
    features = lesson.example_features
    is_misspelt = (features["one_edit"] > 0) & (features["long_letters"] > _LONG_WORD)
    is_key = (lesson.sources == Source.SHORTHAND) | (lesson.sources == Source.PLANTED) & is_misspelt
    return np.where(is_key, Source.KEY, lesson.sources)
