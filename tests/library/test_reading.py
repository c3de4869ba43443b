import csv
import gzip
import io
import subprocess
import sys
import zipfile
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hammerprice.errors import TooLarge, UnreadableFile
from hammerprice.tables import text
from hammerprice.tables.arrow import arrow_array
from hammerprice.tables.limits import Limits
from hammerprice.tables.reading import read_chunks, read_table
from hammerprice.tables.table import Table, records_of
from hammerprice.values import parse_label

HEADER = ["id", "model", "place", "price", "sold"]
ROWS = [
    ["1", "310G", "São João, Paraná", "21000", "2004-03-26"],
    ["2", "NA", "Maceió", "9500.5", "2004-04-03"],
    ["3", "12' 4\"", "", "66000", "2005-01-01"],
]
LIMITS = Limits(unpacked_bytes=1_000_000, rows=1_000, columns=100)


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


def as_zip(**files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def as_xlsx(rows, change=lambda book: None):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book)
    book.save(out)
    return out.getvalue()


def as_parquet(columns):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, compression="zstd")
    return out.getvalue()


def shown(table):
    rows = [[parse_label(raw[row]) or "" for raw in table.columns.values()] for row in range(len(table))]
    return [list(table.columns), *rows]


CLEAN = as_csv([HEADER, *ROWS])
TYPED = [
    [int(id_), model, place, float(price), date.fromisoformat(day)] for id_, model, place, price, day in ROWS
]
SAME = {
    "clean": CLEAN.encode(),
    "semicolons": as_csv([HEADER, *ROWS], delimiter=";").encode(),
    "tabs": as_csv([HEADER, *ROWS], delimiter="\t").encode(),
    "all quoted": as_csv([HEADER, *ROWS], quoting=csv.QUOTE_ALL).encode(),
    "spaced": as_csv([HEADER, *ROWS], delimiter="\1", quoting=csv.QUOTE_ALL).replace("\1", ", ").encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "no last line end": CLEAN.strip().encode(),
    "trailing separator": CLEAN.replace("\n", ",\n").encode(),
    "trailing separator on rows": as_csv([HEADER, *([*row, ""] for row in ROWS)]).encode(),
    "trailing separator on header": as_csv([[*HEADER, ""], *ROWS]).encode(),
    "empty rows": as_csv([[], HEADER, ROWS[0], [], [" "], [""] * 5, *ROWS[1:], [""] * 2]).encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": as_zip(**{"sales.csv": CLEAN, "__MACOSX/._sales.csv": ""}),
    "xlsx": as_xlsx([HEADER, *TYPED]),
    "xls": (Path(__file__).parent / "files" / "lots.xls").read_bytes(),
    "xlsx in a zip": as_zip(sales=as_xlsx([HEADER, *TYPED])),
    "parquet": as_parquet(dict(zip(HEADER, zip(*TYPED, strict=True), strict=True))),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_table(form):
    table = read_table(SAME[form], limits=LIMITS)
    assert shown(table) == [HEADER, *ROWS]
    assert not table.skipped
    assert not table.problems


@pytest.mark.parametrize("save", [lambda rows: as_csv(rows).encode(), as_xlsx], ids=["csv", "xlsx"])
@pytest.mark.parametrize("expected", [(), ["Price"]])
def test_titles_repeated_headers_and_totals_are_skipped_and_reported(save, expected):
    title, total = ["Spring sale", "", "", "", ""], ["Total", "", "", "$96,500", ""]
    content = save([title, ["Exported", "today"], [], HEADER, ROWS[0], HEADER, *ROWS[1:], total])
    table = read_table(content, expected=expected)
    assert shown(table) == [HEADER, *ROWS]
    assert table.lines.tolist() == [5, 7, 8]
    assert [skipped.line for skipped in table.skipped] == [1, 2, 6, 9]


def test_a_make_called_total_is_a_row():
    assert len(read_table(b"make,price\nTotal,10\nDeere,20\nTotal,30\n")) == 3


@pytest.mark.parametrize("save", [lambda rows: as_csv(rows).encode(), as_xlsx], ids=["csv", "xlsx"])
def test_a_row_of_units_and_a_count_of_lots_are_skipped_and_reported(save):
    units, count = ["-", "", "", "($)", "yyyy-mm-dd"], ["3 lots", "", "", "96500.5", ""]
    table = read_table(save([HEADER, units, *ROWS, count]))
    assert shown(table) == [HEADER, *ROWS]
    assert [skipped.line for skipped in table.skipped] == [2, 6]


def test_a_row_of_dashes_is_skipped_and_reported():
    table = read_table("make,hours,price\n----,\u2014,\nAcme,-,5\n".encode())
    assert shown(table)[1:] == [["Acme", "-", "5"]]
    assert list(map(str, table.skipped)) == ["line 2: only dashes"]


@pytest.mark.parametrize("content", [b"holds,kg\n3 items,\n2 items,5\n", b"make,size\nAcme,L\nAcme,42\n"])
def test_a_lot_may_hold_a_count_or_a_letter(content):
    assert len(read_table(content)) == 2


LATE_REMARK = [["make", "hours", ""], *[["Case", "10", ""]] * 50, ["Case", "20", "cracked boom"]]


@pytest.mark.parametrize("save", [lambda rows: as_csv(rows).encode(), as_xlsx], ids=["csv", "xlsx"])
def test_a_column_without_a_name_is_kept_for_a_value_far_down(save):
    assert read_table(save(LATE_REMARK)).columns["Unnamed: 2"][50] == "cracked boom"


def test_a_value_without_a_column_is_reported_once_chunks_have_gone_out(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 100)
    table = read_table(as_csv(LATE_REMARK).encode())
    assert len(table) == 51
    assert list(map(str, table.skipped)) == ["line 52: the value 'cracked boom', since column 3 has no name"]


def test_a_workbook_hands_its_dates_on_as_dates():
    rows = [[date(2004, 3, 26), datetime(2015, 1, 2, 14, 30)], [None, datetime(2015, 1, 3)]]
    table = read_table(as_xlsx([["day", "time"], *rows]))
    columns = [arrow_array(raw).to_pylist() for raw in table.columns.values()]
    assert list(map(list, zip(*columns, strict=True))) == rows


def test_a_period_is_its_text_in_a_frame_and_in_parquet(tmp_path):
    frame = pd.DataFrame({"sold": pd.PeriodIndex(["2012-02-09", None], freq="D")})
    frame.to_parquet(path := tmp_path / "lots.parquet")
    assert shown(Table.from_frame(frame)) == shown(read_table(path)) == [["sold"], ["2012-02-09"], [""]]
    assert records_of(frame) == [{"sold": "2012-02-09"}, {"sold": None}]
    # Arrow reads the column another way where pandas has not registered its type.
    program = "import sys; from hammerprice.tables.reading import read_table as read\n"
    program += "print(read(sys.stdin.buffer.read()).columns['sold'][0])"
    fresh = subprocess.run([sys.executable, "-c", program], input=path.read_bytes(), capture_output=True)
    assert fresh.stdout.strip() == b"2012-02-09"


def test_a_ragged_row_keeps_its_place_with_a_problem():
    table = read_table(b'a,b,c\n1,"two\nlines",3\n4,5\n6,7,8\n9,1,000,\n2,3,4\n')
    assert table.lines.tolist() == [2, 4, 5, 6, 7]
    assert [(problem.row, problem.line) for problem in table.problems] == [(1, 4), (3, 6)]
    assert [row[0] for row in shown(table)] == ["a", "1", "4", "6", "9", "2"]


def test_an_accent_far_down_decides_the_encoding():
    content = "a,b\n" + "plain,1\n" * 20_000 + "Conceição,2\n"
    assert read_table(content.encode("cp1252")).columns["a"][20_000] == "Conceição"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"1,2\n3,4\n", "no line of column names"),
        (b"Sale Price,sale_price\n1,2\n", "same name"),
        (b'a,b\n1,2\n3,"open\n5,6\n', "Line 3 opens a quote"),
        (b'a,b,c\n1,"open,3\n4,5,6\n7,8,9"\n', "Line 2 opens a quote"),
        (b"a,b\n1,2\n" + b"x" * 3_000_000, "Line 3 is too long"),
        ("a,b\né,1\n".encode() + b"plain,2\n" * 20_000 + b"\xe9,3\n", "Line 20003 is not text"),
        (CLEAN.encode("utf-16-le"), "not text"),
        (SAME["gzip"][:-20], "cut short"),
        (SAME["parquet"][:-20], "cut short"),
        (SAME["xlsx"][:-200], "cut short"),
        (b"\xd0\xcf\x11\xe0 not really", "workbook cannot be opened"),
        (as_zip(a=CLEAN, b=CLEAN), "holds 2 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_table_is_refused_with_its_cause(content, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read_table(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UnreadableFile, match=r"lots\.csv: No such file"):
        read_table(tmp_path / "lots.csv")


@pytest.mark.parametrize(
    "make",
    [
        lambda: gzip.compress(b"a\n" + b"x" * 2_000_000),
        lambda: as_zip(a=b"a\n" + b"x" * 2_000_000),
        lambda: b"a\n" + b"1\n" * 1_001,
        lambda: b"a,b\n" + b"\n" * 900_000,
        lambda: ",".join(f"c{n}" for n in range(101)).encode(),
        lambda: as_parquet({"a": np.zeros(1_001)}),
        lambda: as_parquet({"a": ["x" * 2_000_000]}),
        lambda: as_parquet({"a": pa.ListArray.from_arrays([0, 2_000_000], np.zeros(2_000_000, bool))}),
        lambda: as_xlsx([["a"], *[[1]] * 1_001]),
        lambda: as_xlsx([["a"]], lambda book: book.active.cell(20_000, 16_000, "far")),
        lambda: as_xlsx([["a"]], lambda book: book.active.cell(20_000, 2_000, "far")),
    ],
)
def test_past_a_limit_is_refused(make):
    with pytest.raises(TooLarge):
        read_table(make(), limits=LIMITS)


def test_a_table_at_the_limit_is_read():
    assert len(read_table(b"a\n" + b"1\n" * 1_000, limits=LIMITS)) == 1_000


def test_the_largest_sheet_is_read_and_the_others_are_reported():
    table = read_table(
        as_xlsx([HEADER, *TYPED], lambda book: book.create_sheet("Cover", 0).append(["Hello"]))
    )
    assert shown(table) == [HEADER, *ROWS]
    assert "'Cover'" in str(table.skipped[0])


def test_a_frame_and_its_parquet_file_agree():
    frame = pd.DataFrame(
        {
            "size": np.array([23.1, np.nan], np.float32),
            "hours": pd.array([None, 7], "Int64"),
            "state": pd.Categorical(["Ohio", None]),
            "sold": pd.to_datetime(["2006-11-16 23:30", None]).tz_localize("US/Pacific"),
            "note": [None, None],
        }
    )
    expected = [list(frame), ["23.1", "", "Ohio", "2006-11-16T23:30:00-08:00", ""], ["", "7", "", "", ""]]
    assert shown(Table.from_frame(frame)) == shown(read_table(frame.to_parquet())) == expected


cells = st.text('ab ,"\né', max_size=5).map(lambda cell: f"x{cell}")


@given(st.lists(st.tuples(cells, cells, cells), max_size=12), st.integers(30, 90))
def test_any_block_size_gives_the_rows_and_lines_that_the_standard_library_wrote(rows, block):
    rows = [("a", "b", "c"), ("first", "plain", "row"), *rows]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_CHARACTERS", block)
        table = Table.joined(list(read_chunks(as_csv(rows).encode(), expected="abc")))
    assert [tuple(raw[row] for raw in table.columns.values()) for row in range(len(table))] == rows[1:]
    assert table.lines.tolist() == [as_csv(rows[:row]).count("\n") + 1 for row in range(1, len(rows))]


@settings(max_examples=400)
@given(
    st.sampled_from(["clean", "spaced", "utf-16", "gzip", "zip", "parquet"]),
    st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 2), st.binary(max_size=2) | st.sampled_from([b'"', b"\n"]))
    ),
)
def test_a_damaged_file_is_read_or_refused(form, edits):
    content = bytearray(SAME[form])
    for place, length, new in edits:
        at = int(place * len(content))
        content[at : at + length] = new
    with suppress(UnreadableFile, TooLarge):
        table = read_table(bytes(content), limits=LIMITS)
        assert len(table.take(slice(None))) == len(table)
        assert {len(raw.index) for raw in table.columns.values()} <= {len(table)}
