"""Every column as numbers whose order means something, for a rank correlation or a small tree."""

from dataclasses import dataclass

import numpy as np

from hammerprice.arrays import Cells, Floats, Integers
from training.sales import Sales

FEWEST_OF_A_LABEL = 5  # sales; a rarer label's mean would be little more than its own prices


@dataclass(frozen=True)
class LabelMeans:
    """A label stands for the mean score of its sales, so two spellings of one column become equal."""

    tables: dict[int, Floats]  # by category column: for a blank, then for each label

    @classmethod
    def of(cls, sales: Sales) -> "LabelMeans":
        score, tables = sales.schema.target.to_score(sales.target), {}
        for at, column in enumerate(sales.schema.columns):
            if column.kind == "category":
                places, size = _places(sales.cells[:, at]), 1 + len(column.labels)
                counts = np.bincount(places, minlength=size)
                means = np.bincount(places, score, size) / np.maximum(counts, 1)
                tables[at] = np.where(counts >= FEWEST_OF_A_LABEL, means, score.mean())
        return cls(tables)

    def apply(self, cells: Cells) -> Floats:
        numbers = cells.copy()
        for at, table in self.tables.items():
            numbers[:, at] = table[_places(cells[:, at])]
        return numbers


def _places(codes: Floats) -> Integers:
    return np.nan_to_num(codes + 1).astype(np.int64)
