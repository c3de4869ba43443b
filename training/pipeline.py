"""Sales in, model out: refuse leaks, backtest, fit on all sales, then blend and calibrate."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import Any

from hammerprice.model import Model
from hammerprice.parts.manifest import Provenance
from training.fitting import fit_lineup
from training.judging.backtests import Backtest, choose_weights, run_backtest
from training.judging.calibration import calibrate, column_worth
from training.judging.importance import column_gains
from training.judging.leaks import column_strengths, refuse_leaks
from training.judging.splits import make_splits
from training.judging.summary import summarise
from training.learners import learner_name
from training.parallel import side_by_side
from training.sales import Sales

LIBRARIES = ("hammerprice", "scikit-learn", "scipy", "numpy", "numba")

Progress = Callable[[str, int], object]  # called at each step with what is under way and the steps in all


def train(sales: Sales, *, simulated: bool = False, progress: Progress = lambda *_: None) -> Model:
    """The learner and its settings are the recipe's. The same sales and recipe give the same model."""
    return train_and_backtest(sales, simulated=simulated, progress=progress)[0]


def train_and_backtest(
    sales: Sales, *, simulated: bool = False, progress: Progress = lambda *_: None
) -> tuple[Model, list[Backtest]]:
    provenance, splits = provenance_of(sales, simulated), make_splits(sales)
    strengths = column_strengths(sales)
    refuse_leaks(sales, strengths)

    jobs: list[Callable[[], Any]] = [partial(fit_lineup, sales)]  # the longest goes first
    jobs += [partial(run_backtest, sales, split) for split in splits]
    fitted = partial(progress, "Backtesting and fitting", len(jobs) + 2)
    fitted()
    fit, *backtests = side_by_side(jobs, fitted)

    weights, worth = choose_weights(fit, backtests), column_worth(sales, strengths)
    ensemble, features = fit.ensemble(weights), fit.encoder.features
    progress("Calibrating, and weighing the columns", len(jobs) + 2)
    gains = column_gains(sales.schema, features, ensemble)
    model = Model.assemble(
        provenance=provenance,
        evaluation=summarise(sales, backtests, fit, weights, worth, gains),
        completion=fit.encoder.completion,
        features=features,
        ensemble=ensemble,
        calibration=None if sales.schema.target.is_yes_no else calibrate(fit, backtests, weights, worth),
        cells=sales.cells,
        targets=sales.target if sales.recipe.keep_sales else None,
        ids=sales.ids,
    )
    return model, backtests


def provenance_of(sales: Sales, simulated: bool = False) -> Provenance:
    return Provenance(
        learner_name(sales),
        sales.recipe.model_dump(mode="json", exclude_defaults=True),
        sales.digest,
        {name: version(name) for name in LIBRARIES},
        datetime.now(UTC).isoformat(timespec="seconds"),
        simulated,
    )
