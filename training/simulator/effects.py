"""The truth behind simulated prices. A sale's log price is the sum of

    its model's `level` in the catalogue, age_effect, hours_effect, market_index, season_effect,
    its LABEL_EFFECTS, and normal noise with its group's NOISE_STD.

Age and hours count even where the sale does not show them.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Drawn independently of the price and of every other column.
NOISE_COLUMNS = ("auctioneerID", "datasource")

NOISE_STD = {"BL": 0.13, "SSL": 0.15, "TTT": 0.19, "WL": 0.21, "TEX": 0.23, "MG": 0.28}

# A blank, or a label that is not listed, adds nothing.
LABEL_EFFECTS = {
    "Enclosure": {"OROPS": 0.0, "EROPS": 0.10, "EROPS w AC": 0.25},
    "state": {"California": 0.10, "Washington": 0.06, "Texas": 0.04, "Ohio": -0.05, "Florida": -0.08},
    "Drive_System": {"Four Wheel Drive": 0.10},
    "Ripper": {"Yes": 0.08, "Single Shank": 0.10, "Multi Shank": 0.12},
}

# Slow growth, a boom to 2006, the crash of 2009 and a recovery.
_MARKET = {1995: -0.15, 2000: -0.05, 2003: -0.10, 2006: 0.15, 2008: 0.10, 2009.5: -0.15, 2012: 0.05}


def age_effect(age: ArrayLike) -> NDArray[np.float64]:
    """Depreciation, steepest when new. Age is the year of the sale less the year made."""
    return 1.5 * np.expm1(-np.asarray(age, dtype=np.float64) / 11)


def hours_effect(hours: ArrayLike) -> NDArray[np.float64]:
    """Wear: every further hour on the meter lowers the price."""
    return -0.15 * np.log1p(np.asarray(hours, dtype=np.float64) / 2000)


def market_index(year: ArrayLike) -> NDArray[np.float64]:
    """The level of the whole market at a fractional year: 2009.5 is the start of July 2009."""
    return np.interp(np.asarray(year, dtype=np.float64), list(_MARKET), list(_MARKET.values()))


def season_effect(month: ArrayLike) -> NDArray[np.float64]:
    """Highest in March (month 3), before the building season, and lowest in September."""
    return 0.04 * np.cos(2 * np.pi * (np.asarray(month, dtype=np.float64) - 3) / 12)
