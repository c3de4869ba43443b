"""A side table, such as a register of machines, that fills blanks and never overwrites."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from hammerprice.arrays import Integers
from hammerprice.errors import InvalidOption, InvalidRows
from hammerprice.schema import Column
from hammerprice.tables.reading import read_table
from hammerprice.tables.table import RawColumn, Table
from hammerprice.values import Unreadable, label_key, parse_label, quote


@dataclass(frozen=True)
class Lookup:
    side: Table
    key: str
    rows: dict[str, int]  # the side table's row for each key

    @classmethod
    def read(cls, path: Path, main: Table) -> Self:
        """The key is the side table's first column that `main` has too."""
        side = read_table(path, expected=main.columns)
        if side.problems:
            raise InvalidRows(
                [replace(each, message=f"{each.message} (in {path})") for each in side.problems]
            )
        key = next((name for name in side.columns if main.find(name)), None)
        if key is None:
            raise InvalidOption(
                f"{path} shares no column with the rows. Give it one to join on, as its first."
            )
        raw = side.columns[key]
        keys = [_key(value) for value in raw.values]
        rows: dict[str, int] = {}
        for row, code in enumerate(raw.index.tolist()):
            first = rows.setdefault(keys[code], row) if keys[code] else row
            if first != row and any(
                column.index[first] != column.index[row] for column in side.columns.values()
            ):
                raise InvalidOption(
                    f"{path} has differing rows for {key} {quote(raw[row])}. "
                    "Keep one, or put first a column that tells its rows apart."
                )
        return cls(side, key, rows)

    def fill(self, table: Table, columns: Sequence[Column]) -> tuple[Table, dict[str, int]]:
        """The table with the blanks of `columns` filled, and how many were filled in each."""
        keys = table.columns[table.find(self.key) or self.key]
        matches = np.array([self.rows.get(_key(value), -1) for value in keys.values], int)[keys.index]
        filled, counts = dict(table.columns), {}
        for column in columns:
            if (theirs := self.side.find(column.name)) and theirs != self.key and self.rows:
                name = table.find(column.name) or column.name
                own = filled.get(name, RawColumn([None], np.zeros(len(table), np.int32)))
                filled[name], counts[name] = _fill(column, own, self.side.columns[theirs], matches)
        return replace(table, columns=filled), counts


def _fill(column: Column, own: RawColumn, side: RawColumn, matches: Integers) -> tuple[RawColumn, int]:
    own_blank, side_blank = (
        np.array([_reads_blank(column, v) for v in raw.values], bool) for raw in (own, side)
    )
    offered = side.index[matches]
    taken = own_blank[own.index] & (matches >= 0) & ~side_blank[offered]
    merged = RawColumn([*own.values, *side.values], np.where(taken, len(own.values) + offered, own.index))
    return RawColumn.joined([merged.compact()]), int(taken.sum())


def _reads_blank(column: Column, value: object) -> bool:
    try:
        return math.isnan(column.read(value))
    except Unreadable:  # stays, and is reported where the rows are read
        return False


def _key(value: object) -> str:
    try:
        return label_key(parse_label(value) or "")
    except Unreadable:
        return ""
