"""`hammerprice evaluate`: how a model does on rows whose prices are known."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from cli.figures import show_accuracy
from cli.options import DEFAULT_MODELS, DayFirst, Decimal, ModelName, Models, Version
from cli.terminal import out, say, warn


def evaluate(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Priced rows: CSV, Parquet or Excel.")],
    by: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Slice by a column, month or confidence. Repeats.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    day_first: DayFirst = None,
    decimal: Decimal = None,
    model: ModelName = None,
    version: Version = None,
    models: Models = DEFAULT_MODELS,
) -> None:
    """Error, bias and interval coverage on priced rows."""
    from hammerprice.registry import Registry
    from hammerprice.tables.reading import read_table
    from training.judging.audit import audit

    loaded = Registry(models).load(model, version)
    table = read_table(file, expected=loaded.schema.known_names)
    found = audit(loaded, table, by or (), day_first=day_first, decimal=decimal)
    for skipped in table.skipped:
        warn(f"Skipped {skipped}.")
    if found.unpriced:
        warn(f"Rows left out, having no usable {loaded.schema.target.column.name}: {found.unpriced:,}.")
    if found.trained_on:
        was = "was" if loaded.history.has_sales else "may have been"
        warn(
            f"The model {was} trained on {found.trained_on:,} of these {found.overall.sales:,} rows, which "
            "flatters every figure. Judge it on later sales."
        )
    if as_json:
        out.print_json(data={"model": loaded.identity, **asdict(found)}, highlight=False)
        return
    say(f"{loaded.name}, version {loaded.version}, on {file}")
    show_accuracy("Rows", found.measure, [found.overall])
    if found.overall.median_miss is not None:
        say(f"Half of the predictions are within {found.overall.median_miss:.1%} of the actual value.")
    for name, slices in found.by.items():
        show_accuracy(f"By {name}", found.measure, slices)
