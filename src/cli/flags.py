"""The subcommands of `medsyn`, with their flags and the function that each runs."""

import argparse
import keyword
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from medsyn.lexicon.exports.formats import DIALECTS, EXPORT_FORMATS
from medsyn.support.errors import HydraOnly, Setting
from medsyn.terminology.records import TermType

HYDRA_COMMANDS = {
    "train": "train a model, save it, and score it on the tuning split",
    "evaluate": "rank an evaluation split with a model",
}

_Parser = argparse.ArgumentParser

# Keys without a group come from checking the values of the flags themselves.
_FLAGS_FOR_KEYS = {
    "data.notes": "NOTES",
    "data.categories": "--category",
    "data.columns.": "--column ",
    "data.encoding=": "--encoding ",
    "data.date_order=": "--date-order ",
    "model.backbone": "--backbone",
    "trainer.accelerator": "--device",
    "columns.": "--column ",
    "encoding": "--encoding",
}


def spell_with_flags(part: str) -> str:
    """Word one part of a `UserError` for a command that takes flags and no Hydra keys."""
    for key, flag in _FLAGS_FOR_KEYS.items():
        if isinstance(part, Setting) and part.startswith(key):
            return flag + part.removeprefix(key)
    return "" if isinstance(part, HydraOnly) else str(part)


def parser() -> _Parser:
    """Build the parser. In its result, `run` names the subcommand's module and function."""
    root = _Parser(
        prog="medsyn",
        description="Learn from unlabelled clinical notes which phrases mean the same.",
        epilog="`medsyn COMMAND --help` lists a command's settings.",
    )
    root.add_argument("--version", action="version", version=version("medsyn"))
    commands = root.add_subparsers(metavar="COMMAND", required=True)

    def add(name: str, summary: str) -> _Parser:
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(run=name.replace("-", "_") + "_" * keyword.iskeyword(name))
        return command

    _build(add("build", "find the terms in some notes, and index their synonyms"))
    _synonyms(add("synonyms", "list the likely synonyms of a term"))
    _groups(add("groups", "list the most frequent groups of synonyms"))
    _import(add("import", "take in a list of synonyms, or a vocabulary's class, as concepts"))
    _gaps(add("gaps", "list what the notes say that the concepts lack"))
    _review(add("review", "accept or reject synonyms on a local web page"))
    _cohort(add("cohort", "find the mentions of concepts in notes, and the patients who have them"))
    _export(add("export", "write the reviewed synonyms for a search engine, a database or a tool"))
    _vocabularies(add("vocabularies", "list the vocabularies in use, or fetch an open one"))
    _fit_judge(add("fit-judge", "fit the model that gives synonyms their probabilities"))
    _inspect(add("inspect", "show what is read from some files, and what is skipped"))
    _demo_notes(add("demo-notes", "write synthetic notes to try medsyn on"))
    for name, summary in HYDRA_COMMANDS.items():
        commands.add_parser(name, help=summary)
    _report(add("report", "write the paper's tables, tests and figure for a sweep"))
    _export_elmo(add("export-elmo", "write an ELMo for allennlp and bilm-tf"))
    return root


def _build(command: _Parser) -> None:
    flag, either = command.add_argument, command.add_mutually_exclusive_group().add_argument
    flag("notes", metavar="NOTES", type=Path, nargs="*", help="files or folders")
    flag("--out", metavar="INDEX", type=Path, required=True, help="a rebuild keeps its review")
    either("--backbone", metavar="NAME|PATH|none", help="a pretrained encoder (default: MiniLM)")
    either("--model", metavar="FOLDER", type=Path, help="use this model, and train none")
    flag("--terms", metavar="FILE", type=Path, help="your own terms, to index beside those found")
    flag("--judge", metavar="FILE", type=Path, help="from fit-judge, in place of the shipped one")
    flag("--min-notes", metavar="N", type=_positive, help="of a term (default: 3; 1 for a variant)")
    flag(
        "--max-terms", metavar="N", type=_positive, help="(default: 120000, or more for much text)"
    )
    flag("--update", action="store_true", help="add new and changed notes to those of INDEX")
    flag("--remove-patient", metavar="ID", action="append", default=[], help="for good")
    flag("--restore-patient", metavar="ID", action="append", default=[], help="revoke a removal")
    _date_order(command)
    _parallel(command)
    flag("--device", metavar="NAME", default="auto", help="cpu, cuda, cuda:1 (default: any GPU)")
    _learning(command)


def _fit_judge(command: _Parser) -> None:
    flag = command.add_argument
    flag("notes", metavar="NOTES", type=Path, nargs="+", help="files or folders")
    flag("--out", metavar="FILE", type=Path, required=True, help="for build --judge")
    flag("--backbone", metavar="NAME|PATH", help="a pretrained encoder (default: MiniLM)")
    flag("--key", metavar="FILE", type=Path, help="terms with all their synonyms in these notes")
    flag("--decisions", metavar="INDEX", type=Path, action="append", default=[], help="its review")
    _learning(command)


def _parallel(command: _Parser) -> None:
    flag = command.add_argument
    flag("--workers", metavar="N", type=_positive, help="shards at a time (default: all cores)")
    flag("--ray", metavar="ADDRESS", help="work on the shards in this Ray cluster")


def _learning(command: _Parser) -> None:
    flag = command.add_argument
    flag(
        "--vocabulary",
        metavar="FILE|NAME|none",
        action="append",
        default=[],
        help="add a vocabulary to the default set; none drops that set",
    )
    flag("--category", metavar="NAME", action="append", default=[], help="keep only such notes")
    _reading(command)
    _force(command)


def _synonyms(command: _Parser) -> None:
    flag = command.add_argument
    _index(command)
    flag("term", metavar="TERM", nargs="?", help="a word or phrase, in the notes or not")
    flag("--terms", metavar="FILE", type=Path, help="a file of terms, in place of TERM")
    flag("--context", metavar="SENTENCE", help="picks the sense of an abbreviation")
    _listing(command, top=10)


def _groups(command: _Parser) -> None:
    _index(command)
    command.add_argument(
        "--type",
        dest="types",
        type=str.lower,
        choices=get_args(TermType),
        action="append",
        default=[],
        help="repeatable (default: all but other)",
    )
    _listing(command, top=30)


def _import(command: _Parser) -> None:
    flag = command.add_argument
    _index(command)
    flag("file", metavar="FILE", type=Path, nargs="?", help="a Solr file, a table or a vocabulary")
    flag(
        "--under",
        metavar="NAME|CODE",
        action="append",
        default=[],
        help="a class of FILE, or of the default vocabularies, with all below it",
    )
    flag("--reviewer", metavar="NAME", help="(default: your login name)")
    flag("--encoding", metavar="NAME", help="of a file that is not UTF-8 or UTF-16")


def _gaps(command: _Parser) -> None:
    flag = command.add_argument
    _index(command)
    _concepts(command)
    flag("--min-score", metavar="SCORE", type=_score, default=0.5, help="(default: 0.5)")
    flag("--notes", metavar="NOTES", type=Path, nargs="+", default=[], help="to count new terms in")
    _listing(command, top=30)
    _reading(command)


def _cohort(command: _Parser) -> None:
    flag, either = command.add_argument, command.add_mutually_exclusive_group(required=True)
    flag("notes", metavar="NOTES", type=Path, nargs="+", help="files or folders")
    either.add_argument("--index", metavar="INDEX", type=Path, help="find its reviewed concepts")
    either.add_argument("--terms", metavar="FILE", type=Path, help="each is a concept of its own")
    _concepts(command)
    flag("--out", metavar="FILE", type=Path, required=True, help="a row for each mention")
    flag("--format", type=str.lower, choices=("csv", "note_nlp"), default="csv")
    _dialect(command, "of the query beside note_nlp")
    flag("--patients", metavar="FILE", type=Path, help="a row for each patient and concept")
    flag("--gains", metavar="FILE", type=Path, help="what each term adds to its concept's name")
    flag("--since", metavar="DATE", type=_date, help="the first day whose notes count")
    flag("--until", metavar="DATE", type=_date, help="the last one")
    _date_order(command)
    flag("--min-mentions", metavar="N", type=_positive, default=1, help="affirmed, of a patient")
    _parallel(command)
    flag("--category", metavar="NAME", action="append", default=[], help="keep only such notes")
    _reading(command)
    _force(command)


def _concepts(command: _Parser) -> None:
    command.add_argument(
        "--concept", metavar="NAME", action="append", default=[], help="only this one; repeatable"
    )


def _dialect(command: _Parser, of_what: str) -> None:
    command.add_argument(
        "--dialect", type=str.lower, choices=DIALECTS, default="postgres", help=of_what
    )


def _review(command: _Parser) -> None:
    _index(command)
    command.add_argument("--port", type=int, default=0, help="(default: any free one)")
    command.add_argument("--reviewer", metavar="NAME", help="(default: your login name)")


def _export(command: _Parser) -> None:
    flag = command.add_argument
    _index(command)
    flag("--format", type=str.lower, choices=EXPORT_FORMATS, required=True)
    flag("--out", metavar="FILE", type=Path, required=True)
    flag("--unreviewed", metavar="SCORE", type=_score, help="add unreviewed terms from this score")
    flag("--min-patients", metavar="N", type=int, default=5, help="of a term (default: 5)")
    flag("--keep-symbols", action="store_true", help="for a search analyser that keeps HER2+ whole")
    flag("--keep-rare", action="store_true", help="if reviewed, or in a public vocabulary")
    _concepts(command)
    _dialect(command, "of sql (default: postgres)")
    flag("--table", metavar="NAME", default="note", help="that sql reads (default: OMOP's note)")
    flag("--column", metavar="ROLE=NAME", action="append", default=[], help="id, patient or text")
    _force(command)


def _vocabularies(command: _Parser) -> None:
    either = command.add_mutually_exclusive_group().add_argument
    either("index", metavar="INDEX", type=Path, nargs="?", help="list those that it was built with")
    either(
        "--fetch",
        metavar="NAME",
        type=str.lower,
        action="append",
        default=[],
        help="download an open vocabulary from its publisher",
    )
    command.add_argument("--json", dest="as_json", action="store_true", help="print JSON")


def _inspect(command: _Parser) -> None:
    flag = command.add_argument
    flag("paths", metavar="PATH", type=Path, nargs="+", help="files or folders")
    flag("--type", dest="types", metavar="NAME", action="append", default=[], help="as data.types")
    _date_order(command)
    _reading(command)


def _demo_notes(command: _Parser) -> None:
    command.add_argument("--out", metavar="FILE.jsonl", type=Path, required=True)
    _force(command)


def _report(command: _Parser) -> None:
    command.add_argument("sweep", metavar="SWEEP", type=Path, help="the `out` folder of a sweep")


def _export_elmo(command: _Parser) -> None:
    command.add_argument("model", metavar="MODEL", type=Path, help="a model folder")
    command.add_argument("--out", metavar="FOLDER", type=Path, required=True)
    _force(command)


def _force(command: _Parser) -> None:
    command.add_argument("--force", action="store_true", help="even if --out holds something else")


def _index(command: _Parser) -> None:
    command.add_argument("index", metavar="INDEX", type=Path, help="the --out of `medsyn build`")


def _reading(command: _Parser) -> None:
    flag = command.add_argument
    flag("--encoding", metavar="NAME", help="of all the files (default: Unicode or Windows-1252)")
    flag("--column", metavar="ROLE=NAME", action="append", default=[], help="such as text=BODY")


def _date_order(command: _Parser) -> None:
    command.add_argument(
        "--date-order", type=str.lower, choices=("dmy", "mdy"), help="of dates such as 01/02/2024"
    )


def _listing(command: _Parser, top: int) -> None:
    command.add_argument(
        "--top", metavar="N", type=_positive, default=top, help=f"(default: {top})"
    )
    command.add_argument("--json", dest="as_json", action="store_true", help="print JSON")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("should be a whole number from 1")
    return int(text)


def _date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError("should be a date such as 2024-03-31") from None


def _score(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or float(text) > 1:
        raise argparse.ArgumentTypeError("should be a score from 0 to 1, such as 0.8")
    return float(text)
