"""Whether a sentence denies a mention, doubts it, or puts it in another time or person.

As in ConText (Harkema et al. 2009), a cue reaches to the next phrase that ends it. There is no
window of words: a list is followed to its end, item by item.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from medsyn.text.assertion.cues import (
    ANY,
    CUES,
    DOUBTED,
    HISTORICAL,
    HYPOTHETICAL,
    NEGATED,
    OTHER_PERSON,
    UNCERTAIN,
    WORD,
    Attribute,
    Cue,
)
from medsyn.text.assertion.forms import is_answered_no

_NEXT_ITEM = frozenset([",", "or", "nor", "and"])
_AFFIRMING = frozenset(
    """
    + positive mild mildly moderate minimal trace slight slightly some occasional normal good
    regular stable improved improving on with for
    """.split()  # noqa: SIM905
)
"""An item that starts with one of these, or with a number, is no longer part of a denial."""
_HARMS = frozenset(["bleeding", "infection", "death", "anesthesia", "reoperation", "complications"])
_TOLD = re.compile(r"discussed(?! h[ie])|explained|informed|understands|aware|risks|^these include")
_TESTS = frozenset(["test", "swab", "pcr", "culture", "serology", "antibody", "screen", ")"])
_NEG = ["negative"]
_QUALIFIERS = frozenset(["aura", "complication", "complications", "mention", "status", "coma"])
_CAUSED = ("due", "secondary", "related")
_VERBS = frozenset(["is", "was", "has", "had", "remains", "persists", "continues", "improved"])
_YEAR = re.compile(r"[^,;]{0,30}?(?:\bin |\()(?:\w{3,9} (?:of )?)?(?:19|20)\d\d\b")
_ONESELF = re.compile(r"\b(?:personal history|(?:her|him)self)\b[^;]{0,60}$")
_LONGEST_ITEM, _NEAR = 5, 8  # words


class _Found(NamedTuple):
    first: int
    after: int
    cue: Cue


class Sentence:
    """A single-spaced sentence, whose cues are found once. A line break in it ends a statement."""

    def __init__(self, text: str) -> None:
        lower = text.lower()
        self._text = lower if len(lower) == len(text) else "".join(c.lower()[0] for c in text)
        self._words: list[str] = WORD.findall(self._text)
        self._cues = list(_cues_in(self._words))
        self._items: dict[tuple[int, int], int] = {}  # a long list is walked for each mention
        self._qualifies = any(cue.ahead or cue.back or cue.beside for _, _, cue in self._cues)

    def attributes(self, start: int, end: int, of_section: int = 0) -> Attribute:
        """Those of the mention at these offsets. A cue inside it is a part of its name."""
        text, found = self._text, of_section
        if self._qualifies:
            first, after = bisect_left(self._starts, start), bisect_left(self._starts, end)
            found |= self._from_before(first, of_section) | self._from_after(after)
        if of_section & OTHER_PERSON and _ONESELF.search(text, 0, start):
            found &= ~OTHER_PERSON
        if (is_no := is_answered_no(text, start, end)) is not None:
            found = found & ~DOUBTED | NEGATED * is_no
        if self._lists_harms:
            found |= HYPOTHETICAL
        if _YEAR.match(text, end):
            found |= HISTORICAL
        return Attribute(found & ~UNCERTAIN if found & NEGATED else found)

    @cached_property
    def _lists_harms(self) -> bool:
        """Whether it is a consent's list, which may never call them risks."""
        return len(_HARMS.intersection(self._words)) > 1 and bool(_TOLD.search(self._text))

    @cached_property
    def _starts(self) -> list[int]:
        return [word.start() for word in WORD.finditer(self._text)]

    def _from_before(self, mention: int, of_section: int) -> int:
        """Walk from the first cue to the mention, and keep the attributes that still reach."""
        words = self._words
        cues = {each.first: each for each in self._cues if each.after <= mention}
        reach = clausal = brief = paused = 0
        outside: list[tuple[int, int]] = []  # the reach at each open bracket
        at, opened = 0 if "(" in words[:mention] else min(cues, default=mention), -1
        while at < mention:
            word = words[at]
            if word == "(":
                outside.append((reach, clausal))
            elif word == ")" and outside:
                reach, clausal = outside.pop()
            elif word in _NEXT_ITEM and at > opened:
                paused *= word == "and"
                if reach & DOUBTED & ~clausal:
                    if (at, brief) not in self._items:
                        self._items[at, brief] = self._ended_by_item(at, brief)
                    reach &= ~self._items[at, brief] | clausal
            elif word == "such":
                paused = 0
            elif word in ":|" and at > opened and "following" not in words[max(0, at - 2) : at]:
                reach &= clausal | HISTORICAL
            if at not in cues:
                at += 1
                continue
            _, after, cue = cues[at]
            # A small word right after a cue is its complement: "not on", "likely due to".
            is_small = cue.ends != ANY and (after == at + 1 or word in _CAUSED)
            is_complement = at == opened and is_small and not cue.ahead
            if not is_complement:
                reach &= ~(cue.ends | (cue.is_verb & ~clausal))
                paused |= cue.ends_item & ~(clausal & DOUBTED)
            if cue.ahead and self._looks_ahead(at, after):
                reach, paused = reach | cue.ahead, paused & ~cue.ahead
                clausal = clausal & ~cue.ahead | cue.over_clause
                brief = brief & ~cue.ahead | cue.over_item
                is_listed = (reach | of_section) & HISTORICAL or _QUALIFIERS & {*words[after:][:1]}
                if word == "without" and is_listed:
                    brief |= NEGATED  # it is part of one problem's name
            if cue.ahead or is_complement:
                opened = after
            at = after
        return reach & ~paused

    def _looks_ahead(self, at: int, after: int) -> bool:
        """Not if it ends a question, or is itself an item: "family history, smoking"."""
        if self._words[at] == "?":
            return not (at and self._closes_question(at))
        return self._words[after - 1 : after + 1] != ["history", ","]

    def _closes_question(self, at: int) -> bool:
        return self._text[self._starts[at] - 1].isalnum()

    def _ended_by_item(self, separator: int, brief: int) -> int:
        """The next item may assert something of its own: "no allergies, 2 ppd tobacco"."""
        words = self._words
        rest = words[separator + 1 :]
        if not rest or words[separator] in ("or", "nor"):
            return 0
        item = next((rest[:at] for at, word in enumerate(rest) if word in _NEXT_ITEM), rest)
        if ":" in item[:_LONGEST_ITEM] or not _VERBS.isdisjoint(item[:_LONGEST_ITEM]):
            return DOUBTED
        if next((word for word in rest if word in ("or", "nor", "no", ";")), "") in ("or", "nor"):
            return 0
        is_new = words[separator] == "and" and (rest[0].endswith("ed") or rest[0] in ("a", "an"))
        if is_new or rest[0][0].isdigit() or rest[0] in _AFFIRMING:
            return DOUBTED
        return brief * (words[separator] == ",")

    def _from_after(self, mention: int) -> int:
        """A cue reaches back over its subject, which may be a list if its verb is plural."""
        words, found, ended = self._words, 0, 0
        for first, _, cue in self._cues:
            if first < mention:
                continue
            between = words[mention:first]
            if cue.beside and _is_beside(between, words[first]):
                found |= cue.beside & ~self._points_ahead(first, cue)
            if cue.back and ":" not in between:
                # A plural before the verb may be its whole subject: "sepsis, cultures were".
                is_plural = words[first - 1].endswith("s") and words[first + 1 : first + 2] == _NEG
                is_list = words[first] in ("are", "were", "have", "all") and not is_plural
                is_list = is_list or bool(cue.back & OTHER_PERSON)
                is_near = len(between) <= _NEAR and "," not in between and "and" not in between
                found |= cue.back & ~ended if is_near or is_list else 0
            ended |= cue.ends | cue.is_verb | (cue.ends_item & NEGATED) * (words[first] != "for")
        return found

    def _points_ahead(self, at: int, cue: Cue) -> int:
        """In "fever, negative cultures" and "pain ?MI", a cue belongs to the word after it."""
        after = next(each.after for each in self._cues if each.first == at)
        following = self._words[after] if after < len(self._words) else "."
        if self._words[at] == "?":
            return 0 if self._closes_question(at) or not following.isalnum() else cue.beside
        if self._words[at] == "(":  # "(-)cough"
            return cue.beside * self._text[self._starts[after - 1] + 1 :][:1].isalpha()
        is_prefix = cue.ahead & (NEGATED | HISTORICAL) and following.isalpha()
        return cue.beside if is_prefix and following not in CUES and following != "and" else 0


def _is_beside(between: list[str], cue: str) -> bool:
    """Directly, or with one more thing that shares the cue: "DVT and ulcer prophylaxis"."""
    if len(between) < 2:
        return _TESTS.issuperset(between)
    return len(between) <= 3 and (between[0] in "(/" or (between[0], cue) == ("and", "prophylaxis"))


def _cues_in(words: list[str]) -> Iterator[_Found]:
    """The longest phrases, from left to right."""
    done = 0
    for first, word in enumerate(words):
        if first >= done and (node := CUES.get(word)):
            after, longest = first + 1, None
            while node:
                longest = _Found(first, after, node[""]) if "" in node else longest
                node = node.get(words[after]) if after < len(words) else None
                after += 1
            if longest:
                done = longest.after
                yield longest


def attributes_of(before: str, term: str, after: str) -> Attribute:
    return Sentence(before + term + after).attributes(len(before), len(before) + len(term))


def is_affirmed(attributes: int) -> bool:
    """Whether the patient has it, or had it."""
    return not attributes & (DOUBTED | HYPOTHETICAL | OTHER_PERSON)
