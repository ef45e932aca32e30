"""The report's tables, written as CSV, Markdown and LaTeX, with formulas and markup escaped."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from medsyn.support.text import as_csv, for_spreadsheet, one_line

Value = str | int | float | None

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "†": r"\dag{}"}
)


class PValue(float):
    """A float that is shown with two significant digits, not three decimals."""


@dataclass(frozen=True)
class ReportTable:
    """A titled table. Each row maps the column headings to values."""

    name: str
    """The stem of its file names."""
    title: str
    note: str
    rows: Sequence[dict[str, Value]]
    highlighted: Collection[int] = ()
    folded: bool = False
    """Whether the page shows it collapsed."""

    @property
    def headings(self) -> list[str]:
        """Return the headings of the columns that have at least one value."""
        return [key for key in self.rows[0] if any(row[key] is not None for row in self.rows)]

    def is_numeric(self, heading: str) -> bool:
        """Return whether a column holds no text, and so is aligned right."""
        return not any(isinstance(row[heading], str) for row in self.rows)

    def to_csv(self) -> str:
        """Return the table as CSV text that is safe to open in a spreadsheet."""
        headings = self.headings
        body = ([_for_spreadsheet(row[key]) for key in headings] for row in self.rows)
        return as_csv([map(_for_spreadsheet, headings), *body], "\r\n")

    def to_markdown(self, caveats: Sequence[str]) -> str:
        """Return the table as Markdown, under its title, its note and the caveats."""
        headings = self.headings
        rule = ["---:" if self.is_numeric(heading) else "---" for heading in headings]
        body = [[_for_markdown(row[heading]) for heading in headings] for row in self.rows]
        lines = [
            f"| {' | '.join(row)} |" for row in [list(map(_for_markdown, headings)), rule, *body]
        ]
        notes = map(_for_markdown, [self.note, *caveats])
        return "\n\n".join([f"## {self.title}", *notes, "\n".join(lines)]) + "\n"

    def to_latex(self, caveats: Sequence[str]) -> str:
        """Return the table as LaTeX for the booktabs package, with highlighted rows in bold."""
        headings = self.headings
        rows = [[_for_latex(row[heading]) for heading in headings] for row in self.rows]
        for index in self.highlighted:
            rows[index] = [rf"\textbf{{{cell}}}" for cell in rows[index]]
        # Without the braces, a row's leading "[" or "*" would be read as part of the line break.
        head, *body = (rf"{{}}{' & '.join(row)} \\" for row in [map(_for_latex, headings), *rows])
        columns = "".join("r" if self.is_numeric(heading) else "l" for heading in headings)
        title = re.sub(r"^Table \d: (.)", lambda match: match[1].upper(), self.title)
        caption = _for_latex(" ".join([f"{title}.", self.note, *caveats]).strip())
        opening = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
        opening += [rf"\label{{tab:{self.name}}}", rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
        closing = [r"\bottomrule", r"\end{tabular}", r"\end{table}"]
        return "\n".join([*opening, head, r"\midrule", *body, *closing]) + "\n"


def shown(value: Value) -> str:
    """Format a table's value as text: a float to three decimals, and None as nothing."""
    match value:
        case None:
            return ""
        case PValue():
            return "<0.001" if value < 0.001 else f"{value:.2g}"
        case float():
            return f"{value:z.3f}"
        case int():
            return f"{value:,}"
        case str():
            return one_line(value)


def _for_spreadsheet(value: Value) -> Value:
    """Return a CSV cell's value: a float to six digits, and text that cannot run as a formula."""
    if not isinstance(value, str):
        return float(f"{value:.6g}") if isinstance(value, float) else value
    return for_spreadsheet(shown(value))


def _for_latex(value: Value) -> str:
    """Format a table's value as text, with LaTeX's special characters escaped."""
    return shown(value).translate(_LATEX)


def _for_markdown(value: Value) -> str:
    """Format a table's value as text, with Markdown's special characters escaped."""
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", shown(value))
