import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

from hammerprice.errors import InvalidOption, UnfitData
from hammerprice.schema import Column, Target
from training.contest import textbook
from training.contest.contenders import CONTENDERS
from training.contest.heats import blended, prepare_heats
from training.contest.leaderboard import compare
from training.judging.chance import resampled_errors
from training.judging.splits import make_splits
from training.learners import LINEUPS, Lineup
from training.pipeline import train

NEURAL = {"network", "embedded-forest", "network+forest"}
NUMBER = Target(Column("price", "number"))

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is an extra")


def by_name(board):
    return {each.name: each for each in board.standings}


@pytest.fixture(scope="module")
def board(sales, here):
    return compare(sales, here, [name for name in CONTENDERS if name not in NEURAL])


def test_every_learner_beats_the_baseline_and_has_its_costs(board):
    assert set(by_name(board)) == CONTENDERS.keys() - NEURAL
    errors = [each.error for each in board.standings]
    assert errors == sorted(errors)
    for each in board.standings:
        assert 0 < each.uncertainty < each.error < board.baseline
        assert min(each.fit_seconds, each.size_bytes, each.latency_seconds) > 0


def test_an_interaction_puts_linear_models_behind_beyond_chance(board):
    found = by_name(board)
    for linear in (found["ridge"], found["lasso"]):
        assert not linear.tied
        assert all(found[name].error < linear.error for name in ("forest", "segments", "stack"))


def test_what_train_takes_is_marked_as_servable(board):
    assert {each.name for each in board.standings if each.servable} == set(LINEUPS)


@pytest.mark.parametrize("learner", ["blend", "lightgbm", "xgboost"])
def test_a_servable_row_has_the_error_of_trains_own_backtests(board, frame, sales_of, learner):
    folds = train(sales_of(frame, learner=learner)).manifest.evaluation.folds
    pooled = np.average([each.error**2 for each in folds], weights=[each.sales for each in folds]) ** 0.5
    assert by_name(board)[learner].error == pytest.approx(pooled)


@needs_torch
def test_the_network_learns_an_interaction_alone_and_averaged_with_the_forest(sales, here):
    found = by_name(compare(sales, here, ["network+forest", "ridge"]))
    assert max(found["network"].error, found["network+forest"].error) < 0.8 * found["ridge"].error
    assert found["network+forest"].error < (found["network"].error + found["forest"].error) / 2


@needs_torch
def test_embeddings_help_a_forest_with_labels_whose_order_means_nothing(sales_of, here):
    random = np.random.default_rng(0)
    levels, makers = random.normal(size=100), random.integers(100, size=600)
    frame = pd.DataFrame({"maker": [f"m{each}" for each in makers], "price": levels[makers]})
    sales = sales_of(frame, target_statistics=False, keep=["maker"], forest={"trees": 8, "leaf_size": 20})
    found = by_name(compare(sales, here, ["forest", "embedded-forest"]))
    assert found["embedded-forest"].error < 0.6 * found["forest"].error


def test_a_missing_extra_is_a_note_and_not_a_failure(sales, here, monkeypatch):
    for library in ("torch", "lightgbm"):
        monkeypatch.setitem(sys.modules, library, None)
    board = compare(sales, here, ["lightgbm", "network+forest"])
    assert list(by_name(board)) == ["forest"]
    assert "hammerprice[boosters]" in board.absent["lightgbm"]
    assert "hammerprice[neural]" in board.absent["network+forest"]


def test_train_names_the_extra_that_it_lacks(frame, sales_of, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(InvalidOption, match=r"pip install 'hammerprice\[boosters\]'"):
        train(sales_of(frame, learner="xgboost"))


def test_a_yes_no_target_without_dates_is_judged_in_folds(frame, sales_of, here):
    sales = sales_of(frame.drop(columns="sold").assign(price=frame["price"] > 10))
    board = compare(sales, here, ["blend", "segments", "stack"])
    assert (board.measure, set(board.absent)) == ("error rate", {"blend", "boosted"})
    assert "500 sales in 5 folds" in board.method
    assert by_name(board)["stack"].error < 0.6 * board.baseline


@pytest.mark.parametrize(("column", "absent"), [("size", {"segments"}), ("kind", set())])
def test_a_dozen_sales_of_one_column_are_enough(frame, sales_of, here, column, absent):
    sales = sales_of(frame[[column, "price"]].head(12))
    assert set(compare(sales, here, ["stack", "lasso", "tree", "segments"]).absent) == absent


def test_a_slow_learner_learns_from_a_bounded_sample(sales, here, monkeypatch):
    monkeypatch.setattr(textbook, "SUPPORT_SALES", 40)
    heat = prepare_heats(sales, make_splits(sales)[-1:], here)[0]
    _, machine = textbook.fit_support_vectors(heat.fold, sales.recipe).learned
    assert machine.regressor_.shape_fit_[0] == 40


def test_no_heat_is_blended_by_weights_that_it_helped_to_choose(sales, here):
    heats = prepare_heats(sales, make_splits(sales)[:2], here)
    right_then_wrong = [heats[0].actual[:, None] + [0, 10], heats[1].actual[:, None] + [10, 0]]
    misses = blended(Lineup(("a", "b")), right_then_wrong, heats) - np.concatenate([h.actual for h in heats])
    assert misses[0] == pytest.approx(5)
    assert misses[-1] > 9


def test_a_leak_and_an_unknown_learner_are_refused(frame, sales, sales_of, here):
    with pytest.raises(UnfitData, match="fee"):
        compare(sales_of(frame.assign(fee=frame["price"] / 10)), here)
    with pytest.raises(InvalidOption, match="Did you mean 'ridge'"):
        compare(sales, here, ["rigde"])


def test_the_uncertainty_agrees_with_the_formula_and_widens_when_days_miss_together():
    misses = np.random.default_rng(0).normal(size=2_000)
    formula = 1 / np.sqrt(2 * len(misses))
    assert resampled_errors(NUMBER, misses[None], 0 * misses).std() == pytest.approx(formula, rel=0.15)
    days = np.arange(2_000) // 25
    together = resampled_errors(NUMBER, misses[None, days], 0 * misses, days)
    assert together.std() == pytest.approx(5 * formula, rel=0.3)
