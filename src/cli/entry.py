"""The `medsyn` command. It imports a subcommand only to run it, so that help is instant."""

import io
import os
import re
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module

from medsyn.cli.flags import HYDRA_COMMANDS, parser, spell_with_flags
from medsyn.support.collecting import seldom_collecting
from medsyn.support.errors import exit_on_user_error
from medsyn.support.permissions import private
from medsyn.support.starting import short_lived

_SHAREABLE = ("demo_notes", "export", "vocabularies")
"""The commands whose files hold no patient text."""


def main(argv: Sequence[str] | None = None) -> None:
    """Run the subcommand in `argv`, which defaults to the process's arguments."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # for terminals that lack a note's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with exit_on_user_error():
            if arguments and arguments[0] in HYDRA_COMMANDS:
                _run_with_hydra(arguments[0], arguments[1:])
            else:
                options = vars(parser().parse_args(arguments))
                name = options.pop("run")
                is_query = name == "synonyms"
                with (
                    exit_on_user_error(spell_with_flags),
                    nullcontext() if name in _SHAREABLE else private(),
                    seldom_collecting() if is_query else nullcontext(),  # for its start
                    short_lived() if is_query and argv is None else nullcontext(),
                ):
                    getattr(import_module(f"medsyn.cli.{name}"), name)(**options)
    except KeyboardInterrupt:
        sys.exit(130)


def _run_with_hydra(name: str, arguments: list[str]) -> None:
    """Run `medsyn train` or `medsyn evaluate`, whose arguments Hydra parses, or show its help."""
    import hydra

    from medsyn.jobs.overrides import CONFIGS, HYDRA_VERSION, plain_hydra_errors, quote_if_needed

    # Hydra then lets errors through to us, instead of printing a traceback for each.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    dry_run = "--dry-run" in arguments
    not_hydras = {"--dry-run"}
    if any(re.fullmatch(r"-c|--cfg(=.*)?", each) for each in arguments):
        not_hydras |= {"-m", "--multirun"}  # which Hydra refuses there, and a sweep does not need
    arguments = [each for each in arguments if each not in not_hydras]
    sys.argv[1:] = ["force=true" if a == "--force" else quote_if_needed(a) for a in arguments]
    with plain_hydra_errors():
        if {"-h", "--help"}.isdisjoint(arguments):
            import_module(f"medsyn.cli.{name}").main(dry_run)
        else:  # which needs the config alone, and so does not wait for torch
            hydra.main(CONFIGS, name, HYDRA_VERSION)(lambda config: None)()
