"""MkDocs hooks that make a site of pages which are written to be read in a checkout.

They bring in the files outside docs/ that pages link to, write the reference of the commands, and
fail the strict build if a page would load anything from the network.
"""

import argparse
import logging
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from medsyn.cli.flags import HYDRA_COMMANDS, parser

log = logging.getLogger("mkdocs.hooks")

DOCS = Path(__file__).resolve().parents[1]
ROOT = DOCS.parent
OUTSIDE_PAGES = {
    ROOT / "README.md": "index.md",
    ROOT / "CHANGELOG.md": "changelog.md",
    ROOT / "benchmarks/README.md": "benchmarks.md",
}
COMMANDS_MARK = "<!-- commands -->"

_RELATIVE_LINK = re.compile(r"(?<=\]\()[^)#:\s]+(?=[#)])")
_REMOTE_LOAD = re.compile(r'<(?:script|link|img|iframe)\b[^>]*\b(?:src|href)="(?:https?:)?//[^"]*')


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the pages from outside docs/, and a copy of each other file that a page links to."""
    wanted = set(OUTSIDE_PAGES)
    for page in [*DOCS.glob("*.md"), *OUTSIDE_PAGES]:
        links = _RELATIVE_LINK.findall(page.read_text(encoding="utf-8"))
        wanted |= {(page.parent / link).resolve() for link in links}
    for path in sorted(wanted):
        if path.is_file() and not path.is_relative_to(DOCS):
            files.append(File.generated(config, _name_in_site(path), abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    """Point each relative link at its target's place in the site, and fill in the commands."""
    folder = Path(str(page.file.abs_src_path)).parent
    markdown = _RELATIVE_LINK.sub(lambda link: _name_in_site(folder / link[0]), markdown)
    # GitHub drops the backslash of a bar in a table's code, and Python-Markdown does not.
    markdown = re.sub(r"(?m)^\|.*", lambda row: _unescape_bars_in_code(row[0]), markdown)
    if COMMANDS_MARK in markdown:
        markdown = markdown.replace(COMMANDS_MARK, "\n".join(_command_reference()))
    return markdown


def on_post_page(output: str, page: Page, **_: Any) -> None:
    """Warn of each script, style sheet or image that the page would load from the network."""
    for found in _REMOTE_LOAD.findall(output):
        log.warning("%s would need the network: %s", page.file.src_uri, found)


def _name_in_site(path: Path) -> str:
    """Return the path that a file of the checkout has within the site."""
    path = path.resolve()
    if path in OUTSIDE_PAGES:
        return OUTSIDE_PAGES[path]
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    # A browser shows a .txt file, where it would download the others.
    suffix = "" if path.suffix in (".txt", ".ipynb") else ".txt"
    return f"files/{Path(os.path.relpath(path, ROOT)).as_posix()}{suffix}"


def _unescape_bars_in_code(row: str) -> str:
    return re.sub(r"`[^`]*`", lambda code: code[0].replace(r"\|", "|"), row)


def _command_reference() -> Iterator[str]:
    """Yield the Markdown lines of a section for each command, from its parser or Hydra's help."""
    [commands] = (a for a in parser()._actions if isinstance(a, argparse._SubParsersAction))
    yield from ("| Command | Does |", "|---|---|")
    for each in commands._choices_actions:
        yield f"| [`{each.dest}`](#medsyn-{each.dest}) | {each.help} |"
    for name, command in commands.choices.items():
        yield f"\n## medsyn {name}\n"
        if name in HYDRA_COMMANDS:
            yield f"```text\n{_hydra_help(name)}\n```"
        else:
            yield from _flag_table(command)


def _hydra_help(name: str) -> str:
    """Return what `medsyn NAME --help` prints. Hydra keeps global state, so it gets a process."""
    command = [sys.executable, str(ROOT / f"{name}.py"), "--help"]
    return subprocess.check_output(command, text=True).strip()


def _flag_table(command: argparse.ArgumentParser) -> Iterator[str]:
    """Yield the Markdown lines of a command's summary, its usage and the table of its arguments."""
    summary = str(command.description)
    yield f"{summary[0].upper()}{summary[1:]}.\n"
    yield f"```text\n{command.format_usage()}```\n"
    yield from ("| Argument | Meaning |", "|---|---|")
    for action in command._actions:
        if action.dest == "help":
            continue
        if not action.help:
            log.warning("`%s` has no help text for %s", command.prog, action.dest)
        usage = " ".join([*action.option_strings, str(action.metavar or "")]).strip()
        choices = ", ".join(f"`{choice}`" for choice in action.choices or ())
        yield f"| `{usage}` | {action.help}{choices and f'. One of {choices}'} |"
