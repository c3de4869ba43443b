"""Rows that omit columns, in a table that has no recipe and whose sales omit nothing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hammerprice.answers.explanations import explain
from hammerprice.answers.predictions import predict
from hammerprice.questions import ExplainQuestion, PriceQuestion
from hammerprice.tables.table import Table
from training.fitting import fit_linear
from training.judging.audit import audit
from training.pipeline import train
from training.preparing.fold import prepare_fold, score_of
from training.recipe import Recipe
from training.sales import sales_from_table

NOISE, AGEING = 0.12, 0.07


def simulated_cars(count, seed):
    """The name gives the engine and the power away, but nothing gives the age away."""
    random, engines = np.random.default_rng(seed), np.random.default_rng(0).uniform(1, 3, 30).round(1)
    name, age = random.integers(30, size=count), random.integers(1, 16, count)
    power = 60 * engines[name] + random.normal(0, 5, count)
    score = 9 + 0.3 * engines[name] + 0.005 * power - AGEING * age + random.normal(0, NOISE, count)
    cars = {"name": [f"Car {each}" for each in name], "engine": engines[name], "power": power.round(1)}
    return pd.DataFrame({**cars, "age": age, "price": np.exp(score).round()})


@pytest.fixture(scope="module")
def sales():
    recipe = Recipe(target="price", columns={"power": {"monotone": "rising"}})
    return sales_from_table(Table.from_frame(simulated_cars(1_500, seed=1)), recipe)


@pytest.fixture(scope="module")
def cars(sales):
    return train(sales)


@pytest.fixture(scope="module")
def unseen():
    return simulated_cars(1_000, seed=2)


@pytest.mark.parametrize("omitted", [["engine"], ["name"], ["engine", "power"]])
def test_what_other_columns_give_away_is_hardly_missed(cars, unseen, omitted):
    found = audit(cars, Table.from_frame(unseen.drop(columns=omitted))).overall
    assert found.error < 1.3 * NOISE
    assert abs(found.bias) < 0.03
    assert found.coverage_90 > 0.85


def test_what_nothing_gives_away_widens_the_interval(cars, unseen):
    found = audit(cars, Table.from_frame(unseen.drop(columns="age"))).overall
    assert found.error < 1.1 * np.hypot(NOISE, AGEING * unseen["age"].std())
    assert found.coverage_90 > 0.85


def test_however_the_signals_pile_up_an_interval_stays_near_the_spread_of_all_prices(cars, unseen):
    alarmed = replace(cars.calibration, shifts=cars.calibration.shifts + 3)
    prices = predict(replace(cars, calibration=alarmed), Table.from_frame(unseen), PriceQuestion()).prices
    spread = np.ptp(np.log(unseen.price).quantile([0.05, 0.95]))
    assert np.log(prices[:, 2] / prices[:, 1]) == pytest.approx(1.2 * spread, rel=0.1)


def test_a_guess_adds_nothing_to_a_whole_row(sales):
    fold = prepare_fold(sales)
    linear, whole = fit_linear(fold), fold.practice[0]
    curves = linear.intercept + sum(curve.at(whole[:, curve.feature]) for curve in linear.curves)
    assert linear.trees
    np.testing.assert_allclose(score_of(linear, whole), curves, atol=1e-9)


def test_a_guess_keeps_a_column_monotone(cars, unseen):
    lots = unseen[:100].drop(columns=["engine", "name"])
    tables = (Table.from_frame(lots.assign(power=power)) for power in range(40, 200, 4))
    curves = np.log([predict(cars, table, PriceQuestion()).prediction for table in tables])
    assert np.diff(curves, axis=0).min() > -1e-12


@pytest.mark.parametrize("method", ["path", "shapley"])
def test_contributions_still_sum_to_the_price(cars, method):
    (record,) = explain(cars, [{"name": "Car 3", "age": 4}], ExplainQuestion(method=method)).records()
    total = record["base"] + sum(each["amount"] for each in record["contributions"])
    assert total == pytest.approx(record["prediction"])


def test_a_row_that_says_little_is_not_taken_for_a_lot_of_the_last_sale():
    """Each of 40 monthly sales has only large engines or only small ones."""
    frame = simulated_cars(2_000, seed=1).sort_values("engine", ignore_index=True)
    month = np.random.default_rng(0).integers(20, size=len(frame)) * 2 + (frame.index >= 1_000)
    frame["date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(30 * month, unit="D")
    model = train(sales_from_table(Table.from_frame(frame), target="price"))
    assert abs(audit(model, Table.from_frame(frame[["age", "price"]])).overall.bias) < 0.1
