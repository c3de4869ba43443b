"""Results as CSV, Parquet or xlsx. A file appears whole or not at all, and its text is never a formula."""

import gzip
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import IO, cast

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from hammerprice.errors import InvalidOption, TooLarge
from hammerprice.saving import replacing

Writer = Callable[[IO[bytes], Iterator[pa.Table]], None]

SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 16_384
FORMULA = r"^(?:[\t\r]|\s*[-+=@])"
SIGNED_NUMBER = r"^\s*[-+][0-9.,]*(?:[eE][-+]?[0-9]+)?\s*$"  # starts as a formula does, and can do nothing
# Text that a sheet may hold as a number or a date: not 007, and not an id that would lose digits.
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,20})?")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_PLAIN_DATE = re.compile(r"(?:19[1-9]|2[0-9][0-9])[0-9]-(?:0[1-9]|1[0-2])-[0-3][0-9]")


def write_tables(path: Path, tables: Iterable[pa.Table]) -> None:
    """Write tables of one schema as one file, in the format that its name ends with."""
    write = _writer_for(path)
    with replacing(path) as file:
        write(file, iter(tables))


def concatenated(tables: Sequence[pa.Table]) -> pa.Table:
    """Ids may be whole numbers in one part and text in another. Then all become text."""
    alike = zip(*(table.schema for table in tables), strict=True)
    schema = pa.schema(each[0] if len(set(each)) == 1 else each[0].with_type(pa.string()) for each in alike)
    return pa.concat_tables(table.cast(schema) for table in tables)


def csv_bytes(table: pa.Table) -> bytes:
    buffer = io.BytesIO()
    write_csv(buffer, iter([table]))
    return buffer.getvalue()


def parquet_bytes(table: pa.Table) -> bytes:
    buffer = io.BytesIO()
    _write_parquet(buffer, iter([table]))
    return buffer.getvalue()


def write_csv(file: IO[bytes], tables: Iterator[pa.Table]) -> None:
    for at, table in enumerate(tables):
        names = _defused(pa.array(table.column_names, pa.string())).to_pylist()
        safe = pa.table([_defused(_flat(column.combine_chunks())) for column in table.columns], names=names)
        quoting = "needed" if re.search(r'[",\r\n]', "".join(names)) else "none"
        csv.write_csv(safe, file, csv.WriteOptions(include_header=at == 0, quoting_header=quoting))


def _write_gzip(file: IO[bytes], tables: Iterator[pa.Table]) -> None:
    with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file) as packed:
        write_csv(cast(IO[bytes], packed), tables)


def _write_parquet(file: IO[bytes], tables: Iterator[pa.Table]) -> None:
    import pyarrow.parquet as pq

    first = next(tables)
    # Dictionaries are this program's way of holding text, not a type that the user chose.
    schema = pa.schema(field.with_type(_value_type(field.type)) for field in first.schema)
    with pq.ParquetWriter(file, schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(schema))


def _write_xlsx(file: IO[bytes], tables: Iterator[pa.Table]) -> None:
    from xlsxwriter import Workbook

    options = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    with Workbook(file, options | {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        with_time = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for row, cells in enumerate(_sheet_rows(tables)):
            if row == SHEET_ROWS or len(cells) > SHEET_COLUMNS:
                raise TooLarge("The result does not fit a sheet. Write it as .csv or .parquet.")
            for column, cell in enumerate(cells):
                if isinstance(cell, str) and cell:  # write() would look for formulas and links in it
                    sheet.write_string(row, column, cell)
                elif isinstance(cell, datetime) and cell.time() != time.min:
                    sheet.write_datetime(row, column, cell, with_time)
                else:
                    sheet.write(row, column, cell)


WRITERS: dict[str, Writer] = {
    ".csv": write_csv,
    ".csv.gz": _write_gzip,
    ".parquet": _write_parquet,
    ".xlsx": _write_xlsx,
}


def _writer_for(path: Path) -> Writer:
    for ending, writer in WRITERS.items():
        if path.name.lower().endswith(ending):
            return writer
    raise InvalidOption(f"Cannot tell the format of {path}. End its name with one of {', '.join(WRITERS)}.")


def _sheet_rows(tables: Iterator[pa.Table]) -> Iterator[tuple[object, ...]]:
    for at, table in enumerate(tables):
        if at == 0:
            yield tuple(table.column_names)
        columns = (_sheet_column(_flat(column.combine_chunks()).to_pylist()) for column in table.columns)
        yield from zip(*columns, strict=True)


def _sheet_column(cells: list[object]) -> Iterator[object]:
    numbers = {cell for cell in cells if isinstance(cell, str) and _PLAIN_NUMBER.fullmatch(cell)}
    if not _are_decimals(pointed := {text for text in numbers if "." in text}):
        numbers -= pointed
    return (float(cell) if isinstance(cell, str) and cell in numbers else _sheet_cell(cell) for cell in cells)


def _are_decimals(texts: set[str]) -> bool:
    """Not if all may be thousands, as 1.234 may; if digits would be lost; or if 12.10 stands beside 12.1."""
    is_padded = len({len(text.partition(".")[2]) for text in texts}) == 1
    return not all(map(_MAYBE_THOUSANDS.fullmatch, texts)) and all(
        Decimal(repr(float(text))) == Decimal(text) and (is_padded or not re.search(r"\d0$", text))
        for text in texts
    )


def _sheet_cell(cell: object) -> object:
    if isinstance(cell, str) and _PLAIN_DATE.fullmatch(cell):
        try:
            return date.fromisoformat(cell)
        except ValueError:
            return cell
    too_long = isinstance(cell, int) and abs(cell) >= 10**15  # a sheet keeps 15 digits
    return str(cell) if too_long else cell


def _value_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _flat(array: pa.Array) -> pa.Array:
    """Lists, bytes and the like as text, since a cell cannot hold them."""
    kind = _value_type(array.type)
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or kind in (pa.string(), pa.large_string()):
        return array
    values = (
        each.decode(errors="replace") if isinstance(each, bytes) else each for each in array.to_pylist()
    )
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def _defused(array: pa.Array) -> pa.Array:
    """An apostrophe before any text that a spreadsheet would run."""
    if pa.types.is_dictionary(array.type):
        texts = _defused(array.dictionary)
        if texts.type == pa.string():  # or an empty cell would be written as ""
            texts = pc.if_else(pc.equal(texts, ""), None, texts)
        return texts.take(array.indices)
    if array.type not in (pa.string(), pa.large_string()):
        return array
    risky = pc.and_not(
        pc.match_substring_regex(array, FORMULA), pc.match_substring_regex(array, SIGNED_NUMBER)
    )
    return pc.if_else(risky, pc.utf8_replace_slice(array, 0, 0, "'"), array) if risky.true_count else array
