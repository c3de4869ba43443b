import pandas as pd
import pytest

import hammerprice
from hammerprice.answers.predictions import predict
from hammerprice.questions import PriceQuestion


@pytest.fixture(scope="module")
def loaded(registry_folder):
    return hammerprice.load(models=registry_folder)


@pytest.fixture
def frame(lots):
    return pd.DataFrame(lots[:4], index=list("dcba"))


def test_a_frame_gets_the_answers_of_its_records_under_its_own_index(loaded, model, lots, frame):
    prices = loaded.predict(frame, quantiles=[0.25])
    assert prices["prediction"].tolist() == predict(model, lots[:4], PriceQuestion()).prediction.tolist()
    assert prices["id"].equals(frame["SalesID"])
    assert prices["quantile_0.25"].between(prices["low"], prices["prediction"]).all()


def test_a_lot_may_be_a_dictionary_a_series_or_hold_real_dates(loaded, lots, frame):
    forms = [lots[0], [lots[0]], frame.iloc[0], frame.assign(saledate=pd.to_datetime(frame["saledate"]))]
    assert len({loaded.predict(each)["prediction"].iloc[0] for each in forms}) == 1


def test_explanations_and_comparables_have_several_lines_a_lot(loaded, frame):
    lines = loaded.explain(frame, top=3).groupby(level=0, sort=False)
    assert lines.size().to_dict() == dict.fromkeys("dcba", 4)
    totals = lines["amount"].sum() + lines["base"].first()
    assert totals.tolist() == pytest.approx(loaded.predict(frame)["prediction"].tolist())
    assert loaded.comparables(frame, k=2).index.tolist() == list("ddccbbaa")


def test_a_kept_bad_row_has_one_line_with_its_error(loaded, frame):
    lines = loaded.explain(frame.assign(YearMade=[2000, "old", 2000, 2000]), top=1, on_error="keep")
    assert lines.index.tolist() == list("ddcbbaa")
    assert "YearMade" in lines.loc["c", "error"]
    assert pd.isna(lines.loc["c", "prediction"])


def test_a_what_if_curve_is_a_frame_of_predictions(loaded, lots):
    curve = loaded.pdp("YearMade", lots[0], grid=[1999, None])
    expected = loaded.predict([lots[0] | {"YearMade": year} for year in (1999, None)])
    assert curve["average"].tolist() == pytest.approx(expected["prediction"].tolist(), rel=1e-9)
    assert len(loaded.pdp(["YearMade", "state"], grid=range(2000, 2003), grid2=["Texas", "Ohio"], ice=2)) == 6


def test_labels_are_searched_with_their_counts_and_group(loaded, sales_file):
    name = loaded.schema()["example"]["fiModelDesc"]
    sales = pd.read_csv(sales_file, dtype=str).query("fiModelDesc == @name")
    first = loaded.labels("fiModelDesc", name.lower()).iloc[0]
    assert first.tolist() == [name, len(sales), sales["ProductGroup"].iloc[0]]


def test_an_empty_frame_gives_an_empty_frame(loaded, frame):
    assert [len(ask(frame[:0])) for ask in (loaded.predict, loaded.explain, loaded.comparables)] == [0, 0, 0]


def test_a_small_frame_is_read_as_a_large_one_is(loaded, lots):
    frame = pd.DataFrame(lots).convert_dtypes().astype({"state": "category", "YearMade": "float32"})
    frame["saledate"] = pd.to_datetime(frame["saledate"]).mask(frame.index == 2)
    for rows in (
        frame,
        frame.drop(columns="YearMade"),
        frame[["saledate"]],
        pd.DataFrame(lots)[["auctioneerID"]],
    ):
        pd.testing.assert_frame_equal(loaded.predict(rows[:9]), loaded.predict(rows)[:9])
