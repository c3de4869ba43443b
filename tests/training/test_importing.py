"""An imported forest, against the forest itself."""

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import ensemble
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from hammerprice.answers.predictions import predict
from hammerprice.errors import InvalidOption, InvalidRows, UnfitData, UnreadableFile
from hammerprice.questions import PriceQuestion
from hammerprice.tables.reading import read_table
from training.importing.adoption import adopt
from training.importing.forest import open_forest
from training.importing.sample import Roles


def machines(rows, seed):
    """Simulated, with blanks, a column of True and False, and one that says nothing."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"hours": random.uniform(0, 9, rows), "noise": random.normal(size=rows)})
    frame["cab"] = random.random(rows) < 0.5
    price = np.exp(9 - 0.2 * frame["hours"] + 0.3 * frame["cab"])
    frame.loc[::9, "hours"] = np.nan
    return frame, price


FEATURES, PRICE = machines(300, seed=0)


def fitted(target=PRICE):
    return ensemble.RandomForestRegressor(5, random_state=0).fit(FEATURES, target)


class Doubling(ensemble.RandomForestRegressor):
    def predict(self, rows):
        return 2 * super().predict(rows)


@pytest.fixture
def imported(tmp_path):
    def run(estimator, sample=FEATURES, **roles):
        joblib.dump(estimator, tmp_path / "forest.joblib")
        table = read_table(sample.to_csv(index=False).encode())
        return adopt(open_forest(tmp_path / "forest.joblib"), table, Roles(**roles)).model

    return run


def answers(model, frame):
    return predict(model, frame.to_dict("records"), PriceQuestion()).prediction


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (ensemble.RandomForestRegressor(5), PRICE),
        (ensemble.ExtraTreesRegressor(5), PRICE),
        (DecisionTreeRegressor(), PRICE),
        (ensemble.RandomForestClassifier(5), PRICE > 4_000),
        (ensemble.ExtraTreesClassifier(5, min_samples_leaf=9), np.where(PRICE > 4_000, "sold", "passed")),
    ],
)
def test_it_predicts_new_rows_as_the_forest_does(imported, estimator, target, named):
    def given(frame):
        return frame if named else frame.to_numpy(float)

    estimator.set_params(random_state=0).fit(given(FEATURES), target)
    new, is_chance = machines(200, seed=1)[0], hasattr(estimator, "classes_")
    theirs = estimator.predict_proba(given(new))[:, 1] if is_chance else estimator.predict(given(new))
    model = imported(estimator)
    assert_allclose(answers(model, new), theirs, rtol=1e-12, atol=1e-12)
    assert model.schema.target.is_yes_no == is_chance


def test_named_features_are_found_in_any_order_among_other_columns(imported):
    forest = fitted()
    model = imported(forest, FEATURES.iloc[:, ::-1].rename(columns=str.upper).assign(note="fair"))
    assert_allclose(answers(model, FEATURES), forest.predict(FEATURES))
    assert [each.name for each in model.manifest.evaluation.importance] == ["hours", "cab", "noise"]


def test_unnamed_features_are_the_columns_not_set_apart(imported):
    forest = DecisionTreeRegressor().fit(FEATURES.to_numpy(float), PRICE)
    sample = FEATURES.assign(price=PRICE.where(FEATURES.index < 100), lot=FEATURES.index, note="fair")
    with pytest.raises(InvalidOption, match="3 features without names"):
        imported(forest, sample, target="price")
    model = imported(forest, sample, target="price", id="lot", drop=["note"])
    assert model.schema.names == ("hours", "noise", "cab")
    assert_allclose(model.history.targets, PRICE[:100])


def test_a_forest_of_logarithms_answers_in_prices(imported):
    forest = fitted(np.log(PRICE))
    assert_allclose(answers(imported(forest, link="log"), FEATURES), np.exp(forest.predict(FEATURES)))
    with pytest.raises(UnfitData, match="no logarithm"):
        imported(fitted(), link="log")
    with pytest.raises(UnfitData, match="Add --link log"):
        imported(forest, FEATURES.assign(price=PRICE), target="price")


@pytest.mark.parametrize("link", ["identity", "log"])
@pytest.mark.parametrize("scale", [np.log10, np.log2, np.sqrt])
def test_a_forest_of_another_scale_is_refused(imported, scale, link):
    with pytest.raises(UnfitData, match=r"natural logarithm|no logarithm"):
        imported(fitted(scale(PRICE)), FEATURES.assign(price=PRICE), target="price", link=link)


@pytest.mark.parametrize(
    "price", [(PRICE / 3_000) ** 4, PRICE.where(PRICE > 6_000, 0)], ids=["from cents up", "mostly zeros"]
)
def test_the_scale_is_judged_among_low_prices_too(imported, price):
    sample = FEATURES.assign(price=price)
    assert imported(fitted(price), sample, target="price").schema.target.link == "identity"
    for wrong in (np.log1p(price), 10 * price):
        with pytest.raises(UnfitData, match="--link log"):
            imported(fitted(wrong), sample, target="price")


def test_a_forest_that_the_bundle_would_not_match_is_refused(imported, monkeypatch):
    monkeypatch.setattr(joblib, "dump", lambda *_: None)
    monkeypatch.setattr(joblib, "load", lambda _: Doubling(2).fit(FEATURES, PRICE))
    with pytest.raises(UnfitData, match="would differ"):
        imported(None)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: make_pipeline(fitted()), "holds a Pipeline"),
        (ensemble.RandomForestRegressor, "not fitted"),
        (
            lambda: ensemble.RandomForestClassifier(2).fit(FEATURES, FEATURES.index % 3),
            "a number or a yes/no",
        ),
        (lambda: fitted(np.column_stack([PRICE, PRICE])), "one target"),
    ],
)
def test_anything_but_a_fitted_forest_of_one_target_is_refused(imported, make, words):
    with pytest.raises(InvalidOption, match=words):
        imported(make())


def test_a_sample_that_does_not_fit_is_refused_by_column(imported):
    with pytest.raises(InvalidOption, match="no column 'noise'"):
        imported(fitted(), FEATURES.drop(columns="noise"))
    with pytest.raises(InvalidRows, match="line 2, column noise"):
        imported(fitted(), FEATURES.assign(noise="loud"))
    with pytest.raises(InvalidOption, match="cannot be told from"):
        imported(fitted(), target="Hours")


def test_a_file_that_is_no_forest_is_refused(tmp_path):
    with pytest.raises(UnreadableFile, match="Cannot open"):
        open_forest(tmp_path / "forest.joblib")
    (tmp_path / "forest.joblib").write_text("hours,price\n")
    with pytest.raises(UnreadableFile, match="not a joblib file"):
        open_forest(tmp_path / "forest.joblib")
