"""Arrow arrays as raw columns, and Parquet files as tables."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime
from typing import IO

import numpy as np
import pyarrow as pa

from hammerprice.schema import plain_number
from hammerprice.tables.limits import Limits
from hammerprice.tables.table import RawColumn, Table, require_distinct

CHUNK_ROWS = 32_768


def raw_column(array: pa.Array) -> RawColumn:
    if pa.types.is_nested(array.type) or pa.types.is_null(array.type):
        return replace(RawColumn.of(array.to_pylist()), typed=array)
    coded = array if pa.types.is_dictionary(array.type) else array.dictionary_encode()
    values = _plain(coded.dictionary).to_pylist()
    index = coded.indices
    if index.null_count:
        index = index.cast(pa.int32()).fill_null(len(values))
        values.append(None)
    return RawColumn(values, np.from_dlpack(index).astype(np.int32, copy=False), array)


def arrow_array(raw: RawColumn) -> pa.Array:
    """The way back: a workbook's numbers and dates keep their type. A column of mixed types becomes text."""
    if raw.typed is not None:
        return raw.typed
    types = set(map(type, raw.values)) - {type(None)}
    values = [plain_number(value) if isinstance(value, float) else value for value in raw.values]
    if types == {datetime}:  # in whole seconds where that loses nothing, or CSV shows six more zeros
        is_fine = any(isinstance(value, datetime) and value.microsecond for value in values)
        return pa.array(values, pa.timestamp("us" if is_fine else "s")).take(raw.index)
    if types in ({float}, {bool}, {date}):
        return pa.array(values).take(raw.index)
    texts = [None if value is None else str(value) for value in values]
    blank = np.array([not text for text in texts], bool)[raw.index]
    return pa.DictionaryArray.from_arrays(
        pa.array(raw.index, mask=blank), pa.array([t or "" for t in texts], pa.string())
    )


def parquet_chunks(stream: IO[bytes], limits: Limits) -> Iterator[Table]:
    import pyarrow.parquet as pq

    metadata = pq.read_metadata(stream)
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    limits.check_bytes(_unpacked_size(metadata))
    names = metadata.schema.to_arrow_schema().names
    require_distinct(names)
    # As a dictionary, a long text that every row repeats is held once, which keeps a sender within limits.
    # But Arrow's dictionary grows to the end of the row group, so a long file is read without.
    leaves = list(range(metadata.num_columns)) if limits.unpacked_bytes else None
    file = pq.ParquetFile(
        stream, metadata=metadata, read_dictionary=leaves, pre_buffer=False, buffer_size=1 << 16
    )
    if not metadata.num_rows:
        yield Table({name: RawColumn.of([]) for name in names})
    for batch in file.iter_batches(CHUNK_ROWS, use_threads=False):
        columns = [
            raw_column(array).compact() for array in map(_periods_as_text, batch.columns, batch.schema)
        ]
        yield Table(dict(zip(names, columns, strict=True)))


def _periods_as_text(array: pa.Array, field: pa.Field) -> pa.Array:
    """pandas stores a period as a count since 1970, which would pass for a spreadsheet's date."""
    marks = field.metadata or {}
    if getattr(field.type, "extension_name", None) == "pandas.period":  # pandas has registered its type
        array, details = array.storage, field.type.__arrow_ext_serialize__()
    elif marks.get(b"ARROW:extension:name") == b"pandas.period":
        details = marks.get(b"ARROW:extension:metadata", b"")
    else:
        return array
    import pandas as pd

    frequency = b"".join(re.findall(rb'"freq": ?"([\w-]+)"', details)).decode()
    counts = array.cast(pa.int64()).fill_null(0).to_numpy()
    texts = pd.PeriodIndex.from_ordinals(counts, freq=frequency or "?").astype(str).tolist()
    return pa.array(texts, pa.string(), mask=array.is_null().to_numpy(zero_copy_only=False))


def _unpacked_size(metadata: "pa.parquet.FileMetaData") -> int:
    size = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for at in range(group.num_columns):
            column, width = group.column(at), metadata.schema.column(at).length
            size += max(column.total_uncompressed_size, column.num_values * max(width, 1))
    return size


def _plain(values: pa.Array) -> pa.Array:
    """The values in a type that Python has."""
    if pa.types.is_float32(values.type):  # 23.1 as it was written, not 23.100000381
        return values.cast(pa.string()).cast(pa.float64())
    if pa.types.is_timestamp(values.type):
        return values.cast(pa.timestamp("us", values.type.tz), safe=False)
    if pa.types.is_binary(values.type):  # text, from writers that do not mark it as such
        return values.cast(pa.string())
    return values
