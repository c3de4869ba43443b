"""The example row that a form opens with and that the API's docs show."""

import numpy as np

from hammerprice.arrays import Cells, Floats, Integers, Mask
from hammerprice.parts.census import RECENT_SALES, Tally, kin_columns, typical_of
from hammerprice.schema import Column, Schema, Value

BLENDED_SALES = 5
MOST_DECIMALS = 6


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
            typical[at] = typical_of(columns[at], values)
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
        return typical_of(column, values)
    exact = (places for places in range(MOST_DECIMALS) if (values.round(places) == values).all())
    return round(float(values.mean()), next(exact, MOST_DECIMALS))
