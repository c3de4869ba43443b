"""What `train --prune` does before it trains."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from cli.figures import figure
from cli.terminal import say

if TYPE_CHECKING:
    from training.sales import Sales


def prune_and_save(sales: "Sales", path: Path) -> "Sales":
    from hammerprice.saving import check_writable
    from training.judging.metrics import measure_of
    from training.pruning import Step, prune
    from training.recipe import save_recipe

    def show(step: Step) -> None:
        names = f" ({', '.join(step.dropped)})" if step.dropped and step.kept else ""
        say(f"  {figure(step.error, places=4)}  {'kept  ' if step.kept else 'undone'}  {step.change}{names}")

    check_writable(path, ".toml")
    measure = measure_of(sales.schema.target)
    say(f"Pruning. The {measure} of the earlier backtests, step by step:")
    pruned = prune(sales, show)
    left = pruned.sales.schema.names
    outcome = (
        f"Pruning kept {len(left)} of {len(sales.schema.names)} columns. On the last backtest, "
        f"{pruned.judged_on}, the {measure} is {figure(pruned.pruned_error, places=4)}, "
        f"against {figure(pruned.full_error, places=4)} unpruned."
    )
    save_recipe(pruned.sales.recipe, path, outcome)
    say(f"{outcome} They are: {', '.join(left)}.")
    say(f"Saved the recipe. To train by it again, give --recipe {shlex.quote(str(path))}")
    return pruned.sales
