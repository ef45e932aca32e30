"""Writes the report: one self-contained HTML page, and each table as CSV, Markdown and LaTeX."""

from itertools import product
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from medsyn.eval.failures import read_failures
from medsyn.eval.report import plot, scores, spelling
from medsyn.eval.report.published import published_tables
from medsyn.eval.report.study import Study
from medsyn.eval.report.table import shown
from medsyn.support.progress import progress
from medsyn.support.storage import atomic_text

PAGE = "index.html"

_OPTIMISTIC = (
    f"{scores.OPTIMISTIC} Optimistic: this system uses the notes' codes, and in this corpus the "
    "codes derive from the gold concepts."
)


def write_report(sweep: Path) -> Path:
    """Write the report into `sweep`/report, and return the path of its page."""
    study = Study(sweep)
    candidates = (
        scores.chosen_table(study),
        scores.significance_table(study),
        scores.pairs_table(study),
        scores.tuning_table(study),
        scores.controls_table(study),
        spelling.synonym_similarity_table(study),
        *spelling.error_tables(study),
    )
    tables = [table for table in candidates if table.rows]
    best_first = progress(sorted(study.chosen, key=lambda cell: -cell.mrr), "Plotting", "systems")
    plots = [plot.plot_cell(cell, study.tune[0]) for cell in best_first]
    caveats = [study.caveat] if study.caveat else []
    caveats += read_failures(sweep)
    if any(cell.record.optimistic for cell in study.cells):
        caveats.append(_OPTIMISTIC)

    published = published_tables()
    environment = Environment(
        loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["shown"] = shown
    files = {
        PAGE: environment.get_template("page.html.j2").render(
            name=sweep.resolve().name,
            caveats=caveats,
            tables=tables,
            published=published,
            plots=plots,
            plotted_part=study.tune[0].name if len(study.tune) > 1 else None,
            width=plot.WIDTH,
            height=plot.HEIGHT,
        )
    }
    for table in tables + published:
        files[f"{table.name}.csv"] = "\ufeff" + table.to_csv()  # the mark tells Excel it is UTF-8
        files[f"{table.name}.md"] = table.to_markdown(caveats if table in tables else [])
        files[f"{table.name}.tex"] = table.to_latex(caveats if table in tables else [])
    for table, suffix in product(candidates, ("csv", "md", "tex")):
        if not table.rows:  # an earlier report may have had some
            (sweep / "report" / f"{table.name}.{suffix}").unlink(missing_ok=True)
    for name, text in files.items():
        with atomic_text(sweep / "report" / name) as file:
            file.write(text)
    return sweep / "report" / PAGE
