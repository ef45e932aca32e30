"""The steps from a table to what is known of its lemmas, for a build and for an update."""

from collections.abc import Sequence

from medsyn.lexicon.abbreviations.meanings import find_meanings
from medsyn.lexicon.abbreviations.sense_counts import count_senses
from medsyn.lexicon.building.entries import Judged
from medsyn.lexicon.building.linking import Links
from medsyn.lexicon.building.tabulate import Tabulated
from medsyn.lexicon.building.terms import FoundTerms
from medsyn.lexicon.scoring.features.graph import edges_of
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.scoring.relations import ScoredPairs
from medsyn.lexicon.table.encoder import TermEncoder, TermInput
from medsyn.lexicon.table.lemmas import Rows
from medsyn.lexicon.table.term_types import term_types
from medsyn.support.arrays import Vectors
from medsyn.support.collecting import release_heap


def types_of(tabulated: Tabulated, encoder: TermEncoder, judge: Judge) -> Rows:
    """Of the lemmas whose contexts were made."""

    def embed(texts: Sequence[str]) -> Vectors:
        return judge.projection.embed(encoder, [TermInput(text, []) for text in texts]).meaning

    table, _, contexts = tabulated
    return term_types(table, contexts.rows, embed, contexts.fitted)


def with_senses(
    found: FoundTerms, tabulated: Tabulated, verdicts: ScoredPairs, types: Rows
) -> Judged:
    """Tell the senses of abbreviations apart, and give each pair to those that it is about."""
    table = tabulated.table
    synonyms = edges_of(verdicts.pairs, verdicts.chances * verdicts.is_synonym, len(table.lemmas))
    meanings = find_meanings(table, verdicts, synonyms)
    senses = count_senses(found.shards, found.keys, tabulated.lemma_of, table, meanings)
    release_heap()
    links = Links(table, verdicts, synonyms, meanings, senses.confidence)
    return Judged(found, tabulated, meanings, senses, links, types)
