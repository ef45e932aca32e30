"""Finds what each abbreviation may stand for, before any occurrence of it is looked at."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from medsyn.lexicon.records import LIKELY
from medsyn.lexicon.scoring.relations import ScoredPairs
from medsyn.lexicon.table.lemmas import Lemma
from medsyn.lexicon.table.table import Table
from medsyn.text.abbreviations.short_forms import has_vowel
from medsyn.text.lemmas import is_slashed_list

PLAUSIBLE = 0.3
_SAME_MEANING = 0.8
MAX_MEANINGS = 8
_ACRONYM_SHARE = 0.3


class Meaning(NamedTuple):
    """One thing that a short form may stand for."""

    rows: list[int]
    """Its long forms. The first is attested if the notes have such a one, or else the likeliest."""
    probability: float
    """The judge's, for the short form and the likeliest of them."""
    is_attested: bool
    """Whether a vocabulary lists it, or a note defines it."""


def find_meanings(table: Table, scored: ScoredPairs, edges: csr_array) -> dict[int, list[Meaning]]:
    """Group the likely or attested long forms of each abbreviation into its possible meanings.

    The result is by the short form's row, the likeliest meaning first. `edges` say which long forms
    are synonyms.
    """
    lemmas, found = table.lemmas, defaultdict[int, list[Meaning]](list)
    order = np.flatnonzero(scored.is_short_form)
    order = order[np.argsort(-scored.scores[order], kind="stable")]
    for (short, long), probability in zip(
        scored.pairs[order].tolist(), scored.scores[order], strict=True
    ):
        is_attested = any(
            lemmas.bags[long] in each[short] for each in (table.listed, table.defined)
        )
        if not is_attested and (
            probability < LIKELY or not _may_stand_for(lemmas.rows[short], lemmas.rows[long])
        ):
            continue
        for place, known in enumerate(found[short]):
            if are_one_meaning(table, edges, known.rows, long):
                # A guess must not name a sense for being close to its attested long form.
                leads = is_attested and not known.is_attested and lemmas.notes[long] > 0
                known.rows.insert(0 if leads else len(known.rows), long)
                found[short][place] = known._replace(is_attested=known.is_attested or is_attested)
                break
        else:
            found[short].append(Meaning([long], float(probability), is_attested))
    return {
        short: meanings[:MAX_MEANINGS]
        for short, meanings in found.items()
        if _is_abbreviation(lemmas.rows[short], meanings)
    }


def _may_stand_for(short: Lemma, long: Lemma) -> bool:
    """Return whether a term is short enough to abbreviate a long form, and fits any slash in it.

    Only a short form with a slash, as "N/V" is, stands for a list with one.
    """
    return short.is_short and ("/" in short.text or not is_slashed_list(long.text))


def are_one_meaning(table: Table, edges: csr_array, rows: list[int], long: int) -> bool:
    """Return whether a long form means the same as a group of others, by edges or vectors.

    With an encoder other than the judge's own, a shared short form is enough to make two long forms
    look alike, so they must also share a word or a concept.
    """
    is_linked, meaning = edges[rows[0], long] >= PLAUSIBLE, table.spaces.meaning
    if table.has_own_encoder:
        return bool(is_linked or (meaning[rows] @ meaning[long]).max() >= _SAME_MEANING)
    if not is_linked:
        return False
    one, other = (table.lemmas.rows[row].words for row in (rows[0], long))
    shares_a_word = not set(one).isdisjoint(other)
    return shares_a_word or table.exact[[rows[0]]].multiply(table.exact[[long]]).nnz > 0


def looks_like_a_word(lemma: Lemma) -> bool:
    """Return whether a lemma is all letters, has a vowel, and is seldom written in capitals."""
    return has_vowel(lemma.key) and lemma.key.isalpha() and lemma.capitals < _ACRONYM_SHARE


def _is_abbreviation(lemma: Lemma, meanings: list[Meaning]) -> bool:
    """Return whether a term is enough of an abbreviation to be given senses.

    One that looks like a word needs an attested meaning, or two likely ones: "plan" needs no senses
    for its one likely longer form, "planning".
    """
    if not looks_like_a_word(lemma):
        return bool(lemma.notes)
    is_listed = any(m.is_attested and (lemma.capitals or m.probability >= LIKELY) for m in meanings)
    return is_listed or sum(each.probability >= LIKELY for each in meanings) > 1
