import io
import random

import numpy as np
import pandas as pd
import pytest

from hammerprice.answers.predictions import predict
from hammerprice.errors import InvalidOption, InvalidRows
from hammerprice.questions import PriceQuestion
from hammerprice.tables.reading import read_table
from hammerprice.tables.table import Table
from training.pipeline import train
from training.sales import sales_from_table


@pytest.fixture
def ask(model):
    return lambda rows, **options: predict(model, rows, PriceQuestion.ask(**options)).records()


@pytest.fixture
def lot(model):
    return dict(model.manifest.example)


def warnings_of(result):
    return {(each["code"], each["column"]) for each in result["warnings"]}


def test_an_answer_depends_on_neither_batch_nor_order_nor_keys(ask, lots):
    together = ask(lots)
    assert [ask([each])[0] for each in lots] == together
    assert ask(lots[::-1]) == together[::-1]
    assert ask([dict(random.Random(0).sample(list(each.items()), len(each))) for each in lots]) == together
    assert (
        ask([{name: value for name, value in each.items() if value is not None} for each in lots]) == together
    )


@pytest.mark.parametrize("save", ["to_csv", "to_parquet"])
def test_an_answer_does_not_depend_on_its_format(ask, lots, save):
    file = io.BytesIO()
    getattr(pd.DataFrame(lots), save)(file, index=False)
    from_file = ask(read_table(file.getvalue()))
    assert [{name: value for name, value in each.items() if name != "line"} for each in from_file] == ask(
        lots
    )


def test_any_column_may_be_null(ask, lots):
    results = ask([lots[0] | {name: None} for name in lots[0]])
    assert all(
        0 < each["interval"]["low"] < each["prediction"] < each["interval"]["high"] for each in results
    )


def test_quantiles_agree_with_the_interval(ask, lot):
    (result,) = ask([lot], level=0.5, quantile=[0.25, 0.75, 0.99])
    lower, upper, top = (each["price"] for each in result["quantiles"])
    assert (lower, upper) == (result["interval"]["low"], result["interval"]["high"])
    assert top > upper


def test_a_skewed_price_has_its_mean_above_its_median(ask, lot):
    (result,) = ask([lot])
    assert result["prediction"] < result["mean"] < 1.2 * result["prediction"]


def test_an_ordinary_row_has_no_warning(ask, lot, lots):
    assert ask([lot])[0]["warnings"] == []
    doubted = [any(code != "unseen_category" for code, _ in warnings_of(each)) for each in ask(lots)]
    assert np.mean(doubted) < 0.05


def test_blanks_are_filled_from_the_model_name_and_listed(ask, lot, model):
    (result,) = ask([lot | {"saledate": None}])
    assert result["assumed"]["saledate"] == lot["saledate"]
    assert result["assumed"]["ProductGroup"] in model.schema["ProductGroup"].labels
    assert not {"datasource", "auctioneerID", "UsageBand"} & set(result["assumed"])
    assert ask([lot | result["assumed"]])[0]["prediction"] == result["prediction"]


def test_an_unseen_name_yields_its_base_model(ask, lot):
    base = ask([lot])[0]["assumed"]["fiBaseModel"]
    (result,) = ask([lot | {"fiModelDesc": f"{base}ZZQ"}])
    assert result["assumed"]["fiBaseModel"] == base
    assert warnings_of(result) == {("unseen_category", "fiModelDesc")}


def test_a_misspelling_is_answered_with_the_nearest_spelling(ask, lot):
    label, column = ask([lot | {"state": "Texsa", "YearMad": 2004}])[0]["warnings"]
    assert (label["code"], column["code"]) == ("unseen_category", "unknown_column")
    assert "'Texas'" in label["message"]
    assert "'YearMade'" in column["message"]


@pytest.mark.parametrize(
    ("column", "value", "code"),
    [
        ("MachineHoursCurrentMeter", 903_200, "unusual_value"),
        ("MachineHoursCurrentMeter", -5, "unusual_value"),
        ("YearMade", 2040, "unusual_value"),
        ("saledate", "2015-01-01", "stale_model"),
        ("saledate", "1911-01-01", "unusual_value"),
        ("fiModelDesc", None, "missing_value"),
    ],
)
def test_a_doubtful_value_warns_and_lowers_confidence(ask, lot, column, value, code):
    (result,) = ask([lot | {column: value}])
    assert (code, column) in warnings_of(result)
    assert result["confidence"] == "low"


@pytest.mark.parametrize("column", ["ModelID", "fiBaseModel", "ProductGroup"])
def test_keys_that_contradict_one_another_are_a_grave_doubt(ask, lot, model, column):
    own = ask([lot])[0]["assumed"][column]
    other = next(label for label in model.schema[column].labels if label != own)
    agreeing, clashing = ask([lot | {column: own}, lot | {column: other}])
    (warning,) = clashing["warnings"]
    assert (warning["code"], clashing["confidence"]) == ("conflicting_values", "low")
    assert other in warning["message"]
    assert lot["fiModelDesc"] in warning["message"]
    assert agreeing["warnings"] == []


def test_a_sale_years_before_the_year_made_is_a_grave_doubt(ask, lot):
    early, next_years_model = ask([lot | {"saledate": f"{lot['YearMade'] - gap}-09-01"} for gap in (2, 1)])
    assert (warnings_of(early), early["confidence"]) == ({("conflicting_values", "saledate")}, "low")
    assert next_years_model["warnings"] == []


@pytest.mark.parametrize("year", ["04", 204, 1904, 0])
def test_a_blanked_number_is_doubted_unless_it_is_a_placeholder(ask, lot, year):
    rows = [lot | {"YearMade": each} for each in (year, year, 1000, None)]
    for given in (rows, Table.from_frame(pd.DataFrame(rows, dtype=object))):
        typo, again, placeholder, blank = ask(given)
        assert warnings_of(typo) - warnings_of(blank) == {("unusual_value", "YearMade")}
        assert (typo["confidence"], typo["prediction"]) == ("low", blank["prediction"])
        assert (again["warnings"], placeholder["warnings"]) == (typo["warnings"], blank["warnings"])


def test_a_bad_row_fails_the_batch_or_keeps_its_place(ask, lots, model):
    rows = [lots[0], lots[1] | {"YearMade": "old"}, lots[2]]
    with pytest.raises(InvalidRows, match="row 1, column YearMade"):
        ask(rows)
    kept = predict(model, rows, PriceQuestion(on_error="keep"))
    first, bad, last = kept.records()
    assert [first, last] == ask([lots[0], lots[2]])
    assert set(bad) == {"id", "errors"}
    table = kept.table().to_pydict()
    assert table["prediction"] == [first["prediction"], None, last["prediction"]]
    assert [error is not None for error in table["error"]] == [False, True, False]


def test_no_rows_give_no_results(ask):
    assert ask([]) == []


@pytest.mark.parametrize(
    "options", [{"level": 90}, {"level": float("nan")}, {"quantile": [0]}, {"levle": 0.5}]
)
def test_a_bad_option_is_named(ask, lot, options):
    with pytest.raises(InvalidOption, match=next(iter(options))):
        ask([lot], **options)


def test_a_new_label_is_ordinary_where_most_labels_were_new():
    random = np.random.default_rng(0)
    tickets = [f"T{number}" for number in [*range(150), *[0, 1] * 25]]
    frame = pd.DataFrame(
        {"ticket": tickets, "port": random.choice(list("CQS"), 200), "fare": random.normal(size=200)}
    )
    model = train(sales_from_table(Table.from_frame(frame), target="fare", learner="forest"))
    assert "ticket" in model.schema.names
    (result,) = predict(model, [{"ticket": "T999", "port": "X"}], PriceQuestion()).records()
    assert warnings_of(result) == {("unseen_category", "port")}
