"""Printing. A column's name or a label is shown as it is: never read as markup or as a control code."""

import re
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def plain(value: object) -> str:
    return "-" if value is None else _CONTROL.sub("?", str(value))


def say(text: object = "") -> None:
    out.print(plain(text), soft_wrap=True)


def tell(text: object) -> None:
    """For the person at the terminal, where standard output is a program's to read."""
    err.print(plain(text), soft_wrap=True)


def announce(address: str) -> None:
    tell(f"Serving on {address} (the API is described at {address}/docs). Ctrl-C stops it.")


def warn(text: object) -> None:
    err.print(plain(text), style="yellow", soft_wrap=True)


def show_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], *, title: str | None = None
) -> None:
    table = Table(
        box=box.SIMPLE_HEAD,
        title=title and plain(title),
        title_justify="left",
        pad_edge=False,
        collapse_padding=True,
    )
    for heading in headings:
        table.add_column(plain(heading), overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    out.print(table)
