"""Lists the input files, and recognises the format of each from its content."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from medsyn.data.readers.documents import Document, ReadStats, StandoffLabel
from medsyn.data.readers.notes import cda, fhir, hl7, note_rows, rpdr, text_notes
from medsyn.data.readers.notes.admission_tables import is_named_as_admission_table, table_kind
from medsyn.data.readers.options import ReadOptions
from medsyn.data.readers.parsing.columns import SPANS, column_key, names_a_note
from medsyn.data.readers.parsing.rows import Table
from medsyn.data.readers.parsing.table import is_json, open_table
from medsyn.data.readers.parsing.text_file import TextFile
from medsyn.data.readers.parsing.xml_file import has_tag
from medsyn.data.readers.standoff import bioc, brat, knowtator, pipes, pubtator, span_rows
from medsyn.support.errors import HydraOnly, Setting, UserError
from medsyn.support.progress import progress

_PLAIN_TEXT = "plain text"
_TEXT = {".txt", ".text", ".htm", ".html", ".rtf"}
_TABLES = {".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".json", ".xlsx", ".xlsm"}
_IN_FOLDERS = _TEXT | _TABLES | {".xml", ".cda", ".hl7", ".ann", ".pipe", ".norm", ".pubtator"}
_UNPACK = {".zip", ".tar", ".tgz", ".bz2", ".7z"}
_CONVERT = {".xls", ".docx", ".doc", ".pdf"}
_DOCUMENTATION = re.compile(
    r"(readme|licen[sc]e|sha\d+sums|checksum|~\$)|.*file_list\.", re.IGNORECASE
)


class _Reader(NamedTuple):
    """How to recognise and read a format. A file holds whole documents or standoff labels."""

    recognises: Callable[[TextFile], bool]
    documents: Callable[[TextFile, ReadStats], Iterator[Document]] | None = None
    labels: Callable[[TextFile, ReadStats], Iterator[StandoffLabel]] | None = None


# By the name that users see. The first that recognises a file reads it.
_FORMATS = {
    "FHIR": _Reader(fhir.recognises, documents=fhir.read),
    "C-CDA": _Reader(cda.recognises, documents=cda.read),
    "HL7 v2": _Reader(hl7.recognises, documents=hl7.read),
    "BioC XML": _Reader(partial(has_tag, "collection"), documents=bioc.read_xml),
    "BioC JSON": _Reader(bioc.is_json, documents=bioc.read_json),
    "Knowtator XML": _Reader(partial(has_tag, "annotations"), labels=knowtator.read),
    "brat": _Reader(lambda file: file.suffix == ".ann", labels=brat.read),
    "PubTator": _Reader(pubtator.recognises, documents=pubtator.read),
    **{
        f"{layout} mentions": _Reader(partial(pipes.has_layout, layout), labels=pipes.read)
        for layout in pipes.LAYOUTS
    },
}


@dataclass(frozen=True)
class SourceFile:
    """An input file whose format was recognised, with the function that reads it."""

    path: Path
    format: str
    documents: Callable[[ReadStats], Iterator[Document]] | None = None
    labels: Callable[[ReadStats], Iterator[StandoffLabel]] | None = None
    columns: Sequence[str] = ()
    """The column names, if the file is a table of notes."""
    note_id: str | None = None
    """The note's id, if the file is a single note."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """Of a table of notes, the column that was taken for each role."""


@dataclass
class InputFiles:
    """The files under the user's paths: sources, admission tables and counts of those skipped."""

    sources: list[SourceFile] = field(default_factory=list)
    admission_tables: list[Path] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    patient_tables: dict[Path, Table] = field(default_factory=dict)
    """Those that give each note's patient, and hold no text."""

    @cached_property
    def patient_of(self) -> dict[str | None, str | None]:
        tables = self.patient_tables.values()
        return dict(pair for table in tables for pair in note_rows.patients_of(table))

    def require_columns(self, options: ReadOptions) -> None:
        """Raise a `UserError` if a column that the user named is in no table of notes."""
        names = [name for source in self.sources for name in source.columns]
        for name in options.columns.values():
            if names and column_key(name) not in map(column_key, names):
                raise UserError(f"The notes' table has no column {name}. {_its_columns(names)}")


def list_files(paths: Sequence[Path], key: str) -> list[Path]:
    """List the files under `paths`, which the setting `key` named.

    All paths are checked before any file is read, so that a typing mistake fails at once.
    """
    files: list[Path] = []
    for path in paths:
        if not path.exists():
            preset = HydraOnly(", or data.root for a preset")
            raise UserError(f"{path} does not exist. Correct ", Setting(key), preset, ".")
        files += _files_under(path, set()) if path.is_dir() else [path]
    return list(dict.fromkeys(files))


def _files_under(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Yield a folder's files, except hidden ones. Unlike `rglob`, it follows links to folders."""
    visited.add(folder.resolve())
    for path in sorted(folder.glob("[!.]*")):
        if not path.is_dir():
            yield path
        elif path.resolve() not in visited:
            yield from _files_under(path, visited)


def find_sources(paths: Sequence[Path], key: str, options: ReadOptions) -> InputFiles:
    """Recognise the format of every file under `paths`.

    An unrecognised file is an error if the user named it. Inside a folder, it is skipped and
    counted.
    """
    files, inputs = list_files(paths, key), InputFiles()
    database_folders = {file.parent for file in files if is_named_as_admission_table(file)}
    present = set(files)
    for path in progress(files, "Recognising", "files"):
        file, was_named = TextFile(path, options.encoding), path in paths
        if not was_named and (reason := _reason_to_skip(file, database_folders, present)):
            inputs.skipped[reason] += 1
        elif file.suffix in _UNPACK | _CONVERT:
            remedy = "Unpack it" if file.suffix in _UNPACK else "Save it as CSV or plain text"
            raise UserError(f"{path}: medsyn does not read {file.suffix} files. {remedy} first.")
        elif not (file.is_binary or file.head.strip()):
            inputs.skipped["empty file(s)"] += 1
        elif source := _in_a_format(file) or _notes(file, options):
            inputs.sources.append(source)
        elif len(files) > 1 and (table := _patient_table(file, options)):
            inputs.patient_tables[path] = table
        elif (was_named or is_named_as_admission_table(path)) and table_kind(file):
            inputs.admission_tables.append(path)
        elif file.suffix in _TEXT and not (was_named and (_is_tabbed(file) or is_json(file))):
            inputs.sources.append(SourceFile(path, _PLAIN_TEXT))
        elif was_named or file.suffix in (".pipe", ".norm"):
            raise _unrecognised(file, options)
        else:
            inputs.skipped[f"{file.suffix} file(s) with no known layout or column of text"] += 1
    if not any(source.roles and "patient" not in source.roles for source in inputs.sources):
        for path in inputs.patient_tables:  # they complete no other table, so may lack their text
            if path in paths:
                raise _unrecognised(TextFile(path, options.encoding), options)
        inputs.skipped["table(s) with no known column of text"] += len(inputs.patient_tables)
        inputs.patient_tables = {}
    inputs.sources = _with_note_ids(inputs.sources, options)
    return inputs


def _reason_to_skip(file: TextFile, database_folders: set[Path], present: set[Path]) -> str | None:
    if file.suffix not in _IN_FOLDERS:
        return f"file(s) of another kind ({file.suffix or 'no suffix'})"
    if _DOCUMENTATION.match(file.path.name):
        return "readme, licence, checksum or list file(s)"
    if file.suffix not in _TABLES and file.path.parent in database_folders and not _is_tabbed(file):
        return "loose file(s) among a database's tables"
    if file.path.suffix.lower() == ".gz" and file.path.with_suffix("") in present:
        return "gzipped file(s) that are also there unpacked"
    return None


def _in_a_format(file: TextFile) -> SourceFile | None:
    for name, reader in _FORMATS.items():
        if reader.recognises(file):
            documents = reader.documents and partial(reader.documents, file)
            labels = reader.labels and partial(reader.labels, file)
            return SourceFile(file.path, name, documents, labels)
    table = open_table(file, SPANS)
    if {"note", "start", "end", "concept"} <= table.columns.keys():
        labels = partial(span_rows.read, table)
        return SourceFile(file.path, f"{table.container} mentions", labels=labels)
    return None


def _notes(file: TextFile, options: ReadOptions) -> SourceFile | None:
    roles = note_rows.note_roles(options)
    table = rpdr.open_reports(file, roles) or open_table(file, roles)
    if "text" not in table.columns:
        return None
    if file.suffix in _TEXT and table.container not in ("JSONL", "RPDR"):
        # A note may well hold a small table of its own.
        is_near_the_top = table.columns["text"] in "".join(file.head.split("\n")[:3])
        is_an_export = names_a_note(table.columns.get("id", ""))
        if not (is_an_export or (is_near_the_top and {"id", "patient"} & table.columns.keys())):
            return None
    read = partial(note_rows.read, table, file.path.name)
    return SourceFile(
        file.path, f"{table.container} notes", read, columns=table.names, roles=table.columns
    )


def _patient_table(file: TextFile, options: ReadOptions) -> Table | None:
    table = open_table(file, note_rows.note_roles(options))
    is_one = names_a_note(table.columns.get("id", "")) and "patient" in table.columns
    return table if is_one else None


def _with_note_ids(sources: list[SourceFile], options: ReadOptions) -> list[SourceFile]:
    """Give each plain-text file its reader and id: its name, with enough folders to be unique."""
    texts = [source.path for source in sources if source.format == _PLAIN_TEXT]
    ids = {path: text_notes.note_name(path.name) for path in texts}
    for depth in range(2, max((len(path.parts) for path in texts), default=0)):
        taken = Counter(ids.values())
        ids |= {path: f"{path.parts[-depth]}/{id_}" for path, id_ in ids.items() if taken[id_] > 1}

    def reader(path: Path) -> Callable[[ReadStats], Iterator[Document]]:
        return lambda stats: text_notes.read(TextFile(path, options.encoding), ids[path])

    return [
        replace(source, documents=reader(source.path), note_id=ids[source.path])
        if source.path in ids
        else source
        for source in sources
    ]


def _is_tabbed(file: TextFile) -> bool:
    """Whether the first lines all have the same number of tabs, as in a spreadsheet's export."""
    tabs = [line.count("\t") for line in file.head.split("\n")[:5] if line.strip()]
    return len(tabs) > 1 and len(set(tabs)) == 1 and tabs[0] > 0


def _unrecognised(file: TextFile, options: ReadOptions) -> UserError:
    table = open_table(file, note_rows.note_roles(options))
    if table.container != "CSV" or file.suffix == ".csv":
        return UserError(
            f"{file.path}: no column of text is recognised. Name it with ",
            Setting("data.columns.text=NAME"),
            f". {_its_columns(table.names)}",
        )
    return UserError(
        f"{file.path}: the format is not recognised. Give a table or JSONL with a `text` column, "
        "a folder of .txt files, or another format in the manual."
    )


def _its_columns(names: Sequence[str]) -> str:
    return f"Its columns are: {', '.join(name[:30] for name in list(dict.fromkeys(names))[:30])}."
