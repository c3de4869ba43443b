"""xlsx and xls workbooks as tables."""

import re
import subprocess
import sys
from collections.abc import Set
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from hammerprice.errors import TooLarge, UnreadableFile
from hammerprice.tables import layout
from hammerprice.tables.limits import Limits
from hammerprice.tables.table import RawColumn, SkippedLine, Table
from hammerprice.values import quote

PROGRAM = Path(__file__).with_name("sheet_process.py")
CELL_LIMIT = b'{"error":"Cell limit exceeded'  # the parser's own
SPARE_MEMORY = 128 << 20
MEMORY_PER_BYTE = 4
SECONDS_WHEN_LIMITED = 60
ISO_DATE = re.compile(r"(?:19|2\d)\d\d-\d\d-\d\d(?:T\d\d:\d\d:\d\d(?:\.\d{6})?)?", re.ASCII)


def workbook_table(content: bytes, expected: Set[str], limits: Limits) -> Table:
    sheet = _largest_sheet(content, limits)
    records = sheet["rows"]
    head = records[: layout.HEAD_ROWS]
    header = layout.find_header(head, expected)
    names = layout.column_names(records, header)
    rows = records[header.at + 1 :]
    limits.check_shape(len(rows), len(names))
    lines = sheet["first_line"] + np.arange(len(records))
    others = (
        SkippedLine(None, f"the sheet {quote(name)}: only the largest is read") for name in sheet["others"]
    )
    skipped = (*others, *layout.titles(head[: header.at], lines[: header.at].tolist()))
    columns = {name: _dated(RawColumn.of(row[at] for row in rows)) for at, name in names.items()}
    return layout.drop_non_rows(Table(columns, lines[header.at + 1 :], skipped))


def _dated(raw: RawColumn) -> RawColumn:
    """Date cells come through JSON as text. A column of them gets its type back."""
    if not all(cell is None or (isinstance(cell, str) and ISO_DATE.fullmatch(cell)) for cell in raw.values):
        return raw
    kind = datetime if any("T" in str(cell) for cell in raw.values) else date
    try:
        return RawColumn([cell and kind.fromisoformat(str(cell)) for cell in raw.values], raw.index)
    except ValueError:  # text that only looks like a date
        return raw


def _largest_sheet(content: bytes, limits: Limits) -> Any:
    cap = SPARE_MEMORY + MEMORY_PER_BYTE * limits.unpacked_bytes if limits.unpacked_bytes else 0
    too_large = TooLarge(
        "The workbook is too large to open. Clear stray cells far from the table, or use CSV."
    )
    try:
        process = subprocess.run(
            [sys.executable, "-P", PROGRAM, str(cap)],
            input=content,
            capture_output=True,
            timeout=SECONDS_WHEN_LIMITED if cap else None,
        )
    except subprocess.TimeoutExpired:
        raise too_large from None
    if process.returncode < 0 or b"MemoryError" in process.stderr or process.stdout.startswith(CELL_LIMIT):
        raise too_large
    limits.check_bytes(len(process.stdout))
    sheet = {"error": "it is damaged"} if process.returncode else orjson.loads(process.stdout)
    if "error" in sheet:
        raise UnreadableFile(f"The workbook cannot be opened ({sheet['error']}). Save it again, or as CSV.")
    return sheet
