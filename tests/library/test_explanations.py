import math
from dataclasses import replace

import numpy as np
import pytest

from hammerprice.answers.explanations import explain
from hammerprice.answers.predictions import predict
from hammerprice.ensemble import Ensemble
from hammerprice.questions import ExplainQuestion, PriceQuestion
from hammerprice.schema import Column, Target
from hammerprice.wording import money, summary
from training.simulator import effects

METHODS = ["path", "shapley"]


@pytest.mark.parametrize("top", [None, 3])
@pytest.mark.parametrize("method", METHODS)
def test_contributions_lead_from_the_base_to_the_prediction(model, lots, method, top):
    prices = predict(model, lots[:20], PriceQuestion()).prediction
    results = explain(model, lots[:20], ExplainQuestion(method=method, top=top)).records()
    for price, result in zip(prices, results, strict=True):
        lines = result["contributions"]
        assert result["prediction"] == price
        assert result["base"] + sum(each["amount"] for each in lines) == pytest.approx(price, rel=1e-9)
        assert result["base"] * math.prod(each["factor"] for each in lines) == pytest.approx(price, rel=1e-9)
        sizes = [abs(each["contribution"]) for each in lines[:top]]
        assert sizes == sorted(sizes, reverse=True)
        assert top is None or [each["feature"] for each in lines[top:]] == ["(other)"]


@pytest.mark.parametrize("method", METHODS)
def test_an_explanation_does_not_depend_on_its_batch(model, lots, method):
    question = ExplainQuestion(method=method)
    assert (
        explain(model, lots[:70], question).records()[33] == explain(model, [lots[33]], question).records()[0]
    )


def test_contributions_stand_in_the_callers_columns_and_values(model):
    lot = model.manifest.example | {"YearMade": 2004, "saledate": "3/26/2011 0:00", "state": "Texsa"}
    lines = explain(model, [lot], ExplainQuestion()).records()[0]["contributions"]
    values = {each["feature"]: each["value"] for each in lines}
    assert len(values) == len(lines)
    assert [values[name] for name in ("YearMade", "saledate", "state", "age")] == [
        2004,
        "2011-03-26",
        "Texsa",
        7,
    ]


def test_a_prediction_equal_to_the_base_has_finite_amounts(model, lots):
    from sklearn.tree import DecisionTreeRegressor

    from training.compiling import compile_forest

    stump = DecisionTreeRegressor().fit(np.zeros((2, len(model.features))), [9.0, 9.0])
    constant = replace(model, ensemble=Ensemble.blend(len(model.features), [compile_forest(stump)], [1.0]))
    (result,) = explain(constant, lots[:1], ExplainQuestion()).records()
    assert result["prediction"] == result["base"]
    assert {each["amount"] for each in result["contributions"]} == {0}


@pytest.mark.parametrize("method", METHODS)
def test_explanations_recover_true_effects_and_ignore_noise(model, lots, method):
    explained = explain(model, lots, ExplainQuestion(method=method))
    names = [column.name for column in model.entries.columns]
    by_name = dict(zip(names, explained.contributions.T, strict=True))
    dated = np.array([each["YearMade"] > 1920 for each in lots])
    ages = np.array([int(each["saledate"].split("/")[2][:4]) - each["YearMade"] for each in lots])
    assert np.corrcoef(by_name["age"][dated], effects.age_effect(ages[dated]))[0, 1] > 0.9
    for noise in effects.NOISE_COLUMNS:
        assert np.abs(by_name[noise]).mean() < 0.05 * np.abs(by_name["age"]).mean()


def test_the_summary_is_one_plain_sentence():
    reasons = [("Year made", 2004, 2512.3), ("Hours", 14_640, -1203.9), ("ROPS", None, 80.04)]
    assert summary(Target(Column("price", "number"), "log", "$"), 21_437, 24_310, reasons) == (
        "The estimate is $21,400, against a typical $24,300: year made (2004) adds $2,510, "
        "hours (14,640) takes off $1,200 and ROPS (not given) adds $80."
    )


@pytest.mark.parametrize(
    ("currency", "amount", "text"), [("EUR", 1234.5, "1,230 EUR"), ("", -0.01234, "-0.0123"), ("£", 0, "£0")]
)
def test_money_is_rounded_and_carries_its_currency(currency, amount, text):
    assert money(Target(Column("price", "number"), currency=currency), amount) == text


@pytest.mark.parametrize("top", [None, 1, 4])
def test_the_table_says_what_the_records_say(model, lots, top):
    explained = explain(model, [*lots[:30], lots[0] | {"state": "Texsa"}], ExplainQuestion(top=top))
    lines = [
        line | {"summary": each["summary"]} for each in explained.records() for line in each["contributions"]
    ]
    for line, found in zip(lines, explained.table().to_pylist(), strict=True):
        expected = line | {"value": None if line["value"] is None else str(line["value"])}
        assert {name: found[name] for name in line} == expected


def test_a_chance_is_never_rounded_to_a_certainty():
    sold = Target(Column("sold", "category", labels=("no", "yes")))
    assert summary(sold, 0.004, 0.997, []) == "The chance is under 1%, against over 99% on average."
