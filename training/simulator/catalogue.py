"""The invented machine models that every simulated sale is drawn from, whatever its seed."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

_CATALOGUE_SEED = 1995
_BASE_MODELS = 1500
_GENERATIONS = ("", "B", "C", "D", "G", "H")
_NEWEST_YEAR = 2011


@dataclass(frozen=True)
class _Group:
    code: str
    description: str
    share: float  # of all sales
    prefix: str  # of most base models
    class_name: str  # with a place for a class's bounds
    class_bounds: tuple[int, ...]
    sizes: tuple[str, ...]  # spread evenly over the classes
    new_prices: tuple[int, int]  # of the smallest and the largest base model


_GROUPS = (
    _Group("TEX", "Track Excavators", 0.25, "EX", "Hydraulic Excavator, Track - {} Metric Tons",
           (0, 3, 5, 8, 12, 14, 16, 19, 21, 24, 28, 33, 40, 50, 66),
           ("Mini", "Small", "Large / Medium", "Large / Medium", "Large"), (28_000, 115_000)),
    _Group("TTT", "Track Type Tractors", 0.20, "D", "Track Type Tractor, Dozer - {} Horsepower",
           (20, 75, 85, 105, 130, 160, 190, 260), ("", "", "Medium", "Large"), (35_000, 115_000)),
    _Group("BL", "Backhoe Loaders", 0.19, "B", "Backhoe Loader - {} Ft Standard Digging Depth",
           (0, 14, 15, 16, 18), ("",), (34_000, 52_000)),
    _Group("WL", "Wheel Loader", 0.18, "W", "Wheel Loader - {} Horsepower",
           (40, 60, 80, 100, 120, 135, 150, 175, 200, 225, 275, 350, 500),
           ("Compact", "", "Medium", "Medium", "Large"), (35_000, 115_000)),
    _Group("SSL", "Skid Steer Loaders", 0.12, "S", "Skid Steer Loader - {} Lb Operating Capacity",
           (0, 701, 976, 1251, 1351, 1601, 1751, 2201, 2701), ("",), (19_000, 30_000)),
    _Group("MG", "Motor Graders", 0.06, "G", "Motorgrader - {} Horsepower",
           (45, 130, 145, 170, 200, 250), ("",), (44_000, 130_000)),
)  # fmt: skip


def machine_models() -> pd.DataFrame:
    """One row a model: the Blue Book columns that describe it, then what no sale shows.

    That is `level` (the log price of a new, bare one), `popularity` (sums to 1), and the `first_year`
    and `last_year` in which it was made.
    """
    rng = np.random.default_rng(_CATALOGUE_SEED)
    groups = [_generations(_base_models(group, rng), group.share, rng) for group in _GROUPS]
    models = pd.concat(groups, ignore_index=True).replace("", np.nan)
    return models.assign(ModelID=rng.permutation(len(models)) + 100)


def _base_models(group: _Group, rng: np.random.Generator) -> pd.DataFrame:
    """A group's base models from small to large: number, class, size and price rise together."""
    count = round(_BASE_MODELS * group.share)
    rank = np.arange(count) / count
    numbers = np.sort(rng.choice(np.arange(100, 1000), count, replace=False))
    # Bare numbers recur in other groups, so a few names stand for two different machines.
    prefixes = rng.choice([group.prefix, ""], count, p=[0.88, 0.12])
    bounds = group.class_bounds
    classes = [group.class_name.format(f"{low:.1f} to {high:.1f}") for low, high in pairwise(bounds)]
    class_index = (rank * len(classes)).astype(int)
    smallest, largest = np.log(group.new_prices)
    return pd.DataFrame(
        {
            "fiBaseModel": np.char.add(prefixes, numbers.astype(str)),
            "ProductSize": np.take(group.sizes, class_index * len(group.sizes) // len(classes)),
            "fiProductClassDesc": np.take(classes, class_index),
            "ProductGroup": group.code,
            "ProductGroupDesc": group.description,
            "level": smallest + rank * (largest - smallest) + rng.normal(0, 0.14, count),
            "popularity": rng.lognormal(0, 1.3, count),
            "first_year": rng.integers(1972, _NEWEST_YEAR - 2, count),
        }
    )


def _generations(bases: pd.DataFrame, share: float, rng: np.random.Generator) -> pd.DataFrame:
    """Each base model's successive versions, a little dearer each time, whose production years overlap."""
    models = bases.loc[bases.index.repeat(rng.integers(2, len(_GENERATIONS) + 1, len(bases)))]
    generation = models.groupby(level=0).cumcount().to_numpy()
    count = len(models)
    models = models.assign(
        fiSecondaryDesc=np.take(_GENERATIONS, generation),
        fiModelSeries=rng.choice(["", "II", "III", "-2", "-6"], count, p=[0.86, 0.05, 0.03, 0.03, 0.03]),
        fiModelDescriptor=rng.choice(["", "L", "LC", "LGP", "XL"], count, p=[0.8, 0.06, 0.05, 0.05, 0.04]),
        level=models["level"] + 0.03 * generation + rng.normal(0, 0.06, count),
        popularity=models["popularity"] * rng.lognormal(0, 1.0, count),
        first_year=models["first_year"] + 4 * generation,
    ).query(f"first_year <= {_NEWEST_YEAR}")
    suffix = models["fiSecondaryDesc"] + models["fiModelSeries"] + models["fiModelDescriptor"]
    return models.assign(
        fiModelDesc=models["fiBaseModel"] + suffix,
        popularity=share * models["popularity"] / models["popularity"].sum(),
        last_year=np.minimum(models["first_year"] + rng.integers(4, 14, len(models)), _NEWEST_YEAR),
    )
