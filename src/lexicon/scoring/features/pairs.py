"""All features of a pair: its wording, its concepts, its vectors and its use in the notes."""

import re
from itertools import chain, repeat

import numpy as np

from medsyn.lexicon.scoring.features.concepts import Concepts
from medsyn.lexicon.scoring.features.wording import Wording
from medsyn.lexicon.table.lemmas import FREQUENT_NOTES, Lemmas, Rows
from medsyn.lexicon.table.table import Table
from medsyn.support.arrays import Vectors, entries, owners, shared_columns
from medsyn.text.contrasts import contrast_features, opposed_pairs
from medsyn.text.lemmas import is_slashed_list

_PART_SPACES = ("meaning", "usage", "slots", "sentences")
_OF_CONTEXTS = re.compile("^(part_)?(slots|sentences|topics|expected)$|_fit$|as_expected$")
_NARROW = 0.5
_FIT = 3  # since contexts suggest a meaning only faintly

Features = dict[str, Vectors]
"""Each is (pairs,), and about between 0 and 1 or else a logarithm."""


class PairFeatures:
    """Computes the features from which the judge scores pairs of a table's lemmas."""

    def __init__(self, table: Table) -> None:
        """Precompute the features of each single lemma, such as its frequency and length."""
        self._table, self._wording, self._concepts = table, Wording(table), Concepts(table)
        rows, spaces, every = table.lemmas.rows, table.spaces, np.arange(len(table.lemmas))
        self._contrasts = contrast_features([lemma.words for lemma in rows])
        self._occurrences, notes = table.lemmas.occurrences, table.lemmas.notes
        self._beside_words = table.adjacent_words + 1
        self._per_lemma = {
            "notes": np.log1p(notes).clip(max=6),
            "unseen": notes == 0,
            "once": notes == 1,
            "rarest_word": np.log1p(_rarest_word_notes(table.lemmas)).clip(max=4),
            "rare": (notes > 0) & (notes < FREQUENT_NOTES),
            "named_word": np.array([key in table.knowledge.words for key in table.lemmas.keys]),
            "unithood": np.array([lemma.unithood for lemma in rows]),
            "capitals": np.array([lemma.capitals for lemma in rows]),
            "words": np.array([min(5, len(lemma.words)) for lemma in rows]),
            "slashed_list": np.array(["/" in e.text and is_slashed_list(e.text) for e in rows]),
            "as_expected": _FIT * spaces.expected.cosines(every, spaces.meaning, every),
            "letters": np.log1p(list(map(len, table.lemmas.keys))),
        }

    def __call__(self, pairs: Rows) -> Features:
        """Compute all the judge's first-stage features for some pairs of lemmas, as arrays by name.

        They come from the two lemmas' spelling, concepts, vectors and co-occurrence, from each
        lemma alone, and from the style and size of the notes.
        """
        first, second = pairs.T
        found = self._wording.features(pairs)
        parts = np.stack([found.pop("short_row"), found.pop("long_row")], 1).astype(np.int64)
        found |= self._concepts.features(pairs) | self._vector_features(pairs)
        found |= self._cooccurrence_features(pairs)
        found |= self._part_features(parts, pairs, found["short_words"] == 0)
        for name, values in self._per_lemma.items():
            found |= {f"first_{name}": values[first], f"second_{name}": values[second]}
        opposed = opposed_pairs(self._contrasts[first], self._contrasts[second])
        found["contrast"] = opposed.astype(np.float32)
        found["has_vocabulary"] = np.full(len(pairs), bool(self._table.knowledge.concepts))
        found["terse"] = np.full(len(pairs), self._table.terseness)
        for name in ("aligned", "listed"):
            found[f"terse_and_{name}"] = self._table.terseness * found[name]
        found["terse_and_nested"] = self._table.terseness * (found["short_words"] == 0)
        for name in filter(_OF_CONTEXTS.search, found):
            found[name] = found[name] * self._table.breadth
        found["few_notes"] = np.full(len(pairs), self._table.breadth < _NARROW)
        found["other_encoder"] = np.full(len(pairs), not self._table.has_own_encoder)
        return {name: np.asarray(values, np.float32) for name, values in found.items()}

    def _vector_features(self, pairs: Rows) -> Features:
        """Compute the cosines between each pair's lemmas in every embedding space.

        Further features say how the pair's cosine compares with those of each lemma's nearest
        neighbours.
        """
        spaces, (first, second) = self._table.spaces, pairs.T
        found = {name: each.cosines(first, each, second) for name, each in spaces._asdict().items()}
        # A rare lemma has few contexts, so those of the other are also set against its words.
        for side, one, other in (("first", first, second), ("second", second, first)):
            for name in ("sentences", "topics"):
                fit = getattr(spaces, name).cosines(one, spaces.usage, other)
                found[f"{side}_{name}_fit"] = 2 * fit
            fit = _FIT * spaces.expected.cosines(one, spaces.meaning, other)
            found[f"{side}_expected_fit"] = fit
        rows, places = np.unique(pairs, return_inverse=True)
        vectors, closest = self._table.joined_at(rows), self._table.closeness(rows)
        found["joined"] = joined = vectors.cosines(places[:, 0], vectors, places[:, 1])
        for side, some in zip(("first", "second"), places.T, strict=True):
            found[f"{side}_behind_nearest"] = 2 * (joined - closest[some, 0]).clip(max=0)
            found[f"{side}_above_neighbours"] = 2 * (joined - closest[some, 1])
        return found

    def _cooccurrence_features(self, pairs: Rows) -> Features:
        """Compute features of how often each pair's lemmas occur together.

        That is in one note or sentence, in a list, in each other's brackets, or side by side.
        """
        counts, (first, second) = self._table.counts, pairs.T
        found = {}
        for name, matrix in (("notes", counts.notes), ("sentences", counts.sentences)):
            sizes, shared = np.diff(matrix.indptr), shared_columns(matrix, first, second)
            by_chance = sizes[first] * (sizes[second] / matrix.shape[1])
            found[f"shared_{name}"] = np.log((shared + 1) / (by_chance + 1)).clip(-2, 4)
            found[f"{name}_of_first"] = shared / (sizes[first] + 1)
            found[f"{name}_of_second"] = shared / (sizes[second] + 1)
        rarer = np.minimum(self._occurrences[first], self._occurrences[second]) + 1
        for name in ("listed", "bracketed", "adjacent"):
            times = entries(getattr(counts, name), first, second)
            found[f"times_{name}"] = np.log1p(times).clip(max=3)
            found[f"share_{name}"] = (times / rarer).clip(max=1)
        return found

    def _part_features(self, parts: Rows, pairs: Rows, is_nested: Vectors) -> Features:
        """Compute similarity features for just the words in which each pair's two lemmas differ.

        If one lemma only adds words, those are set against the other lemma. The features are 0
        where a differing part is no lemma of the table.
        """
        short, long = np.where(is_nested, pairs[:, 0], parts[:, 0]), parts[:, 1]
        known = (short >= 0) & (long >= 0) & (short != long)
        short, long, spaces = short[known], long[known], self._table.spaces
        concepts = self._concepts.features(np.stack([short, long], axis=1))
        adjacent = entries(self._table.counts.adjacent, short, long)
        compared = {name: getattr(spaces, name) for name in _PART_SPACES}
        some = {
            "known": 1,
            **{name: each.cosines(short, each, long) for name, each in compared.items()},
            "expected_fit": _FIT * spaces.expected.cosines(short, spaces.meaning, long),
            "listed": np.log1p(entries(self._table.counts.listed, short, long)).clip(max=3),
            "share_of_adjacent": np.sqrt(adjacent / self._beside_words[short]),
            "share_of_adjacent_long": np.sqrt(adjacent / self._beside_words[long]),
            "same_concept": concepts["same_concept"],
            "different_concepts": concepts["different_concepts"],
            "short_notes": self._per_lemma["notes"][short],
            "long_notes": self._per_lemma["notes"][long],
            "long_unithood": self._per_lemma["unithood"][long],
            "short_capitals": self._per_lemma["capitals"][short],
        }
        found = {f"part_{name}": np.zeros(len(pairs), dtype=np.float32) for name in some}
        for column, values in zip(found.values(), some.values(), strict=True):
            column[known] = values
        return found


def _rarest_word_notes(lemmas: Lemmas) -> Rows:
    """Return the number of notes that have each lemma's rarest word.

    At 0, the lemma is about something that these notes never mention.
    """
    phrases, unknown = [lemma.words for lemma in lemmas.rows], np.iinfo(np.int64).max
    rows = np.fromiter(map(lemmas.by_key.get, chain.from_iterable(phrases), repeat(-1)), np.int64)
    found = np.full(len(phrases), unknown)
    np.minimum.at(found, owners(list(map(len, phrases)))[rows >= 0], lemmas.notes[rows[rows >= 0]])
    return np.where(found == unknown, 0, found)
