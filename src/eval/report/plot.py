"""The paper's Figure 4: a labelled t-SNE plot of a sample of mention strings."""

import random
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from sklearn.manifold import TSNE

from medsyn.data.gold.part import GoldPart
from medsyn.eval.report.cells import Cell
from medsyn.eval.report.scores import name_of
from medsyn.eval.report.table import shown

WIDTH, HEIGHT = 1100, 760
_MARGIN = 24
_LETTER_WIDTH, _LINE_HEIGHT = 6.4, 13
_LONGEST_LABEL = 36

_SHARE, _FEWEST, _MOST = 0.05, 50, 80
_STRINGS_A_CONCEPT = 4
_FEWEST_TO_PLOT = 5


class Point(NamedTuple):
    """A plotted mention and its label, in the plot's pixel coordinates."""

    x: float
    y: float
    label: str
    label_x: float
    label_y: float


class Plot(NamedTuple):
    """One system's plot, with the points grouped by gold concept."""

    title: str
    concepts: list[list[Point]]


def plot_cell(cell: Cell, part: GoldPart) -> Plot:
    """Plot a sample of mentions with t-SNE, by one system's similarities, with their labels.

    Too few distinct strings give a plot without points.
    """
    run, options, sample = cell.runs[0], cell.record.reading, np.array(_sample(part))
    mentions = [part.mentions[index] for index in sample]
    pool = part.mentions if options.whiten else mentions  # whitening is fitted to the pool
    [scorer] = options.scorers(run.record.open_model(run.folder), [cell.view], pool)
    columns = scorer.columns[sample] if options.whiten else scorer.columns
    scores = scorer.score(mentions)[:, columns]
    known = np.asarray(scores.any(axis=1))
    sample, scores = sample[known], scores[known][:, known]
    title = f"{name_of(cell)}, layer {cell.view.layer}, {cell.view.pooling}"
    if not known.all():
        title += f" (without {(~known).sum()} of {len(known)} strings, which it has no vector for)"
    if len(np.unique(scores, axis=0)) < _FEWEST_TO_PLOT:
        return Plot(f"{title}: too few distinct strings to plot", [])
    distances = 2 * scores.max() - scores - scores.T
    np.fill_diagonal(distances, 0)
    perplexity = min(10, (len(sample) - 1) / 3)
    tsne = TSNE(
        perplexity=perplexity, metric="precomputed", method="exact", init="random", random_state=0
    )
    locations = tsne.fit_transform(distances.clip(min=0))
    size = np.array([WIDTH, HEIGHT]) - 2 * _MARGIN
    locations = _MARGIN + size * (locations - locations.min(axis=0)) / np.ptp(locations, axis=0)

    concepts: dict[str | None, list[Point]] = defaultdict(list)
    taken = [_Box(x - 4, y - 4, 8, 8) for x, y in locations.tolist()]
    for index, (x, y) in zip(sample, locations.tolist(), strict=True):
        concepts[part.concepts[index]].append(_place_label(x, y, part.mentions[index].text, taken))
    return Plot(title, [*concepts.values()])


def _sample(part: GoldPart) -> list[int]:
    """Choose the mentions to plot: about 5% of the distinct strings, as in the paper.

    They are drawn by concept, to show synonyms.
    """
    firsts = {part.mentions[query].folded_text: query for query in reversed(part.queries)}
    concepts: dict[str | None, list[int]] = defaultdict(list)
    for query in sorted(firsts.values()):
        concepts[part.concepts[query]].append(query)
    strings = len({mention.folded_text for mention in part.mentions})
    wanted = min(_MOST, max(_FEWEST, _SHARE * strings))
    sample: list[int] = []
    for queries in random.Random(0).sample(list(concepts.values()), len(concepts)):
        if len(sample) < wanted:
            sample += queries[:_STRINGS_A_CONCEPT]
    return sample


class _Box(NamedTuple):
    """A rectangle in the plot, which a label or a point takes up."""

    left: float
    top: float
    width: float
    height: float

    def overlaps(self, other: "_Box") -> bool:
        """Return whether two rectangles overlap."""
        return (
            -self.width < self.left - other.left < other.width
            and -self.height < self.top - other.top < other.height
        )

    def fits(self) -> bool:
        """Return whether the rectangle lies wholly inside the plot."""
        return 0 <= self.left <= WIDTH - self.width and 0 <= self.top <= HEIGHT - self.height


def _place_label(x: float, y: float, text: str, taken: list[_Box]) -> Point:
    """Return a point with its label placed beside it, where it overlaps the fewest others.

    The label's box is added to `taken`.
    """
    label = shown(text)
    if len(label) > _LONGEST_LABEL:
        label = label[: _LONGEST_LABEL - 1] + "…"
    width = _LETTER_WIDTH * len(label)
    boxes = [
        _Box(left, y + (lines - 0.5) * _LINE_HEIGHT, width, _LINE_HEIGHT)
        for lines in sorted(range(-4, 5), key=abs)
        for left in (x + 6, x - 6 - width)
    ]
    box = min(filter(_Box.fits, boxes), key=lambda box: sum(map(box.overlaps, taken)))
    taken.append(box)
    return Point(x, y, label, box.left, box.top + _LINE_HEIGHT - 3)
