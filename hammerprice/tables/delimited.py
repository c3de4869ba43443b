"""CSV and its kin, a block at a time, with the line on which each row starts."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import IO

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from hammerprice.errors import Problem, UnreadableFile
from hammerprice.tables import layout
from hammerprice.tables.arrow import raw_column
from hammerprice.tables.limits import Limits
from hammerprice.tables.table import RawColumn, SkippedLine, Table, require_distinct
from hammerprice.tables.text import LONGEST_LINE, NOT_TEXT, text_blocks
from hammerprice.values import quote

SEPARATORS = ",;\t|"
HEAD_CHARACTERS = csv.field_size_limit() - 1
CODED_TEXT = pa.dictionary(pa.int32(), pa.string())
NARROW = 3  # up to this many columns, a line with one field is more likely a short row than a note
OPEN_QUOTE = "Line {} opens a quote that it does not close. Close it, or double it if it is part of the text."


@dataclass(frozen=True)
class Dialect:
    separator: str
    width: int  # fields in a row
    names: dict[int, str]
    spaced: bool  # a space follows each separator


def delimited_chunks(stream: IO[bytes], expected: Set[str], limits: Limits) -> Iterator[Table]:
    blocks = text_blocks(stream, limits)
    first = next(blocks, "")
    limits.check_shape(0, max(map(first[: first.find("\n")].count, SEPARATORS)))
    dialect, skipped, line = _read_head(first[:HEAD_CHARACTERS], expected)
    rows, held, first_line = 0, "", line
    for block in chain([first.split("\n", line - 1)[-1]], blocks):
        block = held + block
        lines = block.count("\n")
        limits.check_shape(rows + lines // 2, dialect.width)  # early and lenient: not every line is a row
        records = _read_block(block, line, lines, dialect)
        if records is None:  # the block ends inside quotes, and the next may close them
            held = block
            continue
        if line == first_line:  # the last chance to add a column, as every chunk has the same ones
            late = {at: f"{layout.UNNAMED}{at}" for at in _unnamed(records, dialect)}
            dialect = replace(dialect, names=dict(sorted((dialect.names | late).items())))
            require_distinct(dialect.names.values())
        table = _named(records, dialect)
        table = layout.drop_non_rows(
            replace(table, skipped=skipped + table.skipped, separator=dialect.separator),
            below_header=line == first_line,
        )
        rows, held, line, skipped = rows + len(table), "", line + lines, ()
        limits.check_shape(rows, dialect.width)
        yield table
    if held:
        raise _open_quote(held, line, dialect)


def _read_head(head: str, expected: Set[str]) -> tuple[Dialect, tuple[SkippedLine, ...], int]:
    """The dialect, the titles above the header, and the first line below it."""
    if head.count("\0") > len(head) // 4:
        raise UnreadableFile(f"The file {NOT_TEXT}")
    splits = {mark: _split_head(head, mark) for mark in SEPARATORS if mark in head or mark == ","}
    headers = {mark: layout.find_header(records, expected) for mark, (records, _) in splits.items()}
    separator = max(headers, key=lambda mark: headers[mark].fit)
    (records, lines), header = splits[separator], headers[separator]
    names = layout.column_names(records, header)
    width = _usual_width(records[header.at], records[header.at + 1 :], max(names) + 1)
    spaced = f"{separator} " in head.split("\n", lines[header.at])[lines[header.at] - 1]
    titles = layout.titles(records[: header.at], lines)
    return Dialect(separator, width, names, spaced), titles, lines[header.at + 1]


def _split_head(head: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first records, and the line on which each of them and the next one start."""
    reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
    records, lines = [], [1]
    for record in islice(reader, layout.HEAD_ROWS):
        records.append(record)
        lines.append(reader.line_num + 1)
    return records, lines


def _usual_width(header: list[str], below: list[list[str]], named: int) -> int:
    """The header's width, unless only it, or only the rows, end with a separator."""
    widths = Counter(len(record) for record in below if record)
    usual = max(widths, key=lambda width: (widths[width], width == len(header)), default=len(header))
    spare = (cell for record in below if len(record) == usual for cell in record[named:])
    return (
        usual if named <= usual <= len(header) + 1 and not any(map(layout.is_filled, spare)) else len(header)
    )


def _read_block(block: str, line: int, count: int, dialect: Dialect) -> Table | None:
    """The records of `count` lines, from `line` on, by each field's position. None if they end in quotes."""
    # One more record, too wide on purpose: it comes back by itself only if every quote was closed.
    end_mark = dialect.separator * dialect.width
    try:
        arrays, ragged = _split(f"{block}{end_mark}\n", dialect)
    except pa.ArrowInvalid:
        raise _open_quote(block, line, dialect) from None
    if not ragged or ragged[max(ragged)] != end_mark or max(ragged) != len(arrays[0]) + len(ragged) - 1:
        return None
    del ragged[max(ragged)]
    columns = [raw_column(array) for array in arrays]
    if dialect.spaced:
        columns = [RawColumn([_unspaced(str(v)) for v in raw.values], raw.index) for raw in columns]
    fields = {at: _fields(text, dialect) for at, text in ragged.items()}
    if fields:
        columns = _with_ragged(columns, fields)
    lines = line + np.arange(len(columns[0].index))
    if len(lines) != count:
        lines += _lines_wrapped(columns, ragged, lines, dialect)
    return _judge_ragged(Table({str(at): raw for at, raw in enumerate(columns)}, lines), fields, dialect)


def _unnamed(records: Table, dialect: Dialect) -> dict[int, RawColumn]:
    """The columns that have values but no name, by position."""
    return {
        at: raw
        for at, raw in enumerate(records.columns.values())
        if at not in dialect.names and any(map(layout.is_filled, raw.values))
    }


def _named(records: Table, dialect: Dialect) -> Table:
    """The columns under their names. A value outside them is reported."""
    lost = (
        SkippedLine(records.line(row), f"the value {quote(raw[row])}, since column {at + 1} has no name")
        for at, raw in _unnamed(records, dialect).items()
        for row in np.flatnonzero(np.array(list(map(layout.is_filled, raw.values)))[raw.index]).tolist()
    )
    columns = {name: records.columns[str(at)] for at, name in dialect.names.items()}
    return replace(records, columns=columns, skipped=(*records.skipped, *lost))


def _split(block: str, dialect: Dialect) -> tuple[list[pa.Array], dict[int, str]]:
    """The columns of the records with the usual width, and the text of the others by position."""
    ragged: dict[int, str] = {}

    def set_aside(record: arrow_csv.InvalidRow) -> str:
        ragged[record.number - 1] = record.text
        return "skip"

    names = [str(at) for at in range(dialect.width)]
    table = arrow_csv.read_csv(
        pa.BufferReader(block.encode()),
        # Arrow numbers the records only when it reads on one thread.
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=LONGEST_LINE),
        arrow_csv.ParseOptions(
            delimiter=dialect.separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, CODED_TEXT), check_utf8=False),
    )
    return [column.combine_chunks() for column in table.columns], ragged


def _fields(text: str, dialect: Dialect) -> list[str]:
    return next(csv.reader([text[:HEAD_CHARACTERS]], delimiter=dialect.separator, skipinitialspace=True), [])


def _unspaced(value: str) -> str:
    """Arrow takes a quote that follows a space for text."""
    return value[2:-1].replace('""', '"') if value.startswith(' "') and value.endswith('"') else value


def _with_ragged(columns: Sequence[RawColumn], fields: dict[int, list[str]]) -> list[RawColumn]:
    """Put the records that were set aside back in their places, cut or padded to the usual width."""
    places = np.array(list(fields)) - np.arange(len(fields))
    whole = []
    for at, column in enumerate(columns):
        extra = RawColumn.of(record[at] if at < len(record) else "" for record in fields.values())
        order = np.insert(np.arange(len(column.index)), places, len(column.index) + np.arange(len(fields)))
        joined = RawColumn.joined([column, extra])
        whole.append(RawColumn(joined.values, joined.index[order]))
    return whole


def _judge_ragged(table: Table, fields: dict[int, list[str]], dialect: Dialect) -> Table:
    """A record of another width is broken, since nothing tells which of its fields moved."""
    problems, notes = [], {}
    for row, record in fields.items():
        filled = [cell for cell in record if layout.is_filled(cell)]
        if len(record) == dialect.width or not filled:
            continue
        if len(record) == 1 and dialect.width > NARROW and not record[0].isdigit():
            notes[row] = SkippedLine(table.line(row), f"a note, not a row: {quote(record[0])}")
            continue
        cure = f"Put quotes around any value that holds {dialect.separator!r}."
        if len(record) < dialect.width:
            cure = "Is it cut short? A blank value needs its separator too."
        message = f"The row has {len(record)} fields where the header has {dialect.width}. {cure}"
        problems.append(Problem(row, None, message, table.line(row)))
    table = replace(table, problems=tuple(problems), skipped=tuple(notes.values()))
    return table.take(np.setdiff1d(np.arange(len(table)), list(notes))) if notes else table


def _lines_wrapped(
    columns: Sequence[RawColumn], ragged: dict[int, str], lines: np.ndarray, dialect: Dialect
) -> np.ndarray:
    """How far line breaks inside quotes push each record down. Refuses quotes that swallow whole rows."""
    breaks = np.zeros(len(lines), np.int64)
    swallows = np.zeros(len(lines), bool)
    for column in columns:
        texts = [str(value) for value in column.values]
        breaks += np.array([text.count("\n") for text in texts])[column.index]
        swallows |= np.array([_holds_rows(text, dialect) for text in texts])[column.index]
    for row, text in ragged.items():
        breaks[row] = text.count("\n")
        swallows[row] |= breaks[row] > 0 and len(_fields(text, dialect)) != dialect.width
    pushed: np.ndarray = np.cumsum(breaks) - breaks
    if swallows.any():
        raise UnreadableFile(OPEN_QUOTE.format((lines + pushed)[swallows][0]))
    return pushed


def _holds_rows(text: str, dialect: Dialect) -> bool:
    enough = max(dialect.width - 1, 2 * NARROW)  # prose has commas too
    return "\n" in text and text.count(dialect.separator) >= enough * text.count("\n")


def _open_quote(block: str, line: int, dialect: Dialect) -> UnreadableFile:
    """Name the first line that is too long, or that a strict reader cannot finish."""
    reader = csv.reader(io.StringIO(block), delimiter=dialect.separator, skipinitialspace=True, strict=True)
    done = 0
    try:
        for _ in reader:
            done = reader.line_num
    except csv.Error:
        if '"' in block.split("\n", done + 1)[done]:
            return UnreadableFile(OPEN_QUOTE.format(line + done))
    done = next((at for at, text in enumerate(block.split("\n")) if len(text) > HEAD_CHARACTERS), done)
    return UnreadableFile(f"Line {line + done} is too long to be a row. Is this a CSV file?")
