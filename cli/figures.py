"""Accuracy as a table on the terminal."""

from collections.abc import Sequence

from cli.terminal import show_table
from hammerprice.parts.evaluation import Accuracy


def figure(value: float, sign: str = "", places: int = 3) -> str:
    places = 0 if abs(value) >= 1_000 else 1 if abs(value) >= 10 else places
    return f"{value:{sign},.{places}f}"


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"


def show_accuracy(heading: str, measure: str, slices: Sequence[Accuracy]) -> None:
    """A figure that no slice has, such as the coverage of a yes/no model, gets no column."""
    columns: dict[str, Sequence[str | None]] = {
        heading: [each.label for each in slices],
        "Sales": [f"{each.sales:,}" for each in slices],
        measure[0].upper() + measure[1:]: [figure(each.error) for each in slices],
        "Baseline": [figure(each.baseline) for each in slices],
        "Bias": [figure(each.bias, "+") for each in slices],
        "In 80%": [_percent(each.coverage_80) for each in slices],
        "In 90%": [_percent(each.coverage_90) for each in slices],
        "Spread": [figure(each.tree_std) for each in slices],
    }
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    show_table(list(shown), zip(*shown.values(), strict=True))
