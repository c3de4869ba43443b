"""Sales that share an effect without sharing a label: names that start alike, and pairs of labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hammerprice.arrays import Cells, Floats, Integers
from hammerprice.parts.features import Feature, Rule, table_size
from hammerprice.schema import Schema
from hammerprice.values import label_key
from training.preparing.plan import Planned
from training.recipe import Recipe

PREFIXES = (1, 2, 3)  # characters
PREFIX_PENALTY, PAIR_PENALTY = 5.0, 8.0


@dataclass(frozen=True)
class Pooling:
    """One way to sort the sales into pools. Each pool's effect adds to entries of a statistic's table."""

    statistic: int  # its place in the plan
    penalty: float
    pool_of: Floats  # (sales,); NaN for none
    entries: Integers
    pools: Integers  # (entries,)


def poolings(schema: Schema, recipe: Recipe, plan: Sequence[Planned], cells: Cells) -> Iterator[Pooling]:
    for at, each in enumerate(plan):
        column = each.feature.columns[0]
        if each.feature.rule == Rule.PAIRS:
            yield from _by_pair(schema, at, each.feature, cells)
        elif each.is_effect and recipe.column(schema.names[column]).alike_by_prefix:
            yield from _by_prefix(schema, at, column, cells)


def _by_prefix(schema: Schema, statistic: int, column: int, cells: Cells) -> Iterator[Pooling]:
    """Labels of one group that start alike."""
    labels, given = schema.columns[column].labels, cells[:, column] >= 0
    codes, groups = cells[given, column].astype(np.int64), np.zeros(len(labels))
    if schema.group_column:
        groups[codes] = cells[given, schema.position(schema.group_column)]
    for length in PREFIXES:
        starts = [f"{group} {label_key(label)[:length]}" for group, label in zip(groups, labels, strict=True)]
        pools, pool_of = np.unique(starts, return_inverse=True)[1], np.full(len(cells), np.nan)
        pool_of[given] = pools[codes]
        yield Pooling(statistic, PREFIX_PENALTY, pool_of, 2 + np.arange(len(labels)), pools)


def _by_pair(schema: Schema, statistic: int, feature: Feature, cells: Cells) -> Iterator[Pooling]:
    """One label within one kind of lot. To have no label means something too."""
    column, start = feature.columns[0], 0
    width, own = 2 + len(schema.columns[column].labels), np.nan_to_num(cells[:, column] + 2)
    for kind in feature.looked_up:
        given, pool_of = cells[:, kind] >= 0, np.full(len(cells), np.nan)
        places = ((cells[given, kind] + 2) * width + own[given]).astype(np.int64)
        entries, pool_of[given] = np.unique(places, return_inverse=True)
        yield Pooling(statistic, PAIR_PENALTY, pool_of, start + entries, np.arange(len(entries)))
        start += table_size(schema, feature, kind)
