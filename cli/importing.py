"""`hammerprice import`: publish a forest that was fitted elsewhere."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from cli import options
from cli.terminal import say, warn
from cli.train import default_name, publish


def import_forest(
    file: Annotated[Path, typer.Argument(metavar="FOREST.joblib", help="A fitted scikit-learn forest.")],
    sample: Annotated[
        Path, typer.Option("--sample", metavar="FILE", help="Rows like those that it learned from.")
    ],
    target: Annotated[
        str | None,
        typer.Option(
            "--target", metavar="COL", help="What it predicts. In the sample, it gives comparables."
        ),
    ] = None,
    id: options.Id = None,
    drop: options.Drop = None,
    link: Annotated[
        Literal["identity", "log"], typer.Option(help="log: it learned the target's natural logarithm.")
    ] = "identity",
    decimal: options.Decimal = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Default: the file's.")] = None,
    promote: options.Promote = False,
    models: options.Models = options.DEFAULT_MODELS,
) -> None:
    """Publish a scikit-learn forest over numeric columns. A joblib file runs code: import only your own."""
    from hammerprice.registry import Registry, check_name
    from hammerprice.tables.reading import read_table
    from training.importing.adoption import adopt
    from training.importing.forest import open_forest
    from training.importing.sample import Roles

    name, table = check_name(name or default_name(file.stem)), read_table(sample)
    for skipped in table.skipped:
        warn(f"Skipped {skipped}.")
    warn(f"Opening {file}. A joblib file runs code when it is opened: import only files that you trust.")
    forest = open_forest(file)
    for note in forest.notes:
        warn(note)
    adopted = adopt(forest, table, Roles(target, id, drop or (), link, decimal or "."))
    model = adopted.model
    say(f"A {type(forest.estimator).__name__}: {model.ensemble.n_trees:,} trees, {forest.width:,} features.")
    if not forest.names:
        say(f"They have no names, so they are taken to be, in order: {', '.join(model.schema.names)}.")
    if forest.labels:
        say(f"It answers with the chance of {forest.labels[1]!r}, against {forest.labels[0]!r}.")
    say(f"It predicts all {len(table):,} sample rows as yours does, to within {adopted.largest_gap:.1g}.")
    if not model.history.has_sales:
        say("It will give no comparables. For those, name the sample's known outcomes with --target.")
    publish(Registry(models), name, model, promote=promote)
