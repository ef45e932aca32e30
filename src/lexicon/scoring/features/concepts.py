"""Features from the concepts that two lemmas name."""

from collections import defaultdict
from itertools import count

import numpy as np

from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.table import Table
from medsyn.support.arrays import Vectors, incidence, overlaps, sorted_distinct


class Concepts:
    """Compares lemmas by their concepts, and by those concepts' parents."""

    def __init__(self, table: Table) -> None:
        """Build sparse matrices of each lemma's concepts, parents, vocabularies and long forms."""
        used = sorted_distinct(table.exact.indices)  # few, in the excerpt for a query
        concepts = [table.knowledge.concepts[index] for index in used.tolist()]
        codes = sorted({code for each in concepts for code in (each.code, *each.parents)})
        sources = sorted({each.vocabulary for each in concepts})
        code_ids = {code: index for index, code in enumerate(codes)}
        self._exact = exact = table.exact[:, used]
        self._loose = table.loose
        self._codes = exact @ incidence(([code_ids[c.code]] for c in concepts), len(codes))
        parents = ([code_ids[code] for code in each.parents] for each in concepts)
        self._parents = exact @ incidence(parents, len(codes))
        source_of = ([sources.index(each.vocabulary)] for each in concepts)
        self._sources = (exact @ incidence(source_of, len(sources))).sign()
        longs: dict[str, int] = defaultdict(count().__next__)
        listed = [[longs[bag] for bag in senses] for senses in table.listed[:]]
        self._long_forms = incidence(listed, len(longs))
        is_local = [each.vocabulary in table.knowledge.local for each in concepts]
        self._local = exact[:, np.flatnonzero(is_local)]
        self._is_named = np.diff(exact.indptr) > 0
        self._is_drug = exact @ np.array([each.type == "drug" for each in concepts], np.float32) > 0

    def features(self, pairs: Rows) -> dict[str, Vectors]:
        """Compute the 0/1 features that say how the vocabularies relate each pair of lemmas.

        The two may name the same concept, different ones, siblings, a parent and its child, or
        drugs. Each feature is (pairs,).
        """
        first, second = pairs.T
        same = overlaps(self._exact, first, self._exact, second)
        in_both = overlaps(self._sources, first, self._sources, second)
        below = overlaps(self._parents, first, self._codes, second)
        above = overlaps(self._codes, first, self._parents, second)
        drugs = self._is_drug[first] & self._is_drug[second]
        found = {
            "same_concept": same > 0,
            "same_local_concept": overlaps(self._local, first, self._local, second) > 0,
            "same_concept_twice": same > 1,
            "same_concept_loosely": overlaps(self._loose, first, self._loose, second) > 0,
            "same_long_form": overlaps(self._long_forms, first, self._long_forms, second) > 0,
            "different_concepts": in_both > same,
            "parent_and_child": (below + above > 0) & (same == 0),
            "siblings": (overlaps(self._parents, first, self._parents, second) > 0) & (same == 0),
            "same_drug": drugs & (same > 0),
            "different_drugs": drugs & (same == 0),
            "one_drug": self._is_drug[first] ^ self._is_drug[second],
            "first_named": self._is_named[first],
            "second_named": self._is_named[second],
        }
        return {name: values.astype(np.float32) for name, values in found.items()}
