import numpy as np
import pytest
from scipy.stats import spearmanr

from hammerprice.errors import UnfitData
from hammerprice.questions import Question
from training.diagnosis.baselines import small_tree
from training.diagnosis.redundancy import Likeness, drop_costs
from training.diagnosis.shapes import cluster_curves
from training.diagnosis.shift import shift_since_training, shift_within
from training.diagnosis.suspects import telling_blanks


def test_the_best_single_split_is_the_best_of_a_plain_search(flats, sales_of):
    sales, score = sales_of(flats[["area", "rooms", "price"]], link="log"), np.log(flats["price"])
    sides = {f"{name} ≤ {edge:g}": flats[name] <= edge for name in ("area", "rooms") for edge in flats[name]}
    errors = {
        rule: (score - score.groupby(side).transform("mean")).std(ddof=0) for rule, side in sides.items()
    }
    best = min(errors, key=errors.get)
    found, root = small_tree("", 1, sales, sales)
    assert (root.branches[0].rule, root.branches[0].sales) == (best, sides[best].sum())
    assert found.training == pytest.approx(errors[best])


def test_likeness_is_spearmans_whatever_its_sign(flats, sales_of):
    flats["crowding"] = (1 / flats["area"] + np.random.default_rng(1).normal(0, 0.0005, 400)).round(6)
    likeness = Likeness.of(sales_of(flats))
    (group,) = likeness.groups()
    assert group.columns == ("area", "crowding")
    assert group.correlation == pytest.approx(-spearmanr(flats["area"], flats["crowding"]).statistic)
    drawn = likeness.dendrogram().columns
    assert abs(drawn.index("area") - drawn.index("crowding")) == 1


def test_numbers_are_not_alike_just_for_being_blank_in_the_same_rows(flats, sales_of):
    width, depth = np.where(flats.index < 60, np.random.default_rng(1).uniform(1, 9, (2, 400)), np.nan)
    likeness = Likeness.of(sales_of(flats.assign(width=width, depth=depth, feet=3 * width)))
    assert [group.columns for group in likeness.groups()] == [("width", "feet")]
    distance = likeness.distances[likeness.names.index("width"), likeness.names.index("depth")]
    assert 1 - distance == pytest.approx(abs(spearmanr(width[:60], depth[:60]).statistic))


def test_dropping_a_copy_costs_nothing_and_dropping_a_cause_costs_much(flats, sales_of):
    sales = sales_of(flats.assign(feet=flats["area"] * 10), link="log")
    costs = drop_costs(["feet", "town"], sales.take(slice(300)), sales.take(slice(300, None)))
    assert costs["feet"].rise == 0
    assert costs["town"].rise > max(0.05, 2 * costs["town"].uncertainty)


def test_curves_are_sorted_by_their_shape():
    x, kinds = np.linspace(-1, 1, 9), np.repeat([0, 1, 2], [50, 30, 20])
    curves = np.array([x, -x, 0 * x])[kinds] + np.random.default_rng(0).normal(0, 0.05, (100, 9))
    assert [kinds[own].tolist() for own in cluster_curves(curves)] == [[0] * 50, [1] * 30, [2] * 20]


def test_a_blank_at_random_is_no_suspect_and_a_telling_one_has_its_true_effect(flats, sales_of):
    dear, score = flats["price"] > flats["price"].median(), np.log(flats["price"])
    flats["agent"], flats["rooms"] = flats["town"].where(dear), flats["rooms"].where(flats.index % 2 == 0)
    (blank,) = telling_blanks(sales_of(flats, link="log"))
    assert blank.columns == ("agent",)
    assert blank.effect == pytest.approx(score[~dear].mean() - score[dear].mean())
    assert blank.explained == pytest.approx(score.corr(dear) ** 2)


def test_rare_labels_alone_are_no_shift(flats, sales_of):
    streets = [f"Street {number // 2}" for number in range(400)]
    assert not shift_within(sales_of(flats.assign(street=streets))).shifted


def test_rows_like_the_training_sales_show_no_shift(model, lots):
    shift = shift_since_training(model, lots, Question())
    assert not shift.shifted
    assert shift.auc == pytest.approx(0.5, abs=0.1)


def test_shift_says_which_columns_changed_and_how(model, lots):
    changed = [lot | {"state": "Atlantis", "YearMade": None, "saledate": "2020-01-01"} for lot in lots]
    changes = {each.column: each.change for each in shift_since_training(model, changed, Question()).columns}
    assert changes.keys() == {"state", "YearMade"}
    assert changes["state"] == "rare or unseen labels went from 0% to 100% of rows"
    assert changes["YearMade"].startswith("blanks went from")


def test_shift_refuses_a_handful_of_rows(model, lots):
    with pytest.raises(UnfitData, match="needs 20 rows"):
        shift_since_training(model, lots[:5], Question())
