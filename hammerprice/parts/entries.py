"""The lines of an explanation: features, folded back into the caller's own columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hammerprice.arrays import Floats, Integers, Matrix
from hammerprice.jit import kernel
from hammerprice.parts.features import Feature, Rule
from hammerprice.schema import Column, Schema


@dataclass(frozen=True)
class Entries:
    columns: tuple[Column, ...]  # each entry's name, label and way of showing its value
    entry_of: Integers  # (features,)
    sources: Integers  # (entries,): where its value stands in a row's cells followed by its features

    @classmethod
    def of(cls, schema: Schema, features: Sequence[Feature]) -> "Entries":
        names = list(dict.fromkeys(feature.stands_under for feature in features))
        entry_of = [names.index(feature.stands_under) for feature in features]
        columns, sources = [], []
        for entry, name in enumerate(names):
            at = entry_of.index(entry)
            first = features[at]
            if name in schema.names:
                sources.append(schema.position(name))
                columns.append(schema[name])
            elif first.rule == Rule.LOOK_UP:  # a statistic means nothing to the caller; its label does
                asked = [own for own in first.columns if schema.names[own] in schema.ask_for]
                sources.append((asked or first.columns)[0])
                columns.append(Column(name, "category", first.title, schema.columns[sources[-1]].labels))
            else:
                sources.append(len(schema.columns) + at)
                columns.append(Column(name, "number", first.title))
        return cls(tuple(columns), np.array(entry_of, np.int64), np.array(sources, np.int64))

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def labels(self) -> list[str]:
        return [column.label for column in self.columns]

    def fold(self, by_feature: Floats) -> Floats:
        """(rows, features) to (rows, entries)."""
        return _fold(by_feature, self.entry_of, len(self.columns))

    def cells(self, cells: Floats, matrix: Matrix) -> Floats:
        """(rows, entries): what each entry stood at."""
        return np.concatenate((cells, matrix), axis=1, dtype=np.float64).take(self.sources, axis=1)


@kernel
def _fold(by_feature: Floats, entry_of: Integers, entries: int) -> Floats:
    """A loop and not a matrix product, whose last digits would depend on the batch."""
    folded = np.zeros((len(by_feature), entries))
    for row in range(len(by_feature)):
        for feature in range(len(entry_of)):
            folded[row, entry_of[feature]] += by_feature[row, feature]
    return folded
