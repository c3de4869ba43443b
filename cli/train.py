"""`hammerprice train`: learn from past sales, say how well that went, and publish a version."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli import options
from cli.figures import figure, show_accuracy
from cli.pruning import prune_and_save
from cli.sales import reads_sales
from cli.terminal import err, say, warn
from hammerprice.errors import DamagedBundle, InvalidOption

if TYPE_CHECKING:
    from hammerprice.model import Model
    from hammerprice.parts.evaluation import Evaluation
    from hammerprice.registry import Registry
    from training.sales import Sales

COLUMNS_NAMED = 5


@reads_sales
def train(
    sales: "Sales",
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Default: the recipe's, or the target's.")
    ] = None,
    promote: options.Promote = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="First drop the columns and years that backtests do not miss.")
    ] = False,
    save_recipe: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For --prune's recipe. Default: NAME-pruned.toml.")
    ] = None,
    models: options.Models = options.DEFAULT_MODELS,
) -> None:
    """Learn from past sales, and publish the model as a new version."""
    from hammerprice.registry import Registry, check_name

    # By default the target's name, which stays the same when next month's file has another.
    name = check_name(name or sales.recipe.name or default_name(sales.schema.target.column.name))
    if save_recipe and not prune:
        raise InvalidOption("--save-recipe names the file that --prune writes. Give --prune too.")
    show_sales(sales)
    if prune:
        sales = prune_and_save(sales, save_recipe or Path(f"{name}-pruned.toml"))
    model = train_with_progress(sales)
    show_evaluation(model.manifest.evaluation)
    registry = Registry(models)
    if name in registry.names():
        _compare_with_live(registry, name, model, sales)
    publish(registry, name, model, promote=promote)


def default_name(text: str) -> str:
    return re.sub(r"\W+", "-", text.lower()).strip("-")[:64] or "model"


def show_sales(sales: "Sales") -> None:
    """What was read, and what each column was taken for."""
    schema = sales.schema
    for note in sales.notes:
        say(note)
    how = (
        "as yes or no"
        if schema.target.is_yes_no
        else "as its logarithm"
        if schema.target.link == "log"
        else "as it is"
    )
    say(f"{len(sales):,} sales. {schema.target.column.name} is learned {how}.")
    kinds: dict[str, list[str]] = {"number": [], "date": [], "category": []}
    for column in schema.columns:
        kinds[column.kind].append(column.name + " (orders the sales)" * (column.name == schema.date_column))
    for ignored, why in schema.ignored:
        kinds.setdefault(f"not used, {why}", []).append(ignored)
    for kind, names in kinds.items():
        if names:
            say(f"  {kind}: {', '.join(names)}")


def train_with_progress(sales: "Sales", *, simulated: bool = False) -> "Model":
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    from training import pipeline

    columns = (SpinnerColumn(), "{task.description}", BarColumn(), TimeElapsedColumn())
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task("Looking for leaks", total=None)

        def advance(doing: str, steps: int) -> None:
            bar.update(task, description=doing, total=steps, advance=1)
            if not err.is_terminal:
                err.print(f"{doing} ({bar.tasks[0].completed}/{steps})")

        return pipeline.train(sales, simulated=simulated, progress=advance)


def show_evaluation(evaluation: "Evaluation") -> None:
    show_accuracy("Held out", evaluation.measure, evaluation.folds)
    if len(evaluation.weights) > 1:
        say(f"Weights: {', '.join(f'{name} {share:.0%}' for name, share in evaluation.weights.items())}.")
    say(f"Leans most on: {', '.join(each.label for each in evaluation.importance[:COLUMNS_NAMED])}.")
    if evaluation.out_of_bag is not None:
        say(f"Out-of-bag {evaluation.measure}: {figure(evaluation.out_of_bag)}.")
    if overall := evaluation.overall:
        say(evaluation.method)
        say(
            f"Held-out {evaluation.measure}: {figure(overall.error)}. "
            f"The median baseline's: {figure(overall.baseline)}."
        )
        if overall.error >= overall.baseline:
            warn("The model does no better than the baseline. These columns may say nothing of the target.")


def publish(registry: "Registry", name: str, model: "Model", *, promote: bool) -> None:
    version = registry.publish(name, model, promote=promote).version
    say(f"Published version {version} of {name} in {registry.root}.")
    if version == registry.live(name):
        say("It is live.")
    else:
        say(f"Make it live with: hammerprice models promote --model {name} --version {version}")


def _compare_with_live(registry: "Registry", name: str, model: "Model", sales: "Sales") -> None:
    from training.judging.succession import contest

    try:
        live = registry.load(name)
    except DamagedBundle as error:
        warn(f"No comparison with the live version. {error}")
        return
    with err.status("Comparing with the live version"):
        result = contest(sales, model, live)
    if isinstance(result, str):
        say(f"No comparison with the live version {live.version}: {result}.")
        return
    measure = model.manifest.evaluation.measure
    verdict = f"The {result.winner} one is better." if result.winner else "The difference is within chance."
    say(
        f"On {result.sales:,} sales that neither fit has seen, the new version's {measure} "
        f"is {figure(result.new)} and live version {live.version}'s is {figure(result.live)}. {verdict}"
    )
