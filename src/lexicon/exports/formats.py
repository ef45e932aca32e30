"""The table of export formats, and their base class.

`medsyn --help` lists the formats, so this module imports none of them until one is opened.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from medsyn.lexicon.exports.selection import Concept
    from medsyn.lexicon.index import Index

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
    "sql": "sql:Sql",
    "regex": "patterns:Regex",
    "fhir": "fhir:Fhir",
}
"""Each value of --format, and its `Format` as `module:class` within this package."""
DIALECTS = {
    **dict.fromkeys(("postgres", "postgresql"), "postgres"),
    **dict.fromkeys(("sqlserver", "tsql", "mssql"), "tsql"),
    "bigquery": "bigquery",
    "duckdb": "duckdb",
}
"""Each value of --dialect, and sqlglot's name for it."""


@dataclass(frozen=True)
class FormatOptions:
    keep_symbols: bool
    dialect: str
    table: str
    columns: Mapping[str, str]


class Format(ABC):
    """Turns concepts into the lines of one kind of file."""

    takes_a_name_alone = False
    """Whether a concept with one term and no code is of any use in it."""

    def __init__(self, index: "Index", options: FormatOptions) -> None:
        self.index, self.store, self.options = index, index.store, options

    @abstractmethod
    def lines(self, concepts: "list[Concept]") -> Iterator[str]:
        """Yield the file's lines, without line ends."""

    @abstractmethod
    def is_own(self, head: str, is_known: Callable[[str], bool]) -> bool:
        """Whether a file that starts so is an export in this format, which may then be replaced."""

    def reason_to_exclude(self, term: str) -> str | None:
        """Say why this format would corrupt `term`, or return None if it can hold it."""
        return None

    def has_use_for(self, concept: "Concept") -> bool:
        """Whether it writes anything for what is left of a concept."""
        return True

    def warnings(self, concepts: "list[Concept]") -> list[str]:
        """Return what the user should know about the file as a whole."""
        return []


def open_format(name: str, index: "Index", options: FormatOptions) -> Format:
    """Import and construct the format that `name` selects."""
    format_class: type[Format] = resolve_name(f"{__package__}.{EXPORT_FORMATS[name]}")
    return format_class(index, options)
