"""`hammerprice tune`: search for a better learner and settings, and say whether that helped."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cli import options
from cli.sales import reads_sales
from cli.terminal import err, say

if TYPE_CHECKING:
    from training.contest.tuning import Attempt, Tuning
    from training.sales import Sales

SECONDS_IN = {"s": 1, "m": 60, "h": 3_600}
FEW_TRIALS = 10


def _seconds(budget: str) -> float:
    if not re.fullmatch(r"(\d+(\.\d+)?[smh])+", budget):
        raise typer.BadParameter("Give a time such as 90s, 5m or 1h30m.", param_hint="--budget")
    return sum(float(count) * SECONDS_IN[unit] for count, unit in re.findall(r"([\d.]+)([smh])", budget))


@reads_sales
def tune(
    sales: "Sales",
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The recipe; study and page go beside it.")
    ] = Path("tuned.toml"),
    budget: Annotated[str, typer.Option(metavar="TIME", help="How long to search: 90s, 5m, 1h30m.")] = "5m",
    trials: Annotated[int | None, typer.Option(min=1, metavar="N", help="Stop sooner, after N.")] = None,
    learners: options.Learners = None,
    sampler: Annotated[Literal["tpe", "random", "grid"], typer.Option(help="What to try next.")] = "tpe",
    pruner: Annotated[
        Literal["median", "halving", "none"], typer.Option(help="When to give up on a trial.")
    ] = "median",
    scheduler: options.Scheduler = None,
    models: options.UnusedModels = None,
) -> None:
    """Search learners and settings, and write the best as a recipe. Run it again to search on."""
    from hammerprice.saving import check_writable, write_text
    from training.contest import tuning
    from training.contest.workers import hire_workers
    from training.recipe import save_recipe

    check_writable(output, ".toml")
    page, study = output.with_suffix(".tuning.html"), output.with_suffix(".study")
    plan = tuning.Plan(study, _seconds(budget), trials, learners or (), sampler, pruner)
    for note in sales.notes:
        say(note)
    with hire_workers(scheduler) as workers, err.status("Searching") as status:
        found = tuning.tune(sales, plan, workers, lambda so_far: status.update(f"{_count(so_far)} so far"))
    save_recipe(found.recipe, output, f"Written by `hammerprice tune`. {found.verdict.sentence}")
    write_text(page, found.page())
    _show(found)
    say(f"The charts are in {page}. The same command again searches on from {study}.")
    say(f"To train the winner, give train the same files and: --recipe {shlex.quote(str(output))}")


def _count(attempts: Sequence["Attempt"]) -> str:
    return f"Trials: {len(attempts):,}, of which {sum(each.pruned for each in attempts):,} pruned"


def _show(found: "Tuning") -> None:
    say(f"{_count(found.attempts)}{f' and {found.resumed:,} from earlier runs' if found.resumed else ''}.")
    settings = dict(found.winner.choice)
    learner = settings.pop("learner")
    say(f"The winner is trial {found.winner.number}: {learner}{'' if settings else ', untuned'}.")
    for name, value in settings.items():
        say(f"  {name} = {value:.3g}")
    say(found.verdict.sentence)
    if all(len(each.choice) == 1 for each in found.attempts):
        say("Only untuned learners have been tried so far. Settings come next.")
    elif len(found.attempts) < FEW_TRIALS:
        say("So few trials say little of what tuning could gain.")
