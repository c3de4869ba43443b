"""The learners that can be served, and the line-ups that `--learner` chooses among."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import ensemble

from hammerprice.ensemble import Member
from hammerprice.ensemble.threads import thread_count
from hammerprice.errors import InvalidOption
from hammerprice.schema import Target
from hammerprice.suggestions import did_you_mean
from training.compiling import compile_boosted, compile_forest, compile_lightgbm, compile_xgboost
from training.extras import EXTRA_OF, require
from training.preparing.fold import Fold
from training.recipe import BoostedRecipe, Recipe
from training.sales import Sales

MOST_ROWS_PER_TREE = 60_000
SMALL_TABLE, LARGE_TABLE = 5_000, 60_000  # sales
HEAD_STARTS = (0.9, 0.5)  # of the forest, and of the boosted trees
SIZES = (1_500, 20_000, 100_000)  # sales; the boosters' defaults glide from one size's to the next


@dataclass(frozen=True)
class Learner:
    build: Callable[[Fold, Recipe], Any]  # an unfitted estimator with scikit-learn's interface
    compile: Callable[[Any], Member]


@dataclass(frozen=True)
class Lineup:
    """Tree learners, a forest first. With head starts, a linear model joins them.

    Each then learns what its share of the linear model leaves. All of it would make them all alike, and
    none would leave them to build smooth effects out of steps.
    """

    trees: tuple[str, ...]
    head_starts: tuple[float, ...] = ()
    weights: tuple[float, ...] | None = None  # of `names`; None lets the backtests choose

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.trees, "linear") if self.head_starts else self.trees

    @property
    def weighs_forest(self) -> bool:
        """Otherwise the forest is there only for the tree spread and the comparables."""
        return not self.weights or self.weights[0] > 0

    @property
    def shares(self) -> tuple[float, ...]:
        """Each tree learner's share of the linear model."""
        return self.head_starts or (0.0,) * len(self.trees)

    def suits(self, target: Target) -> bool:
        """Only a forest alone gives a chance."""
        return not target.is_yes_no or len(self.names) == 1


def _share_per_split(fold: Fold, usual: float, fewest: int) -> float:
    """Of a narrow table, the usual share of the features would seldom hold the one that matters."""
    if fold.schema.target.is_yes_no:  # a chance gains more from trees that differ
        return usual
    return min(max(usual, (fewest + 1e-9) / len(fold.plan)), 1.0)  # the libraries round down


def _forest(fold: Fold, recipe: Recipe, *, randomised: bool) -> Any:
    told, rows, yes_no = recipe.forest, len(fold.target), fold.schema.target.is_yes_no
    kind = ("ExtraTrees" if randomised else "RandomForest") + ("Classifier" if yes_no else "Regressor")
    rows_per_tree = min(told.rows_per_tree or MOST_ROWS_PER_TREE, rows)
    resamples = not randomised or rows_per_tree < rows
    per_split = (0.3, 6) if randomised else (0.4, 4)
    return getattr(ensemble, kind)(
        n_estimators=told.trees or (200 if yes_no and rows < SMALL_TABLE else 40),
        max_features=told.features_per_split or _share_per_split(fold, *per_split),
        min_samples_leaf=told.leaf_size or (5 if fold.n_sales > SMALL_TABLE else 3),
        bootstrap=resamples,
        max_samples=rows_per_tree if resamples else None,
        monotonic_cst=fold.monotone if any(fold.monotone) else None,
        random_state=recipe.seed,
        n_jobs=thread_count(),
    )


def _boosting(fold: Fold, recipe: Recipe) -> BoostedRecipe:
    """The recipe's settings, with those left out filled in. All three boosters take the same."""
    told = recipe.boosted

    def by_size(*values: float) -> float:
        return float(np.interp(np.sqrt(fold.n_sales), np.sqrt(SIZES), values))

    return BoostedRecipe(
        trees=told.trees or round(by_size(100, 220, 250)),
        learning_rate=told.learning_rate or by_size(0.06, 0.06, 0.1),
        leaves=told.leaves or round(by_size(8, 31, 63)),
        leaf_size=told.leaf_size or min(20, 1 + fold.n_sales // 100),
        features_per_split=told.features_per_split or _share_per_split(fold, 0.2, 3),
    )


def _bins(fold: Fold) -> int:
    return 255 if fold.n_sales > LARGE_TABLE else 63


def _boosted(fold: Fold, recipe: Recipe) -> Any:
    told = _boosting(fold, recipe)
    return ensemble.HistGradientBoostingRegressor(
        max_iter=told.trees,
        learning_rate=told.learning_rate,
        max_leaf_nodes=told.leaves,
        min_samples_leaf=told.leaf_size,
        max_features=told.features_per_split,
        max_bins=_bins(fold),
        monotonic_cst=fold.monotone,
        early_stopping=False,
        random_state=recipe.seed,
    )


def _lightgbm(fold: Fold, recipe: Recipe) -> Any:
    told = _boosting(fold, recipe)
    return require("lightgbm").LGBMRegressor(
        n_estimators=told.trees,
        learning_rate=told.learning_rate,
        num_leaves=told.leaves,
        min_child_samples=told.leaf_size,
        feature_fraction_bynode=told.features_per_split,
        max_bin=_bins(fold),
        monotone_constraints=fold.monotone,
        force_col_wise=True,  # otherwise it times two ways of summing, and their digits differ
        random_state=recipe.seed,
        n_jobs=1,
        verbose=-1,
    )


def _xgboost(fold: Fold, recipe: Recipe) -> Any:
    told = _boosting(fold, recipe)
    return require("xgboost").XGBRegressor(
        n_estimators=told.trees,
        learning_rate=told.learning_rate,
        max_leaves=told.leaves,
        max_depth=0,
        grow_policy="lossguide",
        min_child_weight=told.leaf_size,
        colsample_bynode=told.features_per_split,
        max_bin=_bins(fold),
        monotone_constraints=tuple(fold.monotone),
        random_state=recipe.seed,
        n_jobs=1,
    )


LEARNERS = {
    "forest": Learner(partial(_forest, randomised=False), compile_forest),
    "extra-trees": Learner(partial(_forest, randomised=True), compile_forest),
    "boosted": Learner(_boosted, compile_boosted),
    "lightgbm": Learner(_lightgbm, compile_lightgbm),
    "xgboost": Learner(_xgboost, compile_xgboost),
}

LINEUPS = {
    "blend": Lineup(("extra-trees", "boosted"), HEAD_STARTS),
    "forest": Lineup(("forest",)),
    "extra-trees": Lineup(("extra-trees",)),
    "boosted": Lineup(("extra-trees", "boosted"), HEAD_STARTS, weights=(0, 1, 0)),
    "lightgbm": Lineup(("extra-trees", "lightgbm"), HEAD_STARTS, weights=(0, 1, 0)),
    "xgboost": Lineup(("extra-trees", "xgboost"), HEAD_STARTS, weights=(0, 1, 0)),
}


def learner_name(sales: Sales, wanted: str | None = None) -> str:
    """The learner wanted or else the recipe's, checked; or the default for this target."""
    yes_no = sales.schema.target.is_yes_no
    name = wanted or sales.recipe.learner or ("forest" if yes_no else "blend")
    if name not in LINEUPS:
        hint = did_you_mean(name, list(LINEUPS)) or f" Choose one of: {', '.join(LINEUPS)}."
        raise InvalidOption(f"There is no learner {name!r}.{hint}")
    if not LINEUPS[name].suits(sales.schema.target):
        raise InvalidOption(f"A yes/no target needs the learner forest or extra-trees, not {name}.")
    if name in EXTRA_OF:
        require(name)
    return name
