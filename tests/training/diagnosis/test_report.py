import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from hammerprice.answers.dependence import partial_dependence
from hammerprice.questions import CurveQuestion
from training.diagnosis import examination
from training.diagnosis.examination import examine
from training.diagnosis.findings import findings_of
from training.diagnosis.report import report_page
from training.judging.splits import make_splits


@pytest.fixture(scope="module")
def found(planted, auctions_of):
    return examine(auctions_of(planted))


def said(found, level):
    return [f"{each.title}. {each.text}" for each in findings_of(found) if each.level == level]


def test_a_leak_is_named_first_and_left_out_of_the_rest(found):
    assert findings_of(found)[0].title == "commission gives away SalePrice"
    assert len(said(found, "problem")) == 1
    assert "commission" not in found.model.schema.names


def test_a_copy_is_named_and_costs_nothing_to_drop(found):
    assert any("duplicate" in text and "state and region" in text for text in said(found, "check"))
    assert found.columns.costs["region"].rise <= 2 * found.columns.costs["region"].uncertainty


def test_a_counter_is_named(found):
    assert any(text.startswith("ticket drifts like a counter") for text in said(found, "check"))
    assert found.columns.shift.auc > 0.95
    assert max(found.columns.shift.columns, key=lambda each: each.reliance).column == "ticket"


def test_a_blank_that_predicts_the_price_is_named_but_not_one_that_marks_a_kind_of_machine(found):
    assert [blank.columns for blank in found.columns.blanks] == [("photos",)]
    assert any(text.startswith("A blank in photos") and "lower" in text for text in said(found, "check"))


def test_each_baseline_beats_the_one_before_and_the_model_is_the_stored_one(found):
    median, split, tree, forest, whole = found.ladder.errors
    assert all(worse.held_out > better.held_out for worse, better in pairwise([median, split, tree, whole]))
    assert forest.training < forest.out_of_bag < tree.training
    evaluation = found.model.manifest.evaluation
    assert (median.held_out, whole.held_out) == pytest.approx((evaluation.baseline, evaluation.error))


def test_error_falls_with_more_trees_and_more_sales(found):
    trees, sales = found.ladder.by_trees, found.ladder.by_sales
    assert (trees[0].size, trees[-1].size) == (1, 10)
    assert trees[0].held_out > trees[-1].held_out
    assert sales[0].held_out > sales[-1].held_out
    assert sales[-1].size == len(make_splits(found.studied)[-1].train)


def test_every_slicing_divides_the_same_held_out_sales(found):
    slicings = [*found.misses.by_category, found.misses.by_month]
    assert slicings[0].label == "Product group"
    held_out = sum(fold.sales for fold in found.model.manifest.evaluation.folds[1:])
    assert {sum(each.sales for each in slices.sets) for slices in slicings} == {held_out}
    assert all(each.coverage_90 is not None for slices in slicings for each in slices.sets)


def test_the_worst_misses_are_real_sales_worst_first(found, planted):
    misses, prices = found.misses.worst.misses, planted.set_index("SalesID")["SalePrice"]
    assert [miss.actual for miss in misses] == [prices[int(miss.id)] for miss in misses]
    sizes = [abs(np.log(miss.estimate / miss.actual)) for miss in misses]
    assert sizes == sorted(sizes, reverse=True)


def test_a_curve_is_the_one_that_the_service_answers(found):
    effect = next(each for each in found.effects if each.label == "Year made")
    question = CurveQuestion(feature=("YearMade",), grid=tuple(map(str, effect.grid)))
    assert effect.average == pytest.approx(
        partial_dependence(found.model, None, question).document()["average"]
    )


def test_sound_sales_raise_no_alarm(flats, sales_of):
    found = examine(sales_of(flats))
    assert said(found, "problem") == said(found, "check") == []


def test_a_model_that_only_learned_the_mean_is_no_success(flats, sales_of):
    prices = np.random.default_rng(1).exponential(100, 2_000).round(1)
    noise = pd.concat([flats] * 5, ignore_index=True).assign(price=prices)
    found = examine(sales_of(noise, link="identity", forest={"trees": 8, "leaf_size": 50}))
    assert said(found, "problem")[0].startswith("The model does hardly better than no model")


@pytest.mark.parametrize(("rows", "noise"), [(700, 0.6), (2_000, 20)], ids=["by chance", "truly"])
def test_a_slice_is_called_harder_only_beyond_chance(sales_of, rows, noise):
    random = np.random.default_rng(0)
    size, kind = random.normal(size=rows).round(2), random.choice(list("ABCDEFGHIJKLMN"), rows)
    sold = size + random.normal(0, np.where(kind == "A", noise, 0.6)) > 0
    found = examine(sales_of(pd.DataFrame({"size": size, "kind": kind, "price": sold})))
    named = re.findall(r"kind (\w) \(", " ".join(said(found, "note")))
    assert named == (["A"] if noise > 1 else [])


def test_a_large_table_is_sampled_and_the_report_says_so(flats, sales_of, monkeypatch):
    monkeypatch.setattr(examination, "MOST_SALES", 100)
    found = examine(sales_of(flats))
    assert found.model.manifest.sales == 100
    assert any("100 of the 400 sales" in text for text in said(found, "note"))


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        (lambda flats: flats.head(10), "There are few sales to judge by"),
        (
            lambda flats: flats.assign(price=flats["price"].to_numpy()[::-1]),
            "The model does no better than no model",
        ),
        (lambda flats: flats.assign(price=flats["area"] > 90).drop(columns="area"), "No leak was found"),
        (lambda flats: pd.DataFrame({"fee": flats["price"] / 9, "price": flats["price"]}), "fee gives away"),
    ],
    ids=["ten rows", "prices at random", "yes or no", "only a leak"],
)
def test_any_table_gets_a_page(flats, sales_of, change, finding):
    assert finding in report_page(examine(sales_of(change(flats))), "flats.csv")
