"""`hammerprice evaluate`: how a model does on rows whose prices are known, and whether rows have changed."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.figures import figure, show_accuracy
from cli.options import DEFAULT_MODELS, DayFirst, Decimal, ModelName, Models, Version
from cli.terminal import out, say, show_table, warn
from hammerprice.errors import UnfitData

if TYPE_CHECKING:
    from hammerprice.model import Model
    from training.diagnosis.shift import Shift
    from training.judging.audit import Audit


def evaluate(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Priced rows: CSV, Parquet or Excel.")],
    by: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Slice by a column, month or confidence. Repeats.")
    ] = None,
    shift: Annotated[
        bool, typer.Option("--shift", help="Do the rows differ from the training sales? Needs no prices.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    day_first: DayFirst = None,
    decimal: Decimal = None,
    model: ModelName = None,
    version: Version = None,
    models: Models = DEFAULT_MODELS,
) -> None:
    """Error, bias and interval coverage on priced rows."""
    from hammerprice.questions import Question
    from hammerprice.registry import Registry
    from hammerprice.tables.reading import read_table
    from training.judging.audit import audit

    loaded = Registry(models).load(model, version)
    table = read_table(file, expected=loaded.schema.known_names)
    for skipped in table.skipped:
        warn(f"Skipped {skipped}.")
    found, change = None, None
    try:
        found = audit(loaded, table, by or (), day_first=day_first, decimal=decimal)
        _warn_of(found, loaded)
    except UnfitData:  # no row is priced
        if by or not shift:
            raise
    if shift:
        from training.diagnosis.shift import shift_since_training

        change = shift_since_training(loaded, table, Question(day_first=day_first, decimal=decimal))
    if as_json:
        figures = (asdict(found) if found else {}) | ({"shift": asdict(change)} if change else {})
        out.print_json(data={"model": loaded.identity, **figures}, highlight=False)
        return
    say(f"{loaded.name}, version {loaded.version}, on {file}")
    if found:
        _show_audit(found)
    if change:
        _show_shift(change)


def _warn_of(found: "Audit", model: "Model") -> None:
    if found.unpriced:
        warn(f"Rows left out, having no usable {model.schema.target.column.name}: {found.unpriced:,}.")
    if found.trained_on:
        was = "was" if model.history.has_sales else "may have been"
        warn(
            f"The model {was} trained on {found.trained_on:,} of these {found.overall.sales:,} rows, which "
            "flatters every figure. Judge it on later sales."
        )


def _show_audit(found: "Audit") -> None:
    show_accuracy("Rows", found.measure, [found.overall])
    if found.overall.median_miss is not None:
        say(f"Half of the predictions are within {found.overall.median_miss:.1%} of the actual value.")
    for name, slices in found.by.items():
        show_accuracy(f"By {name}", found.measure, slices)


def _show_shift(shift: "Shift") -> None:
    say(shift.verdict)
    if shift.columns:
        rows = [
            (each.column, figure(each.alone), figure(each.reliance), each.change) for each in shift.columns
        ]
        show_table(["Column", "AUC alone", "Lost if shuffled", "What changed"], rows)
