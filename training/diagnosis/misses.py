"""Where the model goes wrong: held-out error by category and by month, and the worst single misses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hammerprice.parts.evaluation import Accuracy
from hammerprice.schema import Column, Target, Value
from training.judging import metrics
from training.judging.metrics import Outcomes
from training.sales import Sales

MOST_LABELS = 15
SLICED_COLUMNS = 4
DESCRIBING_COLUMNS = 5
WORST = 15


@dataclass(frozen=True)
class Slices:
    label: str
    sets: tuple[Accuracy, ...]
    spreads: list[float | None]  # each set's tree spread, as a share of its estimates


@dataclass(frozen=True)
class Miss:
    id: Value
    values: list[Value]
    actual: float
    estimate: float
    low: float  # the 90% interval; NaN where there is none
    high: float


@dataclass(frozen=True)
class Worst:
    labels: list[str]  # of each miss's `values`
    misses: list[Miss]


def by_category(held_out: Sales, outcomes: Outcomes, leading: Sequence[Column]) -> list[Slices]:
    """By the group, and by the leading columns that have few enough labels to read."""
    schema = held_out.schema
    few = [column.name for column in leading if 1 < len(column.labels) <= MOST_LABELS]
    found = []
    for name in list(dict.fromkeys(filter(None, [schema.group_column, *few])))[:SLICED_COLUMNS]:
        slicer = partial(
            metrics.by_label, column=schema[name], cells=held_out.cells[:, schema.position(name)]
        )
        found.append(_slices(schema[name].label, slicer, schema.target, outcomes))
    return found


def by_month(held_out: Sales, outcomes: Outcomes) -> Slices | None:
    if held_out.days is None:
        return None
    return _slices("Month", partial(metrics.by_month, days=held_out.days), held_out.schema.target, outcomes)


def worst_misses(held_out: Sales, outcomes: Outcomes, leading: Sequence[Column]) -> Worst:
    schema = held_out.schema
    telling = schema.ask_for or [column.name for column in leading[:DESCRIBING_COLUMNS]]
    positions = list(map(schema.position, dict.fromkeys(filter(None, [schema.date_column, *telling]))))
    misses = []
    for row in np.argsort(-np.abs(outcomes.score - outcomes.actual), kind="stable")[:WORST].tolist():
        values = [schema.columns[at].show(float(held_out.cells[row, at])) for at in positions]
        priced = schema.target.from_score(np.array([outcomes.score[row], *outcomes.bounds[row, 2:]]))
        id_ = held_out.ids[row] if held_out.ids else None
        misses.append(Miss(id_ if id_ is None else str(id_), values, held_out.target[row], *priced.tolist()))
    return Worst([schema.columns[at].label for at in positions], misses)


def _slices(
    label: str, slicer: Callable[[Target, Outcomes], tuple[Accuracy, ...]], target: Target, outcomes: Outcomes
) -> Slices:
    """A spread of logarithms is relative already. Any other is divided by the mean size of the estimates."""
    sets = slicer(target, outcomes)
    sizes = np.ones(len(outcomes.score)) if target.link == "log" else np.abs(outcomes.score)
    means = [each.tree_std for each in slicer(target, replace(outcomes, tree_std=sizes))]
    spreads = [each.tree_std / mean if mean else None for each, mean in zip(sets, means, strict=True)]
    return Slices(label, sets, spreads)
