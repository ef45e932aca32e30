"""The `medsyn` command. It imports a subcommand only to run it, so that help is instant."""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from medsyn.support.errors import UserError, exit_on_user_error

_HYDRA_COMMANDS = {
    "train": ("medsyn.training", "train a model, save it, and score it on the tuning split"),
    "evaluate": ("medsyn.evaluation", "rank an evaluation split with a model"),
}


def main(argv: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # for terminals that lack a note's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with exit_on_user_error():
            if arguments and arguments[0] in _HYDRA_COMMANDS:
                _run_with_hydra(_HYDRA_COMMANDS[arguments[0]][0], arguments[1:])
            else:
                options = vars(_parser().parse_args(arguments))
                module, function = options.pop("run")
                getattr(import_module(module), function)(**options)
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="medsyn",
        description="Learn from unlabelled clinical notes which phrases mean the same.",
        epilog="`medsyn COMMAND --help` lists a command's settings.",
    )
    parser.add_argument("--version", action="version", version=version("medsyn"))
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (_, summary) in _HYDRA_COMMANDS.items():
        commands.add_parser(name, help=summary)

    def add(name: str, summary: str, module: str, function: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=(module, function))
        return command

    summary = "show the format and the counts of some files, and what would be skipped"
    inspect = add("inspect", summary, "medsyn.inspection", "inspect")
    inspect.add_argument("paths", metavar="PATH", type=Path, nargs="+", help="files or folders")
    inspect.add_argument("--encoding", metavar="NAME", help="as data.encoding")
    repeated = partial(inspect.add_argument, action="append", default=[])
    repeated("--column", metavar="ROLE=NAME", help="as data.columns.ROLE=NAME")
    repeated("--type", dest="types", metavar="NAME", help="as data.types")

    summary = "write the paper's tables, tests and figure for a sweep, into SWEEP/report"
    report = add("report", summary, "medsyn.reporting", "report")
    report.add_argument("sweep", metavar="SWEEP", type=Path, help="the `out` folder of a sweep")

    summary = "write an ELMo as options.json and weights.hdf5, for allennlp and bilm-tf"
    export = add("export-elmo", summary, "medsyn.exporting", "export_elmo")
    export.add_argument("model", metavar="MODEL", type=Path, help="a model folder")
    export.add_argument("--out", metavar="FOLDER", type=Path, required=True)
    return parser


def _run_with_hydra(module: str, arguments: list[str]) -> None:
    from hydra.errors import HydraException
    from omegaconf.errors import OmegaConfBaseException

    # Hydra then lets errors through to us, instead of printing a traceback for each.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    sys.argv[1:] = map(_quote_if_needed, arguments)
    try:
        import_module(module).main()
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(str(error).split("Config search path:")[0].strip()) from None
    except ValueError as error:
        if not str(error).startswith("Config group override"):
            raise
        raise UserError("A group such as logger needs a name, not null. See --help.") from None


def _quote_if_needed(argument: str) -> str:
    """Hydra's grammar rejects accents and parentheses, which paths often have."""
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.core.override_parser.types import Quote, QuotedString
    from hydra.errors import HydraException

    override = re.fullmatch(r"(\+*[\w.]+)=([^\[{'\"][^,]*)", argument)
    if override is None:
        return argument
    try:
        OverridesParser.create().parse_overrides([argument])
    except HydraException:
        return f"{override[1]}={QuotedString(override[2], Quote.double).with_quotes()}"
    return argument
