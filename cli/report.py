"""`hammerprice report`: look for what is wrong with some sales and their model, and write one page."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli import options
from cli.sales import reads_sales
from cli.terminal import say, tell

if TYPE_CHECKING:
    from training.sales import Sales


@reads_sales
def report(
    sales: "Sales",
    files: options.SalesFiles,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The page to write.")] = Path(
        "report.html"
    ),
    models: options.UnusedModels = None,
) -> None:
    """Find leaks, shift, redundant columns and weak spots. It publishes no model."""
    from hammerprice.saving import check_writable, write_text
    from training.diagnosis.examination import examine
    from training.diagnosis.findings import findings_of
    from training.diagnosis.report import report_page

    check_writable(output, ".html")
    for note in sales.notes:
        say(note)
    found = examine(sales, tell)
    write_text(output, report_page(found, ", ".join(file.name for file in files)))
    for finding in findings_of(found):
        say(f"{finding.level.capitalize()}: {finding.title}. {finding.text}")
    say(f"Wrote {output}.")
