"""The table of export formats, and their base class.

`medsyn --help` lists the formats, so this module imports none of them until one is opened.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from medsyn.lexicon.exports.selection import Concept
    from medsyn.lexicon.store import Store

EXPORT_FORMATS = {
    "solr": "solr:Solr",
    "elasticsearch": "solr:Solr",
    "opensearch": "solr:Solr",
    "spacy": "matchers:Spacy",
    "medspacy": "matchers:Medspacy",
    "skos": "vocabularies:Skos",
    "sssom": "vocabularies:Sssom",
    "csv": "tables:Csv",
    "word2vec": "word2vec:Word2vecText",
}
"""Each value of --format, and its `Format` as `module:class` within this package."""


class Format(ABC):
    """Turns concepts into the lines of one kind of file."""

    def __init__(self, store: "Store", keep_symbols: bool) -> None:
        self.store, self.keep_symbols = store, keep_symbols

    @abstractmethod
    def lines(self, concepts: "list[Concept]") -> Iterator[str]:
        """Yield the file's lines, without line ends."""

    @abstractmethod
    def is_own(self, head: str, is_known: Callable[[str], bool]) -> bool:
        """Whether a file that starts so is an export in this format, which may then be replaced."""

    def reason_to_exclude(self, term: str) -> str | None:
        """Say why this format would corrupt `term`, or return None if it can hold it."""
        return None

    def warnings(self, concepts: "list[Concept]") -> list[str]:
        """Return what the user should know about the file as a whole."""
        return []


def open_format(name: str, store: "Store", keep_symbols: bool) -> Format:
    """Import and construct the format that `name` selects."""
    format_class: type[Format] = resolve_name(f"{__package__}.{EXPORT_FORMATS[name]}")
    return format_class(store, keep_symbols)
