"""What the training sales held in each column, for forms, label search and warnings."""

from dataclasses import dataclass

import numpy as np

from hammerprice.arrays import Cells, Floats
from hammerprice.schema import Column, Schema, Value

RECENT_SALES = 5_000


@dataclass(frozen=True)
class Tally:
    """One column of the training sales, in cells."""

    blank_share: float
    least: float | None
    most: float | None
    typical: float | None
    whole: bool
    labels: tuple[tuple[int, int, int], ...] = ()  # (code, group's code or -1, sales), commonest first


def take_census(schema: Schema, cells: Cells) -> tuple[Tally, ...]:
    no_group = np.full(len(cells), np.nan)
    groups = cells[:, schema.position(schema.group_column)] if schema.group_column else no_group
    return tuple(
        _tally(column, cells[:, at].copy(), groups if column.name in schema.key_columns else no_group)
        for at, column in enumerate(schema.columns)
    )


def _tally(column: Column, cells: Floats, groups: Floats) -> Tally:
    given = ~np.isnan(cells)
    values = cells[given]
    if not len(values):
        return Tally(1.0, None, None, None, whole=True)
    labels: tuple[tuple[int, int, int], ...] = ()
    if column.kind == "category":
        group = np.nan_to_num(groups[given], nan=-1).astype(np.int64) + 1
        width = int(group.max()) + 1
        pairs, counts = np.unique(values.astype(np.int64) * width + group, return_counts=True)
        found = zip(pairs.tolist(), counts.tolist(), strict=True)
        labels = tuple(sorted(((p // width, p % width - 1, n) for p, n in found), key=lambda each: -each[2]))
    whole = bool((values % 1 == 0).all())
    blank_share = 1 - len(values) / len(cells)
    return Tally(
        blank_share, float(values.min()), float(values.max()), _typical(column, values), whole, labels
    )


def _typical(column: Column, values: Floats) -> float:
    if column.kind == "category":
        codes, counts = np.unique(values, return_counts=True)
        return float(codes[counts.argmax()])
    return float(np.quantile(values, 0.5, method="lower"))


def example_row(schema: Schema, cells: Cells) -> dict[str, Value]:
    """A typical recent lot of the commonest kind, made of medians so that it is no one's sale.

    Where no key names a kind, it has every column that most sales have.
    """
    cells = cells[-RECENT_SALES:] if schema.date_column else cells
    last_day = np.fmax.reduce(cells[:, schema.position(schema.date_column)]) if schema.date_column else None
    keys = [name for name in schema.key_columns if name in schema.ask_for]
    for name in keys[:1]:
        codes = cells[:, schema.position(name)]
        if not np.isnan(codes).all():
            cells = cells[codes == _typical(schema[name], codes[~np.isnan(codes)])]
    example = {}
    for name in schema.ask_for if keys else schema.names:
        values = cells[:, schema.position(name)]
        if len(values := values[~np.isnan(values)]) and (keys or 2 * len(values) >= len(cells)):
            example[name] = schema[name].show(_typical(schema[name], values))
    if schema.date_column and last_day is not None:
        example[schema.date_column] = schema[schema.date_column].show(float(last_day))
    return example
