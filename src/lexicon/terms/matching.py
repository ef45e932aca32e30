"""Finds given terms in a sentence, as a search for whole words would."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from medsyn.text.abbreviations.definitions import find_all_definitions
from medsyn.text.function_words import GRAMMAR
from medsyn.text.sentences import TITLES, Span, bounded_spans
from medsyn.text.term_keys import fold, with_plain_hyphens
from medsyn.text.tokeniser import REDACTED, chunk_words, mask_redactions

PIECE = re.compile(r" ?(?:[^\W_]+|\S)")  # with the space before it
_LONE_CAPITAL = re.compile(r"\b[AI]\b")
_MAY_DEFINE = re.compile(r"[(\[=:]|\bor\b")
_CAPITALS = re.compile(r"\w[A-Z]")
_END = ""
_MOST_JOINED = 2000
_LETTER = r"[^\W\d]"
_REACH = 8  # characters, enough for a title


class Match(NamedTuple):
    """An occurrence of the term with number `term`, as offsets into its sentence."""

    term: int
    start: int
    end: int
    before: str
    after: str
    """The words beside it, or a stop at the sentence's edge."""


class Definition(NamedTuple):
    """A short form that the notes spell out."""

    letters: str
    long_form: str
    note: str
    """The id of a note that does so."""
    times: int


class Matcher:
    """A trie of term keys."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._trie: dict[str, Any] = {}
        self._dotted = {word for key in keys for word in key.split()[:-1] if word[-1] == "."}
        for text, term in spellings(keys):
            self._node(text)[_END] = term

    def sentences(self, text: str) -> list[str]:
        """A note's sentences, single-spaced and not cut inside a term like "Staph. aureus"."""
        return [sentence for _, sentence in self.located_sentences(text)]

    def located_sentences(self, text: str) -> list[tuple[Span, str]]:
        found: list[tuple[Span, str]] = []
        for start, end in bounded_spans(text):
            last = found[-1][1] if found and self._dotted else ""
            if last.rpartition(" ")[2].casefold() in self._dotted and len(last) < _MOST_JOINED:
                (start, _), _ = found.pop()
            found.append(((start, end), " ".join(text[start:end].split())))
        return found

    def matches(self, sentence: str) -> list[Match]:
        """Every occurrence of a term, overlapping ones included."""
        pieces = PIECE.findall(sentence)
        words = fold([piece.lstrip() for piece in pieces])
        found = list(self._search(pieces, words))
        if (folded := list(map(str.casefold, words))) != words:  # the key of "ALL-related"
            spans = {match[:3] for match in found}
            found += [match for match in self._search(pieces, folded) if match[:3] not in spans]
        return found

    def _node(self, key: str) -> dict[str, Any]:
        node = self._trie
        for piece in PIECE.findall(key):
            node = node.setdefault(piece, {})
        return node

    def _search(self, pieces: list[str], words: list[str]) -> Iterator[Match]:
        spaced = [f" {w}" if piece[0] == " " else w for w, piece in zip(words, pieces, strict=True)]
        offsets = [0, *accumulate(map(len, pieces))]
        beside = [*words, "."]  # the stop serves both the last piece and, at -1, the first
        for first, word in enumerate(words):
            node, after = self._trie.get(word), first + 1
            while node:
                if _END in node:
                    start = offsets[first] + (pieces[first][0] == " ")
                    yield Match(node[_END], start, offsets[after], beside[first - 1], beside[after])
                node = node.get(spaced[after]) if after < len(words) else None
                after += 1


def spellings(keys: Sequence[str]) -> Iterator[tuple[str, int]]:
    """What to look for, with the number of its key. Of two equal texts, the later holds.

    In "HEPATITIS A" the capital says nothing.
    """
    for term, key in reversed(list(enumerate(keys))):
        if (lowered := _LONE_CAPITAL.sub(lambda match: match[0].lower(), key)) != key:
            yield lowered, term
    yield from ((key, term) for term, key in enumerate(keys))


def runs_on(neighbour: str) -> bool:
    """Whether a term beside this word is likely a part of a longer phrase."""
    return neighbour not in GRAMMAR and (neighbour[0].isalpha() or neighbour == "-")


def is_not_an_abbreviation(sentence: str, start: int, end: int) -> bool:
    """Whether a short form is a title or a name, as in "Ms. A", or a piece, as in "O&P"."""
    before = sentence[max(0, start - _REACH) : start]
    written, after = sentence[start:end], sentence[end : end + 2]
    joint = "[.&/]" if len(written) == 1 else "[.]"
    is_piece = re.search(f"{_LETTER}({joint}|')$", before) or re.match(joint + _LETTER, after)
    is_name = before.rstrip(". ").rpartition(" ")[2] in TITLES
    is_list_mark = len(written) == 1 and not before and after[:1] in (".", ")")
    return bool(is_piece) or is_name or is_list_mark or written in TITLES


def as_matched(text: str) -> str:
    """A note's text as terms are looked for in it."""
    return re.sub("_{4,}", REDACTED, mask_redactions(with_plain_hyphens(text)))


def definitions_stated(sentence: str) -> list[tuple[str, str]]:
    """The letters and the long form of each abbreviation that a sentence defines."""
    if not (_MAY_DEFINE.search(sentence) and _CAPITALS.search(sentence)):
        return []
    words = [word for chunk in sentence.split() for word in chunk_words(chunk)]
    return [(letters, " ".join(phrase)) for letters, phrase in find_all_definitions(words)]
