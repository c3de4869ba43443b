"""From raw rows to cells. Records and tables take two ways here, and both end in `Column.read`."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import TypeVar

import numpy as np

from hammerprice.arrays import Cells, Floats, Integers
from hammerprice.errors import InvalidRows, Problem
from hammerprice.schema import MAX_LABEL_LENGTH, UNSEEN, Column, Schema, Value, plain_number
from hammerprice.tables.table import RawColumn, Table
from hammerprice.values import DecimalMark, Unreadable, parse_label, refuse_likely_thousands

T = TypeVar("T")

# What a reader remembers of its callers' text is bounded in both count and length.
MEMO_SIZE = 20_000
MEMO_TEXT_LENGTH = 100
HEADERS_REMEMBERED = 512
HEADER_TEXT_LENGTH = 10_000

ID_DIGITS = 15  # a longer number would lose digits in JavaScript, so it stays text


@dataclass(frozen=True)
class Lots:
    """The rows of one request or file, read. A value that could not be read is blank, and in `problems`."""

    cells: Cells
    ids: Sequence[Value]
    # row -> column -> what was given: a label that no sale had, or a number that `blank_below` dropped
    unseen: dict[int, dict[int, str]] = field(default_factory=dict)
    unknown_columns: dict[int, tuple[str, ...]] = field(default_factory=dict)  # by row
    problems: Sequence[Problem] = ()
    lines: Integers | None = None  # each row's line in its file

    def __len__(self) -> int:
        return len(self.cells)

    def checked(self) -> "Lots":
        if self.problems:
            raise InvalidRows(self.problems)
        return self


@dataclass(frozen=True)
class Header:
    """How the caller's column names map to the model's."""

    spellings: tuple[str | None, ...]  # for each of the model's columns; None where it is left out
    id_spelling: str | None
    unknown: tuple[str, ...]
    faults: tuple[tuple[str | None, str], ...]  # (column, message); they spoil every row under this header

    @cached_property
    def values_of(self) -> Callable[[dict[str | None, object]], Iterable[object]]:
        """A record's value for each of the model's columns."""
        if len(self.spellings) > 1 and None not in self.spellings:
            return itemgetter(*self.spellings)
        return lambda record: map(record.get, self.spellings)


def match_header(schema: Schema, spellings: Iterable[str]) -> Header:
    given: dict[str | None, str] = {}
    unknown: list[str] = []
    faults: list[tuple[str | None, str]] = []
    for spelling in spellings:
        name = schema.match(spelling)
        if name is None:
            unknown.append(spelling[:MEMO_TEXT_LENGTH])
        elif name in given:
            faults.append((name, f"It is given twice, as {given[name]!r} and {spelling!r}. Keep one."))
        else:
            given[name] = spelling
    if not any(name in given for name in schema.names):
        examples = ", ".join((schema.ask_for or schema.names)[:5])
        faults.append((None, f"The row has no column that the model reads. Give some, such as {examples}."))
    return Header(
        tuple(map(given.get, schema.names)), given.get(schema.id_column), tuple(unknown), tuple(faults)
    )


def read_id(value: object) -> Value:
    """An id as it was given, except that a whole number is one whichever format carried it."""
    if type(value) is int and abs(value) < 10**ID_DIGITS:
        return value
    if isinstance(value, str):
        text = value.strip()
    elif isinstance(value, float) and math.isfinite(value):
        return plain_number(value)
    else:
        text = parse_label(value) or ""
    if text.isdigit() and text.isascii() and len(text) <= ID_DIGITS and (text[0] != "0" or text == "0"):
        return int(text)
    if len(text) > MAX_LABEL_LENGTH:
        raise Unreadable(f"The id is longer than {MAX_LABEL_LENGTH:,} characters. Shorten it.")
    return text or None


class _Unseen(Exception):
    """Sends a value the slow way, which notes what was given."""


class _Memo(dict[object, float]):
    """The cells of values met before, so that a record costs one dictionary look-up a column."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self._uncut = None if column.blank_below is None else replace(column, blank_below=None)
        # Kept apart, because a dictionary takes True for 1 and False for 0, and a column does not.
        self._zeros_and_ones: dict[tuple[type, object], float] = {}

    def __missing__(self, value: object) -> float:
        if value != value:  # each NaN is a new key
            return math.nan
        if (cell := self._zeros_and_ones.get((type(value), value))) is not None:
            return cell
        cell = self.column.read(value)
        if cell == UNSEEN if self.column.kind == "category" else math.isnan(cell) and self._is_cut(value):
            raise _Unseen
        if value in (0, 1):
            self._zeros_and_ones[type(value), value] = cell
        elif len(self) < MEMO_SIZE and not (isinstance(value, str) and len(value) > MEMO_TEXT_LENGTH):
            self[value] = cell
        return cell

    def gather(self, raw: RawColumn, lines: Integers | None) -> tuple[Floats, list[Problem]]:
        """A column of a table: each distinct value is read once, and the rows gather."""
        distinct, problems = _read_distinct(self._cell, math.nan, raw, self.column.name, lines)
        return np.array(distinct, dtype=np.float64).take(raw.index), problems

    def unseen_rows(self, raw: RawColumn, cells: Floats) -> Integers:
        if self.column.kind == "category":
            return np.flatnonzero(cells == UNSEEN)
        blanks = np.unique(raw.index[np.isnan(cells)]).tolist() if self._uncut else []
        cut = [code for code in blanks if self._is_cut(raw.values[code])]
        return np.flatnonzero(np.isin(raw.index, cut) if cut else [])

    def _is_cut(self, value: object) -> bool:
        """Of a value that became blank: whether it is a number, and none of the column's placeholders."""
        try:
            return self._uncut is not None and not math.isnan(self._uncut.read(value))
        except Unreadable:
            return False

    def _cell(self, value: object) -> float:
        try:
            return self[value] if type(value) is str else self.column.read(value)
        except _Unseen:
            return UNSEEN if self.column.kind == "category" else math.nan


def _extend(flat: list[float], cells: Iterator[float]) -> int:
    """Take cells up to the next doubtful one, which is passed over. Returns the new length."""
    try:  # noqa: SIM105 - `suppress` would cost a tenth of reading the row
        flat.extend(cells)
    except (_Unseen, Unreadable, TypeError):  # TypeError: a list or object cannot be a key
        pass
    return len(flat)


class LotReader:
    """Reads rows by a schema, under its stored day order and decimal mark or the ones given.

    `whole` names the columns that held only whole numbers in training.
    """

    def __init__(
        self,
        schema: Schema,
        *,
        day_first: bool | None = None,
        decimal: DecimalMark | None = None,
        whole: Collection[str] = (),
    ) -> None:
        self.schema = schema
        self._whole = () if decimal else whole
        self.columns = [column.read_as(day_first, decimal) for column in schema.columns]
        self._memos = [_Memo(column) for column in self.columns]
        self._headers: dict[tuple[str, ...], Header] = {}

    def read(self, rows: Sequence[object] | Table) -> Lots:
        return self._read_table(rows) if isinstance(rows, Table) else self._read_records(rows)

    def _read_records(self, records: Sequence[object]) -> Lots:
        flat: list[float] = []
        ids: list[Value] = [None] * len(records)
        unseen: dict[int, dict[int, str]] = {}
        unknown: dict[int, tuple[str, ...]] = {}
        problems: list[Problem] = []
        for row, record in enumerate(records):
            if not isinstance(record, dict):
                problems.append(Problem(row, None, "A row must be an object of column names and values."))
                flat += [math.nan] * len(self.columns)
                continue
            names = tuple(record)
            header = self._headers.get(names) or self._match(names)
            if header.unknown:
                unknown[row] = header.unknown
            if header.faults:
                problems += [Problem(row, column, message) for column, message in header.faults]
            start, pending = len(flat), map(dict.__getitem__, self._memos, header.values_of(record))
            while (position := _extend(flat, pending) - start) < len(self.columns):
                value = record[header.spellings[position]]
                flat.append(self._read_doubtful(row, position, value, unseen, problems))
            if header.id_spelling is not None:
                try:
                    ids[row] = read_id(record[header.id_spelling])
                except Unreadable as error:
                    problems.append(Problem(row, self.schema.id_column, str(error)))
        cells = np.fromiter(flat, np.float64, len(flat)).reshape(len(records), len(self.columns))
        return Lots(cells, ids, unseen, unknown, problems)

    def _match(self, names: tuple[str, ...]) -> Header:
        header = match_header(self.schema, names)
        if len(self._headers) >= HEADERS_REMEMBERED:
            self._headers.clear()
        if sum(map(len, names)) <= HEADER_TEXT_LENGTH:
            self._headers[names] = header
        return header

    def _read_doubtful(
        self,
        row: int,
        position: int,
        value: object,
        unseen: dict[int, dict[int, str]],
        problems: list[Problem],
    ) -> float:
        column = self.columns[position]
        try:
            cell = column.read(value)
        except Unreadable as error:
            problems.append(Problem(row, column.name, str(error)))
            return math.nan
        unseen.setdefault(row, {})[position] = parse_label(value) or ""
        return cell

    def _read_table(self, table: Table) -> Lots:
        header = match_header(self.schema, table.columns)
        if header.faults:
            raise InvalidRows([Problem(None, column, message) for column, message in header.faults])
        by_column = np.full((len(self.columns), len(table)), np.nan)
        unseen: dict[int, dict[int, str]] = {}
        problems = list(table.problems)
        for position, (memo, spelling) in enumerate(zip(self._memos, header.spellings, strict=True)):
            if spelling is None:
                continue
            raw = table.columns[spelling]
            by_column[position], faults = memo.gather(raw, table.lines)
            problems += faults + self._likely_thousands(memo.column, raw, table)
            if rows := memo.unseen_rows(raw, by_column[position]).tolist():
                codes = raw.index[rows].tolist()
                labels = {code: parse_label(raw.values[code]) or "" for code in set(codes)}
                for row, code in zip(rows, codes, strict=True):
                    unseen.setdefault(row, {})[position] = labels[code]
        ids: list[Value] = [None] * len(table)
        if header.id_spelling is not None:
            raw = table.columns[header.id_spelling]
            distinct, faults = _read_distinct(read_id, None, raw, self.schema.id_column, table.lines)
            ids = np.array(distinct, object)[raw.index].tolist()
            problems += faults
        problems.sort(key=lambda problem: problem.row or 0)
        unknown = dict.fromkeys(range(len(table)), header.unknown) if header.unknown else {}
        return Lots(np.ascontiguousarray(by_column.T), ids, unseen, unknown, problems, table.lines)

    def _likely_thousands(self, column: Column, raw: RawColumn, table: Table) -> list[Problem]:
        """A file that avoids the comma as its separator may well use it as the decimal mark."""
        if table.separator in (None, ",") or column.decimal == "," or column.name not in self._whole:
            return []
        return _read_distinct(refuse_likely_thousands, None, raw, column.name, table.lines)[1]


def read_cells(column: Column, table: Table, spelling: str) -> tuple[Floats, list[Problem]]:
    return _Memo(column).gather(table.columns[spelling], table.lines)


def _read_distinct(
    read: Callable[[object], T], blank: T, raw: RawColumn, name: str | None, lines: Integers | None
) -> tuple[list[T], list[Problem]]:
    distinct = []
    messages = {}
    for at, value in enumerate(raw.values):
        try:
            distinct.append(read(value))
        except Unreadable as error:
            distinct.append(blank)
            messages[at] = str(error)
    rows = np.flatnonzero(np.isin(raw.index, list(messages))).tolist() if messages else []
    return distinct, [
        Problem(row, name, messages[raw.index[row]], None if lines is None else int(lines[row]))
        for row in rows
    ]
