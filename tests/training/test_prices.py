"""What the shared model, the default blend on simulated auctions, promises about sales it has not seen."""

import numpy as np
import pandas as pd
import pytest

from hammerprice.answers.predictions import predict
from hammerprice.questions import PriceQuestion
from hammerprice.tables.table import Table
from training.judging.audit import audit
from training.simulator import effects, simulate_sales

HOURS = "MachineHoursCurrentMeter"


@pytest.fixture(scope="module")
def unseen():
    return simulate_sales(3_000, seed=2)


@pytest.fixture(scope="module")
def common_lot(model):
    return dict(model.manifest.example)


def priced(model, frame, **options):
    return predict(model, Table.from_frame(frame), PriceQuestion(**options))


def answer(model, lot):
    return predict(model, [lot], PriceQuestion()).records()[0]


def codes(record):
    return [(warning["code"], warning["column"]) for warning in record["warnings"]]


def test_intervals_hold_and_grades_rank_the_error(model, unseen):
    found = audit(model, Table.from_frame(unseen), ["confidence"])
    high, medium, low = found.by["confidence"]
    assert found.overall.error < 0.45 * found.overall.baseline
    assert found.overall.coverage_80 == pytest.approx(0.8, abs=0.05)
    assert found.overall.coverage_90 == pytest.approx(0.9, abs=0.04)
    assert 1.5 * high.error < low.error
    assert high.error < medium.error < low.error
    assert min(high.sales, medium.sales, low.sales) > 0.1 * len(unseen)


def test_a_quarter_of_lots_sell_under_their_quantile(model, unseen):
    limit = priced(model, unseen, quantile=(0.25,)).prices[:, 3]
    assert (unseen.SalePrice < limit).mean() == pytest.approx(0.25, abs=0.07)


def test_five_fields_cost_little(model, unseen):
    known = unseen[unseen.fiModelDesc.astype(str).map(model.schema["fiModelDesc"].read) >= 0]
    full = audit(model, Table.from_frame(known)).overall
    five = audit(model, Table.from_frame(known[[*model.schema.ask_for, "SalePrice"]])).overall
    assert five.error < 1.2 * full.error
    assert abs(five.bias) < 0.03
    assert five.coverage_90 > 0.85


def test_the_example_gives_all_that_the_form_asks_for(model, common_lot):
    assert set(model.schema.ask_for) <= set(common_lot)


def test_a_machine_is_completed_but_never_the_circumstances_of_its_sale(model, common_lot):
    record = answer(model, {"fiModelDesc": common_lot["fiModelDesc"]})
    assert {"ModelID", "fiBaseModel", "ProductGroup", "fiProductClassDesc"} <= set(record["assumed"])
    assert not {"datasource", "auctioneerID", "UsageBand", HOURS, "YearMade", "state"} & set(
        record["assumed"]
    )
    assert record["assumed"]["saledate"] == common_lot["saledate"]


def test_an_unseen_name_gets_its_base_model_but_no_other_models_number(model, common_lot):
    known = answer(model, common_lot)["assumed"]
    assumed = answer(model, common_lot | {"fiModelDesc": f"{known['fiBaseModel']}ZQ"})["assumed"]
    assert (assumed["fiBaseModel"], assumed["ProductGroup"]) == (known["fiBaseModel"], known["ProductGroup"])
    assert "ModelID" not in assumed


@pytest.mark.parametrize("column", ["state", "YearMade", "ProductGroup"])
def test_a_row_that_says_little_is_unbiased_wide_and_low(model, unseen, column):
    recent = unseen[pd.to_datetime(unseen.saledate.astype(str), format="%m/%d/%Y %H:%M") >= "2008"]
    found = audit(model, Table.from_frame(recent[[column, "saledate", "SalePrice"]]), ["confidence"])
    assert abs(found.overall.bias) < 0.2 * found.overall.error
    assert found.overall.coverage_90 > 0.84
    assert [grade.label for grade in found.by["confidence"]] == ["low"]


@pytest.mark.parametrize(("column", "typo"), [(HOURS, 203_200), ("YearMade", 1950)])
def test_a_typo_gets_a_warning_and_low_confidence(model, common_lot, column, typo):
    record = answer(model, common_lot | {column: typo})
    assert codes(answer(model, common_lot)) == []
    assert (codes(record), record["confidence"]) == ([("unusual_value", column)], "low")


def test_ordinary_values_are_seldom_called_unusual(model, unseen):
    flagged = ["unusual_value" in dict(codes(record)) for record in priced(model, unseen).records()]
    assert np.mean(flagged) < 0.02


def test_the_interval_widens_as_the_model_grows_stale(model, common_lot):
    records = [answer(model, common_lot | {"saledate": f"{year}-12-28"}) for year in (2011, 2014, 2020)]
    widths = [record["interval"]["high"] / record["interval"]["low"] for record in records]
    assert 1.1 * widths[0] < widths[1] < widths[2]
    assert (codes(records[1]), records[1]["confidence"]) == ([("stale_model", "saledate")], "low")


def test_more_hours_never_raise_a_price(model, unseen):
    grid = np.geomspace(1, 100_000, 30)
    curves = np.log([priced(model, unseen[:300].assign(**{HOURS: hours})).prediction for hours in grid])
    assert np.diff(curves, axis=0).max() < 1e-12
    assert (curves[0] - curves[-1]).mean() > 0.1


def test_importance_finds_the_true_columns_and_not_the_noise(model):
    importance = pd.DataFrame(model.manifest.evaluation.importance).set_index("name")
    assert {"Model", "YearMade"} <= set(importance.index[:4])
    assert {"ModelID", "fiModelDesc", "fiBaseModel"} <= set(importance.loc["Model", "columns"])
    assert importance.permutation[list(effects.NOISE_COLUMNS)].abs().max() < 0.005
    assert importance.permutation["YearMade"] > 3 * importance.spread["YearMade"] > 0
    assert importance.gain.sum() == pytest.approx(1)


def test_the_stored_error_is_the_last_backtests(model):
    evaluation = model.manifest.evaluation
    assert evaluation.error == evaluation.folds[-1].error
    assert evaluation.folds[0].coverage_90 is None  # nothing earlier to calibrate on
    assert evaluation.out_of_bag is None
    for slices in (evaluation.by_group, evaluation.by_month, evaluation.by_confidence):
        squares = sum(each.sales * each.error**2 for each in slices)
        assert squares == pytest.approx(evaluation.overall.sales * evaluation.error**2)
