import json
import math

import numpy as np
import pandas as pd
import pytest

from hammerprice.errors import InvalidRows
from hammerprice.lots import LotReader
from hammerprice.schema import UNSEEN, Column, Schema, Target
from hammerprice.tables.table import Table

SCHEMA = Schema(
    (
        Column("YearMade", "number", blank_below=1920),
        Column("hours", "number", blank_values=(0,)),
        Column("saledate", "date", day_first=False),
        Column("model", "category", labels=("310", "310G", "NA", "None", "1")),
    ),
    Target(Column("SalePrice", "number")),
    id_column="SalesID",
    ignored=(("notes", "blank in training"),),
)


@pytest.fixture(params=["records", "table"])
def read(request):
    def read(rows, **options):
        given = rows if request.param == "records" else Table.from_frame(pd.DataFrame(rows, dtype=object))
        return LotReader(SCHEMA, **options).read(given)

    return read


@pytest.mark.parametrize("blank", [None, math.nan, "", "  ", "NA", 0, "0"])
def test_blank_is_blank(read, blank):
    assert np.isnan(read([{"hours": blank}]).checked().cells).all()


def test_a_placeholder_year_is_blank(read):
    np.testing.assert_equal(read([{"YearMade": 1000}, {"YearMade": 1920}]).cells[:, 0], [np.nan, 1920])


def test_a_label_matches_however_it_is_written(read):
    spellings = [310, 310.0, "310", " 310.0 ", "310g  ", "na", "NONE"]
    assert read([{"model": each} for each in spellings]).cells[:, 3].tolist() == [0, 0, 0, 0, 1, 2, 3]


def test_a_column_matches_however_it_is_written(read):
    assert read([{" year_made ": 2004}]).cells[0, 0] == 2004


def test_an_unseen_label_is_kept_for_its_warning_and_is_not_blank(read):
    lots = read([{"model": "310"}, {"model": "ZZ999"}, {"model": "ZZ999"}])
    assert lots.cells[1, 3] == UNSEEN
    assert lots.unseen == {1: {3: "ZZ999"}, 2: {3: "ZZ999"}}


def test_true_is_no_number_even_after_a_one(read):
    problems = read([{"hours": 1}, {"hours": True}]).problems
    assert [(each.row, each.column) for each in problems] == [(1, "hours")]


@pytest.mark.parametrize("bad", [math.inf, 1e39, 10**400, True, [1], {"a": 1}, "many"])
def test_every_bad_value_is_named(read, bad):
    with pytest.raises(InvalidRows) as refusal:
        read([{"hours": 5, "saledate": None}, {"hours": bad, "saledate": "2006-02-30"}]).checked()
    assert [(each.row, each.column) for each in refusal.value.problems] == [(1, "hours"), (1, "saledate")]


def test_a_day_does_not_depend_on_its_batch(read):
    alone = read([{"saledate": "03/04/2012"}])
    together = read([{"saledate": "03/04/2012"}, {"saledate": "26/03/2012"}])
    assert alone.cells[0, 2] == together.cells[0, 2] == np.datetime64("2012-03-04").astype(int)
    assert "day_first" in together.problems[0].message
    assert read([{"saledate": "03/04/2012"}], day_first=True).cells[0, 2] == alone.cells[0, 2] + 30


def test_the_target_and_ignored_columns_are_known_and_others_are_not(read):
    lots = read([{"hours": 5, "SalePrice": "?", "notes": "now has text", "colour": "red"}]).checked()
    assert lots.unknown_columns == {0: ("colour",)}


def test_ids_are_echoed(read):
    ids = [7, "7", 7.0, "007", "LOT-9", None, 10**30]
    expected = [7, 7, 7, "007", "LOT-9", None, str(10**30)]
    assert json.dumps(read([{"hours": 5, "SalesID": each} for each in ids]).ids) == json.dumps(expected)


@pytest.mark.parametrize("row", [{}, {"colour": "red"}, {"SalesID": 1}, [1], None, {"hours": 1, "Hours": 2}])
def test_a_record_that_is_no_lot_is_a_problem_of_that_row_alone(row):
    lots = LotReader(SCHEMA).read([{"hours": 5}, row])
    assert [each.row for each in lots.problems] == [1]
    assert lots.cells[0, 1] == 5


@pytest.mark.parametrize(
    ("unit", "good", "bad"),
    [
        ("km", ["1,500 Kilometres", "1500km"], ["1,500 miles", "$1,500", "15%"]),
        ("CC", ["1500 cm³"], ["1.5 L"]),
        ("$", ["USD 1,500", "1500 dollars"], ["¥1,500", "$1,500 CAD", "$1,500 each"]),
        ("seats", ["1500 Seat"], ["1500 doors"]),
        ("", ["1,500 hrs", "€1,500"], ["1.5 wan", "1500 not sold", "1.5m", "1.5 L"]),
    ],
)
def test_a_unit_must_be_the_one_that_the_column_had(unit, good, bad):
    reader = LotReader(Schema((Column("size", "number", unit=unit),), SCHEMA.target))
    lots = reader.read([{"size": each} for each in [*bad, *good, 1500, "1500"]])
    assert [problem.row for problem in lots.problems] == list(range(len(bad)))
    assert (lots.cells[len(bad) :] == 1500).all()


@pytest.mark.parametrize("labels", [("False", "True"), ("no", "yes"), ("N", "Y", "unknown")])
def test_yes_and_no_match_however_they_are_said(labels):
    column = Column("cab", "category", labels=labels)
    assert {column.read(each) for each in (0, "0", 0.0, False, "No", "n", "FALSE")} == {0}
    assert {column.read(each) for each in (1, "1", 1.0, True, "Yes", "y", "TRUE")} == {1}


@pytest.mark.parametrize("labels", [("0", "1", "2"), ("E", "N", "S", "W"), ("True",)])
def test_no_stands_for_no_other_label(labels):
    assert Column("side", "category", labels=labels).read("no") == UNSEEN
