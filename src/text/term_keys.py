"""Decides when two spellings are one term: after case folding, and whatever their white space."""

import unicodedata
from collections.abc import Sequence

from medsyn.support.errors import UserError
from medsyn.support.text import one_line
from medsyn.text.abbreviations.short_forms import is_in_capitals
from medsyn.text.function_words import GRAMMAR, NUMBERED

MAX_TERM_CHARACTERS = 200


def tidy_term(text: str) -> str:
    """Return a user's term on one line, with plain hyphens and apostrophes.

    Raise a UserError if it is empty or too long.
    """
    if len(text) > MAX_TERM_CHARACTERS:
        raise UserError(f"A term may have {MAX_TERM_CHARACTERS} characters at most. Shorten it.")
    if not (term := one_line(with_plain_hyphens(text))):
        raise UserError("The term is empty. Give a word or a phrase.")
    return term


def term_key(text: str) -> str:
    """Return the key that identifies a term: its text, case-folded and single-spaced.

    Capitals stay where they tell a term from a function word, as in "AS". Indexes and reviews store
    the key: do not change it.
    """
    return " ".join(fold(normalised(text).split()))


def normalised(text: str) -> str:
    """Return a text in Unicode's composed form (NFC), with curly apostrophes made straight."""
    return unicodedata.normalize("NFC", text).replace("\u2019", "'")


def with_plain_hyphens(text: str) -> str:
    """Return a text in NFC, with a word processor's hyphens and apostrophes as a keyboard's."""
    return normalised(text).replace("\u2010", "-").replace("\u2011", "-")


def fold(words: Sequence[str]) -> list[str]:
    """Case-fold words, but keep the capitals that tell a term from a function word: "AS", "ALL"."""
    folded = list(map(str.casefold, words))
    doubtful = [at for at, word in enumerate(words) if word.isupper() and folded[at] in GRAMMAR]
    if doubtful and not (len(words) > 1 and is_in_capitals(words)):
        for index in doubtful:
            if _keeps_capitals(words, index):
                folded[index] = words[index]
    return folded


def _keeps_capitals(words: Sequence[str], index: int) -> bool:
    """Return whether a function word in capitals is really a term or a label, and so keeps them.

    "AS" is, and so are the letters of "type I" and "vitamin A", but not a word of a heading in
    capitals.
    """
    word, before = words[index], words[index - 1] if index else ""
    if len(words) > 1 and _is_amid_capitals(words, index):
        return False
    if word == "I":
        return before.casefold() in NUMBERED
    return len(word) > 1 or before.isalpha()


def _is_amid_capitals(words: Sequence[str], index: int) -> bool:
    """Return whether a word and its neighbours are text typed in capitals, as a heading is.

    A list of abbreviations, such as "CAD AS HTN", does not count.
    """
    around = words[max(0, index - 1) : index + 2]
    return all(map(str.isupper, around)) and is_in_capitals(around)
