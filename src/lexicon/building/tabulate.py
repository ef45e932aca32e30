"""The second stage of a build: pools terms into lemmas, and gives each its vectors."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from medsyn.lexicon.building.terms import FoundTerms
from medsyn.lexicon.counting.occurrences import Occurrences
from medsyn.lexicon.table.contexts import Contexts
from medsyn.lexicon.table.encoder import TermEncoder, TermInput
from medsyn.lexicon.table.lemmas import Lemma, Lemmas, Rows, missing_lemmas
from medsyn.lexicon.table.projection import Projection
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.spaces import in_blocks
from medsyn.lexicon.table.table import Table
from medsyn.models.embeddings import EmbedsPhrases
from medsyn.support.collecting import release_heap
from medsyn.support.progress import progress
from medsyn.text.lemmas import lemma_key, lemma_words, short_key
from medsyn.text.words import Phrase

if TYPE_CHECKING:
    from medsyn.models.interface import Model

_ACRONYM_SHARE = 0.2


class Tabulated(NamedTuple):
    table: Table
    lemma_of: Rows
    """(terms,), the row of each of the found terms."""
    contexts: Contexts


def tabulate(
    found: FoundTerms, model: "Model", projection: Projection, earlier: Table | None = None
) -> Tabulated:
    """The table has the found terms' lemmas first, and then the unseen phrases that link them.

    `earlier` was made with the same model and projection, so its vectors need not be made again.
    """
    occurrences, members = found.counted.occurrences, defaultdict[str, list[int]](list)
    words = [words_of(found, term) for term in range(len(found.keys))]
    for term in sorted(range(len(words)), key=lambda term: -len(occurrences[term].note_ids)):
        members[lemma_key(words[term]) or found.keys[term]].append(term)
    lemma_of, rows, shown = np.empty(len(words), dtype=np.int64), [], []
    is_by_phrase = isinstance(model, EmbedsPhrases)
    for row, terms in enumerate(members.values()):
        lemma_of[terms] = row
        rows.append(lemma := pooled(found, terms, words[terms[0]]))
        shown.append(
            TermInput(lemma.text, [] if is_by_phrase else occurrences[terms[0]].examples[:1])
        )
    unseen = missing_lemmas(rows, Lemmas(rows), found.knowledge)
    lemmas = Lemmas([*rows, *unseen])
    shown += [TermInput(lemma.text, []) for lemma in unseen]
    encoder = TermEncoder(model, lemmas.reference)
    counts, surroundings = found.counted.pooled(lemma_of, len(lemmas))
    if is_by_phrase:
        usage, meaning = phrase_spaces(lemmas, encoder, projection, earlier)
    else:
        usage, meaning = map(QuantisedVectors.of, projection.embed(encoder, shown))
    release_heap()
    contexts = Contexts(lemmas, counts, surroundings, np.arange(len(lemmas)))
    spaces, fits = contexts.spaces(meaning, usage), projection.fits(encoder)
    axes = spaces.axes(lemmas.frequent)
    table = Table(
        lemmas, spaces, counts, found.knowledge, found.definitions, fits, found.terseness, axes
    )
    return Tabulated(table, lemma_of, contexts)


def phrase_spaces(
    lemmas: Lemmas, encoder: TermEncoder, projection: Projection, earlier: Table | None
) -> Iterator[QuantisedVectors]:
    """Their usage and their meaning, for a model that embeds each phrase by itself."""
    known, texts = earlier.lemmas.rows if earlier else [], [each.text for each in lemmas.rows]
    row_of = {lemma.text: row for row, lemma in enumerate(known)}
    rows = np.array([row_of.get(text, -1) for text in texts])
    by_length = sorted(np.flatnonzero(rows < 0).tolist(), key=lambda at: len(texts[at]))
    new = np.array(by_length, dtype=np.int64)  # for less padding
    rows[new] = len(known) + np.arange(len(new))
    parts = [[earlier.spaces.usage, earlier.spaces.meaning]] if earlier else []
    for some in progress(list(filter(len, in_blocks(new))), "Embedding", "parts"):
        vectors = projection.embed(encoder, [TermInput(texts[at], []) for at in some])
        parts.append(list(map(QuantisedVectors.of, vectors)))
    return (QuantisedVectors.joined(each).take(rows) for each in zip(*parts, strict=True))


def words_of(found: FoundTerms, term: int) -> Phrase:
    """Its lemma's words. An acronym keeps its final "s": "AIDS" is not the plural of "aid"."""
    key, own = found.keys[term], found.counted.occurrences[term]
    is_marked = own.in_capitals > _ACRONYM_SHARE * own.total
    if key.isalnum() and (is_marked or short_key(key) in found.knowledge.long_forms):
        spelling = own.spelling if own.total else key
        return lemma_words(spelling if spelling[:2].isupper() else key.upper())
    return lemma_words(key)


def pooled(found: FoundTerms, terms: Sequence[int], words: Phrase) -> Lemma:
    """The lemma of some terms, of which the commonest comes first."""
    some = [found.counted.occurrences[term] for term in terms]
    text = some[0].spelling if some[0].total else found.keys[terms[0]]
    if not (total := sum(each.total for each in some)):
        return Lemma.unseen(text)._replace(words=words or (text,))
    unithood = (sum(each.open_sides for each in some) + 0.5) / (total + 1)
    capitals = sum(each.in_capitals for each in some) / total
    return Lemma(text, words or (text,), notes_with_any(some), total, unithood, capitals)


def notes_with_any(some: Sequence[Occurrences]) -> int:
    if len(some) < 2:
        return sum(len(each.note_ids) for each in some)
    return len(np.unique(np.concatenate([each.note_ids for each in some]), sorted=False))
