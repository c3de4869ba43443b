"""The training sales that a bundle keeps, indexed for finding those most like a lot."""

import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hammerprice.arrays import Arrays, Cells, Floats, Integers, frozen
from hammerprice.errors import DamagedBundle
from hammerprice.jit import kernel
from hammerprice.schema import UNSEEN, Schema, Value

INDEXED_TREES = 48  # each costs four bytes a sale; more would barely refine a share of leaves
SAMPLE_WITHOUT_SALES = 2_000


@dataclass(frozen=True)
class Neighbours:
    sales: Integers  # (lots, k): positions in the history, nearest first; -1 where there are no more
    similarity: Floats  # (lots, k): the share of indexed trees in which lot and sale reach one leaf


@dataclass(frozen=True)
class History:
    """Sales run from oldest to newest. List i is `listed[starts[i]:starts[i + 1]]`, oldest first.

    There is a list for each leaf of each indexed tree, then for each label of each of `kinship`'s columns.
    `first_list` has each tree's and then each column's first list, and last the number of lists.
    """

    cells: NDArray[Any]  # float32 where that loses nothing
    targets: Floats  # empty, like everything below, where the recipe leaves the sales out
    ids: NDArray[np.bytes_]
    kinship: Integers  # the key columns, narrowest first, then the group column if there is one
    first_list: Integers
    starts: Integers
    listed: Integers

    @classmethod
    def of_sales(
        cls, schema: Schema, cells: Cells, targets: Floats, ids: list[Value] | None, leaves: Integers
    ) -> "History":
        """`leaves` is (sales, trees), for at most INDEXED_TREES trees."""
        kinship = _kinship(schema)
        codes = [np.nan_to_num(cells[:, at], nan=-1).astype(np.int32) for at in kinship]
        sizes = [*(leaves.max(axis=0) + 1), *(len(schema.columns[at].labels) for at in kinship)]
        listed, lengths = [], []
        for keys, size in zip([*leaves.T, *codes], sizes, strict=True):
            counts = np.bincount(keys + 1, minlength=size + 1)
            listed.append(np.argsort(keys, kind="stable")[counts[0] :].astype(np.int32))
            lengths.append(counts[1:])
        written = [b"" if each is None else str(each).encode() for each in ids or [None] * len(cells)]
        index = (np.cumsum([0, *sizes]), np.cumsum(np.concatenate([[0], *lengths])), np.concatenate(listed))
        return cls._checked(schema, _compact(cells), targets, np.array(written), kinship, *index)

    @classmethod
    def without_sales(cls, schema: Schema, cells: Cells) -> "History":
        """Only a sample of descriptions, with no id or price, for partial dependence to average over."""
        sample = cells[evenly(len(cells), SAMPLE_WITHOUT_SALES)]
        return cls._checked(schema, _compact(sample), [], np.array([], "S1"), [], [0], [0], [])

    @classmethod
    def from_arrays(cls, schema: Schema, arrays: Arrays) -> "History":
        return cls._checked(schema, *(arrays[field.name] for field in fields(cls)))

    @classmethod
    def _checked(cls, schema: Schema, *arrays: Any) -> "History":
        cells, targets, ids, kinship, first_list, starts, listed = arrays
        history = cls(
            frozen(cells, np.float32 if cells.dtype == np.float32 else np.float64),
            frozen(targets, np.float64),
            frozen(ids, np.bytes_),
            frozen(kinship, np.int64),
            frozen(first_list, np.int64),
            frozen(starts, np.int64),
            frozen(listed, np.int32),
        )
        if not (len(cells) and schema.holds(history.cells) and history._is_sound(schema)):
            raise DamagedBundle("The past sales or their index are out of range.")
        return history

    def _is_sound(self, schema: Schema) -> bool:
        def ascends(offsets: Integers, end: int) -> object:
            return (
                offsets.ndim == 1 and offsets[0] == 0 and offsets[-1] == end and (np.diff(offsets) >= 0).all()
            )

        if not self.has_sales:
            return not self.listed.size
        return bool(
            self.targets.shape == self.ids.shape == (len(self.cells),)
            and self.kinship.tolist() == _kinship(schema)
            and self.n_trees > 0
            and self.listed.ndim == 1
            and ascends(self.first_list, len(self.starts) - 1)
            and ascends(self.starts, len(self.listed))
            and self.listed.view(np.uint32).max() < len(self.cells)
        )

    def to_arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def has_sales(self) -> bool:
        return len(self.targets) > 0

    @property
    def n_trees(self) -> int:
        return len(self.first_list) - 1 - len(self.kinship)

    def nearest(self, cells: Cells, leaves: Integers, k: int, *, grouped: bool) -> Neighbours:
        """By the narrowest key shared, then shared leaves, then date. `grouped` bars other groups."""
        if leaves.shape[1] < self.n_trees:
            raise DamagedBundle("The past sales are indexed by trees that the forest does not have.")
        found = Neighbours(np.full((len(cells), k), -1), np.zeros((len(cells), k)))
        index = (self.first_list, self.starts, self.listed)
        _nearest(cells, leaves, self.cells, self.kinship, grouped, index, found.sales, found.similarity)
        return found


def evenly(count: int, most: int) -> Integers:
    """At most `most` positions, spread evenly over `count`."""
    return np.arange(min(count, most)) * count // max(min(count, most), 1)


def _kinship(schema: Schema) -> list[int]:
    return [schema.position(name) for name in (*schema.key_columns, schema.group_column) if name]


def _compact(cells: Cells) -> NDArray[Any]:
    single = cells.astype(np.float32)
    return single if np.array_equal(single, cells, equal_nan=True) else cells


Index = tuple[Integers, Integers, Integers]  # first_list, starts, listed


@kernel
def _sales_in(index: Index, family: int, number: int) -> Integers:
    """The list of one leaf of a tree, or of one label of a column."""
    first_list, starts, listed = index
    at = first_list[family] + number
    return listed[starts[at] : starts[at + 1]] if at < first_list[family + 1] else listed[:0]


@kernel
def _closeness(lot: Floats, sale: NDArray[Any], kinship: Integers, grouped: bool) -> int:
    """Higher for a narrower shared key; 0 for none, and -1 for a sale of another group."""
    if grouped and lot[kinship[-1]] > UNSEEN and lot[kinship[-1]] != sale[kinship[-1]]:
        return -1
    for at in range(len(kinship)):
        if lot[kinship[at]] == sale[kinship[at]]:
            return len(kinship) - at
    return 0


@kernel
def _nearest(
    lots: Cells,
    leaves: Integers,
    sales: NDArray[Any],
    kinship: Integers,
    grouped: bool,
    index: Index,
    nearest: Integers,
    similarity: Floats,
) -> None:
    """Only two kinds of sale can win: those that share a leaf, and the newest k at each closeness.

    So the cost follows the size of a leaf, not of the history. A candidate's rank packs closeness, shared
    leaves and position into one integer.
    """
    trees, k = len(index[0]) - 1 - len(kinship), nearest.shape[1]
    shared = np.zeros(len(sales), np.uint8)
    for row in range(len(lots)):
        lot = lots[row]
        candidates = [newest for newest in range(max(len(sales) - k, 0), len(sales))]  # noqa: C416 - for numba
        for at in range(len(kinship)):
            if not math.isnan(lot[kinship[at]]) and lot[kinship[at]] > UNSEEN:
                wanted = len(candidates) + k
                for sale in _sales_in(index, trees + at, int(lot[kinship[at]]))[::-1]:
                    if len(candidates) == wanted:
                        break
                    if _closeness(lot, sales[sale], kinship, grouped) >= 0:
                        candidates.append(sale)
        for tree in range(trees):
            for sale in _sales_in(index, tree, leaves[row, tree]):
                shared[sale] += 1
                if shared[sale] == 1:
                    candidates.append(sale)
        best = nearest[row]
        for sale in candidates:
            closeness = _closeness(lot, sales[sale], kinship, grouped)
            _insert(best, closeness << 48 | int(shared[sale]) << 40 | sale)
        for sale in candidates:
            shared[sale] = 0
        for place in range(k):
            if best[place] >= 0:
                similarity[row, place] = (best[place] >> 40 & 255) / trees
                best[place] &= (1 << 40) - 1


@kernel
def _insert(best: Integers, rank: int) -> None:
    """Keep `best` descending and free of repeats."""
    place = len(best)
    while place > 0 and best[place - 1] < rank:
        place -= 1
    if place < len(best) and (place == 0 or best[place - 1] != rank):
        for later in range(len(best) - 1, place, -1):
            best[later] = best[later - 1]
        best[place] = rank
