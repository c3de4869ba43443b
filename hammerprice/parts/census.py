"""What the training sales held in each column, for forms, label search and warnings."""

from dataclasses import dataclass, field, replace

import numpy as np

from hammerprice.arrays import Cells, Floats
from hammerprice.schema import Column, Schema

RECENT_SALES = 5_000
MANY_ONE_OFFS = 50
RARELY_NEW = 0.01  # the share of sales that may pair a known key label anew, where it still decides another

Pairs = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Tally:
    """One column of the training sales, in cells."""

    blank_share: float
    least: float | None
    most: float | None
    typical: float | None
    whole: bool
    labels: tuple[tuple[int, int, int], ...] = ()  # (code, group's code or -1, sales), commonest first
    # Of a key: for each broader column that it decides, the (own code, that column's code) that sales had.
    goes_with: dict[str, Pairs] = field(default_factory=dict)

    @property
    def ever_new(self) -> bool:
        """Whether most sales had a label of their own, such as a ticket number."""
        counts = [count for _, _, count in self.labels]
        return counts.count(1) > max(sum(counts) / 2, MANY_ONE_OFFS)


def kin_columns(schema: Schema) -> list[int]:
    """The positions of the keys, narrowest first, and of the group."""
    return [
        schema.position(name) for name in dict.fromkeys((*schema.key_columns, schema.group_column)) if name
    ]


def take_census(schema: Schema, cells: Cells) -> tuple[Tally, ...]:
    no_group = np.full(len(cells), np.nan)
    groups = cells[:, schema.position(schema.group_column)] if schema.group_column else no_group
    census = [
        _tally(column, cells[:, at].copy(), groups if column.name in schema.key_columns else no_group)
        for at, column in enumerate(schema.columns)
    ]
    kin = kin_columns(schema)
    for place, at in enumerate(kin):
        pairs = {schema.names[other]: _decided(cells[:, at], cells[:, other]) for other in kin[place + 1 :]}
        census[at] = replace(census[at], goes_with={name: each for name, each in pairs.items() if each})
    return tuple(census)


def _decided(codes: Floats, others: Floats) -> Pairs:
    """The pairs seen; none if a new pair is ordinary, as when a trim is sold under many makes."""
    given = np.column_stack([codes, others])[(codes >= 0) & (others >= 0)].astype(np.int64)
    pairs = np.unique(given, axis=0)
    labels = len(np.unique(pairs[:, 0]))
    decides = len(pairs) - labels < RARELY_NEW * (len(given) - labels)
    return tuple(map(tuple, pairs.tolist())) if decides else ()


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
        blank_share, float(values.min()), float(values.max()), typical_of(column, values), whole, labels
    )


def typical_of(column: Column, values: Floats) -> float:
    if column.kind == "category":
        codes, counts = np.unique(values, return_counts=True)
        return float(codes[counts.argmax()])
    return float(np.quantile(values, 0.5, method="lower"))
