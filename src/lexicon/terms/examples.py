"""A term in one of its sentences."""

from typing import NamedTuple, Self

from medsyn.text.assertion.cues import Attribute
from medsyn.text.assertion.scope import attributes_of

REACH = 160  # characters on each side


class Example(NamedTuple):
    before: str
    term: str
    after: str

    @classmethod
    def cut(cls, sentence: str, start: int, end: int) -> Self:
        before, after = sentence[max(0, start - REACH) : start], sentence[end : end + REACH]
        if start > REACH:
            before = "… " + before.partition(" ")[2]
        if end + REACH < len(sentence):
            after = after.rpartition(" ")[0] + " …"
        return cls(before, sentence[start:end], after)

    @property
    def sentence(self) -> str:
        return self.before + self.term + self.after

    @property
    def attributes(self) -> Attribute:
        return attributes_of(*self)
