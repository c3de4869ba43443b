from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import mean_pinball_loss, root_mean_squared_error

from hammerprice.errors import UnfitData
from hammerprice.schema import Column, Target
from hammerprice.tables.table import Table
from training.judging.audit import audit
from training.judging.backtests import run_backtest
from training.judging.leaks import column_strengths, refuse_leaks
from training.judging.metrics import Outcomes, accuracy_of
from training.judging.splits import make_splits
from training.judging.succession import contest
from training.pipeline import train

LEAKS = {
    "a share of the price": lambda price, random: price * 0.07,
    "a noisy estimate": lambda price, random: price * np.exp(random.normal(0, 0.11, len(price))),
    "mostly blank": lambda price, random: price.where(random.random(len(price)) < 0.15),
    "a band": lambda price, random: "band " + (price.rank(pct=True) * 9).astype(int).astype(str),
}


def test_backtests_never_see_their_own_day_or_a_later_one(auctions):
    splits = make_splits(auctions)
    assert all(auctions.days[each.train].max() < auctions.days[each.test].min() for each in splits)
    held_out = np.concatenate([each.test for each in splits])
    np.testing.assert_array_equal(held_out, np.arange(held_out[0], len(auctions)))


@pytest.mark.parametrize(("earlier", "in_time"), [(5, False), (200, True), (397, False)])
def test_a_handful_of_sales_is_no_period(earlier, in_time, flats, sales_of):
    sales = sales_of(flats.assign(year=2011 + (flats.index >= earlier)), date="year")
    assert {each.in_time for each in make_splits(sales)} == {in_time}


def test_folds_hold_out_each_sale_once(flats, sales_of):
    splits = make_splits(sales_of(flats))
    assert sorted(np.concatenate([each.test for each in splits])) == list(range(len(flats)))
    assert all(sorted([*each.train, *each.test]) == list(range(len(flats))) for each in splits)


def test_held_out_prices_do_not_reach_the_fit(flats, sales_of):
    sales = sales_of(flats)
    split = make_splits(sales)[0]
    altered = sales.target.copy()
    altered[split.test] *= 3
    first, second = (run_backtest(each, split) for each in (sales, replace(sales, target=altered)))
    np.testing.assert_array_equal(first.full.opinions, second.full.opinions)


@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_is_named_unless_the_recipe_keeps_it(leak, flats, sales_of):
    frame = flats.assign(fee=LEAKS[leak](flats.price, np.random.default_rng(1)))
    with pytest.raises(UnfitData, match=r"itself: 'fee' \(R² [\d.]+\)\. .*--drop.*--keep"):
        train(sales_of(frame))
    kept = sales_of(frame, keep=["fee"])
    refuse_leaks(kept, column_strengths(kept))


@pytest.mark.parametrize("waived", [0, 1])
@pytest.mark.parametrize("rows", [20, 30, 60])
def test_a_leak_is_named_among_few_sales(rows, waived, flats, sales_of):
    with pytest.raises(UnfitData, match=r"itself: 'fee' \(R² 1.00\)\."):
        train(sales_of(flats[:rows].assign(fee=flats.price * 0.03 * (flats.index >= waived))))


def test_a_column_filled_only_for_a_yes_is_a_leak(flats, sales_of):
    sold = flats.index % 3 == 0
    with pytest.raises(UnfitData, match="'paid'"):
        train(sales_of(flats.assign(price=sold, paid=flats.area.where(sold))))


def test_many_rare_labels_are_no_leak(flats, sales_of):
    frame = flats.assign(street=[f"s{row % 380}" for row in flats.index])
    sales = sales_of(frame, columns={"street": {"kind": "category"}})
    assert column_strengths(sales)[sales.schema.position("street")] < 0.05


def test_error_and_interval_score_equal_scikit_learns():
    actual, score = np.random.default_rng(0).normal(size=(2, 500))
    bounds = score[:, None] + [-1, 1, -2, 2]
    found = accuracy_of(
        Target(Column("y", "number")), Outcomes(actual, score, 0 * score, score, bounds, score)
    )
    pinball = mean_pinball_loss(actual, score - 2, alpha=0.05) + mean_pinball_loss(
        actual, score + 2, alpha=0.95
    )
    assert found.error == pytest.approx(root_mean_squared_error(actual, score))
    assert found.interval_score == pytest.approx(20 * pinball)
    assert found.coverage_80 == np.mean(np.abs(actual - score) <= 1)


def test_twins_with_ids_of_their_own_are_new_but_renumbered_sales_are_not(flats, sales_of):
    frame = flats.assign(area=flats.area.round(), price=flats.price > flats.price.median(), id=flats.index)
    model = train(sales_of(frame[:300], id="id"))
    assert len(frame[300:].merge(frame[:300], on=["area", "rooms", "town", "price"])) > 5
    assert audit(model, Table.from_frame(frame[300:])).trained_on == 0
    assert audit(model, Table.from_frame(frame[:100].assign(id=range(900, 1000)))).trained_on == 100


def test_versions_are_compared_only_on_sales_new_to_both(flats, sales_of):
    live = train(sales_of(flats[:200].drop(columns=["town", "area"])))
    sales = sales_of(flats)
    new = train(sales)
    result = contest(sales, new, live)
    assert (result.sales, result.trained_on, result.winner) == (100, 300, "new")
    assert result.new > 0.13  # no better than the noise, as it would be on sales it had seen
    assert "fewer than 20" in contest(sales, new, new)
