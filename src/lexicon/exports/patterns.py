"""Terms as regular expressions that match what `medsyn cohort` does: whole words, in any case."""

import re
from collections.abc import Callable, Iterable, Iterator

from medsyn.lexicon.exports.formats import Format
from medsyn.lexicon.exports.selection import Concept
from medsyn.text.term_keys import term_key

_SPECIAL = re.compile(r"[\\.^$|?*+()\[\]{}]")  # not all engines let other characters be escaped


class Regex(Format):
    """One expression for all the terms, in the syntax that Python, PCRE, Java and RE2 share."""

    takes_a_name_alone = True

    def is_own(self, head: str, is_known: Callable[[str], bool]) -> bool:
        return head.startswith("(?i)(?:") and head.count("\n") <= 1

    def lines(self, concepts: list[Concept]) -> Iterator[str]:
        terms = (entry.text for concept in concepts for entry in concept.entries)
        patterns = (
            r"\b" * term[0].isalnum()
            + r"\s+".join(
                f"(?-i:{escaped(w)})" if keeps_case(w) else escaped(w) for w in words_of(term)
            )
            + r"\b" * term[-1].isalnum()
            for term in longest_first(terms)
        )
        yield f"(?i)(?:{'|'.join(patterns)})"


def longest_first(terms: Iterable[str]) -> list[str]:
    return sorted(dict.fromkeys(terms), key=len, reverse=True)


def words_of(term: str) -> list[str]:
    """In small letters, but for a word such as "AS", which is not "as"."""
    pairs = zip(term.lower().replace("\u2019", "'").split(), term_key(term).split(), strict=True)
    return [key if keeps_case(key) else word for word, key in pairs]


def keeps_case(word: str) -> bool:
    return word.isupper() and len(word) > 1


def escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text).replace("'", "['\u2019]")
