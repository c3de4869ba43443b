import numpy as np
import pandas as pd
import pytest

from hammerprice.answers.comparables import find_comparables
from hammerprice.answers.predictions import predict
from hammerprice.errors import UnfitData
from hammerprice.questions import ComparablesQuestion, PriceQuestion
from training import pruning
from training.pipeline import train
from training.pruning import prune


@pytest.fixture(scope="module")
def sales(planted, auctions_of):
    return auctions_of(planted, drop=["commission", "photos"], keep=["datasource"])


@pytest.fixture(scope="module")
def pruned(sales):
    return prune(sales)


@pytest.fixture(scope="module")
def pruned_model(pruned):
    return train(pruned.sales)


def test_the_counter_goes_the_copy_is_tried_and_the_error_holds(pruned):
    assert "ticket" in pruned.sales.recipe.drop
    assert any("region" in step.dropped for step in pruned.steps)
    assert all(step.error <= 1.02 * pruned.steps[0].error for step in pruned.steps if step.kept)
    assert pruned.pruned_error < 1.05 * pruned.full_error


@pytest.mark.parametrize(
    ("sales_judged", "growth", "holds"),
    [(100_000, 1.004, True), (100_000, 1.006, False), (300, 1.006, True), (300, 1.05, False)],
)
def test_a_step_may_cost_half_a_percent_or_what_chance_explains(sales_judged, growth, holds):
    miss, extra = np.linalg.qr(np.random.default_rng(0).normal(size=(sales_judged, 2)))[0].T
    worse = miss + np.sqrt(growth**2 - 1) * extra
    assert pruning.as_good(worse, miss, np.zeros(sales_judged), pruning.SLACK) == holds


def test_what_people_give_and_what_they_ask_to_keep_stays(sales, pruned):
    needed = {*sales.schema.ask_for, *sales.schema.key_columns, "ProductGroup", "datasource"}
    assert needed <= set(pruned.sales.schema.names)


def test_a_dropped_column_in_a_request_changes_nothing_and_causes_no_warning(pruned_model):
    lot = pruned_model.manifest.example
    alone, more = predict(
        pruned_model, [lot, lot | {"commission": 5, "ticket": "x"}], PriceQuestion()
    ).records()
    assert more == alone
    assert more["warnings"] == []


def test_a_five_field_row_is_still_completed_and_finds_its_own_model(pruned_model, planted):
    name = planted["fiModelDesc"].mode()[0]
    row = {"fiModelDesc": name, "YearMade": 2000, "state": "Texas", "saledate": "2011-06-01"}
    (found,) = find_comparables(pruned_model, [row], ComparablesQuestion(k=3)).records()
    assert "ProductGroup" in predict(pruned_model, [row], PriceQuestion()).records()[0]["assumed"]
    assert {planted.set_index("SalesID")["fiModelDesc"][each["id"]] for each in found["comparables"]} == {
        name
    }


def test_a_step_that_the_backtests_reject_is_undone(flats, sales_of, monkeypatch):
    monkeypatch.setattr(pruning, "UNIMPORTANT", np.inf)
    pruned = prune(sales_of(flats))
    assert {step.kept for step in pruned.steps[1:]} == {False}
    assert pruned.sales.schema.names == ("area", "rooms", "town")


def test_the_causes_of_a_rare_yes_stay_though_the_error_rate_cannot_see_them(sales_of):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(4_000, 3)).round(2), columns=["age", "hours", "luck"])
    chance = 0.3 / (1 + np.exp(4 - 3 * frame["age"] - 3 * frame["hours"]))
    sales = sales_of(frame.assign(price=random.random(4_000) < chance), forest={"trees": 20, "leaf_size": 50})
    assert {"age", "hours"} <= set(prune(sales).sales.schema.names)


def test_old_years_are_left_out_when_prices_followed_other_rules(sales_of):
    random, days = np.random.default_rng(0), pd.date_range("2000-01-01", "2019-12-31", periods=600)
    area = random.uniform(-1, 1, 600).round(2)
    price = 100 + np.where(days.year < 2005, -20, 20) * area + random.normal(0, 8, 600)
    pruned = prune(sales_of(pd.DataFrame({"date": days.date, "area": area, "price": price})))
    assert pruned.sales.recipe.recent_years <= 5
    assert pruned.pruned_error < pruned.full_error
    assert len(train(pruned.sales).history.cells) == 600


def test_a_leak_is_refused_before_any_work(planted, auctions_of):
    with pytest.raises(UnfitData, match="commission"):
        prune(auctions_of(planted), on_step=pytest.fail)
