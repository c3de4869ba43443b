"""What the training sales held in each column, for forms, label search and warnings."""

from dataclasses import dataclass, field, replace

import numpy as np

from hammerprice.arrays import Cells, Floats, Integers, Mask
from hammerprice.schema import Column, Schema, Value

RECENT_SALES = 5_000
MANY_ONE_OFFS = 50
RARELY_NEW = 0.01  # the share of sales that may pair a known key label anew, where it still decides another
BLENDED_SALES = 5
MOST_DECIMALS = 6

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
        blank_share, float(values.min()), float(values.max()), _typical(column, values), whole, labels
    )


def _typical(column: Column, values: Floats) -> float:
    if column.kind == "category":
        codes, counts = np.unique(values, return_counts=True)
        return float(codes[counts.argmax()])
    return float(np.quantile(values, 0.5, method="lower"))


def example_row(schema: Schema, cells: Cells, census: tuple[Tally, ...], *, real: bool) -> dict[str, Value]:
    """The most typical recent lot of the commonest kind, as of the last sale.

    Columns' medians need not fit together, so it is the sale nearest to them. Where no `real` sale may be
    shown, it is the mean of a few like that one, in which parts still add up to their total.
    """
    keys = [name for name in schema.key_columns if name in schema.ask_for]
    kin = [*map(schema.position, keys), *kin_columns(schema)]
    plain = [at for at, tally in enumerate(census) if at in kin or not tally.ever_new]
    shown = list(map(schema.position, schema.ask_for)) if keys else plain
    cells = cells[-RECENT_SALES:] if schema.date_column else cells
    for at in kin:
        cells = _commonest(cells, cells[:, at])
    if keys and sum(code == cells[0, kin[0]] for code, _, _ in census[kin[0]].labels) > 1:
        shown.append(kin[-1])  # the name is in several groups
    columns, cells = [schema.columns[at] for at in shown], cells[:, shown]
    if keys:  # a form should open with all that it asks for
        cells = _commonest(cells, np.where(np.isnan(cells).any(axis=1), -1, 0))
    labelled = np.array([column.kind == "category" for column in columns])
    # A zero often means "none", which has no mean with a year or an area.
    cells = _commonest(cells, np.unique((cells == 0) & ~labelled, axis=0, return_inverse=True)[1])
    typical = np.full(len(columns), np.nan)
    for at, values in enumerate(cells.T):
        if len(values := values[~np.isnan(values)]) and (keys or 2 * len(values) >= len(cells)):
            typical[at] = _typical(columns[at], values)
    central = cells[_nearest_first(cells, typical, labelled)[0]]
    alike = cells[_nearest_first(cells, central, labelled)[: 1 if real else BLENDED_SALES]]
    example = {
        column.name: column.show(_blend(column, alike[:, at]))
        for at, column in enumerate(columns)
        if not np.isnan(central[at])
    }
    if (date := schema.date_column) and (last_day := census[schema.position(date)].most) is not None:
        example[date] = schema[date].show(last_day)
    return example


def _commonest(cells: Cells, codes: Floats | Integers) -> Cells:
    """The sales with the commonest code, unless they are too few to hide one among them."""
    distinct, counts = np.unique(codes[codes >= 0], return_counts=True)
    return cells[codes == distinct[counts.argmax()]] if counts.max(initial=0) >= BLENDED_SALES else cells


def _nearest_first(cells: Cells, lot: Floats, labelled: Mask) -> Integers:
    """Another label, or a blank against a value, counts one; a number counts its gap, in two mean gaps."""
    gaps = np.nan_to_num(np.abs(cells - lot))
    gaps = np.where(labelled, gaps > 0, gaps / (2 * gaps.mean(axis=0) + np.finfo(float).tiny))
    return np.argsort((gaps + (np.isnan(cells) != np.isnan(lot))).sum(axis=1), kind="stable")


def _blend(column: Column, values: Floats) -> float:
    """The commonest label, or the mean with no more decimals than the values have."""
    values = values[~np.isnan(values)]
    if column.kind == "category":
        return _typical(column, values)
    exact = (places for places in range(MOST_DECIMALS) if (values.round(places) == values).all())
    return round(float(values.mean()), next(exact, MOST_DECIMALS))
