"""Draw sales from the catalogue, price them by the true effects, and record them as the Blue Book would."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from training.simulator import effects
from training.simulator.catalogue import machine_models
from training.simulator.options import OPTIONS, STATES

_COLUMNS = (
    "SalesID", "SalePrice", "MachineID", "ModelID", "datasource", "auctioneerID", "YearMade",
    "MachineHoursCurrentMeter", "UsageBand", "saledate", "fiModelDesc", "fiBaseModel", "fiSecondaryDesc",
    "fiModelSeries", "fiModelDescriptor", "ProductSize", "fiProductClassDesc", "state", "ProductGroup",
    "ProductGroupDesc", *OPTIONS,
)  # fmt: skip
_UNKNOWN_YEAR = 1000


def simulate_sales(rows: int, *, seed: int = 0) -> pd.DataFrame:
    """Simulated sales of 1995 to 2011 in the Blue Book's 53 columns, in no order.

    Text is categorical and numbers are whole, so `to_csv(index=False)` writes them as the real file does.
    """
    rng = np.random.default_rng(seed)
    lots = _draw_lots(rows, rng)
    lots = lots.assign(state=_draw_labels(STATES, rows, rng), **_draw_options(lots["ProductGroup"], rng))
    return lots.assign(
        SalesID=(seed + 1) * 10_000_000 + np.arange(rows),  # two seeds share no id
        SalePrice=_hammer_prices(lots, rng),
        MachineID=rng.integers(1, 2_500_000, rows),
        datasource=rng.choice([132, 136, 149, 121, 172], rows, p=[0.63, 0.18, 0.07, 0.06, 0.06]),
        auctioneerID=pd.Series(rng.geometric(0.3, rows), dtype="Int64").mask(rng.random(rows) < 0.05),
        YearMade=(lots["year"] - lots["age"]).mask(rng.random(rows) < 0.1, _UNKNOWN_YEAR),
        **_read_meters(lots, rng),
    )[list(_COLUMNS)]


def _draw_lots(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """What was sold and when, with its true age and hours."""
    calendar = _calendar()
    volume = np.linspace(1, 3, len(calendar))
    days = calendar.take(rng.choice(len(calendar), rows, p=volume / volume.sum())).reset_index(drop=True)
    models = machine_models()
    models = models.astype(dict.fromkeys(models.select_dtypes(exclude="number"), "category"))
    lots = days.join(models.take(_draw_models(models, days["year"].to_numpy(), rng)).reset_index(drop=True))
    made = rng.integers(lots["first_year"], np.minimum(lots["last_year"], lots["year"]), endpoint=True)
    age = lots["year"] - made
    usage = rng.lognormal(0, 0.8, rows)  # against a typical machine of the same age
    return lots.assign(age=age, usage=usage, hours=np.ceil(800 * (age + 0.5) ** 0.75 * usage))


def _calendar() -> pd.DataFrame:
    days = pd.bdate_range("1995-01-01", "2011-12-31")
    return pd.DataFrame(
        {
            "saledate": pd.Categorical([f"{day.month}/{day.day}/{day.year} 0:00" for day in days]),
            "year": days.year.astype(np.int64),
            "market": effects.market_index(days.year + (days.day_of_year - 1) / 365),
            "season": effects.season_effect(days.month),
        }
    )


def _draw_models(
    models: pd.DataFrame, years: NDArray[np.int64], rng: np.random.Generator
) -> NDArray[np.int64]:
    """A catalogue row for each sale. A model is seen from its launch, most some years on, then fades."""
    drawn = np.empty_like(years)
    for year in np.unique(years):
        years_out = (year + 1 - models["first_year"]).clip(lower=0)
        supply = models["popularity"] * years_out**2 * np.exp(-years_out / 6)
        in_year = years == year
        drawn[in_year] = rng.choice(len(models), in_year.sum(), p=supply / supply.sum())
    return drawn


def _draw_labels(weights: dict[str, int], rows: int, rng: np.random.Generator) -> pd.Series:
    urn = pd.Categorical([label for label, weight in weights.items() for _ in range(weight)])
    return pd.Series(urn[rng.integers(len(urn), size=rows)])


def _draw_options(group: pd.Series, rng: np.random.Generator) -> dict[str, pd.Series]:
    return {
        column: _draw_labels(weights, len(group), rng).where(group.isin(groups.split()))
        for column, (groups, weights) in OPTIONS.items()
    }


def _hammer_prices(lots: pd.DataFrame, rng: np.random.Generator) -> NDArray[np.int64]:
    """The true value, with noise, at the nearest bid."""
    log_price = lots["level"] + lots["market"] + lots["season"]
    log_price += effects.age_effect(lots["age"]) + effects.hours_effect(lots["hours"])
    for column, effect in effects.LABEL_EFFECTS.items():
        log_price += lots[column].map(effect).astype(float).fillna(0)
    price = np.exp(rng.normal(log_price, lots["ProductGroup"].map(effects.NOISE_STD).astype(float)))
    step = np.select([price < 10_000, price < 50_000], [250, 500], 1000)
    return np.asarray(np.round(price / step) * step, dtype=np.int64)


def _read_meters(lots: pd.DataFrame, rng: np.random.Generator) -> dict[str, pd.Series]:
    """Hours as recorded: blank in 41% of sales and 0 in 12%, and then with no usage band either."""
    chance = rng.random(len(lots))
    blank, unread = chance < 0.41, chance < 0.53
    band = pd.cut(lots["usage"], [0, 0.7, 2, np.inf], labels=["Low", "Medium", "High"], ordered=False)
    return {
        "MachineHoursCurrentMeter": lots["hours"].astype("Int64").mask(unread, 0).mask(blank),
        "UsageBand": band.mask(unread),
    }
