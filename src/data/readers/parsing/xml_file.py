"""Streams XML without expanding entities or fetching anything that it names."""

from collections.abc import Iterator
from types import SimpleNamespace
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.support.errors import UserError


def has_tag(tag: str, file: TextFile) -> bool:
    """Return whether a file is XML with this tag near its start."""
    return file.head.lstrip().startswith("<") and f"<{tag}" in file.head


def elements(file: TextFile) -> Iterator[Element]:
    """Parse an XML file as a stream, and yield each element when its end tag is read, so the root
    comes last.
    """
    with file.open() as text:
        text.read(len(file.head) - len(file.head.lstrip()))  # nothing may precede the declaration
        # The parser gets one line at a time, so that the limit on a line's length holds.
        lines = (line for _, line in file.numbered(text))
        by_line = SimpleNamespace(read=lambda size: next(lines, ""))
        try:
            yield from (element for _, element in iterparse(by_line))
        except ParseError as error:
            raise UserError(
                f"{file.path}: not valid XML ({error}). Correct or copy it again."
            ) from None
        except DefusedXmlException:
            raise UserError(
                f"{file.path} declares XML entities, which are not expanded. Write their text out."
            ) from None
