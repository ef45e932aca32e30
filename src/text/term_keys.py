"""When two spellings are one term: after case folding, and whatever their white space."""

import unicodedata
from collections.abc import Sequence

from medsyn.support.errors import UserError
from medsyn.support.text import one_line
from medsyn.text.abbreviations.short_forms import is_in_capitals
from medsyn.text.function_words import GRAMMAR, NUMBERED

MAX_TERM_CHARACTERS = 200


def tidy_term(text: str) -> str:
    """A user's term, on one line."""
    if len(text) > MAX_TERM_CHARACTERS:
        raise UserError(f"A term may have {MAX_TERM_CHARACTERS} characters at most. Shorten it.")
    if not (term := one_line(with_plain_hyphens(text))):
        raise UserError("The term is empty. Give a word or a phrase.")
    return term


def term_key(text: str) -> str:
    """The normalised form that identifies a term. Indexes and reviews store it: do not change."""
    return " ".join(fold(normalised(text).split()))


def normalised(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\u2019", "'")


def with_plain_hyphens(text: str) -> str:
    """`normalised`, and with a word processor's hyphens as those of a keyboard."""
    return normalised(text).replace("\u2010", "-").replace("\u2011", "-")


def fold(words: Sequence[str]) -> list[str]:
    """Case-fold words, except capitals that tell a term from a function word: "AS", "ALL"."""
    folded = list(map(str.casefold, words))
    doubtful = [at for at, word in enumerate(words) if word.isupper() and folded[at] in GRAMMAR]
    if doubtful and not (len(words) > 1 and is_in_capitals(words)):
        for index in doubtful:
            if _is_name(words, index):
                folded[index] = words[index]
    return folded


def _is_name(words: Sequence[str], index: int) -> bool:
    word, before = words[index], words[index - 1] if index else ""
    if len(words) > 1 and _amid_capitals(words, index):
        return False
    if word == "I":
        return before.casefold() in NUMBERED
    return len(word) > 1 or before.isalpha()


def _amid_capitals(words: Sequence[str], index: int) -> bool:
    """Whether the word is in a heading or a name. "CAD AS HTN" is a list of abbreviations."""
    around = words[max(0, index - 1) : index + 2]
    return all(map(str.isupper, around)) and is_in_capitals(around)
