"""Streams XML without expanding entities or fetching anything that it names."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.support.errors import UserError


class _ByLine:
    """Gives the parser one line at a time, so that the limit on a line's length holds."""

    def __init__(self, lines: Iterator[tuple[int, str]]) -> None:
        self._lines = lines

    def read(self, size: int = -1) -> str:
        return next(self._lines, (0, ""))[1]


def has_tag(tag: str, file: TextFile) -> bool:
    """Whether the file is XML with this tag near its start."""
    return file.head.lstrip().startswith("<") and f"<{tag}" in file.head


def elements(file: TextFile) -> Iterator[Element]:
    """Yield each element when its end tag is read, so the root comes last."""
    with file.open() as text:
        text.read(len(file.head) - len(file.head.lstrip()))  # nothing may precede the declaration
        try:
            yield from (element for _, element in iterparse(_ByLine(file.numbered(text))))
        except ParseError as error:
            raise UserError(
                f"{file.path}: not valid XML ({error}). Correct or copy it again."
            ) from None
        except DefusedXmlException:
            raise UserError(
                f"{file.path} declares XML entities, which are not expanded. Write their text out."
            ) from None
