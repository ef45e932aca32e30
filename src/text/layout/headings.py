"""The headings that notes have, each under its section's name."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

from medsyn.text.phrase_lists import expand, shipped

_WORD = re.compile(r"[^\W_]+|[&/]")
_REMARK = re.compile(r"\([^()]*\)")
LONGEST_HEADING = 60  # characters


class Headings:
    """Some known headings, which are looked up in any letter case and without their marks."""

    def __init__(self, names: Mapping[str, str]) -> None:
        """Keep the section's name for the `heading_key` of each heading."""
        self._names = names

    def with_more(self, spellings: Mapping[str, Iterable[str]]) -> "Headings":
        """Return these headings and more, given some sections' names and ways of writing each."""
        more = {
            heading_key(heading): self.name_of(name) or heading_key(name)
            for name, headings in spellings.items()
            for heading in (name, *headings)
        }
        return Headings({**self._names, **more})

    def name_of(self, text: str) -> str | None:
        """Return the name of the section that some words head, or None if they are no heading."""
        return self._names.get(heading_key(text)) if len(text) <= LONGEST_HEADING else None

    def starts(self, text: str) -> bool:
        """Return whether a text starts with a heading and a colon."""
        title, colon, _ = text[: LONGEST_HEADING + 1].partition(":")
        return bool(colon and self.name_of(title))


@lru_cache(maxsize=2**14)
def heading_key(text: str) -> str:
    """Return a heading's words in small letters, without marks or a remark in brackets."""
    return " ".join(_WORD.findall(_REMARK.sub("", text.lower()).replace("&", " and ")))


@cache
def usual_headings() -> Headings:
    """Return the headings that medsyn knows."""
    listed = shipped("layout/headings.toml")
    return Headings(
        {heading_key(h): name for name in listed for h in (name, *expand(listed[name]))}
    )
