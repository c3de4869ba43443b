"""Which column dates the sales, and which of its values count."""

import numpy as np
import pandas as pd
import pytest

from hammerprice.errors import InvalidRows, UnfitData
from tests.training.loading.frames import ROWS, changed


@pytest.mark.parametrize("name", ["FirstUse", "Erstzulassung", "delivery_date", "previous sale"])
def test_a_lone_date_named_after_something_else_is_an_ordinary_column(frame, load, name):
    frame = frame.rename(columns={"sold": name})
    sales = load(frame)
    assert (sales.schema.date_column, sales.schema[name].kind) == (None, "date")
    assert f"If {name} is, name it with --date" in sales.notes[0]
    assert load(frame, date=name).schema.date_column == name


@pytest.mark.parametrize("name", ["Date", "date_time", "Auction Day", "Verkaufsdatum"])
def test_a_date_named_after_the_sale_or_nothing_is_the_sale_date(frame, load, name):
    assert load(frame.rename(columns={"sold": name})).schema.date_column == name


@pytest.mark.parametrize("day", ["2041-05-06", "1970-01-01"])
def test_a_sale_dated_far_from_all_others_is_left_out(frame, load, day):
    sales = load(changed(frame, "sold", 7, day))
    assert np.array_equal(sales.cells, load(frame.drop(7)).cells)
    assert sales.notes == ("Left out 1 row whose sold is far from all others, as if mistyped, at line 9.",)


def test_rare_auctions_are_not_taken_for_mistyped_dates(frame, load):
    assert (
        len(load(frame.assign(sold=[f"{1980 + (row + 9) // 10 * 2}-05-06" for row in range(ROWS)]))) == ROWS
    )


def test_a_date_that_is_not_the_sale_is_not_chosen(frame, load):
    assert load(frame.rename(columns={"sold": "first registered"})).schema.date_column is None
    assert load(frame.assign(listed=frame.sold)).schema.date_column == "sold"


@pytest.mark.parametrize("form", ["%Y-%m", "%m/%Y", "%b %Y"])
def test_months_date_the_sales(form, frame, load):
    sales = load(frame.assign(sold=frame.sold.dt.strftime(form)))
    first_days = frame.sold.dt.to_period("M").dt.start_time
    assert sales.days.tolist() == (first_days - pd.Timestamp(0)).dt.days.tolist()
    assert sales.schema["sold"].read("2012-03-26") == sales.schema["sold"].read("2012-03") + 25


def test_days_date_the_sales_before_months_and_auction_numbers(frame, load):
    numbered = [f"2010/{1 + row % 17}" for row in frame.index]
    schema = load(frame.assign(sale_month=frame.sold.dt.strftime("%Y-%m"), auction=numbered)).schema
    assert (schema.date_column, schema["auction"].kind) == ("sold", "category")


def test_one_file_may_have_months_and_another_days(frame, load):
    assert len(load(frame[:30].assign(sold="2009-12"), frame[30:])) == ROWS


def test_years_date_the_sales_when_asked_to(frame, load):
    yearly = frame.drop(columns="sold").assign(YrSold=2015 - frame.index // 20)
    assert "If YrSold is, name it with --date." in " ".join(load(yearly).notes)
    sales = load(yearly, date="YrSold")
    assert [sales.schema["YrSold"].show(day) for day in sales.days[[0, -1]]] == ["2010-07-01", "2015-07-01"]


def test_a_year_among_days_is_refused(frame, load):
    with pytest.raises(InvalidRows, match="2010"):
        load(changed(frame, "sold", 3, "2010"))


def test_a_counter_is_refused_as_the_date_in_one_message(frame, load):
    with pytest.raises(UnfitData, match="'trend' holds numbers such as '0', which are no days"):
        load(frame.assign(trend=frame.index // 10), date="trend")
