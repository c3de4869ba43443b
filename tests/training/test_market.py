"""Prices past the last sale, in simulated markets whose course is known."""

import numpy as np
import pandas as pd
import pytest

from hammerprice.answers.predictions import predict
from hammerprice.questions import PriceQuestion
from training.pipeline import train
from training.preparing.fold import prepare_fold


@pytest.fixture
def market(sales_of):
    """Sales up to the start of 2020, given the level of log prices by the years passed."""

    def simulate(level, years):
        random, passed = np.random.default_rng(0), np.linspace(0, years, 2_000)
        area = random.uniform(30, 150, len(passed)).round()
        price = np.exp(10 + 0.01 * area + level(passed) + random.normal(0, 0.1, len(passed))).round()
        days = pd.Timestamp("2020-01-01") + pd.to_timedelta(((passed - years) * 365).round(), unit="D")
        return sales_of(pd.DataFrame({"date": days, "area": area, "price": price}), link="log")

    return simulate


@pytest.mark.parametrize(
    ("level", "years", "move"),
    [
        pytest.param(lambda years: 0.15 * years, 6, 0.15, id="steady"),
        pytest.param(lambda years: 0.3 * np.sin(2 * years), 6, 0, id="restless"),
        pytest.param(lambda years: 0.15 * years, 2, 0, id="too short to tell"),
    ],
)
def test_only_a_steady_move_is_followed_and_for_one_year(market, level, years, move):
    sales = market(level, years)
    (index,) = prepare_fold(sales).market.curves
    now, in_a_year, in_three = index.at(sales.days[-1] + np.array([0, 366, 1_096]))
    assert in_a_year - now == pytest.approx(move, abs=0.02)
    assert in_three == in_a_year


def test_the_prediction_is_the_median_though_every_backtest_ran_low(market):
    model = train(market(lambda years: 0.6 * years, 2))
    (record,) = predict(model, [{"area": 90}], PriceQuestion(quantile=[0.5])).records()
    assert all(each.bias < -0.03 for each in model.manifest.evaluation.folds)
    assert record["quantiles"][0]["price"] == pytest.approx(record["prediction"], rel=0.005)


def test_the_interval_holds_a_quarter_on_in_a_market_that_wanders(market):
    steps = np.random.default_rng(1).normal(0, 0.4 / 12**0.5, 36)
    model = train(market(lambda years: np.interp(years, np.linspace(0, 3, 36), steps.cumsum()), 3))
    (record,) = predict(model, [{"area": 90, "date": "2020-04-01"}], PriceQuestion()).records()
    true_width = 2 * 1.645 * np.hypot(0.1, 0.4 * 0.25**0.5)
    assert np.log(record["interval"]["high"] / record["interval"]["low"]) > 0.9 * true_width
