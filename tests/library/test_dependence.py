import numpy as np
import pandas as pd
import pytest

from hammerprice.answers.dependence import partial_dependence
from hammerprice.answers.predictions import predict
from hammerprice.errors import InvalidOption, TooLarge
from hammerprice.questions import CurveQuestion, PriceQuestion
from training.simulator import effects

HOURS = "MachineHoursCurrentMeter"


@pytest.fixture
def curve(model):
    def curve(*feature, rows=None, **options):
        return partial_dependence(model, rows, CurveQuestion.ask(feature=feature, **options)).document()

    return curve


@pytest.fixture
def mixed_rows(model, lots):
    """Whole rows, five-field rows, and one with an unseen name."""
    brief = [{name: each[name] for name in model.schema.ask_for} for each in lots[10:20]]
    return [*lots[:10], *brief, brief[0] | {"fiModelDesc": f"{brief[0]['fiModelDesc']}ZZQ"}]


def prices_with(model, rows, changes):
    return predict(model, [each | changes for each in rows], PriceQuestion()).prediction


@pytest.mark.parametrize(
    "column",
    ["YearMade", HOURS, "saledate", "ProductSize", "state", "fiModelDesc", "fiBaseModel", "ProductGroup"],
)
def test_each_point_is_what_a_plain_loop_of_predictions_gives(model, curve, mixed_rows, column):
    chosen = [str(value) for value in curve(column)["grid"][0] if value is not None]
    drawn = curve(column, rows=mixed_rows, grid=[*chosen, "null"], ice=len(mixed_rows))
    loop = np.array([prices_with(model, mixed_rows, {column: value}) for value in drawn["grid"][0]]).T
    np.testing.assert_allclose(drawn["ice"], loop, rtol=1e-9)
    np.testing.assert_allclose(drawn["average"], np.exp(np.log(loop).mean(axis=0)), rtol=1e-9)


@pytest.mark.parametrize("columns", [("YearMade", "saledate"), (HOURS, "ProductSize")])
def test_a_surface_is_what_a_plain_loop_gives(model, curve, mixed_rows, columns):
    drawn = curve(*columns, rows=mixed_rows, points=9)
    loop = [
        [
            np.log(prices_with(model, mixed_rows, dict(zip(columns, (a, b), strict=True)))).mean()
            for b in drawn["grid"][1]
        ]
        for a in drawn["grid"][0]
    ]
    np.testing.assert_allclose(drawn["average"], np.exp(loop), rtol=1e-9)
    assert np.shape(drawn["support"]) == np.shape(loop)


def test_grids_are_real_values(curve):
    sizes = ["Compact", "Mini", "Small", "Medium", "Large / Medium", "Large", None]
    assert curve("ProductSize")["grid"] == [sizes]
    *years, blank = curve("YearMade")["grid"][0]
    assert blank is None
    assert all(isinstance(year, int) and year > 1920 for year in years)
    assert np.isfinite(curve(HOURS)["average"]).all()


def test_support_counts_the_training_sales_that_where_keeps(curve, sales_file):
    sales = pd.read_csv(sales_file, usecols=["YearMade", "ProductGroup"])
    years = sales.query("ProductGroup in ('TEX', 'BL')")["YearMade"]
    drawn = curve("YearMade", grid=["2004", "1995", "null"], where=["ProductGroup:TEX", "product group:bl"])
    assert drawn["support"] == [(years == 2004).sum(), (years == 1995).sum(), (years == 1000).sum()]


def test_where_restricts_posted_rows(curve, lots):
    excavators = [each for each in lots if each["ProductGroup"] == "TEX"]
    restricted = curve("YearMade", rows=lots, grid=["2000"], where=["ProductGroup:TEX"])
    assert restricted["average"] == curve("YearMade", rows=excavators, grid=["2000"])["average"]


def test_the_band_holds_its_share_of_curves_and_centred_curves_start_at_zero(curve, lots):
    drawn = curve("YearMade", rows=lots, ice=len(lots))
    ice = np.array(drawn["ice"])
    inside = (ice >= drawn["band"]["low"]) & (ice <= drawn["band"]["high"])
    assert inside.mean() == pytest.approx(drawn["band"]["level"], abs=0.01)
    np.testing.assert_allclose(
        curve("YearMade", rows=lots, ice=len(lots), centre=True)["ice"], ice - ice[:, :1]
    )


def test_the_curve_of_hours_recovers_the_true_effect_and_noise_is_flat(curve):
    hours = np.array([500, 1500, 3000, 6000, 12000])
    found = np.log(curve(HOURS, grid=[str(each) for each in hours])["average"])
    true = effects.hours_effect(hours)
    np.testing.assert_allclose(found - found[0], true - true[0], atol=0.4 * np.ptp(true))
    for noise in effects.NOISE_COLUMNS:
        drawn = curve(noise)
        spread = np.repeat(np.log(drawn["average"]), drawn["support"]).std()
        assert spread < 0.05 * np.ptp(true)


@pytest.mark.parametrize(
    ("features", "options", "cure"),
    [
        (["YearMad"], {}, "Did you mean 'YearMade'"),
        (["SalesID"], {}, "does not read"),
        (["state"], {"grid": ["Texsa"]}, "Did you mean 'Texas'"),
        (["YearMade"], {"grid": ["old"]}, "Expected a number"),
        (["YearMade"], {"where": ["TEX"]}, "COLUMN:VALUE"),
        (["YearMade"], {"where": ["YearMade:2500"]}, "No past sale"),
        (["YearMade", "year made"], {}, "two different"),
        (["YearMade"], {"rows": []}, "no row"),
    ],
)
def test_a_bad_question_names_its_cure(curve, features, options, cure):
    with pytest.raises(InvalidOption, match=cure):
        curve(*features, **options)


def test_too_much_work_is_refused(model, curve, lots):
    with pytest.raises(TooLarge):
        curve(HOURS, "saledate", points=200)
    with pytest.raises(TooLarge):
        partial_dependence(model, lots, CurveQuestion(feature=["YearMade"]), max_points=1_000)
