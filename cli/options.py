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

DEFAULT_MODELS = Path("models")
