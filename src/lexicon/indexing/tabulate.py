"""The second stage of a build: pools terms into lemmas, and gives each its vectors."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from medsyn.lexicon.counting.occurrences import Occurrences
from medsyn.lexicon.counting.surroundings import Surroundings
from medsyn.lexicon.indexing.terms import FoundTerms
from medsyn.lexicon.knowledge.records import Knowledge
from medsyn.lexicon.scoring.adapter import TermEncoder, TermInput
from medsyn.lexicon.scoring.contexts import spaces_of
from medsyn.lexicon.scoring.directions import Directions
from medsyn.lexicon.scoring.lemmas import Lemma, Lemmas, Rows, missing_lemmas
from medsyn.lexicon.scoring.projection import Projection
from medsyn.lexicon.scoring.spaces import in_blocks
from medsyn.lexicon.scoring.table import Table
from medsyn.lexicon.scoring.table_file import Saved
from medsyn.models.embeddings import EmbedsPhrases
from medsyn.models.interface import Model
from medsyn.models.ops.memory import release_heap
from medsyn.support.progress import progress
from medsyn.text.lemmas import lemma_key, lemma_words, short_key
from medsyn.text.words import Phrase

_ACRONYM_SHARE = 0.2


class Tabulated(NamedTuple):
    table: Table
    lemma_of: Rows
    """(terms,), the row of each of the found terms."""
    surroundings: Surroundings


def tabulate(
    found: FoundTerms, model: Model, projection: Projection, earlier: Saved | None = None
) -> Tabulated:
    """The table has the found terms' lemmas first, and then the unseen phrases that link them.

    `earlier` is from a build with the same model, whose vectors need not be made again.
    """
    occurrences, members = found.counted.occurrences, defaultdict[str, list[int]](list)
    words = [_words(*each, found.knowledge) for each in zip(found.keys, occurrences, strict=True)]
    for term in sorted(range(len(words)), key=lambda term: -len(occurrences[term].note_ids)):
        members[lemma_key(words[term]) or found.keys[term]].append(term)
    lemma_of, rows, shown = np.empty(len(words), dtype=np.int64), [], []
    is_by_phrase = isinstance(model, EmbedsPhrases)
    for row, terms in enumerate(members.values()):
        lemma_of[terms], first = row, terms[0]
        some = [occurrences[term] for term in terms]
        text = some[0].spelling if some[0].total else found.keys[first]
        rows.append(_pooled(text, words[first] or (text,), some))
        shown.append(TermInput(text, [] if is_by_phrase else some[0].examples[:1]))
    unseen = missing_lemmas(rows, Lemmas(rows), found.knowledge)
    lemmas = Lemmas([*rows, *unseen])
    shown += [TermInput(lemma.text, []) for lemma in unseen]
    encoder = TermEncoder(model, lemmas.reference)
    counts, surroundings = found.counted.pooled(lemma_of, len(lemmas))
    if is_by_phrase:
        is_same = earlier and np.array_equal(earlier.judge.projection.matrix, projection.matrix)
        usage, meaning = _of_phrases(shown, encoder, projection, earlier if is_same else None)
    else:
        usage, meaning = map(Directions.of, projection.embed(encoder, shown))
    release_heap()
    spaces, fits = spaces_of(lemmas, counts, surroundings, meaning, usage), projection.fits(encoder)
    axes = spaces.axes(lemmas.frequent)
    table = Table(
        lemmas, spaces, counts, found.knowledge, found.definitions, fits, found.terseness, axes
    )
    return Tabulated(table, lemma_of, surroundings)


def _of_phrases(
    terms: Sequence[TermInput], encoder: TermEncoder, projection: Projection, earlier: Saved | None
) -> Iterator[Directions]:
    """Their usage and their meaning, for a model that embeds each phrase by itself."""
    known = earlier.table.lemmas.rows if earlier else []
    row_of = {lemma.text: row for row, lemma in enumerate(known)}
    rows = np.array([row_of.get(term.text, -1) for term in terms])
    new = np.flatnonzero(rows < 0)
    new = new[
        np.argsort([len(terms[at].text) for at in new.tolist()], kind="stable")
    ]  # for less padding
    rows[new] = len(known) + np.arange(len(new))
    parts = [[earlier.table.spaces.usage, earlier.table.spaces.meaning]] if earlier else []
    for some in progress(list(filter(len, in_blocks(new))), "Embedding", "parts"):
        parts.append(
            list(map(Directions.of, projection.embed(encoder, [terms[at] for at in some])))
        )
    return (Directions.joined(each).take(rows) for each in zip(*parts, strict=True))


def _words(key: str, found: Occurrences, knowledge: Knowledge) -> Phrase:
    """An acronym keeps its final "s": "AIDS" is not the plural of "aid"."""
    is_marked = found.in_capitals > _ACRONYM_SHARE * found.total
    if key.isalnum() and (is_marked or short_key(key) in knowledge.long_forms):
        spelling = found.spelling if found.total else key
        return lemma_words(spelling if spelling[:2].isupper() else key.upper())
    return lemma_words(key)


def _pooled(text: str, words: Phrase, some: Sequence[Occurrences]) -> Lemma:
    total = sum(each.total for each in some)
    if not total:
        return Lemma.unseen(text)._replace(words=words)
    note_ids = (
        np.unique(np.concatenate([e.note_ids for e in some])) if some[1:] else some[0].note_ids
    )
    unithood = (sum(each.open_sides for each in some) + 0.5) / (total + 1)
    capitals = sum(each.in_capitals for each in some) / total
    return Lemma(text, words, len(note_ids), total, unithood, capitals)
