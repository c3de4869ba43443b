"""Learn the intervals from pooled backtests: what error to expect, and how errors spread about that."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import GammaRegressor

from hammerprice.arrays import Cells, Floats, Integers
from hammerprice.parts.doubts import RARELY_BLANK
from hammerprice.parts.features import DAYS_A_YEAR
from hammerprice.parts.history import evenly
from hammerprice.parts.intervals import Calibration, Gauge
from training.fitting import Fit
from training.judging.backtests import Backtest
from training.sales import Sales

GRADE_SHARES = (0.3, 0.8)  # of held-out sales: those graded high, and those not graded low
SIGNAL_PRIOR = 30  # sales; how many it takes before a signal is half believed
GROUP_PRIOR = 1_000  # the same for a group's own level of error
LEAST_DRIFT = 0.3  # of the mean error, a year: a market that never moved still may
MOST_ERRORS = 4_000
IGNORANCE_SLACK = 1.2  # what little a row says may point to a wider kind of lot


def column_worth(sales: Sales, strengths: Floats) -> Floats:
    """Each column's share of what a full row says. One that is often blank in the sales is hardly missed."""
    worth = (strengths + 0.01) * (1 - np.isnan(sales.cells).mean(axis=0)) ** 2
    return np.asarray(worth / (worth.sum() or 1))


def calibrate(fit: Fit, backtests: Sequence[Backtest], weights: Floats, worth: Floats) -> Calibration:
    """Masked rows help to learn the scale. The quantiles and grades come from the full rows alone."""
    sets = [(each.fit, each.full) for each in backtests] + [(each.fit, each.sparse) for each in backtests]
    errors = np.concatenate([priced.actual - priced.opinions @ weights for _, priced in sets])
    full = slice(len(errors) // 2)
    typical = float(np.abs(errors[full]).mean()) or 1e-12
    gauge = _gauge(fit, backtests, worth, typical)
    signals = np.concatenate(
        [
            replace(gauge, kinds=own.kinds).read(priced.completed, priced.blended(weights))
            for own, priced in sets
        ]
    )
    coefficients = _log_linear(signals, np.abs(errors) / typical + 0.01)
    coefficients[0] += np.log(typical)
    scales = np.exp(coefficients[0] + signals[full] @ coefficients[1:])
    groups = np.concatenate([_groups(each.fit, each.full.completed.cells) for each in backtests])
    shifts = _group_shifts(fit, groups, np.abs(errors[full]) / scales)
    scales *= np.exp(shifts[groups])
    scaled = _centred(errors[full] / scales)
    return Calibration(
        gauge,
        coefficients,
        np.array([signals.min(axis=0), signals.max(axis=0)]),
        shifts[_groups(fit, fit.encoder.completion.fills)],
        _ceiling(np.concatenate([each.full.actual - each.median for each in backtests]), scaled, scales),
        _drift(fit, typical),
        scaled[evenly(len(scaled), MOST_ERRORS)],
        np.quantile(scales, GRADE_SHARES),
    )


def _gauge(fit: Fit, backtests: Sequence[Backtest], worth: Floats, typical: float) -> Gauge:
    cells = np.concatenate([each.full.completed.cells for each in backtests])
    rarely_blank = np.isnan(cells).mean(axis=0) <= RARELY_BLANK
    variance = np.pi / 2 * typical**2  # of normal errors of that mean size
    return Gauge(
        head_starts=np.array(fit.lineup.shares),
        usual_error=np.array([typical]),
        usual_score=np.array([backtests[-1].median]),
        worth=worth,
        blank_costs=np.mean([each.blank_costs for each in backtests], axis=0) * rarely_blank / variance,
        numbers=np.array([each.kind == "number" for each in fit.encoder.completion.schema.columns], float),
        kinds=fit.kinds,
    )


def _centred(errors: Floats) -> Floats:
    """Sorted, with the prediction as their median. The backtests' bias may next go either way, so it widens
    the intervals without shifting them."""
    both_ways = np.sort(np.concatenate([errors, errors - 2 * np.median(errors)]))
    return np.asarray(both_ways - np.median(both_ways))


def _ceiling(baseline_errors: Floats, scaled: Floats, scales: Floats) -> Floats:
    """About the scale of knowing nothing, unless some full row was harder to price than that."""
    ignorance = np.quantile(np.abs(baseline_errors), 0.9) / (np.quantile(np.abs(scaled), 0.9) or 1)
    return np.array([max(IGNORANCE_SLACK * ignorance, scales.max())])


def _log_linear(signals: Floats, sizes: Floats) -> Floats:
    """The intercept and slopes of log(mean size)."""
    if np.allclose(sizes, sizes[0]):
        return np.append(np.log(sizes[0]), np.zeros(signals.shape[1]))
    centre, spread = signals.mean(axis=0), signals.std(axis=0)
    spread[spread <= 1e-9 * np.abs(centre)] = np.inf  # a constant signal gets no slope
    line = GammaRegressor(alpha=SIGNAL_PRIOR / len(sizes), solver="newton-cholesky")
    slopes = line.fit((signals - centre) / spread, sizes).coef_ / spread
    return np.array([line.intercept_ - slopes @ centre, *slopes])


def _groups(fit: Fit, cells: Cells) -> Integers:
    """0 for no known group, else the group's code + 1."""
    group = fit.encoder.completion.group
    return np.nan_to_num(cells[:, group] + 1 if group >= 0 else np.zeros(len(cells))).astype(np.int64)


def _group_shifts(fit: Fit, groups: Integers, sizes: Floats) -> Floats:
    count = fit.encoder.completion.profile_of.shape[1]
    excess = np.bincount(groups, sizes / (sizes.mean() or 1) - 1, count)
    return np.asarray(np.log1p(excess / (np.bincount(groups, minlength=count) + GROUP_PRIOR)))


def _drift(fit: Fit, typical: float) -> Floats:
    schema = fit.encoder.completion.schema
    for market in fit.members[-1].curves:
        days, levels = market.knots[:-1], market.values[:-1]  # the last knot is a year on
        year_before = np.interp(days - DAYS_A_YEAR, days, levels)
        yearly = max(np.abs(levels - year_before).mean(), LEAST_DRIFT * typical)
        return np.array([schema.position(schema.date_column or ""), days[-1], yearly])
    return np.array([-1.0, 0, 0])
