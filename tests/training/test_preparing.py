from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import detrend
from sklearn.linear_model import Ridge

from hammerprice.lots import LotReader
from training import additive
from training.preparing.fold import prepare_fold, score_of
from training.preparing.profiles import learn_profiles
from training.simulator import effects


@pytest.fixture(scope="module")
def fold(auctions):
    return prepare_fold(auctions)


@pytest.fixture
def complete(sales_of):
    """Completes one lot by profiles of a few machines, of which "120" is a grader and an excavator."""
    rows = [("120", "grader", "open", None, "Ohio", 1990 + n % 8) for n in range(40)]
    rows += [("120", "excavator", "closed", "yes", "Ohio", 2005) for _ in range(10)]
    rows += [("310", "loader", cab, None, "Ohio", 2004) for cab in ["open", "closed", "none"] * 9]
    rows += [("310", "loader", None, "yes", "Iowa", 1960)]
    frame = pd.DataFrame(rows, columns=["model", "group", "cab", "thumb", "state", "year"]).assign(price=9)
    columns = {"state": {"circumstance": True}, "year": {"circumstance": True}}
    completion = learn_profiles(sales_of(frame, keys=["model"], group="group", columns=columns)).completion

    def completed(**lot):
        done = completion.complete(LotReader(completion.schema).read([lot]).cells)
        shown = {
            c.name: c.show(cell) for c, cell in zip(completion.schema.columns, done.cells[0], strict=True)
        }
        profile = done.profile[0]
        years = (completion.low[profile, 0], completion.high[profile, 0])
        return shown | {"ambiguous": completion.ambiguous[profile], "years": years}

    return completed


def test_only_what_like_machines_agree_on_is_filled(complete):
    lot = complete(model="310")
    assert (lot["group"], lot["cab"], lot["thumb"], lot["state"]) == ("loader", None, None, None)
    assert complete(model="120", cab="none")["cab"] == "none"


def test_an_ambiguous_name_is_settled_by_its_group(complete):
    alone, settled = complete(model="120"), complete(model="120", group="excavator")
    assert (alone["group"], alone["cab"], alone["ambiguous"]) == ("grader", "open", True)
    assert (settled["cab"], settled["thumb"], settled["ambiguous"]) == ("closed", "yes", False)


def test_usual_values_are_those_of_like_machines_whatever_their_typos(complete):
    low, high = complete(model="120")["years"]
    assert low < 1989 < 1998 < high < 2005
    assert 1990 < complete(model="310")["years"][0] < 2003


def test_label_terms_are_ridge_regression_on_one_hot_codes():
    random = np.random.default_rng(0)
    codes = random.integers(6, size=(6_000, 2))
    target = codes[:, 0] % 3 - 0.2 * codes[:, 1] + random.normal(size=6_000)
    matrix, one_hot = codes.astype(np.float32), np.eye(6)[codes].reshape(6_000, -1)
    member = additive.fit_additive([additive.label_term(at, 6, 500) for at in (0, 1)], matrix, target)
    np.testing.assert_allclose(
        score_of(member, matrix), Ridge(500).fit(one_hot, target).predict(one_hot), atol=1e-3
    )


def test_a_wild_sale_hardly_bends_a_small_tables_curve():
    x = np.random.default_rng(0).normal(size=(500, 1)).astype(np.float32)
    target = np.where(x == x.max(), -20.0, x)[:, 0].astype(float)
    member = additive.fit_additive([additive.curve_term(0, additive.quantile_knots(x))], x, target)
    assert score_of(member, np.array([[2.0]], np.float32))[0] == pytest.approx(2, abs=0.2)


def test_a_curve_learns_its_shape_and_its_blank():
    x = np.random.default_rng(0).uniform(0, 3, 20_000).astype(np.float32)
    x[::10] = np.nan
    truth = np.where(np.isnan(x), 2, np.sin(x)).astype(float)
    member = additive.fit_additive([additive.curve_term(0, additive.quantile_knots(x))], x[:, None], truth)
    np.testing.assert_allclose(score_of(member, x[:, None]), truth, atol=0.05)


def test_the_market_index_follows_the_true_market(fold):
    (curve,) = fold.market.curves
    truth = effects.market_index(1970 + curve.knots / 365.2425)
    # Age is date less year made, so a straight trend could belong to any of the three.
    assert np.corrcoef(detrend(curve.values), detrend(truth))[0, 1] > 0.9


@pytest.mark.parametrize(
    "name", ["fiModelDesc: statistic", "fiModelDesc: level", "fiSecondaryDesc: for such lots"]
)
def test_no_statistic_knows_its_own_rows_price(auctions, name):
    noise = np.random.default_rng(0).normal(size=2_000)
    fold = prepare_fold(replace(auctions.take(slice(2_000)), target=np.exp(noise)))
    at = [each.feature.name for each in fold.plan].index(name)
    served = fold.encoder.encode(auctions.cells[:2_000])[1]
    assert np.corrcoef(served[:, at], noise)[0, 1] > 0.3
    assert abs(np.corrcoef(np.nan_to_num(fold.matrix[:, at]), fold.target)[0, 1]) < 0.1


def test_a_letter_is_priced_within_its_kind(sales_of):
    random = np.random.default_rng(0)
    kind, letter = random.integers(2, size=(2, 1_000))
    truth = np.where(kind == letter, 0.3, -0.3)
    frame = pd.DataFrame(
        {"kind": np.array(["Dozer", "Loader"])[kind], "letter": np.array(["C", "D"])[letter]}
    )
    columns = {"kind": {"own_curves": True}, "letter": {"differs_by_kind": True}}
    fold = prepare_fold(sales_of(frame.assign(price=truth + random.normal(5, 0.1, 1_000)), columns=columns))
    at = [each.feature.name for each in fold.plan].index("letter: for such lots")
    np.testing.assert_allclose(fold.matrix[: fold.n_sales, at], truth, atol=0.05)


def test_masked_copies_are_counted_nowhere(model, auctions, fold):
    assert len(fold.copied) > 0
    assert model.manifest.sales == len(model.history.targets) == len(auctions) == fold.n_sales
    assert (
        model.completion.seen.max()
        == np.unique(auctions.cells[:, model.completion.group], return_counts=True)[1].max()
    )


def test_a_frequent_number_under_the_floor_is_a_placeholder(sales_of, flats):
    flats.loc[:20, "area"] = [3, *[1] * 20]
    assert sales_of(flats, columns={"area": {"blank_below": 10}}).schema["area"].blank_values == (1,)
