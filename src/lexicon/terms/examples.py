"""A term in one of its sentences."""

from typing import NamedTuple, Self

_REACH = 160  # characters on each side


class Example(NamedTuple):
    before: str
    term: str
    after: str

    @classmethod
    def cut(cls, sentence: str, start: int, end: int) -> Self:
        before, after = sentence[max(0, start - _REACH) : start], sentence[end : end + _REACH]
        if start > _REACH:
            before = "… " + before.partition(" ")[2]
        if end + _REACH < len(sentence):
            after = after.rpartition(" ")[0] + " …"
        return cls(before, sentence[start:end], after)

    @property
    def sentence(self) -> str:
        return self.before + self.term + self.after
