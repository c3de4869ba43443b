"""Which rows of the files are sales to learn from. Every row that is left out is counted in a note."""

import numpy as np

from hammerprice.arrays import Floats, Integers, Mask
from hammerprice.errors import Problem, UnfitData
from hammerprice.lots import Lots
from hammerprice.schema import Schema
from hammerprice.tables.table import RawColumn
from hammerprice.values import quote
from training.loading.sources import Sources
from training.recipe import Recipe

ROWS_IN_A_TOTAL = 5  # fewer may add up to the next price by chance
MOST_STRAY_DATES = 10  # at either end; more are a sale of their own, however far from the others
TOKEN_SHARE = 0.05  # more token prices than this may be what the user means to predict


def usable_rows(
    sources: Sources, schema: Schema, recipe: Recipe, lots: Lots, target: Floats, notes: list[str]
) -> Integers:
    """The rows to learn from, oldest first."""
    name = schema.target.column.name
    days = lots.cells[:, schema.position(schema.date_column)] if schema.date_column else np.zeros(len(lots))
    unusable = np.isnan(target) | ((target > 1) | (target < 0) if schema.target.is_yes_no else False)
    faults = {
        f"without a usable {name}": unusable,
        f"whose {name} is not above zero": (target <= 0) & (schema.target.link == "log"),
        f"whose {name} is a token sum, far below all others": _tokens(sources, schema, recipe, target),
        f"without a {schema.date_column}": np.isnan(days),
        f"whose {schema.date_column} is far from all others, as if mistyped": _stray_dates(days),
        "repeating an earlier sale": _repeats(sources, schema, lots, target),
        f"whose {name} is the total of the rows above": _is_total(sources, lots, target),
    }
    kept = np.ones(len(lots), bool)
    for why, rows in faults.items():
        notes += sources.left_out(rows & kept, why)
        kept &= ~rows
    if not kept.any():
        raise UnfitData(f"No sale is left to learn from. {' '.join(notes)}")
    return np.flatnonzero(kept)[np.argsort(days[kept], kind="stable")]


def _repeats(sources: Sources, schema: Schema, lots: Lots, target: Floats) -> Mask:
    """Rows equal to an earlier one in id, target and every column that all files have.

    With no id, two equal rows of one file may be twin lots. Each then cancels one row of another file.
    """
    repeats = np.zeros(len(lots), bool)
    has_id = np.array([each is not None for each in lots.ids]) & (schema.id_column in sources.shared)
    ids = RawColumn.of(lots.ids)
    suspects = np.flatnonzero(np.where(has_id, ids.counts()[ids.index] > 1, len(sources.names) > 1))
    shared = [at for at, name in enumerate(schema.names) if name in sources.shared]
    facts = np.column_stack(
        [lots.cells[suspects][:, shared], target[suspects], (ids.index * has_id)[suspects]]
    )
    seen: dict[bytes, list[int]] = {}  # how many such rows each file has had so far
    for row, fact in zip(suspects.tolist(), facts, strict=True):
        counts = seen.setdefault(fact.tobytes(), [0] * len(sources.names))
        file = sources.files[row]
        repeats[row] = counts[file] < max(counts) or (has_id[row] and any(counts))
        counts[file] += 1
    return repeats


def _is_total(sources: Sources, lots: Lots, target: Floats) -> Mask:
    """A file's last row that sums the others is a total, even where no word says so."""
    totals = np.zeros(len(lots), bool)
    for file in np.unique(sources.files):
        *above, last = np.flatnonzero(sources.files == file).tolist()
        if len(above) >= ROWS_IN_A_TOTAL and target[last] > max(1, *target[above]):
            totals[last] = np.isclose(target[last], np.nansum(target[above]))
    return totals


def _stray_dates(days: Floats) -> Mask:
    """The few at either end that over a year parts from the rest, among whom no pause comes near that."""
    ordered = np.sort(days[~np.isnan(days)])
    few = min(MOST_STRAY_DATES, len(ordered) // 20)
    if not few:
        return np.zeros(len(days), bool)
    pauses = np.diff(ordered)
    breaks = np.flatnonzero(pauses > max(366, 3 * pauses[few:-few].max()))
    first = ordered[breaks[breaks < few].max(initial=-1) + 1]
    last = ordered[breaks[breaks >= few].min(initial=len(pauses))]
    return np.asarray((days < first) | (days > last))


def _tokens(sources: Sources, schema: Schema, recipe: Recipe, target: Floats) -> Mask:
    """Prices such as 0 and 1 that stand for "not sold": under 1/1000 of the median and 1/100 of the rest."""
    column = schema.target.column
    tokens = np.zeros(len(target), bool)
    if recipe.link == "identity" or column.blank_below is not None or not (target > 1).any():
        return tokens
    judged = target > 0 if recipe.link == "log" else ~np.isnan(target)
    if (target[judged] < 0).any():  # a profit passes through zero
        return tokens
    levels = np.unique(np.maximum(target[judged], 1))
    apart = levels[:-1] <= np.minimum(levels[1:] / 100, np.median(target[target > 1]) / 1000)
    if apart.any():
        tokens = judged & (target <= levels[:-1][apart].max())
    if tokens.sum() > max(2, TOKEN_SHARE * len(target)):
        row, least = int(tokens.argmax()), int(target[judged & ~tokens].min())
        first = quote(sources.table.columns[column.name][row])
        message = (
            f"{tokens.sum():,} of {len(target):,} values are like {first}, while the others start at "
            f"{least:,}. If those lots were not sold, blank them, or give the column blank_below = {least} "
            "in a recipe. If the values are real, give it blank_below = 0."
        )
        raise sources.refusal([Problem(row, column.name, message, sources.table.line(row))])
    return tokens
