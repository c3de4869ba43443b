import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor

from hammerprice.answers.explanations import explain
from hammerprice.answers.predictions import predict
from hammerprice.ensemble import threads
from hammerprice.errors import InvalidOption, UnfitData
from hammerprice.questions import ExplainQuestion, PriceQuestion
from hammerprice.registry import Registry
from hammerprice.tables.table import Table
from training.fitting import blend_weights, fit_lineup
from training.learners import LINEUPS
from training.pipeline import train
from training.preparing.fold import prepare_fold


def priced(model, frame):
    return predict(model, Table.from_frame(frame), PriceQuestion())


def days(frame, count):
    return frame.assign(sold=pd.Timestamp("2020-01-01") + pd.to_timedelta(frame.index % count, unit="D"))


AWKWARD = {
    "ten rows": lambda frame: frame[:10],
    "one day": lambda frame: days(frame, 1),
    "two days": lambda frame: days(frame, 2),
    "months": lambda frame: frame.assign(sold=days(frame, 80).sold.dt.strftime("%Y-%m")),
    "constant target": lambda frame: frame.assign(price=7),
    "negative target": lambda frame: frame.assign(price=frame.price - 100_000),
    "huge target": lambda frame: frame.assign(price=(frame.price - 100_000) * 1e25),
    "no category": lambda frame: frame.drop(columns="town"),
    "no number": lambda frame: frame[["town", "price"]],
    "blank columns": lambda frame: frame.assign(
        empty=None, once=pd.Series({5: 1.5}), word=pd.Series({7: "a"})
    ),
    "constant columns": lambda frame: frame.assign(area=1, rooms=2, town="Ash"),
}


@pytest.mark.parametrize("awkward", AWKWARD)
def test_an_awkward_table_gives_a_bundle_that_answers(awkward, flats, sales_of, tmp_path):
    frame = AWKWARD[awkward](flats[:80])
    model = Registry(tmp_path).publish("flats", train(sales_of(frame)))
    middle, low, high = priced(model, frame).prices.T
    json.dumps(asdict(model.manifest.evaluation), allow_nan=False)
    assert ((low <= middle) & (middle <= high)).all()
    assert frame.price.min() <= np.median(middle) <= frame.price.max()


def test_too_few_sales_are_refused(flats, sales_of):
    with pytest.raises(UnfitData, match="at least 10"):
        train(sales_of(flats[:9]))


@pytest.mark.parametrize("learner", LINEUPS)
def test_every_learner_comes_near_the_noise(learner, flats, sales_of):
    evaluation = train(sales_of(flats, learner=learner)).manifest.evaluation
    assert 0.14 < evaluation.error < 0.22 < evaluation.baseline
    assert sum(evaluation.weights.values()) == pytest.approx(1)
    assert (evaluation.out_of_bag is not None) == (learner == "forest")


def test_only_the_seed_changes_the_model(flats, sales_of):
    def prices(thread_count, seed):
        threads.set_threads(thread_count)
        try:
            return priced(train(sales_of(flats[:100], seed=seed)), flats).prices
        finally:
            threads.set_threads(None)

    first = prices(1, seed=0)
    np.testing.assert_array_equal(prices(3, seed=0), first)
    assert (prices(1, seed=1) != first).any()


def test_the_forest_is_scikit_learns_with_the_recipes_settings(flats, sales_of):
    settings = {"trees": 7, "rows_per_tree": 150, "features_per_split": 0.7, "leaf_size": 4}
    sales = sales_of(flats, learner="forest", forest=settings)
    fold = prepare_fold(sales)
    forest = RandomForestRegressor(7, max_samples=150, max_features=0.7, min_samples_leaf=4, random_state=0)
    expected = forest.fit(fold.matrix, fold.target).predict(fold.matrix)
    np.testing.assert_allclose(fit_lineup(sales).ensemble(np.ones(1)).score(fold.matrix).score, expected)


def test_out_of_bag_error_finds_nothing_in_noise(flats, sales_of):
    noise = flats.assign(price=np.random.default_rng(1).normal(size=len(flats)))
    model = train(sales_of(noise, learner="forest", forest={"trees": 30, "leaf_size": 1}))
    assert model.manifest.evaluation.out_of_bag > noise.price.std()


def test_the_ensemble_is_the_weighted_mean_of_its_learners(flats, sales_of):
    sales, weights = sales_of(days(flats, 200)), np.array([0.2, 0.3, 0.5])
    fit = fit_lineup(sales)
    scores = fit.ensemble(weights).score(fit.encoder.encode(sales.cells)[1])
    np.testing.assert_allclose(scores.score, fit.opinions(scores) @ weights)


def test_weights_follow_each_learners_precision_and_are_never_negative():
    first, second = np.random.default_rng(0).normal(size=(2, 20_000))
    opinions = np.column_stack([first, 2 * second, 3 * first])
    weights = blend_weights(LINEUPS["blend"], opinions, np.zeros(20_000))
    np.testing.assert_allclose(weights, [0.8, 0.2, 0], atol=0.02)


def test_a_yes_no_target_gets_a_chance_and_no_interval(flats, sales_of):
    frame = flats.assign(price=np.where(flats.price > flats.price.median(), "yes", "no"))
    model = train(sales_of(frame))
    answers = priced(model, frame)
    assert (model.manifest.provenance.learner, model.manifest.evaluation.measure) == ("forest", "error rate")
    assert model.manifest.evaluation.error < 0.2
    assert 0 <= answers.prediction.min() < 0.1 < 0.9 < answers.prediction.max() <= 1
    assert answers.records()[0]["interval"] is None
    with pytest.raises(InvalidOption, match="forest or extra-trees"):
        train(sales_of(frame, learner="boosted"))


def test_a_lone_yes_is_refused(flats, sales_of):
    with pytest.raises(UnfitData, match="all but absent"):
        train(sales_of(flats.assign(price=(flats.index == 3).astype(int))))


def test_a_row_that_says_little_is_unbiased_in_a_table_with_no_recipe(flats, sales_of):
    answers = priced(train(sales_of(flats[:300])), flats[["rooms"]])
    middle, low, high = answers.prices.T
    misses = np.log(middle / flats.price)
    assert abs(misses.mean()) < 0.25 * misses.std()  # some 60 masked copies are like these rows
    assert ((low < flats.price) & (flats.price < high)).mean() > 0.83
    assert {record["confidence"] for record in answers.records()} == {"low"}


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({"learner": "forrest"}, "Did you mean 'forest'"),
        ({"columns": {"town": {"monotone": "rising"}}}, "needs a number or an ordered category"),
    ],
)
def test_a_recipe_that_cannot_be_followed_is_refused(recipe, message, flats, sales_of):
    with pytest.raises(InvalidOption, match=message):
        train(sales_of(flats, **recipe))


@pytest.mark.parametrize("learner", ["blend", "forest"])
def test_a_monotone_column_holds_even_against_the_sales(learner, flats, sales_of):
    frame = flats.assign(area=flats.area.where(flats.index % 5 > 0))
    model = train(sales_of(frame, learner=learner, columns={"area": {"monotone": "falling"}}))
    curves = np.log([priced(model, frame.assign(area=area)).prediction for area in range(20, 170, 5)])
    assert np.diff(curves, axis=0).max() < 1e-12


def test_prices_that_follow_a_list_are_learned_closely_from_few_rows(sales_of):
    random = np.random.default_rng(0)
    stones = pd.DataFrame({"carat": random.uniform(0.2, 2, 400), "cut": random.choice(list("ABCD"), 400)})
    stones["price"] = 5_000 * stones.carat**2 * stones.cut.map({"A": 1.3, "B": 1.1, "C": 1, "D": 0.8})
    known, new = stones[:200], stones[200:]
    codes, logs = stones[["carat"]].assign(cut=stones.cut.map(ord)), np.log(stones.price)
    peer = RandomForestRegressor(random_state=0).fit(codes[:200], logs[:200]).predict(codes[200:])
    ours = np.log(priced(train(sales_of(known, keep=["carat"], link="log")), new).prediction)
    assert np.std(ours - logs[200:]) < 0.8 * np.std(peer - logs[200:])


@pytest.mark.parametrize("method", ["path", "shapley"])
def test_no_answer_is_negative_where_no_sale_was(method, flats, sales_of):
    model = train(sales_of(flats.assign(price=np.maximum(flats.area + 20 * flats.rooms - 130, 0))))
    assert priced(model, flats).prices.min() == 0
    results = explain(model, Table.from_frame(flats), ExplainQuestion(method=method)).records()
    assert min(each["prediction"] for each in results) == 0
    for each in results:
        led_to = each["base"] + sum(part["contribution"] for part in each["contributions"])
        assert led_to == pytest.approx(each["prediction"], abs=1e-9)


def test_a_profit_may_be_a_loss(flats, sales_of):
    model = train(sales_of(flats.assign(price=flats.area - 90), keep=["area"]))
    assert priced(model, flats).prediction.min() < -40
