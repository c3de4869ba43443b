import io

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import TargetEncoder

from training.simulator import effects, machine_models, simulate_sales

HOURS = "MachineHoursCurrentMeter"


@pytest.fixture(scope="module")
def sales():
    return simulate_sales(40_000, seed=3)


@pytest.fixture(scope="module")
def shown(sales):
    """The sales that show their year and hours, with what the true effects leave of their log price."""
    rows = sales[(sales["YearMade"] > 1000) & (sales[HOURS] > 0)]
    sold = pd.to_datetime(rows["saledate"].astype(str), format="%m/%d/%Y %H:%M").dt
    truth = (
        rows["ModelID"].map(machine_models().set_index("ModelID")["level"])
        + effects.age_effect(sold.year - rows["YearMade"])
        + effects.hours_effect(rows[HOURS])
        + effects.market_index(sold.year + sold.day_of_year / 365)
        + effects.season_effect(sold.month)
    )
    for column, by_label in effects.LABEL_EFFECTS.items():
        truth += [by_label.get(label, 0.0) for label in rows[column]]
    return rows.assign(year=sold.year, month=sold.month, noise=np.log(rows["SalePrice"]) - truth)


def as_text(csv):
    return pd.read_csv(csv, dtype=str, keep_default_na=False)


def codes(column):
    return pd.factorize(column, sort=True)[0]


def test_a_seed_gives_the_same_sales_and_another_seed_others():
    first, other = simulate_sales(200, seed=1), simulate_sales(200, seed=2)
    pd.testing.assert_frame_equal(first, simulate_sales(200, seed=1))
    assert (first["SalePrice"] != other["SalePrice"]).mean() > 0.9
    assert pd.concat([first, other])["SalesID"].is_unique


@pytest.mark.parametrize("rows", [0, 1])
def test_the_smallest_samples_have_every_column(rows):
    assert simulate_sales(rows).shape == (rows, 53)


def test_columns_and_labels_are_those_of_the_real_file(real_data):
    real = as_text(real_data / "auctions" / "train.csv")
    simulated = as_text(io.StringIO(simulate_sales(5000).to_csv(index=False)))
    assert list(simulated) == list(real)
    for column in ["UsageBand", "ProductSize", "datasource", *real.loc[:, "state":]]:
        assert set(simulated[column]) <= set(real[column]), column
    assert simulated["saledate"].str.fullmatch(r"[1-9]\d?/[1-9]\d?/\d{4} 0:00").all()


def test_blanks_and_placeholders_are_as_common_as_in_real_sales(sales):
    assert (sales["YearMade"] == 1000).mean() == pytest.approx(0.10, abs=0.01)
    assert sales[HOURS].isna().mean() == pytest.approx(0.41, abs=0.01)
    assert (sales[HOURS] == 0).sum() / len(sales) == pytest.approx(0.12, abs=0.01)
    assert sales["Thumb"].notna().equals(sales["ProductGroup"] == "TEX")


def test_the_catalogue_has_a_long_tail_and_a_few_names_in_two_groups(sales):
    models = machine_models()
    assert 4500 < len(models) < 5500
    assert not models.duplicated(["fiModelDesc", "ProductGroup"]).any()
    assert 0 < models["fiModelDesc"].duplicated().sum() < 50
    assert sales["ModelID"].value_counts(normalize=True).head(len(models) // 10).sum() > 0.6


def test_machines_are_made_in_their_production_years_and_before_their_sale(shown):
    lots = shown.merge(machine_models()[["ModelID", "first_year", "last_year"]])
    assert lots["YearMade"].between(lots["first_year"], lots[["last_year", "year"]].min(axis=1)).all()


def test_the_true_effects_leave_only_the_stated_noise(shown):
    assert shown.groupby("ProductGroup")["noise"].std().to_dict() == pytest.approx(
        effects.NOISE_STD, rel=0.06
    )


@pytest.mark.parametrize("column", ["year", "month", "YearMade", "UsageBand", *effects.LABEL_EFFECTS])
def test_the_noise_is_centred_at_every_value(shown, column):
    noise = shown.groupby(column)["noise"].agg(["mean", "sem", "size"]).query("size >= 100")
    assert (noise["mean"].abs() / noise["sem"]).max() < 4


def test_no_column_gives_the_price_away_and_noise_columns_say_nothing(sales):
    log_price = np.log(sales["SalePrice"].to_numpy())
    columns = sales.drop(columns="SalePrice").apply(codes)
    encoder = TargetEncoder(target_type="continuous").fit(columns[::2], log_price[::2])
    errors = encoder.transform(columns[1::2]) - log_price[1::2, None]
    explained = pd.Series(1 - errors.var(axis=0) / log_price[1::2].var(), index=columns.columns)
    assert 0.5 < explained.max() < 0.75
    assert explained[list(effects.NOISE_COLUMNS)].max() < 0.001
