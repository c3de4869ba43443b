"""What a model has to beat: the median, the best single split, and a tree small enough to read."""

from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from hammerprice.arrays import Floats, Mask
from hammerprice.schema import Column
from hammerprice.wording import spoken
from training.diagnosis.ranks import LabelMeans
from training.judging.metrics import error_of
from training.sales import Sales

DRAWN_DEPTH = 3
SMALLEST_LEAF = 0.01  # of the sales
MOST_LABELS = 100  # nobody can read a split of more
NAMING_ROOM = 45  # characters, for the labels of one branch


@dataclass(frozen=True)
class Errors:
    label: str
    training: float
    held_out: float
    out_of_bag: float | None = None


@dataclass(frozen=True)
class Branch:
    rule: str  # what sets its sales apart from its sibling's
    sales: int
    estimate: float
    branches: tuple["Branch", ...]


def median_errors(train: Sales, test: Sales) -> Errors:
    target = train.schema.target
    actual = [target.to_score(sales.target) for sales in (train, test)]
    training, held_out = (error_of(target, np.full(len(each), np.median(actual[0])), each) for each in actual)
    return Errors("The median", training, held_out)


def small_tree(label: str, depth: int, train: Sales, test: Sales) -> tuple[Errors, Branch]:
    schema, means = train.schema, LabelMeans.of(train)
    readable = [len(column.labels) <= MOST_LABELS for column in schema.columns]
    seen, unseen = (np.where(readable, means.apply(sales.cells), 0) for sales in (train, test))
    score, actual = schema.target.to_score(train.target), schema.target.to_score(test.target)
    fitted = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=SMALLEST_LEAF, random_state=0)
    tree, reaches = fitted.fit(seen, score).tree_, fitted.decision_path(seen).toarray().T.astype(bool)

    def branch(node: int, rule: str) -> Branch:
        sides, at = (tree.children_left[node], tree.children_right[node]), tree.feature[node]
        branches: tuple[Branch, ...] = ()
        if sides[0] >= 0:
            rules = _rules(schema.columns[at], train.cells[:, at], reaches[sides[0]], reaches[sides[1]])
            branches = tuple(map(branch, sides, rules))
        estimate = schema.target.from_score(score[reaches[node]].mean())
        return Branch(rule, int(reaches[node].sum()), float(estimate), branches)

    training = error_of(schema.target, fitted.predict(seen), score)
    return Errors(label, training, error_of(schema.target, fitted.predict(unseen), actual)), branch(0, "All")


def _rules(column: Column, cells: Floats, left: Mask, right: Mask) -> list[str]:
    if column.kind == "category":
        return [f"{column.label}: {_commonest(column, cells[side])}" for side in (left, right)]
    low, high = (cells[side & ~np.isnan(cells)] for side in (left, right))
    if not len(low) or not len(high):
        return [f"{column.label}: {'given' if len(values) else 'blank'}" for values in (low, high)]
    edge = spoken(column.show(float(low.max())))
    return [
        f"{column.label} {sign} {edge}" + ", or blank" * bool(np.isnan(cells[side]).any())
        for sign, side in (("≤", left), (">", right))
    ]


def _commonest(column: Column, cells: Floats) -> str:
    codes, counts = np.unique(cells, return_counts=True)
    labels = [str(column.show(code) or "blank") for code in codes[np.argsort(-counts)].tolist()]
    named = max(1, int(np.searchsorted(np.cumsum([len(label) + 2 for label in labels]), NAMING_ROOM)))
    return ", ".join(labels[:named]) + f" and {len(labels) - named} more" * (len(labels) > named)
