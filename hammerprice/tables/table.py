"""A table of raw values, each column held as its distinct values and an index into them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from hammerprice.arrays import Integers, Mask
from hammerprice.errors import Problem, UnreadableFile
from hammerprice.values import name_key, quote

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

FEW_ROWS = 100  # up to here, going row by row is quicker than going column by column
_PLAIN_TYPES = frozenset({str, int, float, type(None)})


@dataclass(frozen=True)
class RawColumn:
    """Row i holds `values[index[i]]`. Some values may belong to no row; `compact` drops them."""

    values: Sequence[object]
    index: NDArray[np.int32]
    typed: "pa.Array | None" = None  # the column as Arrow read it, to be written back unchanged

    @classmethod
    def of(cls, cells: Iterable[object]) -> Self:
        codes: dict[object, int] = {}
        values: list[object] = []
        index = []
        for cell in cells:
            key: object = cell
            if type(cell) not in (str, int):  # True == 1, so the type counts; a list is no key at all
                key = len(values) if isinstance(cell, Collection) else (type(cell), cell)
            code = codes.setdefault(key, len(values))
            if code == len(values):
                values.append(cell)
            index.append(code)
        return cls(values, np.array(index, np.int32))

    @classmethod
    def joined(cls, parts: Sequence["RawColumn"]) -> Self:
        """The rows of all parts, one part after another."""
        merged = cls.of(value for part in parts for value in part.values)
        starts = accumulate((len(part.values) for part in parts), initial=0)
        index = [merged.index[start:][part.index] for part, start in zip(parts, starts, strict=False)]
        return cls(merged.values, np.concatenate(index))

    def __getitem__(self, row: int) -> object:
        return self.values[int(self.index[row])]

    def counts(self) -> Integers:
        """How many rows hold each of `values`."""
        return np.bincount(self.index, minlength=len(self.values))

    def compact(self) -> "RawColumn":
        used = self.counts() > 0
        if used.all():
            return self
        codes = np.cumsum(used, dtype=np.int32) - 1
        values = [self.values[code] for code in np.flatnonzero(used).tolist()]
        return RawColumn(values, codes[self.index], self.typed)


@dataclass(frozen=True)
class SkippedLine:
    """A line of a file that is not a row: a title, a repeated header, a total."""

    line: int | None  # None for a whole sheet
    reason: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}" if self.line else self.reason


@dataclass(frozen=True)
class Table:
    columns: dict[str, RawColumn]
    lines: NDArray[np.int64] | None = None  # where each row starts in its file, from 1
    skipped: tuple[SkippedLine, ...] = ()
    problems: tuple[Problem, ...] = ()  # rows that are broken as rows; they keep their place
    separator: str | None = None  # of a text file; a hint at its decimal mark

    @classmethod
    def from_frame(cls, frame: "pd.DataFrame") -> Self:
        names = [str(name) for name in frame.columns]
        require_distinct(names)
        return cls({name: _series_column(frame.iloc[:, at]) for at, name in enumerate(names)})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The rows of all parts, which have the same columns."""
        if len(parts) == 1:
            return parts[0]
        starts = accumulate(map(len, parts), initial=0)
        lines = [part.lines for part in parts if part.lines is not None]
        return cls(
            {name: RawColumn.joined([part.columns[name] for part in parts]) for name in parts[0].columns},
            np.concatenate(lines) if len(lines) == len(parts) else None,
            tuple(line for part in parts for line in part.skipped),
            tuple(
                replace(problem, row=start + (problem.row or 0))
                for part, start in zip(parts, starts, strict=False)
                for problem in part.problems
            ),
            parts[0].separator if len({part.separator for part in parts}) == 1 else None,
        )

    def __len__(self) -> int:
        return next((len(column.index) for column in self.columns.values()), 0)

    def find(self, name: str) -> str | None:
        """This table's spelling of a column name."""
        key = name_key(name)
        return next((own for own in self.columns if name_key(own) == key), None)

    def line(self, row: int) -> int | None:
        return None if self.lines is None else int(self.lines[row])

    def take(self, rows: Integers | Mask | slice) -> Self:
        columns = {
            name: RawColumn(raw.values, raw.index[rows]).compact() for name, raw in self.columns.items()
        }
        return replace(
            self,
            columns=columns,
            lines=None if self.lines is None else self.lines[rows],
            problems=self._problems_of(np.arange(len(self))[rows]) if self.problems else (),
        )

    def _problems_of(self, rows: Integers) -> tuple[Problem, ...]:
        places: dict[int | None, int] = {row: place for place, row in enumerate(rows.tolist())}
        return tuple(replace(each, row=places[each.row]) for each in self.problems if each.row in places)


def require_distinct(names: Iterable[str]) -> None:
    """Refuse two columns that answer to one name, since either could be the one meant."""
    seen: dict[str, str] = {}
    for name in names:
        key = name_key(name)
        if key in seen:
            raise UnreadableFile(
                f"The columns {quote(seen[key])} and {quote(name)} have the same name. Rename or remove one."
            )
        seen[key] = name


def records_of(frame: "pd.DataFrame") -> list[dict[str, object]]:
    """The values that `Table.from_frame` gives, row by row."""
    names = [str(name) for name in frame.columns]
    require_distinct(names)
    if any(dtype.name in ("float32", "Float32") for dtype in set(frame.dtypes.tolist())):
        columns = Table.from_frame(frame).columns
        return [{name: raw[row] for name, raw in columns.items()} for row in range(len(frame))]
    blank: Any = None  # pandas takes it, though its stubs do not
    rows = frame.to_numpy(object, na_value=blank).tolist()
    return [dict(zip(names, map(_plain, row), strict=True)) for row in rows]


def _plain(cell: object) -> object:
    """A value of Python's own. A pandas period or interval is its text."""
    if type(cell) in _PLAIN_TYPES:
        return cell
    if isinstance(cell, np.number | np.bool_):
        return cell.item()
    return str(cell) if type(cell).__name__ in ("Period", "Interval") else cell


def _series_column(series: "pd.Series[Any]") -> RawColumn:
    if series.dtype == object:  # may mix types, which factorize would confuse
        cells = series.where(series.notna(), None)
        return RawColumn.of(map(_plain, cells))
    codes, distinct = series.factorize()
    values: list[Any] = distinct.tolist()
    if series.dtype.kind == "O":  # text, categories, periods
        values = list(map(_plain, values))
    if str(series.dtype).lower() == "float32":  # 23.1 as it was written, not 23.100000381
        values = [float(str(np.float32(value))) for value in values]
    return RawColumn([*values, None], np.where(codes < 0, len(values), codes).astype(np.int32)).compact()
