"""Have the lots changed? A forest tries to tell new rows from old ones, without their price or sale date."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata
from sklearn.ensemble import RandomForestClassifier

from hammerprice.arrays import Cells, Floats, Integers, Mask
from hammerprice.errors import UnfitData
from hammerprice.model import Model, Rows
from hammerprice.parts.history import evenly
from hammerprice.questions import Question
from hammerprice.schema import UNSEEN, Column, Schema
from hammerprice.wording import spoken
from training.sales import Sales

RECENT_SHARE = 0.2
FEWEST_ROWS, MOST_ROWS = 20, 4_000  # of each side
RARE_LABEL = 5  # rows. Rarer labels count as unseen, since any fresh sample has some that training lacked.
TREES, BINS = 40, 20
SHIFTED = 0.6  # AUC
BEYOND_CHANCE = 4  # standard errors, as many columns are tried
COUNTER = 0.5  # the share of new values that lie beyond all old ones
WORTH_SAYING = 0.05  # the least change in one label's share
MOST_NAMED = 12


@dataclass(frozen=True)
class Giveaway:
    column: str
    alone: float  # the AUC of this column by itself
    reliance: float  # how far the forest's AUC falls when the column is shuffled
    change: str
    is_counter: bool


@dataclass(frozen=True)
class Shift:
    old: int
    new: int
    auc: float  # the chance that a new row looks newer than an old one: 0.5 is a coin toss
    shifted: bool
    columns: list[Giveaway]  # the plainest first

    @property
    def verdict(self) -> str:
        how = "cannot be told" if not self.shifted else "are easily told" if self.auc > 0.8 else "can be told"
        return (
            f"The {self.new:,} newer rows {how} from the {self.old:,} older ones: "
            f"a forest's AUC is {self.auc:.2f}, where 0.5 is a coin toss and 1 is certainty."
        )


def shift_within(sales: Sales) -> Shift | None:
    """The last fifth against the rest. Without a date, that is by the order of the file."""
    cut = round((1 - RECENT_SHARE) * len(sales))
    if len(sales) - cut < FEWEST_ROWS:
        return None
    return measure_shift(sales.schema, sales.cells[:cut], sales.cells[cut:])


def shift_since_training(model: Model, rows: Rows, question: Question) -> Shift:
    old, new = model.history.cells, model.read(rows, question).cells
    if min(len(old), len(new)) < FEWEST_ROWS:
        raise UnfitData(
            f"Shift needs {FEWEST_ROWS} rows a side. The file has {len(new):,}, the model {len(old):,}."
        )
    return measure_shift(model.schema, old, new)


def measure_shift(schema: Schema, old: Cells, new: Cells) -> Shift:
    """Half of each side teaches, and the other half judges."""
    random = np.random.default_rng(0)
    sides = [side[evenly(len(side), MOST_ROWS)] for side in (old, new)]
    cells = _comparable(schema, np.concatenate(sides))
    is_new = np.repeat([False, True], list(map(len, sides)))
    taught = np.concatenate([random.permutation(len(side)) % 2 == 0 for side in sides])
    forest = RandomForestClassifier(TREES, max_features=0.3, min_samples_leaf=5, random_state=0)
    forest.fit(cells[taught], is_new[taught])
    judged, truth = cells[~taught], is_new[~taught]
    auc = _auc(truth, forest.predict_proba(judged)[:, 1])
    least = max(SHIFTED, 0.5 + BEYOND_CHANCE * np.sqrt((1 / truth.sum() + 1 / (~truth).sum()) / 12))
    alone = np.array(
        [_auc_alone(_bins(*each), is_new, taught) for each in zip(schema.columns, cells.T, strict=True)]
    )
    columns = []
    for at in np.argsort(-alone, kind="stable")[: min(MOST_NAMED, (alone >= least).sum())].tolist():
        shuffled = judged.copy()
        shuffled[:, at] = random.permutation(judged[:, at])
        reliance = auc - _auc(truth, forest.predict_proba(shuffled)[:, 1])
        change = _change(schema.columns[at], cells[~is_new, at], cells[is_new, at])
        columns.append(Giveaway(schema.names[at], float(alone[at]), reliance, *change))
    return Shift(len(old), len(new), auc, bool(auc >= least or columns), columns)


def _comparable(schema: Schema, cells: Cells) -> Cells:
    cells = cells.astype(np.float64)
    for at, column in enumerate(schema.columns):
        if column.name == schema.date_column:
            cells[:, at] = 0
        elif column.kind == "category":
            _, index, counts = np.unique(cells[:, at], return_inverse=True, return_counts=True)
            cells[(counts[index] < RARE_LABEL) & (cells[:, at] >= 0), at] = UNSEEN
    return cells


def _auc(is_new: Mask, newness: Floats) -> float:
    new, old = is_new.sum(), (~is_new).sum()
    return float((rankdata(newness)[is_new].sum() - new * (new + 1) / 2) / (new * old))


def _bins(column: Column, cells: Floats) -> Integers:
    if column.kind != "category":
        cells = np.floor(rankdata(cells, nan_policy="omit") * BINS / (len(cells) + 1))
    return np.unique(cells, return_inverse=True)[1]


def _auc_alone(bins: Integers, is_new: Mask, taught: Mask) -> float:
    new, seen = (np.bincount(bins, weights) for weights in (is_new & taught, taught))
    return _auc(is_new[~taught], ((new + is_new.mean()) / (seen + 1))[bins[~taught]])


def _change(column: Column, old: Floats, new: Floats) -> tuple[str, bool]:
    """The plainest difference in words, and whether it is that of a counter."""

    def moved(what: str, before: Mask, after: Mask) -> tuple[float, str]:
        was, now = before.mean(), after.mean()
        return abs(now - was), f"{what} went from {was:.0%} to {now:.0%} of rows"

    changes = [moved("blanks", np.isnan(old), np.isnan(new))]
    before, after = old[~np.isnan(old)], new[~np.isnan(new)]
    if column.kind == "category":
        changes.append((WORTH_SAYING, "many labels each became a little commoner or rarer"))
        for code in np.union1d(before, after).tolist():
            what = "rare or unseen labels" if code == UNSEEN else repr(column.show(code))
            changes.append(moved(what, old == code, new == code))
    elif len(before) and len(after):
        beyond = max((after > before.max()).mean(), (after < before.min()).mean())
        if beyond >= COUNTER:
            return f"{beyond:.0%} of the newer values lie beyond all older ones", True
        middles = [float(np.quantile(each, 0.5, method="lower")) for each in (before, after)]
        gap = abs((before <= middles[0]).mean() - (after <= middles[0]).mean())
        said = "the median went from {} to {}".format(*(spoken(column.show(each)) for each in middles))
        changes.append((gap, said if middles[0] != middles[1] else "the values are spread differently"))
    return max(changes)[1], False
