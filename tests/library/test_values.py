import math
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hammerprice.values import (
    Unreadable,
    format_day,
    label_key,
    name_key,
    parse_day,
    parse_label,
    parse_number,
)

days = st.dates(date(1975, 1, 1), date(2068, 12, 31))
anything = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.integers(10**4400, 10**4401).map(lambda number: [number]),
    st.floats(),
    st.decimals(),
    st.text(),
    st.text("0123456789.,-+/:eE T$()'", max_size=24),
    st.datetimes(),
    st.binary(),
    st.dictionaries(st.text(), st.none()),
)


@pytest.mark.parametrize(
    ("value", "number"),
    [
        (" 3 ", 3),
        ("3.0", 3),
        ("7.00E+00", 7),
        ("-.5", -0.5),
        ("4,640 hrs", 4640),
        ("4640h", 4640),
        ("23.4 km/l", 23.4),
        ("1,710 sq ft", 1710),
        ("120 m2", 120),
        ("40%", 0.4),
        ("1.1 %", 0.011),
        ("4e1 percent", 0.4),
        ("$66,000.50", 66_000.5),
        ("-$5", -5),
        ("USD 9,500", 9500),
        ("9 500 €", 9500),
        ("1'234.5", 1234.5),
        ("12,34,567", 1_234_567),
        ("(1,200)", -1200),
        ("\N{MINUS SIGN}4", -4),
        (Decimal("2.5"), 2.5),
        (np.int16(7), 7),
    ],
)
def test_numbers_as_people_write_them(value, number):
    assert parse_number(value) == number


@pytest.mark.parametrize("value", [None, math.nan, "", "  ", "NA", "n/a", "#N/A", "NaN", "null", pd.NaT])
def test_every_blank_is_the_same(value):
    assert math.isnan(parse_number(value))
    assert math.isnan(parse_day(value))


@pytest.mark.parametrize(
    "value",
    [
        *(math.inf, "Infinity", 1e39, "1e999", 10**400, True, [1], {}, date(2012, 1, 1)),
        *("310G", "12k", "12 k", "$1.2m", "3 million", "10-20", "1 2", "1.2.3", "1_000", "ca. 5", "#NAME?"),
        *("3.2 Tsd", "106k", "4.5 Lakh", "1.2M", "80 thou", "2 Mrd.", "Rs 4.5 L"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_nonsense_is_not_a_number(value):
    with pytest.raises(Unreadable):
        parse_number(value)


@pytest.mark.parametrize(("text", "mark"), [("23,5", "."), ("0,125", "."), ("23.5", ","), ("1,234.5", ",")])
def test_the_other_decimal_mark_names_the_option(text, mark):
    with pytest.raises(Unreadable, match="option decimal"):
        parse_number(text, mark)


@given(st.integers(-(10**14), 10**14), st.integers(0, 4), st.sampled_from([",.", ".,", "\xa0,", "'.", " ."]))
def test_a_formatted_number_reads_back(whole, places, marks):
    number = Decimal(whole).scaleb(-places)
    text = f"{number:,f}".translate(str.maketrans(",.", marks))
    assert parse_number(text, marks[1]) == float(number)


@given(st.floats(width=32, allow_nan=False, allow_infinity=False))
def test_a_number_means_the_same_as_text(number):
    assert parse_number(repr(number)) == parse_number(number) == number
    assert parse_label(repr(number)) == parse_label(number)


@given(
    days,
    st.sampled_from(
        [
            *("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y", "%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%Y%m%d"),
            *("%Y%m%dT000000", "%Y-%m-%dT23:30:00-08:00", "%Y-%m-%dT00:00:00.000Z", "%a, %d %b %Y 10:00 GMT"),
        ]
    ),
    st.sampled_from([True, False, None]),
)
def test_clear_dates_ignore_the_day_order(day, form, day_first):
    assert format_day(parse_day(day.strftime(form), day_first)) == day.isoformat()


@given(days)
def test_slashed_dates_follow_the_day_order(day):
    expected = np.datetime64(day).astype(int)
    assert parse_day(f"{day.month}/{day.day}/{day.year} 0:00", False) == expected
    assert parse_day(day.strftime("%d/%m/%y 11:59 PM"), True) == expected


@given(days)
def test_days_as_numbers_and_objects(day):
    late = datetime(day.year, day.month, day.day, 23, 30, tzinfo=timezone(timedelta(hours=-8)))
    milliseconds = int(np.datetime64(day, "ms").astype(int))
    serial = (day - date(1899, 12, 30)).days
    values = (day, late, pd.Timestamp(late), milliseconds, serial, f"{serial}.75", int(f"{day:%Y%m%d}"))
    assert {format_day(parse_day(value)) for value in values} == {day.isoformat()}


@pytest.mark.parametrize(
    ("text", "day_first"), [("03/04/2012", None), ("26/03/2012", False), ("3/26/12", True)]
)
def test_an_unsettled_or_contradicted_order_names_the_option(text, day_first):
    with pytest.raises(Unreadable, match="option day_first"):
        parse_day(text, day_first)


@pytest.mark.parametrize(
    "value", ["2006-02-30", "13/13/2012", "26 Foo 2004", "soon", 2004, 1163635200, True, []]
)
def test_nonsense_is_not_a_day(value):
    with pytest.raises(Unreadable):
        parse_day(value, False)


@pytest.mark.parametrize(
    "spellings",
    [
        (3, 3.0, "3", " 3 ", "3.0", "3.00E+00", "3,0", Decimal("3.00")),
        (3157, "3,157"),
        ("AutoShift", "autoshift  ", "Autoshift.", "Autoshift\0"),
        ("Large / Medium", "large\xa0/  medium"),
        ("Citro\xebn", "Citroe\u0308n"),
        ("12' 4\"", "12\u2019 4\u201d"),
        (True, "TRUE"),
    ],
)
def test_spellings_of_one_label(spellings):
    assert len({label_key(parse_label(each)) for each in spellings}) == 1


@pytest.mark.parametrize(
    "label", ["NA", "None", "None or Unspecified", "310E2", "007", "100", "-1", "#NAME?"]
)
def test_a_label_stays_as_it_is(label):
    assert parse_label(label) == label


def test_names_match_whatever_their_case_and_gaps():
    assert name_key("Sale Price") == name_key("sale_price") == name_key(" SalePrice ")
    assert name_key("Price $") != name_key("Price %")


@given(anything)
def test_any_value_is_read_or_refused(value):
    with suppress(Unreadable):
        assert not math.isinf(parse_number(value))
    with suppress(Unreadable):
        day = parse_day(value, True)
        assert math.isnan(day) or parse_day(format_day(day)) == day
    with suppress(Unreadable):
        label = parse_label(value)
        assert parse_label(label) == label


@pytest.mark.parametrize("parse", [parse_number, parse_day, parse_label])
@pytest.mark.parametrize("value", [10**5000, Decimal("1e999999"), ["x" * 10**6]], ids=type)
def test_a_refusal_is_short(parse, value):
    with pytest.raises(Unreadable) as refusal:
        parse(value)
    assert len(str(refusal.value)) < 200
