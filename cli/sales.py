"""The files and options by which `train`, and every command that studies its sales, reads them."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

from cli import options
from cli.terminal import err

if TYPE_CHECKING:
    from training.sales import Sales


def _read(
    files: options.SalesFiles,
    target: options.Target = None,
    date: options.Date = None,
    id: options.Id = None,
    recipe: options.RecipeName = None,
    learner: options.Learner = None,
    lookup: options.Lookup = None,
    drop: options.Drop = None,
    keep: options.Keep = None,
    day_first: options.DayFirst = None,
    decimal: options.Decimal = None,
) -> "Sales":
    from training.sales import load_sales

    with err.status("Reading the sales"):
        return load_sales(
            files,
            recipe=recipe,
            target=target,
            date=date,
            id=id,
            lookup=lookup,
            day_first=day_first,
            decimal=decimal,
            learner=learner,
            drop=drop,
            keep=keep,
        )


def reads_sales(command: Callable[..., None]) -> Callable[..., None]:
    """Replaces a command's first parameter, the sales, with the options that read them.

    A command that declares one of those options itself is given it too. One that takes `learners` has a
    --learner of its own.
    """
    reading = dict(inspect.signature(_read).parameters)
    own = dict(list(inspect.signature(command).parameters.items())[1:])
    if "learners" in own:
        del reading["learner"]

    @wraps(command)
    def run(**given: Any) -> None:
        command(_read(**{name: given[name] for name in reading}), **{name: given[name] for name in own})

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in {**reading, **own}.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
