"""The `medsyn` command. It imports a subcommand only to run it, so that help is instant."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from medsyn.support.errors import UserError, exit_on_user_error

_COMMANDS = {
    "train": ("medsyn.training", "train a model, save it, and score it on the tuning split"),
    "evaluate": ("medsyn.evaluation", "rank an evaluation split with a model"),
}


def main(argv: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="medsyn",
        description="Learn from unlabelled clinical notes which phrases mean the same.",
        epilog="`medsyn COMMAND --help` lists a command's settings.",
    )
    parser.add_argument("--version", action="version", version=version("medsyn"))
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (_, summary) in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(arguments[:1]).command
    try:
        with exit_on_user_error():
            _run_with_hydra(_COMMANDS[command][0], arguments[1:])
    except KeyboardInterrupt:
        sys.exit(130)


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
