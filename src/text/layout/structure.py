"""A note's structure: its sentences, with the section and the list that each stands in."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from medsyn.text.layout.edges import MARKER
from medsyn.text.layout.headings import Headings, usual_headings
from medsyn.text.layout.lines import relined
from medsyn.text.layout.lists import lead_ins
from medsyn.text.layout.records import Section, Sentence
from medsyn.text.layout.sections import sections_of
from medsyn.text.layout.sentences import sentence_spans
from medsyn.text.sentences import Span

_BOXES = str.maketrans("\u2611\u2612\u2713\u2714", "\u2610" * 4)
_LONGEST_LEAD_IN = 12  # words
_DIGITS, _LETTER = re.compile(r"\d+"), re.compile(r"[a-zA-Z]")


class Layout:
    """The structure of one note. Its offsets are the note's own."""

    def __init__(self, note: str, headings: Headings | None = None) -> None:
        """Recover the note's lines and sentences. The rest is worked out when it is asked for."""
        self._headings = headings or usual_headings()
        self.text = relined(note, self._headings)
        """The note with the line breaks that its writer meant."""
        self.spans = list(sentence_spans(self.text, self._headings))
        """Those of its sentences, which cover it."""

    @cached_property
    def sentences(self) -> list[Sentence]:
        """Each sentence, with its place on the page."""
        return list(_sentences(self.text, self.spans))

    @cached_property
    def lead_ins(self) -> list[int | None]:
        """For each sentence that is a list's item, the number of the one that leads in to it."""
        return lead_ins(self.sentences, self._headings)

    @cached_property
    def sections(self) -> list[Section]:
        """Each sentence's section."""
        return sections_of(self.sentences, self._headings)

    def body(self, number: int) -> str:
        """Return a sentence's words after any known heading, which acts through its section."""
        return self.sentences[number].words[self.sections[number].body_start :]

    def words_above(self) -> Iterator[str]:
        """Yield for each sentence the heading and the lead-in that it stands under, a line each.

        With these before it, a sentence can be read apart from its note.
        """
        for (_, title, body_start), lead_in in zip(self.sections, self.lead_ins, strict=True):
            heading = f"{title}:" if title and not body_start else ""
            if lead_in is not None and (words := self.body(lead_in).split()[-_LONGEST_LEAD_IN:]):
                yield "\n".join(filter(None, [heading, " ".join(words)]))
            else:
                yield heading

    def sentence_at(self, offset: int) -> int:
        """Return the number of the sentence that has a character offset."""
        return bisect_right(self.spans, (offset, len(self.text))) - 1


def _sentences(lined: str, spans: Sequence[Span]) -> Iterator[Sentence]:
    """Yield each sentence without its marker and white space, and with what they say of it."""
    gap = "\n\n"
    for start, end in spans:
        whole = lined[start:end]
        visible = whole.strip()
        first = end - len(whole.lstrip())
        gap += lined[start:first]
        words, style, last = visible, "", first + len(visible)
        if marker := MARKER.match(visible):
            words, style = visible[marker.end() :].lstrip(), _marker_style(marker[0])
        indent = len(gap.rpartition("\n")[2]) if "\n" in gap else 0
        yield Sentence(first, last, words, style, indent, "\n\n" in gap, words.endswith("."))
        gap = lined[last:end]


@lru_cache(maxsize=2**8)
def _marker_style(marker: str) -> str:
    """Return what all the markers of one list have in common: "1." for "12. "."""
    if marker[0] in "[_" or marker.strip("() xX") == "":
        return "\u2610"
    return _LETTER.sub("a", _DIGITS.sub("1", marker.strip())).translate(_BOXES)
