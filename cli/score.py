"""`hammerprice score`: price a whole file."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cli.options import DEFAULT_MODELS, DayFirst, Decimal, ModelName, Models, Version
from cli.terminal import err, plain, warn
from hammerprice.errors import InvalidOption

if TYPE_CHECKING:
    from hammerprice.answers.scoring import Scorer

SOME_ROWS_BAD = 3  # the exit status; 1 is for a run that wrote nothing, and 2 for a wrong option


def score(
    file: Annotated[Path, typer.Argument(help="The lots: CSV, Parquet, xlsx or xls.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A .csv, .csv.gz, .parquet or .xlsx file; - is standard output. Default: NAME-scored.csv.",
        ),
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add each column's share of the price.")] = False,
    method: Annotated[Literal["path", "shapley"], typer.Option(help="How --explain shares it out.")] = "path",
    submission: Annotated[
        bool, typer.Option("--submission", help="Write only the id and the prediction, as Kaggle takes them.")
    ] = False,
    level: Annotated[float, typer.Option(help="The share of lots that the interval should hold.")] = 0.9,
    quantile: Annotated[
        list[float] | None,
        typer.Option(help="Add the price that this share of such lots sell under. Repeats."),
    ] = None,
    lookup: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A side table that fills blanks.")
    ] = None,
    day_first: DayFirst = None,
    decimal: Decimal = None,
    model: ModelName = None,
    version: Version = None,
    models: Models = DEFAULT_MODELS,
) -> None:
    """Price every row of a file. A bad row keeps its place with its error, and the exit status is 3."""
    from hammerprice.answers.scoring import Scorer
    from hammerprice.questions import ExplainQuestion, PriceQuestion
    from hammerprice.registry import Registry

    if explain and submission:
        raise InvalidOption("A submission has two columns only. Leave out --explain or --submission.")
    output = output or Path(f"{Path(file.name.removesuffix('.gz')).stem}-scored.csv")
    if output.exists() and file.exists() and output.samefile(file):
        raise InvalidOption(f"The result would overwrite {file}. Give another name with -o.")
    reading = {"on_error": "keep", "day_first": day_first, "decimal": decimal}
    scorer = Scorer(
        Registry(models).load(model, version),
        PriceQuestion.ask(level=level, quantile=quantile or (), **reading),
        ExplainQuestion.ask(method=method, **reading) if explain else None,
        submission,
        lookup,
    )
    _write(scorer, file, output)
    _report(scorer, output)
    if scorer.totals.bad_rows:
        raise typer.Exit(SOME_ROWS_BAD)


def _write(scorer: "Scorer", file: Path, output: Path) -> None:
    from rich.progress import Progress

    from hammerprice.tables.writing import write_csv, write_tables

    to_stdout = str(output) == "-"
    with Progress(console=err, transient=True, disable=to_stdout or not err.is_terminal) as bar:
        task = bar.add_task("Scoring", total=1)
        tables = scorer.tables(file, lambda share: bar.update(task, completed=share))
        if to_stdout:
            write_csv(sys.stdout.buffer, tables)
        else:
            write_tables(output, tables)


def _report(scorer: "Scorer", output: Path) -> None:
    """On standard error, since the result itself may be on standard output."""
    from hammerprice.wording import money

    totals, model = scorer.totals, scorer.model
    name = f"{model.name}, version {model.version}{' (simulated)' if 'simulated' in model.identity else ''}"
    lines = [f"Scored {totals.rows - totals.bad_rows:,} of {totals.rows:,} rows with {name}."]
    if model.schema.target.link == "log":
        lines.append(f"Their expected total is {money(model.schema.target, totals.expected_total)}.")
    if totals.warned_rows:
        lines.append(f"Rows with warnings: {totals.warned_rows:,}.")
    if str(output) != "-":
        lines.append(f"Wrote {output}.")
    err.print(plain("\n".join(lines)), soft_wrap=True)
    for heading, count, first in (
        ("Lines skipped", totals.skipped_lines, totals.skipped),
        ("Rows that could not be read", totals.bad_rows, totals.problems),
    ):
        if count:
            warn("\n  ".join([f"{heading}: {count:,}.", *map(str, first), *["..."] * (count > len(first))]))
