"""Find columns that all but give the target away, such as a fee that is a share of the price."""

import numpy as np

from hammerprice.arrays import Floats, Integers
from hammerprice.errors import UnfitData
from hammerprice.parts.history import evenly
from training.sales import Sales

LEAK = 0.88  # R²; honest columns of the real files reach 0.73
FEWEST_FILLED = 20
MOSTLY = 0.9
MOST_BINS = 200
MOST_SALES = 100_000


def column_strengths(sales: Sales) -> Floats:
    """(columns,): how much of the score each one explains alone, out of fold and on its filled rows."""
    rows = evenly(len(sales), MOST_SALES)
    score = sales.schema.target.to_score(sales.target[rows])
    strengths = np.zeros(len(sales.schema.columns))
    for at, column in enumerate(sales.schema.columns):
        cells = sales.cells[rows, at]
        filled = ~np.isnan(cells)
        if filled.sum() >= FEWEST_FILLED:
            values = cells[filled]
            bins = values.astype(np.int64) if column.kind == "category" else _bins(values)
            strengths[at] = max(_explained(bins, score[filled]), _explained(filled.astype(np.int64), score))
            if column.kind == "number":  # among few sales, bins are too coarse to show even an exact share
                strengths[at] = max(strengths[at], _as_a_share(values, score[filled]))
    return strengths


def named_leaks(sales: Sales, strengths: Floats, above: float = LEAK) -> dict[str, float]:
    schema = sales.schema
    trusted = {*sales.recipe.keep, *schema.key_columns, schema.date_column}
    found = zip(schema.names, strengths.tolist(), strict=True)
    return {name: strength for name, strength in found if strength > above and name not in trusted}


def refuse_leaks(sales: Sales, strengths: Floats) -> None:
    schema = sales.schema
    if leaks := named_leaks(sales, strengths):
        listed = ", ".join(f"{name!r} (R² {strength:.2f})" for name, strength in leaks.items())
        raise UnfitData(
            f"A column all but gives away {schema.target.column.name} by itself: {listed}. If it is known "
            "only after the sale, leave it out with --drop COLUMN. If it is known before, allow it with "
            "--keep COLUMN. A recipe's `drop` and `keep` lists do the same."
        )


def _bins(values: Floats) -> Integers:
    """Bins of about equal size, by rank. Equal values share one."""
    count = min(len(values) / 4, 2 * np.sqrt(len(values)), MOST_BINS)
    ordered = np.sort(values)
    ranks = (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2
    return (ranks * count / len(values)).astype(np.int64)


def _explained(bins: Integers, score: Floats) -> float:
    """R² of predicting each row by the mean of the other rows of its bin."""
    centred = score - score.mean()
    others = np.bincount(bins)[bins] - 1
    return _r_squared((np.bincount(bins, centred)[bins] - centred) / np.maximum(others, 1) - centred, score)


def _as_a_share(values: Floats, score: Floats) -> float:
    """On a line, as they are or as logarithms. A few zeros, such as fees waived, are left out."""
    above = values > 0
    if above.mean() < MOSTLY:
        return _on_a_line(values, score)
    return max(_on_a_line(each, score[above]) for each in (values[above], np.log(values[above])))


def _on_a_line(values: Floats, score: Floats) -> float:
    """R² of predicting each row by the straight line through the other rows."""
    across, centred = values - values.mean(), score - score.mean()
    across /= np.linalg.norm(across) or 1
    leverage = 1 / len(values) + across**2
    return _r_squared((across * (across @ centred) - centred) / np.maximum(1 - leverage, 1e-9), score)


def _r_squared(misses: Floats, score: Floats) -> float:
    return max(0.0, float(1 - np.mean(misses**2) / score.var())) if np.ptp(score) else 0.0
