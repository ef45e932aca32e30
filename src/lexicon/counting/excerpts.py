"""Cuts some sentences out of a shard, so that they can be counted without the rest."""

from typing import NamedTuple, Self

import numpy as np

from medsyn.lexicon.terms.matching import Matches
from medsyn.lexicon.terms.picked import Picked
from medsyn.lexicon.terms.pieces import Pieces
from medsyn.support.arrays import Integers, firsts, ranges, sorted_distinct


class Excerpt(NamedTuple):
    """Some sentences of a shard. Each unbroken run of them is a note, so no term spans a cut."""

    pieces: Pieces
    sentences: Integers
    notes: Integers
    """The numbers that its sentences and its notes have in the shard."""

    @classmethod
    def around(cls, found: Matches, bridged: Integers) -> Self:
        """Cut out the sentences of some matches, with all those that a term joins to them.

        `bridged` has the sentences that any other term runs into.
        """
        pieces, is_apart = found.pieces, np.ones(len(found.note_of), dtype=bool)
        is_apart[bridged] = is_apart[bridged_sentences(found)] = False
        chain_of = is_apart.cumsum()
        sentences = np.flatnonzero(np.isin(chain_of, chain_of[found.sentence]))
        runs = firsts(sentences - np.arange(len(sentences)), found.note_of[sentences])
        starts = np.append(0, pieces.sentence_ends)[sentences]
        sizes = pieces.sentence_ends[sentences] - starts
        places = ranges(starts, sizes)
        cut = Pieces(
            *Picked.of(pieces.types, pieces.ids[places]),
            in_capitals=np.flatnonzero(np.isin(places, pieces.in_capitals)),
            sentence_ends=sizes.cumsum(),
            note_ends=np.append(runs[1:], len(sentences)),
            chances=pieces.chances[sentences],
            is_shouted=pieces.is_shouted[sentences],
            follows_spaces=pieces.follows_spaces[sentences],
        )
        return cls(cut, sentences, found.note_of[sentences[runs]])


def bridged_sentences(found: Matches) -> Integers:
    """Return the sentences into which a match runs from the one before, as "Staph. aureus" may."""
    last = found.sentence_of[found.end - 1]
    return sorted_distinct(ranges(found.sentence + 1, last - found.sentence))
