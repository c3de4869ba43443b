import csv
import io
from datetime import datetime
from functools import partial

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from hammerprice.errors import InvalidOption, TooLarge
from hammerprice.tables import writing
from hammerprice.tables.writing import csv_bytes, write_tables

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1"]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("a.csv", pd.read_csv),
        ("a.csv.gz", pd.read_csv),
        ("a.parquet", pd.read_parquet),
        ("a.XLSX", partial(pd.read_excel, engine="openpyxl")),
    ],
)
def test_chunks_become_one_file(tmp_path, name, read):
    whole = pa.table({"model, name": ["310G", 'a "b"\nc', None], "price": [1.5, None, 3.25]})
    write_tables(tmp_path / name, [whole[:1], whole[1:]])
    pd.testing.assert_frame_equal(read(tmp_path / name), whole.to_pandas())


@pytest.mark.parametrize("code", [pa.array, lambda texts: pa.array(texts).dictionary_encode()])
def test_no_text_in_a_csv_is_a_formula(code):
    content = csv_bytes(pa.table({"=name": code([*FORMULAS, "-1.5", "a=b"])}))
    cells = [cell for (cell,) in csv.reader(io.StringIO(content.decode()))]
    assert cells == ["'=name", *(f"'{formula}" for formula in FORMULAS), "-1.5", "a=b"]


def test_a_sheet_holds_text_numbers_and_dates_but_no_formula(tmp_path):
    texts = [*FORMULAS, "{=1+1}", "https://example.com", "007", "1.234", "2004-02-30"]
    write_tables(tmp_path / "a.xlsx", [pa.table({"=name": [*texts, "2004", "2004-03-26"]})])
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["=name", *texts, 2004, datetime(2004, 3, 26)]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)


@pytest.mark.parametrize(
    ("texts", "kind"),
    [
        (["1802.0", "0.387396694", "1.125", "7"], float),
        (["9500.50", "-2.00"], float),
        (["12.1", "12.10"], str),
        (["20120326.000123456789"], str),
    ],
)
def test_a_sheet_holds_decimals_as_numbers_unless_that_changes_them(tmp_path, texts, kind):
    write_tables(tmp_path / "a.xlsx", [pa.table({"a": texts})])
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [cell.value for cell in cells[1:]] == list(map(kind, texts))


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.xlsx"])
def test_an_interrupted_write_leaves_the_old_file(tmp_path, name):
    def tables():
        yield pa.table({"a": [1]})
        raise KeyboardInterrupt

    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_tables(tmp_path / name, tables())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_rows_past_the_end_of_a_sheet_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "SHEET_ROWS", 3)
    with pytest.raises(TooLarge, match="csv"):
        write_tables(tmp_path / "a.xlsx", [pa.table({"a": [1, 2, 3]})])


@pytest.mark.parametrize(("name", "cause"), [("a.txt", "End its name"), ("no/a.csv", "No such file")])
def test_a_place_that_cannot_be_written_is_named(tmp_path, name, cause):
    with pytest.raises(InvalidOption, match=cause):
        write_tables(tmp_path / name, [pa.table({"a": [1]})])


def test_a_sheet_shows_the_time_of_day(tmp_path):
    moment = datetime(2015, 1, 2, 14, 30)
    write_tables(tmp_path / "a.xlsx", [pa.table({"sold": [moment]})])
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"]
    assert (cell.value, cell.number_format) == (moment, "yyyy-mm-dd hh:mm:ss")
