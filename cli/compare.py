"""`hammerprice compare`: one leaderboard of learners."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer
from rich.filesize import decimal as bytes_in_words

from cli import options
from cli.figures import figure
from cli.sales import reads_sales
from cli.terminal import err, out, say, show_table, tell

if TYPE_CHECKING:
    from training.contest.leaderboard import Leaderboard, Standing
    from training.sales import Sales


@reads_sales
def compare(
    sales: "Sales",
    learners: options.Learners = None,
    scheduler: options.Scheduler = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the leaderboard as JSON.")] = False,
    models: options.UnusedModels = None,
) -> None:
    """Rank learners by their error on held-out sales, beside fit time, size and latency."""
    from rich.progress import Progress

    from training.contest import leaderboard
    from training.contest.workers import hire_workers

    for note in sales.notes:
        tell(note)
    bar = Progress(console=err, transient=True, disable=not err.is_terminal)
    with hire_workers(scheduler) as workers, bar:
        task = bar.add_task("Fitting", total=None)
        board = leaderboard.compare(
            sales, workers, learners or (), lambda fits: bar.update(task, total=fits, advance=1)
        )
    if as_json:
        out.print_json(data=asdict(board), highlight=False)
    else:
        _show(board)


def _show(board: "Leaderboard") -> None:
    measure = board.measure[0].upper() + board.measure[1:]
    rows = [*map(_row, board.standings), *([name, "not run"] for name in board.absent)]
    show_table(["Learner", measure, "Behind", "Fit s", "Size", "Row ms", "Serves"], rows)
    say(board.method)
    say(f"Always answering the median gives {figure(board.baseline)}.")
    say("± is one standard error, and = marks a gap that chance could explain. Times are for one core.")
    for each in board.standings:
        if each.note:
            say(f"{each.name}: {each.note}.")
    for name, why in board.absent.items():
        say(f"{name} was not run: {why}")
    if best := next((each for each in board.standings if each.servable), None):
        say(f"The best that can be served: hammerprice train --learner {best.name}")


def _row(each: "Standing") -> list[str]:
    behind = f"{figure(each.behind)}±{figure(each.behind_uncertainty)}{'=' * each.tied}"
    return [
        each.name,
        f"{figure(each.error)}±{figure(each.uncertainty)}",
        behind if each.behind or each.behind_uncertainty else "",
        f"{each.fit_seconds:.2f}",
        bytes_in_words(int(each.size_bytes)),
        f"{1000 * each.latency_seconds:.3f}",
        "yes" if each.servable else "no",
    ]
