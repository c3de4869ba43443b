"""Which line of a sheet or text file is the header, and which lines below it are not rows."""

import re
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from hammerprice.arrays import Integers
from hammerprice.errors import UnreadableFile
from hammerprice.tables.table import RawColumn, SkippedLine, Table, require_distinct
from hammerprice.units import is_unit
from hammerprice.values import is_amount, is_blank, name_key, quote, unit_of

HEAD_ROWS = 40  # the header is looked for this far down
UNNAMED = "Unnamed: "  # as pandas calls such columns

Record = Sequence[object]

_LETTER = re.compile(r"[^\W\d_]")
_COUNT = re.compile(r"\d[\d,.]*+ (?:lots|items|rows|records|sales)", re.IGNORECASE)
_TOTAL = re.compile(
    rf"{_COUNT.pattern}|(?:(?:grand |sub[- ]?)?totals?|sum|summe|gesamt|totaal|totale|average|mean)"
    r"(?: sales| price| all| for .*| of .*| \(.*\)| \d+| ?:.*)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    at: int  # position among the records
    fit: tuple[int, int]  # expected names found, and cells with words: more is more like a header


def find_header(head: Sequence[Record], expected: Set[str]) -> Header:
    """The record with most of the `expected` name keys; failing that, the first that is mostly words."""
    candidates = []
    for at, record in enumerate(head):
        words = {name_key(cell) for cell in record if isinstance(cell, str) and _LETTER.search(cell)}
        candidates.append(Header(at, (len(words & expected), len(words))))
        if len(words & expected) > max(2, len(words) // 2):
            break
    best = max(candidates, key=lambda header: header.fit, default=Header(0, (0, 0)))
    if best.fit[0]:
        return best
    return next((header for header in candidates if header.fit[1] >= 0.75 * best.fit[1]), best)


def column_names(records: Sequence[Record], header: Header) -> dict[int, str]:
    """Names by position. A column with neither a name nor values is left out."""
    if not any(any(map(is_filled, record)) for record in records):
        raise UnreadableFile("The file is empty. It needs a line of column names, then the rows.")
    if not header.fit[1]:
        raise UnreadableFile("The file has no line of column names. Add one above the rows.")
    below = records[header.at + 1 :]
    names = {}
    for at, cell in enumerate(records[header.at]):
        if is_filled(cell):
            names[at] = " ".join(str(cell).split())
        elif any(at < len(record) and is_filled(record[at]) for record in below):
            names[at] = f"{UNNAMED}{at}"
    require_distinct(names.values())
    return names


def titles(records: Sequence[Record], lines: Sequence[int]) -> tuple[SkippedLine, ...]:
    """What stood above the header."""
    return tuple(
        SkippedLine(line, f"above the header: {quote(next(filter(is_filled, record)))}")
        for record, line in zip(records, lines, strict=False)
        if any(map(is_filled, record))
    )


def drop_non_rows(table: Table, *, below_header: bool = True) -> Table:
    """Leave out empty rows; and repeated headers, totals, dashes and a row of units, which are reported."""
    rows = np.arange(len(table))
    headers = _rows_where(table, rows, _repeats)
    figures = _rows_where(table, rows, lambda _, cell: _is_figure(cell) or _says_total(cell))
    broken = [problem.row for problem in table.problems]
    empty = np.setdiff1d(
        _rows_where(table, figures, lambda _, cell: not is_filled(cell)), np.array(broken, int)
    )
    labelled = np.setdiff1d(figures, _rows_where(table, figures, lambda _, cell: not _says_total(cell)))
    reasons = dict.fromkeys(headers.tolist(), "the header again")
    reasons |= dict.fromkeys(_totals(table, labelled), "a total, not a sale")
    ruled = _rows_where(table, figures, lambda _, cell: not is_filled(cell) or _is_dashes(cell))
    reasons |= dict.fromkeys(np.setdiff1d(ruled, [*empty, *broken]).astype(int).tolist(), "only dashes")
    if below_header and _starts_with_units(table):
        reasons[0] = "units, not a sale"
    if not reasons and not len(empty):
        return table
    skipped = [*table.skipped, *(SkippedLine(table.line(row), reason) for row, reason in reasons.items())]
    kept = table.take(np.setdiff1d(rows, [*reasons, *empty]))
    return replace(kept, skipped=tuple(sorted(skipped, key=lambda skip: skip.line or 0)))


def is_filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _rows_where(table: Table, rows: Integers, test: Callable[[str, object], bool]) -> Integers:
    """Those of `rows` whose every cell passes. Columns with few values go first, and soon leave none."""
    for name, column in sorted(table.columns.items(), key=lambda item: len(item[1].values)):
        if not len(rows):
            break
        left = RawColumn(column.values, column.index[rows]).compact()
        rows = rows[np.array([test(name, value) for value in left.values])[left.index]]
    return rows


def _totals(table: Table, labelled: Integers) -> list[int]:
    """A make may be called Total too. Its rows are complete, and there are several."""
    columns = table.columns.values()
    counted = [row for row in labelled.tolist() if any(_is_count(column[row]) for column in columns)]
    if 2 * len(counted) >= len(table):  # then "3 items" is what a lot holds
        labelled = np.setdiff1d(labelled, counted)
    return [
        row
        for row in labelled.tolist()
        if len(labelled) == 1 or not all(is_filled(column[row]) for column in columns)
    ]


def _starts_with_units(table: Table) -> bool:
    """Whether the first row has a unit above a number, and otherwise only units, blanks and like words."""
    if len(table) < 2:
        return False
    found = False
    for column in table.columns.values():
        cell, below = column[0], str(column[1])
        if is_blank(cell):
            continue
        if not isinstance(cell, str):
            return False
        if is_unit(cell):
            found |= is_amount(below)
        elif any(map(str.isdigit, cell)) or not below[:1].isdigit():  # not "Nm" or "dd.mm.yyyy"
            return False
    return found


def _repeats(name: str, cell: object) -> bool:
    if name.startswith(UNNAMED) and not is_filled(cell):
        return True
    return isinstance(cell, str) and name_key(cell) == name_key(name)


def _is_figure(cell: object) -> bool:
    return not isinstance(cell, str) or not _LETTER.search(cell) or bool(unit_of(cell))


def _is_dashes(cell: object) -> bool:
    return isinstance(cell, str) and not cell.strip("-\u2013\u2014= ")


def _says_total(cell: object) -> bool:
    return isinstance(cell, str) and bool(_TOTAL.fullmatch(cell.strip()))


def _is_count(cell: object) -> bool:
    return isinstance(cell, str) and bool(_COUNT.fullmatch(cell.strip()))
