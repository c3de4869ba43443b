"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Models = Annotated[
    Path, typer.Option("--models", envvar="HAMMERPRICE_MODELS", metavar="DIR", help="The registry of models.")
]
ModelName = Annotated[
    str | None, typer.Option("--model", metavar="NAME", help="May be left out when there is one model.")
]
Version = Annotated[int | None, typer.Option("--version", metavar="N", help="Default: the live version.")]
DayFirst = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="How to read a date such as 03/04/2012.")
]
Decimal = Annotated[
    Literal[".", ","] | None, typer.Option("--decimal", help="The decimal mark, in a number such as 1,234.")
]
Host = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Default: 127.0.0.1. Any other needs API keys.")
]
Port = Annotated[int | None, typer.Option(min=0, max=65_535, metavar="P", help="Default: 8000.")]

# What `train` and the commands that study its sales have in common.
SalesFiles = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="Past sales: CSV, Parquet or Excel.")
]
Target = Annotated[str | None, typer.Option("--target", metavar="COL", help="The column to predict.")]
Date = Annotated[str | None, typer.Option("--date", metavar="COL", help="The date of sale.")]
Id = Annotated[str | None, typer.Option("--id", metavar="COL", help="What names a sale; never a feature.")]
RecipeName = Annotated[
    str | None, typer.Option("--recipe", metavar="NAME|FILE", help="What is known about these columns.")
]
Learner = Annotated[
    str | None,
    typer.Option(
        "--learner",
        metavar="NAME",
        help="blend (default), forest, extra-trees, boosted, lightgbm or xgboost.",
    ),
]
Lookup = Annotated[
    Path | None,
    typer.Option("--lookup", metavar="FILE", help="A side table that fills blanks, never overwriting."),
]
Drop = Annotated[list[str] | None, typer.Option("--drop", metavar="COL", help="Leave a column out. Repeats.")]
Keep = Annotated[
    list[str] | None,
    typer.Option("--keep", metavar="COL", help="Use a column that looks like a leak. Repeats."),
]
Promote = Annotated[bool, typer.Option("--promote", help="Make the new version live at once.")]
Learners = Annotated[
    list[str] | None, typer.Option("--learner", metavar="NAME", help="Try only this learner. Repeats.")
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Fit on this Dask cluster.")
]
# Every command takes it, so that a script can pass one set of options to all.
UnusedModels = Annotated[Path | None, typer.Option("--models", hidden=True)]

DEFAULT_MODELS = Path("models")
