"""The `medsyn` command, with a module for each subcommand."""

from medsyn.cli.entry import main

__all__ = ["main"]
