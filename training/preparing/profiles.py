"""Learn what the key columns say about a machine: the profiles that completion fills blanks from."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hammerprice.arrays import Cells, Floats, Integers, Mask
from hammerprice.parts.completion import Completion
from hammerprice.schema import Schema
from training.preparing.ranges import overall_range, usual_ranges
from training.sales import Sales

# A blank is filled when more than this share of like sales agree. A base model or a group mixes many models.
AGREEMENT, BROAD_AGREEMENT = 0.5, 0.85
AMBIGUOUS_SHARE = 0.03
SPREAD_PRIOR = 8  # sales; how slowly a kind's own scatter takes over from its broader kind's


@dataclass(frozen=True)
class Level:
    """The kinds that one key column tells apart: each pair of a label and a group."""

    column: int
    broad: bool
    kind_of: Integers  # (sales,); -1 where the key is blank
    labels: Integers  # (kinds,)
    groups: Integers  # (kinds,): 0 for none, else the group's code + 1
    sizes: Integers

    @classmethod
    def of(cls, cells: Cells, column: int, groups: Integers, *, broad: bool) -> "Level":
        given, width = cells[:, column] >= 0, int(groups.max()) + 1
        pairs = cells[given, column].astype(np.int64) * width + groups[given]
        distinct, inverse, sizes = np.unique(pairs, return_inverse=True, return_counts=True)
        kind_of = np.full(len(cells), -1)
        kind_of[given] = inverse
        return cls(column, broad, kind_of, distinct // width, distinct % width, sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def total(self, values: Floats) -> Floats:
        return np.bincount(self.kind_of + 1, values, len(self) + 1)[1:].astype(np.float64)

    def from_sales(self, values: Floats) -> Floats:
        """For each kind, the entry of one of its sales."""
        example = np.zeros(len(self) + 1, np.int64)
        example[self.kind_of] = np.arange(len(self.kind_of))
        return values[example[:-1]]

    def onto_sales(self, values: Floats, otherwise: Floats) -> Floats:
        given = self.kind_of >= 0
        spread = otherwise.copy()
        spread[given] = values[self.kind_of[given]]
        return spread

    def commonest(self) -> tuple[Integers, Mask]:
        """Each label's largest kind, and whether other groups have a fair share of that label."""
        order = np.lexsort((-self.sizes, self.labels))
        largest = order[np.unique(self.labels[order], return_index=True)[1]]
        grouped = self.sizes * (self.groups > 0)
        of_label = np.bincount(self.labels, grouped)[self.labels[largest]]
        return largest, of_label - grouped[largest] > AMBIGUOUS_SHARE * of_label


@dataclass(frozen=True)
class Profiles:
    """Profile 0 is the stranger's. Then come each level's kinds, and a second copy of its ambiguous ones."""

    completion: Completion
    levels: tuple[Level, ...]  # narrowest first
    kinds: Integers  # (profiles,): a position among the stranger and all levels' kinds

    def signals(self, misses: Floats) -> Floats:
        """(profiles, 3): how widely such sales scatter about a linear model, their rarity, and vagueness."""
        relative = misses / (misses.mean() or 1) + 0.01
        broader, parts = np.ones(len(misses)), list[Floats]()
        for level in reversed(self.levels):
            scatter = (level.total(relative) + SPREAD_PRIOR * level.from_sales(broader)) / (
                level.sizes + SPREAD_PRIOR
            )
            broader = level.onto_sales(scatter, broader)
            rarity = 1 / np.sqrt(1 + level.sizes * (not level.broad))
            parts.insert(0, np.column_stack([np.log(scatter), rarity, np.full(len(level), level.broad)]))
        return np.concatenate([[[0.0, 1.0, 1.0]], *parts])[self.kinds]


def learn_profiles(sales: Sales) -> Profiles:
    schema, cells = sales.schema, sales.cells
    levels = _levels(schema, cells)
    kinds, ambiguous, profile_of = _number_profiles(schema, levels)
    low, high = _ranges(schema, cells, levels)
    arrays = {
        "keys": np.array([level.column for level in levels], np.int64),
        "profile_of": profile_of,
        "fills": _fills(sales, levels)[kinds],
        "seen": np.concatenate([[0], *(level.sizes for level in levels)])[kinds],
        "ambiguous": ambiguous,
        "low": low[kinds],
        "high": high[kinds],
    }
    return Profiles(Completion.from_arrays(schema, arrays), levels, kinds)


def _levels(schema: Schema, cells: Cells) -> tuple[Level, ...]:
    keys, group = schema.key_columns, schema.group_column
    groups = np.nan_to_num(cells[:, schema.position(group)] + 1) if group else np.zeros(len(cells))
    broad = {group, *keys[1:][-1:]}
    return tuple(
        Level.of(cells, schema.position(name), groups.astype(np.int64), broad=name in broad)
        for name in dict.fromkeys(filter(None, [*keys, group]))
    )


def _number_profiles(schema: Schema, levels: tuple[Level, ...]) -> tuple[Integers, Mask, Integers]:
    """Each profile's kind, whether it is ambiguous, and the profile of each label in each group."""
    width = 1 + (len(schema[schema.group_column].labels) if schema.group_column else 0)
    kinds, ambiguous, tables, first_kind = [0], [False], [np.zeros((0, width), np.int32)], 1
    for level in levels:
        table = np.zeros((len(schema.columns[level.column].labels), width), np.int32)
        table[level.labels, level.groups] = len(kinds) + np.arange(len(level))
        largest, shared = level.commonest()
        copies = len(level) + np.cumsum(shared) - 1
        table[level.labels[largest], 0] = len(kinds) + np.where(shared, copies, largest)
        kinds += [first_kind + kind for kind in (*range(len(level)), *largest[shared])]
        ambiguous += [False] * len(level) + [True] * int(shared.sum())
        tables.append(table)
        first_kind += len(level)
    return np.array(kinds), np.array(ambiguous), np.concatenate(tables)


def _fills(sales: Sales, levels: tuple[Level, ...]) -> Floats:
    """(1 + kinds, columns). A blank counts as a value, so where it is normal it stays."""
    schema, cells = sales.schema, sales.cells
    fills = [np.full((count, len(schema.columns)), np.nan) for count in (1, *map(len, levels))]
    for at, column in enumerate(schema.columns):
        if not levels or column.kind == "date" or sales.recipe.column(column.name).circumstance:
            continue
        values, codes = np.unique(cells[:, at], return_inverse=True)
        for place, level in enumerate(levels):
            names_one_model = level.broad and any(narrower.column == at for narrower in levels[:place])
            if not names_one_model:
                kinds, agreed = _agreed(level, codes)
                fills[1 + place][kinds, at] = values[agreed]
    joined = np.concatenate(fills)
    if sales.days is not None:
        joined[:, schema.position(schema.date_column or "")] = sales.days[-1]
    return joined


def _agreed(level: Level, codes: Integers) -> tuple[Integers, Integers]:
    """The kinds whose sales agree on a code, and those codes."""
    counts = sparse.coo_array((np.ones(len(codes)), (level.kind_of + 1, codes))).tocsr()[1:].tocoo()
    agreed = counts.data > (BROAD_AGREEMENT if level.broad else AGREEMENT) * level.sizes[counts.row]
    return counts.row[agreed], counts.col[agreed]


def _ranges(schema: Schema, cells: Cells, levels: tuple[Level, ...]) -> Floats:
    """(2, 1 + kinds, number columns): low and high. A kind with few sales takes its broader kind's."""
    numbers = [at for at, column in enumerate(schema.columns) if column.kind == "number"]
    ranges = np.empty((1 + sum(map(len, levels)), 2, len(numbers)))
    for place, at in enumerate(numbers):
        overall = overall_range(cells[:, at])
        broader, parts = np.tile(overall, (len(cells), 1)), list[Floats]()
        for level in reversed(levels):
            own = usual_ranges(cells[:, at], level.kind_of, len(level))
            parts.insert(0, np.where(np.isnan(own), level.from_sales(broader), own))
            broader = level.onto_sales(parts[0], broader)
        ranges[:, :, place] = np.concatenate([[overall], *parts])
        if not (cells[:, at] < 0).any():  # however wide the margin, hours below zero are a slip
            ranges[:, 0, place] = np.maximum(ranges[:, 0, place], 0)
    return ranges.transpose(1, 0, 2)
